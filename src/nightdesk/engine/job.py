"""What a job gives the loop: a corpus, limits, a template, and where its report goes."""

from abc import ABC, abstractmethod
from pathlib import Path

from nightdesk.engine.observer import Observer
from nightdesk.engine.records import Limits, Plan
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.evidence.sources import Corpus, Locator, Reading
from nightdesk.report.content import ReportParts
from nightdesk.report.template import Template


class Job(ABC):
    """Made once for each run or resumption. Making it must be cheap, and spend and write nothing."""

    corpus: Corpus
    template: Template
    observer = Observer()
    repo: str | None = None
    """The repository that code locators are relative to, as `verify` finds it: a path from the project, or a URL."""
    code_root: Path | None = None
    """Where that repository lies on disk, for links."""
    reuses_evidence = False
    """Whether to start from earlier reports' evidence that still verifies and that `covers` allows."""
    publishes_without_draft = False
    """Its own parts of the report are worth having even if the writer has nothing to add."""
    force = False
    """The user allows a report that they have edited to be replaced."""

    def __init__(self, run: Run) -> None:
        self.run = run

    async def survey(self) -> Reading:
        return await self.corpus.survey(self.run.topic)

    @abstractmethod
    def size(self, survey: Reading) -> Limits:
        """How deep the research may go, given the first look at the sources."""

    def covers(self, locator: Locator) -> bool:
        """Whether a source is one that this research could have read itself."""
        return False

    def briefing(self) -> str:
        """What the models should know besides the evidence, such as who the user is. It cannot be cited."""
        return ""

    def background(self) -> str:
        """The briefing, and what the report is to open with."""
        opening = self.run.request.opening
        known = f"Found before this research began, and worth reading again in the sources:\n{opening}"
        return f"{self.briefing()}\n{known if opening else ''}".strip()

    def fixed_plan(self) -> Plan | None:
        """A plan that is always the same, and so not worth a model call."""
        return None

    def start_round(self, number: int) -> None:  # noqa: B027
        """Prepare the corpus for a round of reading, whose subtasks are in `run.progress`. The first is 1."""

    def start_writing(self) -> None:  # noqa: B027
        """Prepare the corpus for the lead's own look. No reader comes after it."""

    @abstractmethod
    def extractive_writer(self) -> Writer:
        """See `engine.extractive.ExtractiveWriter`."""

    @abstractmethod
    def report_path(self) -> Path:
        """Asked for once, on publishing. If the name is taken, `-2` is added, unless `replaces` says otherwise."""

    def replaces(self, report: Path) -> bool:
        """Whether the file that is already there may be replaced. Its previous version is kept."""
        return False

    def describe_reading(self) -> tuple[str, list[str]] | None:
        """What was read, as a sentence, and what was searched for, if the readers' records do not show it."""
        return None

    def report_parts(self, report: Path) -> ReportParts:
        return ReportParts(title=self.run.request.question)
