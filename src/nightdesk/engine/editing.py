"""A second draft, and an editor who makes one answer of the two.

Both are the lead's model, asked afresh. Each request starts as the first writer's did, so the sources' text comes
from the cache. Neither sees that writer's thinking: a second writer then finds other points, and an editor more faults.
"""

import re
from copy import deepcopy
from dataclasses import replace

from nightdesk.engine.manuscript import read_manuscript, with_ids_renamed
from nightdesk.engine.prompt_text import as_data, tagged
from nightdesk.engine.reply_schemas import WriteReply
from nightdesk.evidence.claims import PLACED_IDS
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.prompts import render

_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,5}|[^\s\u3040-\u9fff\u0e00-\u0e7f]+")
"""Chinese, Japanese and Thai have no spaces, so their words are counted by their usual length."""
_FEWEST_WORDS = 50
_WORDS_A_CITATION, _FEWEST_CITATIONS = 45, 6


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


async def write_again(model: Model, step: Step, writing: Conversation) -> WriteReply:
    return await _ask_afresh(model, step, writing, render("write_again.md"))


async def edit(
    model: Model, step: Step, writing: Conversation, drafts: list[WriteReply], most_words: int
) -> WriteReply:
    drafts = _with_distinct_quote_ids(drafts)
    quotes = {each.id: each for draft in drafts for each in draft.quotes}
    words = min(most_words, _words_wanted(drafts))
    prompt = render(
        "edit.md",
        words=words,
        citations=max(_FEWEST_CITATIONS, words // _WORDS_A_CITATION),
        drafts=[as_data(draft.report) for draft in drafts],
        quotes=[tagged("evidence", each.quote, id=each.id, passage=each.passage) for each in quotes.values()],
    )
    edited = await _ask_afresh(model, step, writing, prompt)
    quotes |= {each.id: each for each in edited.quotes}
    return WriteReply(
        notes=edited.notes,
        quotes=list(quotes.values()),
        report=edited.report.strip() or drafts[0].report,
        title=edited.title or drafts[0].title,
        words=edited.words or drafts[0].words,
    )


async def _ask_afresh(model: Model, step: Step, writing: Conversation, prompt: str) -> WriteReply:
    conversation = replace(writing, step=step, messages=deepcopy(writing.messages), is_last_turn=True)
    conversation.add_user(prompt)
    return await model.answer(conversation, await model.send(conversation), WriteReply)


def _words_wanted(drafts: list[WriteReply]) -> int:
    """Little more than the shorter draft has. Told only to be brief, an editor keeps all of both."""
    shorter = min(words_of_prose(draft.report) for draft in drafts)
    return max(_FEWEST_WORDS, round(shorter * 11 // 10, -1))


def words_of_prose(report: str) -> int:
    prose = [each.wording.text for each in read_manuscript(report) if each.shape.kind != "sketch"]
    return count_words(PLACED_IDS.sub("", " ".join(prose)).replace("|", " "))


def _with_distinct_quote_ids(drafts: list[WriteReply]) -> list[WriteReply]:
    """Each writer numbers its quotes from q1, so those of a later draft are numbered on."""
    renumbered, taken = [], 0
    for draft in drafts:
        ids = {each.id.strip(): f"q{number}" for number, each in enumerate(draft.quotes, taken + 1)}
        quotes = [each.model_copy(update={"id": ids[each.id.strip()]}) for each in draft.quotes]
        renumbered.append(draft.model_copy(update={"quotes": quotes, "report": with_ids_renamed(draft.report, ids)}))
        taken += len(quotes)
    return renumbered
