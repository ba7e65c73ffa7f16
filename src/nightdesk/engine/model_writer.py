"""The model writer: a lead model plans, assesses and writes, and a cheap one reads and judges."""

from decimal import Decimal

from nightdesk.engine.job import Job
from nightdesk.engine.judging import Review
from nightdesk.engine.outline import Outline
from nightdesk.engine.planning import Planner
from nightdesk.engine.reader import Reader
from nightdesk.engine.records import Assessment, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.engine.sifting import rejections
from nightdesk.engine.writing import Author
from nightdesk.llm.client import Model


class ModelWriter:
    def __init__(self, job: Job, model: Model) -> None:
        self.job, self.run, self.model = job, job.run, model
        self._planner, self._author = Planner(job, model), Author(job, model)

    def writing_costs(self) -> Decimal:
        return self._author.budget.kept_back()

    async def plan(self, progress: Progress) -> Plan:
        return self.job.fixed_plan() or await self._planner.plan(progress)

    async def gather(self, subtask: Subtask) -> Gathered:
        return await Reader(self.job, self.model, subtask).gather()

    async def assess(self, progress: Progress) -> Assessment:
        return await self._planner.assess(progress)

    async def write(self, progress: Progress) -> Draft:
        return await self._author.write(progress)

    async def verify(self, draft: Draft) -> Draft:
        """If nothing that the lead wrote passes, the readers' findings are checked in its place."""
        verified = await self._review(draft)
        if draft.look and all(claim.is_label for claim in verified.claims):
            findings = self._author.list_findings(self.run.progress, "nothing in the draft passed the checks")
            listed = await self._review(findings)
            return listed.model_copy(update={"rejected": verified.rejected + listed.rejected})
        return verified

    async def _review(self, draft: Draft) -> Draft:
        progress, look = self.run.progress, draft.look
        evidence = progress.evidence | {each.id: each for each in (look.evidence if look else [])}
        review = Review(
            self.run,
            self.model,
            evidence,
            question=self._question(),
            criteria=progress.criteria,
            cheap_repairs=self.run.limits.cheap_repairs,
        )
        if look:
            read = {passage.id: passage for passage in (*look.passages, *progress.passages)}
            review.allow_quoting(self.job.corpus, list(read.values()), draft.misquoted)
        outline = Outline(draft)
        statements, reasons = await review.check(outline.statements)
        claims = outline.claims(statements, reasons)

        if look:
            own = {id for claim in claims for id in claim.cites} - progress.evidence.keys()
            look = look.model_copy(update={"evidence": [review.evidence[id] for id in sorted(own)], "passages": []})
        shortfalls = list(draft.shortfalls)
        if review.unjudged:
            shortfalls.append(f"No model judged whether the evidence supports the claims: {review.unjudged}.")
        return draft.model_copy(
            update={
                "claims": claims,
                "title": outline.title(statements, reasons),
                "rejected": rejections(statements, reasons),
                "shortfalls": shortfalls,
                "judged": not review.unjudged,
                "met": review.met,
                "look": look,
            }
        )

    def _question(self) -> str:
        """A follow-up is read with the question before it, whose figures count as given too."""
        question, parent = self.run.request.question, self.run.parent
        return f"{question}\n(This follows up on: {parent.question})" if parent else question
