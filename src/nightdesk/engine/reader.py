"""A reader: a bounded tool loop that starts from ranked passages and returns findings with checked quotes."""

from nightdesk.engine.job import Job
from nightdesk.engine.lookups import Lookups, find_quote_in, passages_holding
from nightdesk.engine.prompt_text import as_data, show_parent
from nightdesk.engine.records import Gathered, Subtask
from nightdesk.engine.reply_schemas import Finding, GatherReply
from nightdesk.engine.sifting import faults
from nightdesk.engine.sizing import FEWEST_CHARACTERS, fitting
from nightdesk.errors import BadReply, CapReached, PromptTooLong
from nightdesk.evidence.checks import without_urls
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence, cite
from nightdesk.evidence.sources import Passage, Reading
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.llm.replies import Reply
from nightdesk.prompts import render
from nightdesk.text import one_line

OPENING_CHARACTERS = 40_000
TURN_CHARACTERS = 30_000
"""Of tool results."""
_UNQUOTED_CHARACTERS = 10_000


class Reader:
    def __init__(self, job: Job, model: Model, subtask: Subtask) -> None:
        self._job, self._run, self._model, self._subtask = job, job.run, model, subtask
        self._gathered = Gathered(subtask=subtask, status="analyzing")
        self._lookups = Lookups(job, self._gathered, job.observer.on_reader)

    async def gather(self) -> Gathered:
        gathered = self._gathered
        try:
            opening = await self._lookups.search(self._subtask.queries or [self._subtask.objective])
            if opening.passages or self._run.limits.turns > 1:
                await self._read_within_context(opening)
            else:
                gathered.answered = False
        except CapReached as reached:
            gathered.cut_short = str(reached)
            self._quote_the_best()
        gathered.passages = self._passages_for_the_writer()
        gathered.status = "complete"
        return gathered

    def _passages_for_the_writer(self) -> list[Passage]:
        """Those that were quoted, then others of the same sources: what the reader opened, and the best hits."""
        shown = self._lookups.passages.values()
        passages = passages_holding(self._gathered.evidence, shown)
        sources, room = {passage.locator.name for passage in passages}, _UNQUOTED_CHARACTERS
        for passage in sorted(shown, key=lambda passage: passage.score != 0):
            if passage.locator.name in sources and passage not in passages and len(passage.text) <= room:
                room -= len(passage.text)
                passages.append(passage)
        return passages

    async def _read_within_context(self, opening: Reading) -> None:
        """If the model's context is too small, start again with less to read and no tools."""
        turns, wanted = self._run.limits.turns, OPENING_CHARACTERS + TURN_CHARACTERS
        if fitting(self._model, self._conversation(turns), wanted) < wanted:
            turns = 1
        characters = fitting(self._model, self._conversation(turns), OPENING_CHARACTERS)
        while True:
            try:
                return await self._read(opening, characters, turns)
            except PromptTooLong:
                characters, turns = characters // 3, 1
                if characters < FEWEST_CHARACTERS:
                    raise
                self._lookups.passages.clear()
                self._gathered.examined.clear()

    def _conversation(self, turns: int) -> Conversation:
        run = self._run
        max_tokens = 4_000 + 200 * run.limits.findings
        step = Step(f"subagent {self._subtask.id}", run.project.config.reader_model, "medium", max_tokens)
        tools = self._lookups.tool_definitions() if turns > 1 else []
        system = render("gather_system.md", template=self._job.template, turns=turns if tools else 1, limits=run.limits)
        return Conversation(step, system, GatherReply, tools)

    async def _read(self, opening: Reading, characters: int, turns: int) -> None:
        run, gathered, conversation = self._run, self._gathered, self._conversation(turns)
        conversation.add_user(
            render(
                "gather.md",
                earlier=show_parent(run.parent, characters // 40),
                question=run.request.question,
                briefing=as_data(self._job.background()[: characters // 8]),
                subtask=self._subtask,
                opening=self._lookups.show(opening, characters),
            )
        )
        reply = await self._lookups.converse(self._model, conversation, turns - 1, TURN_CHARACTERS)
        try:
            answer = await self._model.answer(conversation, reply, GatherReply)
        except BadReply as error:
            if not (self._subtask.replaces and reply.text.strip() and self._lookups.passages):
                raise
            gathered.error = str(error)  # a second reader, too, could not keep to the form
            self._quote_the_best()
            return
        outcomes = await self._take(answer.findings)
        if rejected := [each for each in outcomes if each]:
            gathered.rejected = await self._mend(conversation, reply, answer, rejected)
        gathered.summary = without_urls(one_line(answer.summary, 600))
        gathered.missing = [one_line(line, 300) for line in answer.missing[:8]]
        gathered.answered = answer.answered and bool(gathered.findings)

    async def _mend(
        self, conversation: Conversation, reply: Reply, answer: GatherReply, rejected: list[Rejected]
    ) -> list[Rejected]:
        """Tell the reader why findings failed, and take what it mends. Returns those that stay rejected."""
        said = [{"type": "text", "text": answer.model_dump_json()}]  # the reply itself may be one that was repaired
        conversation.add_assistant(reply.model_copy(update={"content": said}))
        conversation.add_user(render("gather_mend.md", rejected=rejected))
        conversation.is_last_turn = True
        try:
            mended = await self._model.answer(conversation, await self._model.send(conversation), GatherReply)
        except (CapReached, BadReply):
            return rejected
        outcomes = await self._take(mended.findings[: len(rejected)])
        passed = {number for number, outcome in enumerate(outcomes) if outcome is None}
        return [each for number, each in enumerate(rejected) if number not in passed]

    async def _take(self, findings: list[Finding]) -> list[Rejected | None]:
        """Keep the findings that pass the checks. Returns, for each finding, why it does not."""
        claims, reasons = {}, {}
        evidence: dict[str, Evidence] = {}
        for number, finding in enumerate(findings):
            found = [self._find(quote.passage, quote.quote) for quote in finding.quotes]
            if None in found:
                missing = one_line(finding.quotes[found.index(None)].quote, 80)
                reasons[number] = f"its quote “{missing}” is not in the text that was read, word for word"
            else:
                cited = {each.id: each for each in found if each}
                claims[number] = Claim(text=finding.claim, cites=list(cited))
                evidence |= cited
        await self._run.sources.keep(evidence.values(), self._job.corpus)
        reasons |= faults(self._run.sources, claims, evidence, self._run.request.question)
        for number, claim in claims.items():
            if number not in reasons:
                self._keep(claim, [evidence[id] for id in claim.cites])
        return [
            Rejected(text=finding.claim, reason=reasons[number]) if number in reasons else None
            for number, finding in enumerate(findings)
        ]

    def _find(self, id: str, quote: str) -> Evidence | None:
        return self._lookups.searches.get(id.strip()) or find_quote_in(self._lookups.passages.values(), id, quote)

    def _quote_the_best(self) -> None:
        """When they cannot be read, the best passages are still better than nothing."""
        self._gathered.answered = False
        for passage in list(self._lookups.passages.values())[:3]:
            if evidence := cite(passage):
                self._keep(Claim(kind="excerpt", cites=[evidence.id]), [evidence])

    def _keep(self, finding: Claim, evidence: list[Evidence]) -> None:
        if finding not in self._gathered.findings:
            self._gathered.findings.append(finding)
            self._gathered.evidence += [each for each in evidence if each not in self._gathered.evidence]
