"""The model writer: a lead model plans, assesses and writes, and sees only findings; a cheap one reads."""

import re
from decimal import Decimal
from difflib import get_close_matches

from nightdesk.engine import rounds
from nightdesk.engine.job import Job
from nightdesk.engine.judging import Review
from nightdesk.engine.prompt_text import as_data, best_findings, show_evidence, show_finding
from nightdesk.engine.reader import Reader
from nightdesk.engine.records import Assessment, Criterion, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.engine.reply_schemas import AssessReply, Assignment, PlanReply, WriteReply
from nightdesk.errors import CapReached, PromptTooLong
from nightdesk.evidence.checks import without_urls
from nightdesk.evidence.claims import LABELS, Claim
from nightdesk.llm import prices
from nightdesk.llm.client import Model, Step
from nightdesk.prompts import render
from nightdesk.text import one_line

TOKENS_A_WORD = 3
"""Generous: a report's words come with JSON and evidence ids around them."""
THINKING_TOKENS = 2_000
CHARACTERS_A_TOKEN = 3
EVIDENCE_CHARACTERS_A_WORD = 24
FEWEST_CHARACTERS = 1_500
_SHARE_FOR_THE_DRAFT = Decimal("0.6")  # the rest is for a repair
_EVIDENCE_IDS = re.compile(r"\s?[\[(]e[0-9a-f]{7}(?:[ ,;]+e[0-9a-f]{7})*[\])]")


