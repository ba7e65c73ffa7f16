"""A reader: a bounded tool loop that starts from ranked passages and returns findings with checked quotes."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial

from pydantic import ValidationError

from nightdesk.engine.job import Job
from nightdesk.engine.prompt_text import as_data, interleave, show_passage
from nightdesk.engine.records import Gathered, Subtask
from nightdesk.engine.reply_schemas import GatherReply, Quote
from nightdesk.engine.sifting import sift
from nightdesk.errors import CapReached, InputError, PromptTooLong
from nightdesk.evidence.checks import without_urls
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence, cite
from nightdesk.evidence.sources import Passage, Reading
from nightdesk.llm.client import Conversation, Model, Step, tool_definition
from nightdesk.llm.replies import Block
from nightdesk.prompts import render
from nightdesk.text import digest, one_line

OPENING_CHARACTERS = 28_000
TURN_CHARACTERS = 12_000
"""Of tool results. Small beside the opening, so that most of each later request is read from the cache."""
FEWEST_CHARACTERS = 1_500
MOST_CALLS_A_TURN = 6
_LAST_TURN = "That was your last use of the tools. Reply with the JSON now."


class Reader:
    def __init__(self, job: Job, model: Model, subtask: Subtask) -> None:
        self._job, self._run, self._model, self._subtask = job, job.run, model, subtask
        self._tools = {tool.name: tool for tool in job.corpus.tools()}
        self._passages: dict[str, Passage] = {}
        self._gathered = Gathered(subtask=subtask, status="searching")

    async def gather(self) -> Gathered:
        try:
            opening = await self._opening()
            if opening.passages or self._run.limits.turns > 1:
                await self._take(await self._read_within_context(opening))
            else:
                self._gathered.answered = False
        except CapReached as reached:
            self._gathered.cut_short, self._gathered.answered = str(reached), False
            await self._quote_the_best()
        self._gathered.status = "complete"
        return self._gathered

    async def _opening(self) -> Reading:
        queries = self._subtask.queries or [self._subtask.objective]
        self._gathered.searches += queries
        search = self._job.corpus.search
        readings = [await self._remembered("search", query, partial(search, query)) for query in queries]
        passages = {passage.id: passage for passage in interleave(reading.passages for reading in readings)}
        notes = dict.fromkeys(reading.note for reading in readings if reading.note)
        return Reading(passages=list(passages.values()), note="\n".join(notes))

    async def _read_within_context(self, opening: Reading) -> GatherReply:
        """If the model's context is too small, start again with less to read and no tools."""
        characters, turns = OPENING_CHARACTERS, self._run.limits.turns
        while True:
            self._passages.clear()
            try:
                return await self._converse(opening, characters, turns)
            except PromptTooLong:
                characters, turns = characters // 3, 1
                if characters < FEWEST_CHARACTERS:
                    raise

    async def _converse(self, opening: Reading, characters: int, turns: int) -> GatherReply:
        run, subtask = self._run, self._subtask
        step = Step(f"subagent {subtask.id}", run.project.config.reader_model, "low", 3000 + 200 * run.limits.findings)
        tools = [tool_definition(tool.name, tool.description, tool.arguments) for tool in self._tools.values()]
        system = render("gather_system.md", template=self._job.template, turns=turns if tools else 1, limits=run.limits)
        conversation = Conversation(step, system, GatherReply, tools if turns > 1 else [])
        shown = self._show(opening, characters)
        conversation.add_user(render("gather.md", question=run.request.question, subtask=subtask, opening=shown))
        reply = await self._model.send(conversation)
        for turn in range(2, turns + 1):
            if not reply.tool_calls:
                break
            conversation.add_assistant(reply)
            results = await self._use_tools(reply.tool_calls)
            conversation.add_user([*results, {"type": "text", "text": _LAST_TURN}] if turn == turns else results)
            reply = await self._model.send(conversation)
        return await self._model.answer(conversation, reply, GatherReply)

    async def _use_tools(self, calls: list[Block]) -> list[Block]:
        allowed = calls[:MOST_CALLS_A_TURN]
        outcomes = await asyncio.gather(*map(self._use, allowed), return_exceptions=True)
        outcomes += [InputError(f"At most {MOST_CALLS_A_TURN} calls a turn are run.")] * (len(calls) - len(allowed))
        characters = max(4_000, TURN_CHARACTERS // len(allowed))
        results = []
        for call, outcome in zip(calls, outcomes, strict=True):
            if isinstance(outcome, Reading):
                answer: Block = {"content": self._show(outcome, characters)}
            elif isinstance(outcome, InputError):
                answer = {"content": str(outcome), "is_error": True}
            else:
                raise outcome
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
                return Reading(note=f"Refused: {refusal}")

        if query := getattr(arguments, "query", None):
            self._gathered.searches.append(without_urls(query))
        return await self._remembered(f"tool {tool.name}", json.dumps(arguments.model_dump(mode="json")), run)

    async def _remembered(self, what: str, argument: str, read: Callable[[], Awaitable[Reading]]) -> Reading:
        reading = await self._run.journal.remember(f"reading:{digest(what, argument)}", Reading, read)
        self._gathered.problems = sorted({*self._gathered.problems, *reading.problems})
        return reading

    def _show(self, reading: Reading, characters: int) -> str:
        """The note and as many new passages as fit. Only those can be quoted."""
        parts = [f"<note>\n{as_data(reading.note[:characters])}\n</note>"] if reading.note else []
        characters -= len(reading.note)
        seen = [passage for passage in reading.passages if passage.id in self._passages]
        left_out = []
        for rank, passage in enumerate(passage for passage in reading.passages if passage not in seen):
            shown = show_passage(passage)
            if rank and len(shown) > characters:
                left_out.append(passage.locator.label)
                continue
            characters -= len(shown)
            self._passages[passage.id] = passage
            parts.append(shown)
        if seen:
            parts.append(f"Already shown above: {', '.join(passage.id for passage in seen)}")
        if left_out:
            parts.append(f"Also found, but not shown for length: {as_data('; '.join(dict.fromkeys(left_out[:10])))}")
        self._gathered.status = "analyzing"
        self._gathered.examined = [passage.locator for passage in self._passages.values()]
        self._job.observer.on_reader(self._gathered)
        return "\n\n".join(parts) or "Nothing was found."

    async def _take(self, reply: GatherReply) -> None:
        gathered, findings = self._gathered, []
        evidence: dict[str, Evidence] = {}
        for finding in reply.findings:
            found = [each for quote in finding.quotes if (each := self._find(quote))]
            if found and len(found) == len(finding.quotes):
                evidence |= {each.id: each for each in found}
                findings.append(Claim(text=finding.claim, cites=list(dict.fromkeys(each.id for each in found))))
            else:
                gathered.rejected.append(
                    Rejected(text=finding.claim, reason="its quote is not in the text that was read")
                )
        await self._keep(findings, evidence)
        gathered.summary = without_urls(one_line(reply.summary, 600))
        gathered.missing = [one_line(line, 300) for line in reply.missing[:8]]
        gathered.answered = reply.answered and bool(gathered.findings)

    def _find(self, quote: Quote) -> Evidence | None:
        passage = self._passages.get(quote.passage.strip())
        return cite(passage, quote.quote) if passage else None

    async def _quote_the_best(self) -> None:
        """With no money to have them read, the best passages are still better than nothing."""
        best = [each for passage in list(self._passages.values())[:3] if (each := cite(passage))]
        await self._keep([Claim(kind="excerpt", cites=[each.id]) for each in best], {each.id: each for each in best})

    async def _keep(self, findings: list[Claim], evidence: dict[str, Evidence]) -> None:
        await self._run.sources.keep(evidence.values(), self._job.corpus)
        self._gathered.findings, rejected = sift(self._run.sources, findings, evidence)
        self._gathered.rejected += rejected
        cited = {each for finding in self._gathered.findings for each in finding.cites}
        self._gathered.evidence = [each for each in evidence.values() if each.id in cited]
