"""The writer that needs no model: ranking picks the evidence, and the report is an organised brief of quotations."""

from abc import ABC, abstractmethod
from decimal import Decimal

from nightdesk.engine.job import Job
from nightdesk.engine.records import Assessment, Criterion, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.engine.sifting import sift
from nightdesk.money import ZERO


class ExtractiveWriter(ABC):
    """A job says how to `gather`: findings are the report's claims, each with its section.

    Their evidence comes from `evidence.quotes.cite` and its kin, and they pass the same checks as a model's.
    """

    def __init__(self, job: Job) -> None:
        self.job, self.run = job, job.run

    def writing_costs(self) -> Decimal:
        return ZERO

    async def plan(self, progress: Progress) -> Plan:
        question = self.run.request.question
        return Plan(
            strategy="Rank the sources against the question, and quote the best of them.",
            subtasks=[Subtask(objective=question, queries=[question])],
            criteria=[Criterion(id="SC1", description="passages that bear on the question are quoted")],
        )

    @abstractmethod
    async def gather(self, subtask: Subtask) -> Gathered: ...

    async def assess(self, progress: Progress) -> Assessment:
        """With one criterion for each subtask, each is met by its own subtask's evidence; otherwise by any."""
        found = [[each.id for each in gathered.evidence] for gathered in progress.gathered]
        if len(found) != len(progress.criteria):
            found = [list(progress.evidence)] * len(progress.criteria)
        return Assessment(
            met={criterion.id: ids[:3] for criterion, ids in zip(progress.criteria, found, strict=True) if ids}
        )

    async def write(self, progress: Progress) -> Draft:
        return Draft(claims=progress.findings)

    async def verify(self, draft: Draft) -> Draft:
        kept, rejected = sift(self.run.sources, draft.claims, self.run.progress.evidence, self.run.request.question)
        return draft.model_copy(update={"claims": kept, "rejected": rejected})
