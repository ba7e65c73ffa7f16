"""An investigation that is under way in this process."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from nightdesk.engine.parent import Parent, read_parent
from nightdesk.engine.records import Limits, Progress
from nightdesk.engine.request import Request
from nightdesk.engine.source_texts import SourceTexts
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.settings.project import Project


@dataclass
class Run:
    id: str
    request: Request
    project: Project
    started: datetime
    """When it first began, in local time. The same after a resume."""
    budget: RunBudget
    resumed: bool = False
    progress: Progress = field(default_factory=Progress)

    @property
    def journal(self) -> Journal:
        return self.budget.journal

    @property
    def sources(self) -> SourceTexts:
        return SourceTexts(self.journal)

    @cached_property
    def parent(self) -> Parent | None:
        """The report that this follows up, as it was when the run first began."""
        if not (report := self.request.parent):
            return None
        return self.journal.decide("parent", Parent, lambda: read_parent(self.project, report))

    @property
    def topic(self) -> str:
        """The words to survey the sources with. A follow-up often leaves its subject to the question before it."""
        question = self.request.question
        if self.parent and self.parent.question != question:
            return f"{self.parent.question} {question}"
        return question

    @property
    def has_model(self) -> bool:
        return self.request.writer == "claude"

    @property
    def limits(self) -> Limits:
        assert self.progress.limits, "limits are set once the survey is done"
        return self.progress.limits

    @property
    def cap(self) -> Decimal:
        """The most that it may cost: the user's figure, or else that of its limits."""
        return self.limits.cap if self.request.budget is None else self.request.budget
