"""One model's use of a corpus: its searches and tool calls, and what it was shown and so may quote."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from pydantic import ValidationError

from nightdesk.engine.job import Job
from nightdesk.engine.prompt_text import as_data, interleave, show_evidence, show_passage
from nightdesk.engine.records import Gathered, searched_for
from nightdesk.errors import InputError
from nightdesk.evidence.checks import without_urls
from nightdesk.evidence.quotes import Evidence, cite, cite_search
from nightdesk.evidence.sources import Passage, Reading
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, tool_definition
from nightdesk.llm.replies import Block, Reply
from nightdesk.text import digest

MOST_CALLS_A_TURN = 6
_LEAST_SHARE = 4_000
_LAST_TURN = "That was your last use of the tools. Reply with the JSON now."


class Lookups:
    """Every result is journalled, so that a resumed run shows the model the same. What is done is noted in `record`."""

    def __init__(
        self,
        job: Job,
        record: Gathered,
        on_shown: Callable[[Gathered], None] = lambda _: None,
        show_passage: Callable[[Passage], str] = show_passage,
    ) -> None:
        self._job, self._record, self._on_shown, self._show_passage = job, record, on_shown, show_passage
        self._tools = {tool.name: tool for tool in job.corpus.tools()}
        self.passages: dict[str, Passage] = {}
        self.searches: dict[str, Evidence] = {}

    def tool_definitions(self) -> list[Block]:
        return [tool_definition(tool.name, tool.description, tool.arguments) for tool in self._tools.values()]

    async def search(self, queries: list[str]) -> Reading:
        """The results of several queries as one, with each one's best first."""
        search = self._job.corpus.search
        readings = [await self._remembered("search", query, partial(search, query)) for query in queries]
        for query, reading in zip(queries, readings, strict=True):
            self._note(reading, query)
        passages = {passage.id: passage for passage in interleave(reading.passages for reading in readings)}
        notes = dict.fromkeys(reading.note for reading in readings if reading.note)
        searches = [search for reading in readings for search in reading.searches]
        return Reading(passages=list(passages.values()), searches=searches, note="\n".join(notes))

    async def converse(self, model: Model, conversation: Conversation, turns: int, characters: int) -> Reply:
        """The model's reply after at most `turns` turns of tools, each with results of about that many characters."""
        conversation.is_last_turn = turns == 0
        reply = await model.send(conversation)
        for turn in range(1, turns + 1):
            if not reply.tool_calls:
                break
            conversation.add_assistant(reply)
            results = await self._use_tools(reply.tool_calls, characters)
            conversation.is_last_turn = turn == turns
            conversation.add_user([*results, {"type": "text", "text": _LAST_TURN}] if turn == turns else results)
            reply = await model.send(conversation)
        return reply

    def show(self, reading: Reading, characters: int | None = None) -> str:
        """The note, the searches, and as many new passages as fit. With no limit, all of them."""
        parts = [f"<note>\n{as_data(reading.note[:characters])}\n</note>"] if reading.note else []
        for search in map(cite_search, reading.searches):
            self.searches[search.id] = search
            parts.append(show_evidence(search))
        seen = [passage.id for passage in reading.passages if passage.id in self.passages]
        left_out = []
        size = sum(map(len, parts))
        for rank, passage in enumerate(passage for passage in reading.passages if passage.id not in seen):
            shown = self._show_passage(passage)
            if rank and characters is not None and size + len(shown) > characters:
                left_out.append(passage.locator.label)
                continue
            size += len(shown)
            self.passages[passage.id] = passage
            self._record.examined.append(passage.locator)
            parts.append(shown)
        if seen:
            parts.append(f"Already shown above: {', '.join(seen)}")
        if left_out:
            parts.append(f"Also found, but not shown for length: {as_data('; '.join(dict.fromkeys(left_out[:10])))}")
        self._on_shown(self._record)
        return "\n\n".join(parts) or "Nothing was found."

    async def _use_tools(self, calls: list[Block], characters: int) -> list[Block]:
        """Ranked results are cut to a share of the turn. Any other is what its tool promises, so it is shown whole."""
        allowed = calls[:MOST_CALLS_A_TURN]
        outcomes = await asyncio.gather(*map(self._use, allowed), return_exceptions=True)
        outcomes += [InputError(f"At most {MOST_CALLS_A_TURN} calls a turn are run.")] * (len(calls) - len(allowed))
        share = max(_LEAST_SHARE, characters // len(allowed))
        results = []
        for call, outcome in zip(calls, outcomes, strict=True):
            if isinstance(outcome, InputError):
                answer: Block = {"content": str(outcome), "is_error": True}
            elif isinstance(outcome, BaseException):
                raise outcome
            elif characters <= 0:
                answer = {"content": "Not shown: the calls before it filled this turn.", "is_error": True}
            else:
                self._note(outcome, call["input"].get("query"))
                is_ranked = any(passage.score for passage in outcome.passages)
                answer = {"content": self.show(outcome, share if is_ranked else None)}
                characters -= len(answer["content"])
            results.append({"type": "tool_result", "tool_use_id": call["id"], **answer})
        return results

    async def _use(self, call: Block) -> Reading:
        if not (tool := self._tools.get(str(call["name"]))):
            raise InputError(f"There is no such tool. The tools are: {', '.join(self._tools)}.")
        try:
            arguments = tool.arguments.model_validate(call.get("input"))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"Bad argument {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None

        async def run() -> Reading:
            try:
                return await tool.run(arguments)
            except InputError as refusal:  # journalled like any answer, since a resumed run must see the same
                return Reading(note=f"Refused: {refusal}", searched=[])

        return await self._remembered(f"tool {tool.name}", json.dumps(arguments.model_dump(mode="json")), run)

    async def _remembered(self, what: str, argument: str, read: Callable[[], Awaitable[Reading]]) -> Reading:
        return await self._job.run.journal.remember(f"reading:{digest(what, argument)}", Reading, read)

    def _note(self, reading: Reading, query: object) -> None:
        record = self._record
        record.searches += map(without_urls, searched_for(reading, str(query or "")))
        record.problems = sorted({*record.problems, *reading.problems})
        record.unread += [each for each in reading.unread if each not in record.unread]


def find_quote_in(passages: Iterable[Passage], named: str, quote: str) -> Evidence | None:
    """Evidence for a quote from the passage with that id or, as models mix ids up, from another that was shown."""
    for passage in sorted(passages, key=lambda passage: passage.id != named.strip()):
        if evidence := cite(passage, quote):
            return evidence
    return None


def passages_holding(evidence: Iterable[Evidence], passages: Iterable[Passage]) -> list[Passage]:
    """For each quote the longest of the passages that it is from, without repeats."""
    longest_first = sorted(passages, key=lambda passage: -len(passage.text))
    found = {}
    for each in evidence:
        for passage in longest_first:
            if holds(passage, each):
                found[passage.id] = passage
                break
    return list(found.values())


def holds(passage: Passage, evidence: Evidence) -> bool:
    return passage.locator.content_hash == evidence.locator.content_hash and evidence.quote in passage.text
