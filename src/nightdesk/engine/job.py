"""What a job gives the loop: a corpus, limits, a template, and where its files go."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from nightdesk.engine.records import Assessment, Draft, Gathered, Limits, Plan, Progress, Subtask
from nightdesk.engine.request import Request, Result
from nightdesk.evidence.sources import Corpus, Locator, Reading
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.report.template import Template
from nightdesk.settings.project import Project

if TYPE_CHECKING:
    from nightdesk.llm.client import Model


@dataclass
class Run:
    """An investigation that is under way in this process."""

    id: str
    request: Request
    project: Project
    started: datetime
    """When it first began, in local time. The same after a resume."""
    budget: RunBudget
    progress: Progress = field(default_factory=Progress)

    @property
    def journal(self) -> Journal:
        return self.budget.journal

    @property
    def limits(self) -> Limits:
        assert self.progress.limits, "limits are set once the survey is done"
        return self.progress.limits


class Writer(Protocol):
    """Makes the loop's decisions from `run.progress`. The loop journals each, so each is made once."""

    def writing_costs(self) -> Decimal:
        """What to keep back from gathering."""

    async def plan(self) -> Plan: ...

    async def gather(self, subtask: Subtask) -> Gathered: ...

    async def assess(self) -> Assessment: ...

    async def write(self) -> Draft: ...

    async def verify(self, draft: Draft) -> Draft: ...


@dataclass
class ReportParts:
    """A job's own parts of its report. All but the title are Markdown, escaped with `nightdesk.text`."""

    title: str
    preface: str = ""
    appendix: str = ""
    """After the template's sections, before sources and methodology."""
    methodology: list[str] = field(default_factory=list)
    """Bullets, put first."""
    shortfalls: list[str] = field(default_factory=list)
    """Plain sentences on what is missing. Any makes the report partial."""
    gaps_under: str | None = None
    """The section that also lists what the research could not settle."""
    extra: dict[str, Any] = field(default_factory=dict)
    """JSON for the `extra` of the result, the evidence file and the trace."""


class Job(ABC):
    """Made once for each run or resumption. Making it must be cheap, and spend and write nothing."""

    corpus: Corpus
    template: Template
    repo: str | None = None
    """The repository that code locators are relative to, as `verify` finds it: a path from the project, or a URL."""
    code_root: Path | None = None
    """Where that repository lies on disk, for links."""
    reuses_evidence = False
    """Whether to start from earlier reports' evidence that still verifies and that `covers` allows."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    @abstractmethod
    def cap(cls, project: Project, request: Request) -> Decimal:
        """The most that the request can cost, unless it has a budget of its own."""

    @classmethod
    def is_paid(cls, project: Project, request: Request) -> bool:
        return request.writer == "claude"

    @abstractmethod
    def size(self, survey: Reading) -> Limits: ...

    @abstractmethod
    def extractive_writer(self) -> Writer:
        """See `engine.extractive.ExtractiveWriter`."""

    def model_writer(self, model: "Model") -> Writer:
        from nightdesk.engine.model_writer import ModelWriter  # it imports the SDK, which is slow

        return ModelWriter(self, model)

    @abstractmethod
    def report_path(self) -> Path:
        """Asked for once, on publishing. If the name is taken, `-2` is added, unless `replaces` says otherwise."""

    def layout(self, report: Path) -> ReportParts:
        return ReportParts(title=self.run.request.question)

    async def survey(self) -> Reading:
        return await self.corpus.survey(self.run.request.question)

    def covers(self, locator: Locator) -> bool:
        """Whether a source is one that this research could have read itself."""
        return False

    def fixed_plan(self) -> Plan | None:
        """A plan that is always the same, and so not worth a model call."""
        return None

    def standing_subtasks(self) -> list[Subtask]:
        """Subtasks that are added to whatever the model plans."""
        return []

    def briefing(self) -> str:
        """What the writer should know besides the evidence, such as who the user is. It cannot be cited."""
        return ""

    def replaces(self, report: Path) -> bool:
        """Whether the file that is already there may be replaced. Its previous version is kept."""
        return False

    async def publish(self, draft: Draft) -> Result:
        from nightdesk.engine.publish import publish  # it needs this module

        return publish(self, draft)

    def on_progress(self) -> None:  # noqa: B027
        """Called whenever `run.progress` has changed, also while a resumed run replays."""

    def on_subagent(self, gathered: Gathered) -> None:  # noqa: B027
        """Called as a subagent starts, after each of its turns, and as it ends."""

    def on_end(self, result: Result) -> None:  # noqa: B027
        """Called before the ledger records the end, so after a crash it is called again."""

    async def keep_source(self, locator: Locator) -> None:
        """Journal the whole text of a source that evidence comes from, for the claim checks."""
        if self.run.journal.get(f"source:{locator.content_hash}", str) is None:
            self.note_source(locator, await self.corpus.full_text(locator))

    def note_source(self, locator: Locator, text: str) -> None:
        self.run.journal.put(f"source:{locator.content_hash}", str, text)

    def kept_source(self, locator: Locator) -> str:
        return self.run.journal.get(f"source:{locator.content_hash}", str) or ""
