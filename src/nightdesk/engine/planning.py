"""The lead's decisions before it writes: whom to send at first, and whom to send after each round."""

from decimal import Decimal

from nightdesk.engine import rounds
from nightdesk.engine.job import Job
from nightdesk.engine.material import best_findings
from nightdesk.engine.prompt_text import as_data, show_finding, show_parent, show_readers
from nightdesk.engine.records import Assessment, Criterion, Plan, Progress, Subtask
from nightdesk.engine.reply_schemas import AssessReply, Assignment, PlanReply
from nightdesk.engine.sizing import FEWEST_CHARACTERS, fitting
from nightdesk.errors import BadReply, CapReached, PromptTooLong
from nightdesk.evidence.checks import without_urls
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.prompts import render
from nightdesk.text import one_line

_THINKING_TOKENS = 2_000
_PLAN_CHARACTERS = 18_000
_ASSESS_CHARACTERS = 24_000


class Planner:
    """Neither decision is worth losing the run for: without a plan the question is the one subtask."""

    def __init__(self, job: Job, model: Model) -> None:
        self._job, self._run, self._model = job, job.run, model
        self._lead = job.run.project.config.lead_model

    async def plan(self, progress: Progress) -> Plan:
        limits, question = self._run.limits, self._run.request.question
        criteria, subtasks = [self._job.template.criterion], [Subtask(objective=question, queries=[self._run.topic])]
        strategy = "Search for the question as it was asked, and read what ranks best."
        is_follow_up = bool(self._run.parent and progress.recalled and progress.recalled.findings)
        if not limits.quick:
            try:
                reply = await self._ask_for_plan(progress, 0 if is_follow_up else limits.subtasks[0])
            except CapReached:
                strategy += " The cap left no room for a fuller plan."
            except BadReply as error:
                strategy += f" There is no fuller plan: {error}"
            else:
                strategy = _tidy(reply.strategy, 1000)
                criteria += [_tidy(criterion, 300) for criterion in reply.criteria[:4] if criterion.strip()]
                if reply.subtasks or is_follow_up:
                    subtasks = [_subtask(each) for each in reply.subtasks[: limits.subtasks[1]]]
        return Plan(
            strategy=strategy,
            subtasks=subtasks,
            criteria=[Criterion(id=f"SC{number}", description=text) for number, text in enumerate(criteria, 1)],
        )

    async def _ask_for_plan(self, progress: Progress, fewest: int) -> PlanReply:
        survey, recalled, limits = progress.survey, progress.recalled, self._run.limits
        most = limits.subtasks[1]
        step = Step("planning", self._lead, "low", _THINKING_TOKENS + 250 * most, share=Decimal("0.6"))
        system = render("plan_system.md", template=self._job.template, limits=limits, fewest=fewest, most=most)
        characters = fitting(self._model, Conversation(step, system, PlanReply), _PLAN_CHARACTERS)
        hits = [
            as_data(f"- {hit.locator.label} {hit.locator.symbol or hit.locator.title or ''}: {one_line(hit.text, 200)}")
            for hit in survey.passages[: characters // 1_200]
        ]
        briefing = self._job.background()
        overview = survey.note if briefing in survey.note else f"{briefing}\n{survey.note}"
        prompt = render(
            "plan.md",
            earlier=show_parent(self._run.parent, characters // 6),
            question=self._run.request.question,
            overview=as_data(overview.strip()[: characters // 3]),
            hits=hits,
            known=[show_finding(finding) for finding in best_findings(progress, characters // 3)],
            changed=[as_data(line) for line in recalled.missing] if recalled else [],
        )
        return await self._model.ask(step, system, prompt, PlanReply)

    async def assess(self, progress: Progress) -> Assessment:
        """The lead is asked only if its answer could send more readers. The judge settles the criteria in the end."""
        room = rounds.room_for_readers(progress, self._run.limits)
        if not room or not progress.evidence:
            return rounds.unassessed(progress).model_copy(update={"skipped": True})
        try:
            reply = await self._ask_for_assessment(progress, room, _ASSESS_CHARACTERS)
        except CapReached as reached:
            return Assessment(cut_short=str(reached))
        except BadReply as error:
            return rounds.unassessed(progress, error)
        ids, evidence = {criterion.id for criterion in progress.criteria}, progress.evidence
        met = {}
        for state in reply.criteria:
            id, cited = state.id.strip().upper(), [each for each in state.evidence if each in evidence]
            if id in ids and cited:
                met[id] = cited
        done = {subtask.objective for subtask in progress.subtasks}
        subtasks = [subtask for subtask in map(_subtask, reply.subtasks) if subtask.objective not in done]
        if reply.challenge and self._seeks_contrary(progress):
            subtasks.insert(0, _subtask(reply.challenge).model_copy(update={"contrary": True}))
        return Assessment(met=met, gaps=[_tidy(gap, 300) for gap in reply.gaps[:8] if gap.strip()], subtasks=subtasks)

    def _seeks_contrary(self, progress: Progress) -> bool:
        return self._run.limits.seeks_contrary and not any(subtask.contrary for subtask in progress.subtasks)

    async def _ask_for_assessment(self, progress: Progress, room: int, characters: int) -> AssessReply:
        step = Step(f"assessing round {len(progress.rounds)}", self._lead, "low", _THINKING_TOKENS + 800)
        system = render(
            "assess_system.md",
            template=self._job.template,
            can_look=self._run.limits.lead_turns > 0,
            seeks_contrary=self._seeks_contrary(progress),
        )
        characters = fitting(self._model, Conversation(step, system, AssessReply), characters)
        prompt = render(
            "assess.md",
            earlier=show_parent(self._run.parent, 0),
            question=self._run.request.question,
            criteria=progress.criteria,
            readers=show_readers(progress.gathered, characters // 4),
            sources=as_data(one_line("; ".join(sorted(progress.sources_read)), characters // 12)),
            findings=[show_finding(each) for each in best_findings(progress, characters * 2 // 3)],
            room=room,
        )
        try:
            return await self._model.ask(step, system, prompt, AssessReply)
        except PromptTooLong:
            if characters // 3 < FEWEST_CHARACTERS:
                raise
            return await self._ask_for_assessment(progress, room, characters // 3)


def _tidy(text: str, longest: int) -> str:
    return without_urls(one_line(text, longest))


def _subtask(assignment: Assignment) -> Subtask:
    return Subtask(
        objective=_tidy(assignment.objective, 1500),
        boundaries=_tidy(assignment.boundaries, 500),
        queries=[_tidy(query, 300) for query in assignment.queries[:2] if query.strip()],
    )
