"""Has the cheap model tell a change of the answer from new wording and unrelated news. It sees only what differs."""

from pydantic import BaseModel, Field

from nightdesk.engine.prompt_text import as_data
from nightdesk.engine.run import Run
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.prompts import render
from nightdesk.text import one_line
from nightdesk.track.look import Differences
from nightdesk.track.state import AnswerChange, quote_of
from nightdesk.track.statements import SourceStatement

_NEW_A_CALL = 150
_STANDING_SHOWN = 100
_LONGEST_STATEMENT = 1_000


class NamedChange(BaseModel):
    before: list[str] = Field(description="Ids of the earlier statements that it replaces or contradicts, if any.")
    after: list[str] = Field(description="Ids of the new statements that show it. None if something was only removed.")
    summary: str = Field(description="One short sentence: what the answer was, and what it is now.")


class ChangesReply(BaseModel):
    changes: list[NamedChange] = Field(description="Empty if the answer stands.")


async def changes_by_model(run: Run, model: Model, answer: str, found: Differences) -> list[AnswerChange]:
    """The model names statements by id and code quotes them, so no quote can be invented."""
    question = run.request.question
    standing, gone = _numbered("s", found.standing[:_STANDING_SHOWN]), _numbered("g", found.gone)
    changes = []
    for first in range(0, max(len(found.new), 1), _NEW_A_CALL):
        new = _numbered("n", found.new[first : first + _NEW_A_CALL])
        shown = {"standing": _shown(standing), "gone": _shown(gone), "new": _shown(new)}
        prompt = render("track.md", question=question, answer=as_data(answer), **shown)
        step = Step("comparing", run.project.config.reader_model, "medium", 4_000, 400)
        reply = await model.ask(step, render("track_system.md"), prompt, ChangesReply)
        for named in reply.changes:
            before, after = _named(named.before, standing | gone), _named(named.after, new)
            if after or any(each in found.gone for each in before):
                changes.append(_change(question, named.summary, before, after))
    return list(dict.fromkeys(changes))


def _numbered(prefix: str, statements: list[SourceStatement]) -> dict[str, SourceStatement]:
    return {f"{prefix}{number}": each for number, each in enumerate(statements, 1)}


def _named(ids: list[str], statements: dict[str, SourceStatement]) -> list[SourceStatement]:
    wanted = {id.strip().lower() for id in ids}
    return [each for id, each in statements.items() if id in wanted]


def _shown(statements: dict[str, SourceStatement]) -> str:
    lines, heading = [], None
    for id, each in statements.items():
        locator = each.locator
        where = ", ".join(filter(None, [locator.name, locator.symbol or locator.section]))
        if where != heading:
            lines.append(f"In {where}:")
            heading = where
        lines.append(f"{id}: {one_line(each.text, _LONGEST_STATEMENT)}")
    return as_data("\n".join(lines)) or "Nothing."


def _change(question: str, summary: str, before: list[SourceStatement], after: list[SourceStatement]) -> AnswerChange:
    """The summary is checked as any claim is, and left out if it fails: the quotes then speak for themselves."""
    evidence = {}
    for number, each in enumerate([*before, *after]):
        evidence[f"e{number}"] = Evidence(id=f"e{number}", locator=each.locator, quote=each.text, context=each.text)
    quoted = "\n".join(each.quote for each in evidence.values())
    claim = Claim(text=one_line(summary, 400), cites=list(evidence))
    return AnswerChange(
        before=quote_of(before),
        after=quote_of(after),
        summary="" if check_claim(claim, evidence, lambda _: quoted, question) else claim.text,
    )