class ModelWriter:
    def __init__(self, job: Job, model: Model) -> None:
        self._job, self._run, self._model = job, job.run, model
        self._template = job.template
        config = job.run.project.config
        self._lead = config.lead_model
        self._price = prices.price_of(self._lead, job.run.project.user)
        prices.price_of(config.reader_model, job.run.project.user)  # refuse it before paying for a plan

    def writing_costs(self) -> Decimal:
        words = self._run.limits.words
        draft = prices.worst_case(self._price, _characters_for(words) // CHARACTERS_A_TOKEN, _tokens_for(words))
        return min(draft / _SHARE_FOR_THE_DRAFT, self._run.budget.cap * Decimal("0.7"))

    async def plan(self, progress: Progress) -> Plan:
        if fixed := self._job.fixed_plan():
            return fixed
        limits, question = self._run.limits, self._run.request.question
        criteria, subtasks = [self._template.criterion], [Subtask(objective=question, queries=[question])]
        strategy = "Search for the question as it was asked, and read what ranks best."
        if not limits.quick:
            try:
                reply = await self._ask_for_plan(progress)
            except CapReached:
                strategy += " The cap left no room for a fuller plan."
            else:
                strategy, subtasks = _tidy(reply.strategy, 1000), list(map(_subtask, reply.subtasks))
                criteria += [_tidy(criterion, 300) for criterion in reply.criteria[:4] if criterion.strip()]
        return Plan(
            strategy=strategy,
            subtasks=subtasks[: limits.subtasks[1]] + ([] if limits.quick else self._job.standing_subtasks()),
            criteria=[Criterion(id=f"SC{number}", description=text) for number, text in enumerate(criteria, 1)],
        )

    async def _ask_for_plan(self, progress: Progress) -> PlanReply:
        survey, recalled, limits = progress.survey, progress.recalled, self._run.limits
        hits = [
            as_data(f"- {hit.locator.label} {hit.locator.symbol or hit.locator.title or ''}: {one_line(hit.text, 200)}")
            for hit in survey.passages[:15]
        ]
        step = Step("planning", self._lead, "low", THINKING_TOKENS + 250 * limits.subtasks[1], share=Decimal("0.6"))
        prompt = render(
            "plan.md",
            question=self._run.request.question,
            overview=as_data(survey.note[:6000]),
            hits=hits,
            known=[show_finding(finding) for finding in recalled.findings] if recalled else [],
        )
        system = render("plan_system.md", template=self._template, limits=limits)
        return await self._model.ask(step, system, prompt, PlanReply)

    async def gather(self, subtask: Subtask) -> Gathered:
        return await Reader(self._job, self._model, subtask).gather()

    async def assess(self, progress: Progress) -> Assessment:
        limits = self._run.limits
        if limits.quick or not progress.evidence:
            answered = any(gathered.answered for gathered in progress.gathered if gathered.status == "complete")
            return Assessment(met={"SC1": list(progress.evidence)[:3]} if answered and progress.evidence else {})
        try:
            reply = await self._ask_for_assessment(progress, 40_000)
        except CapReached as reached:
            return Assessment(cut_short=str(reached))
        ids, evidence = {criterion.id for criterion in progress.criteria}, progress.evidence
        named = {
            state.id.strip().upper(): [each for each in state.evidence if each in evidence] for state in reply.criteria
        }
        done = {subtask.objective for subtask in progress.subtasks}
        return Assessment(
            met={id: cited for id, cited in named.items() if cited and id in ids},
            gaps=[_tidy(gap, 300) for gap in reply.gaps[:8] if gap.strip()],
            subtasks=[subtask for subtask in map(_subtask, reply.subtasks) if subtask.objective not in done],
        )

    async def _ask_for_assessment(self, progress: Progress, characters: int) -> AssessReply:
        limits = self._run.limits
        room = min(limits.subtasks[1], rounds.subagents_left(progress, limits)) * (len(progress.rounds) < limits.rounds)
        step = Step(f"assessing round {len(progress.rounds)}", self._lead, "low", THINKING_TOKENS + 800)
        prompt = render(
            "assess.md",
            question=self._run.request.question,
            progress=progress,
            findings=[show_finding(each) for each in best_findings(progress, characters, with_quotes=False)],
            sources=as_data(one_line("; ".join(sorted(progress.sources_read)), characters // 16)),
            room=room,
        )
        try:
            return await self._model.ask(step, render("assess_system.md", template=self._template), prompt, AssessReply)
        except PromptTooLong:
            if characters // 3 < FEWEST_CHARACTERS:
                raise
            return await self._ask_for_assessment(progress, characters // 3)

    async def write(self, progress: Progress) -> Draft:
        words = self._run.journal.decide("words", int, lambda: self._affordable_words(progress))
        try:
            return await self._ask_for_report(progress, words, _characters_for(words))
        except CapReached as reached:
            section = self._template.writable[0].heading
            return Draft(
                claims=[finding.model_copy(update={"section": section}) for finding in progress.findings],
                shortfalls=[f"The findings are listed as they were gathered, not written up, because {reached}."],
            )

    def _affordable_words(self, progress: Progress) -> int:
        words, money = self._run.limits.words, self._run.budget.room() * _SHARE_FOR_THE_DRAFT
        held = sum(len(show_evidence(each)) for each in progress.evidence.values())
        held += sum(len(show_finding(each)) for each in progress.findings)

        def fits(words: int) -> bool:
            prompt = min(held, _characters_for(words)) // CHARACTERS_A_TOKEN + 2_000
            return prices.worst_case(self._price, prompt, _tokens_for(words)) <= money

        while words > 200 and not fits(words):
            words = words * 9 // 10
        return words

    async def _ask_for_report(self, progress: Progress, words: int, characters: int) -> Draft:
        findings = best_findings(progress, characters)
        cited, evidence = dict.fromkeys(each for finding in findings for each in finding.cites), progress.evidence
        step = Step("writing", self._lead, "low", _tokens_for(words), words * 2, _SHARE_FOR_THE_DRAFT)
        prompt = render(
            "write.md",
            question=self._run.request.question,
            overview=as_data(self._job.briefing()),
            evidence=[show_evidence(evidence[each]) for each in cited],
            findings=[show_finding(finding) for finding in findings if finding.text],
            gaps=rounds.open_gaps(progress),
            words=words,
        )
        try:
            reply = await self._model.ask(step, render("write_system.md", template=self._template), prompt, WriteReply)
        except PromptTooLong:
            if (fewer := min(characters, len(prompt)) // 2) < FEWEST_CHARACTERS:
                raise
            return await self._ask_for_report(progress, words, fewer)
        total = len({show_finding(finding) for finding in progress.findings})
        trimmed = f"The writer was shown the best {len(findings)} of {total} findings. The evidence file has them all."
        return Draft(claims=self._claims(reply), notes=[trimmed] if len(findings) < total else [])

    def _claims(self, reply: WriteReply) -> list[Claim]:
        headings = {section.heading.lower(): section.heading for section in self._template.writable}
        return [
            Claim(
                section=headings[get_close_matches(section.heading[:100].lower(), headings, n=1, cutoff=0)[0]],
                kind=block.kind,
                text=_EVIDENCE_IDS.sub("", block.text),
                # A label's citations are not shown, and must not let a refresh take a table's header away.
                cites=[] if block.kind in LABELS else [each.strip("[] ") for each in block.cites],
                inference=block.inference,
            )
            for section in reply.sections
            for block in section.blocks
        ]

    async def verify(self, draft: Draft) -> Draft:
        return await Review(self._run, self._model, self._run.progress.evidence, quick=self._run.limits.quick).verify(
            draft
        )


def _tokens_for(words: int) -> int:
    return words * TOKENS_A_WORD + THINKING_TOKENS


def _characters_for(words: int) -> int:
    return max(8_000, words * EVIDENCE_CHARACTERS_A_WORD)


def _tidy(text: str, longest: int) -> str:
    return without_urls(one_line(text, longest))


def _subtask(assignment: Assignment) -> Subtask:
    return Subtask(
        objective=_tidy(assignment.objective, 500),
        boundaries=_tidy(assignment.boundaries, 500),
        queries=[_tidy(query, 300) for query in assignment.queries[:2] if query.strip()],
    )
