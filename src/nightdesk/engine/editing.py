"""The editor, who reads the lead's draft as the person who asked would, and revises it.

It is the lead's model in a request of its own. Asked within the writer's conversation, which the cache would make
cheaper, it takes the draft for its own and hardly changes it.
"""

from collections.abc import Mapping

from nightdesk.engine.citing import CitedIds
from nightdesk.engine.job import Job
from nightdesk.engine.lookups import Lookups, passages_holding
from nightdesk.engine.manuscript import read_manuscript
from nightdesk.engine.prompt_text import as_data, show_evidence, show_numbered, show_parent, tagged
from nightdesk.engine.reply_schemas import EditReply, WriteReply
from nightdesk.engine.sizing import those_that_fit
from nightdesk.evidence.quotes import Evidence
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.prompts import render

_SHORT_QUOTE = 300


async def edit(job: Job, model: Model, step: Step, draft: WriteReply, lookups: Lookups, characters: int) -> str:
    """The revised answer. The editor is shown about that many characters of what the writer saw."""
    prompt = render(
        "edit.md",
        question=job.run.request.question,
        purpose=job.template.purpose,
        overview=as_data(job.background()[: characters // 8]),
        earlier=show_parent(job.run.parent, characters // 8),
        sources=those_that_fit(_sources(draft, lookups, job.run.progress.evidence), characters),
        draft=as_data(draft.report),
    )
    edited = await model.ask(step, render("edit_system.md"), prompt, EditReply)
    return edited.report.strip() or draft.report


def _sources(draft: WriteReply, lookups: Lookups, found: Mapping[str, Evidence]) -> list[str]:
    """What the draft's ids stand for, then the passages that it cites, and then the others."""
    citations = CitedIds(lookups.passages.values(), lookups.searches, draft.quotes)
    claims = [citations.claim(each.wording, each.shape) for each in read_manuscript(draft.report)]
    known = {**found, **citations.evidence}
    cited = [known[id] for claim in claims for id in claim.cites if id in known]
    shown = [show_evidence(each, _SHORT_QUOTE) for each in cited if each.id in draft.report]
    shown += [tagged("evidence", each.quote, id=each.id, passage=each.passage) for each in draft.quotes]
    passages = [*passages_holding(cited, lookups.passages.values()), *lookups.passages.values()]
    return [*shown, *map(show_numbered, passages)]
