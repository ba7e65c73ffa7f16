"""One attempt to summarise one paper: what it decides at each step, and what it leaves in the registry."""

import logging
from contextlib import suppress
from decimal import Decimal

from pydantic import BaseModel

from nightdesk.batch import MAX_ATTEMPTS, leaves_item_waiting
from nightdesk.engine.request import Request, Result
from nightdesk.errors import NightdeskError, SetupError
from nightdesk.papers.lookup.lookup import NotFound
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.papers.registry.local_files import readable_file
from nightdesk.papers.summary.borrowing import borrow
from nightdesk.papers.summary.files import PARTIAL_COVERAGE, Summary, free_path, summary_here
from nightdesk.papers.summary.job import summary_request
from nightdesk.papers.workflow import PaperWorkflow
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName

log = logging.getLogger(__name__)


class SummaryOptions(BaseModel, frozen=True):
    """How papers are to be summarised. Most are fields of the engine's Request."""

    writer: WriterName
    budget: Decimal | None = None
    fresh: bool = False
    in_batch: bool = False
    batch_api: bool = False
    commit: bool | None = None
    """None leaves it to the project's settings."""
    upgrade: bool = False

    def workflow(self, project: Project) -> PaperWorkflow:
        commit = project.config.commit if self.commit is None else self.commit
        return PaperWorkflow(project, self.writer, commit)


class SummaryAttempt:
    """Follows one record from pending to complete, failed or pending again. The caller holds the record's lease."""

    def __init__(self, project: Project, record: Record, options: SummaryOptions) -> None:
        self.project, self.options = project, options
        self.workflow = options.workflow(project)
        self.record = read_registry(project).get(record.id) or record
        self.previous = self.workflow.summary_of(self.record)

    @property
    def file(self) -> str | None:
        """The local copy to read the paper from, if it has one."""
        return readable_file(self.project, self.record)

    def skip(self) -> Result | None:
        """The result if there is nothing to try: the paper has its summary, or its runs keep dying."""
        options, record = self.options, self.record
        if self.previous and not (options.fresh or options.upgrade):
            self.workflow.close_forgotten_tasks([record])
            return self._reused(self.previous, "It was summarised before; --fresh does it again.")
        if self.previous and options.upgrade and not self.previous.unedited:
            return self._reused(self.previous, "Not upgraded, because the summary has been edited.")
        if record.status == "processing" and (record.attempts or 0) >= MAX_ATTEMPTS:
            why = f"Parked: its run died {record.attempts} times. `nightdesk papers url {record.id}` tries again."
            self.record = self.workflow.fail(record, why)
            return self._with_record(Result(status="failed", message=why, writer=options.writer))
        return None

    def start(self) -> None:
        self.record = self.workflow.start(self.record)

    def saved_lookup(self) -> Paper | None:
        """The metadata that an interrupted attempt found, unless this one starts afresh."""
        return None if self.options.fresh else self.workflow.saved_lookup(self.record)

    def save_lookup(self, paper: Paper) -> None:
        self.record = self.workflow.save_lookup(self.record, paper)

    @property
    def upgrades_on_full_text(self) -> bool:
        """Whether this is an upgrade that is worth making only if the full text can now be read."""
        if not (self.previous and self.options.upgrade) or self._has_better_writer:
            return False
        return self.previous.coverage in PARTIAL_COVERAGE

    def reuse_summary(self, paper: Paper, *, full_text_appeared: bool) -> Result | None:
        """Finish with a summary that exists already, if a new one would be no better. It blocks."""
        if self.previous and self.options.upgrade:
            if self._has_better_writer or full_text_appeared:
                return None
            return self._finish_with(self.previous, "Not upgraded, because no more of it can be read.")
        if self.options.fresh:
            return None
        duplicate = self.workflow.finished_duplicate(self.record)
        if duplicate and (summary := self.workflow.summary_of(duplicate)):
            return self._finish_with(summary, f"It is the same paper as {duplicate.id}.", duplicate)
        if summary := summary_here(self.project, paper):
            return self._finish_with(summary, "Its summary was there already; --fresh writes one.")
        if summary := borrow(self.project, paper, self.options.writer):
            return self._finish_with(summary, "Reused from another project's library.")
        return None

    def request(self, paper: Paper) -> Request:
        """The request for a new summary. It takes the old one's place only if we wrote that and nobody edited it."""
        existing = self.previous or summary_here(self.project, paper)
        path = existing.path if existing and existing.unedited else free_path(self.project, paper)
        if existing and not existing.unedited:
            log.info("%s is not ours to replace, so it stays as it is.", self.project.relative(existing.path))
        return summary_request(
            self.project,
            paper,
            self.options.writer,
            file=self.file,
            path=self.project.relative(path),
            extra={"priority": self.record.priority, "sourceDoc": self.record.source_doc, "paperId": self.record.id},
            **self.options.model_dump(exclude={"writer", "commit", "upgrade"}),
        )

    def end(self, result: Result) -> Result:
        """Record how the attempt ended, and return the result with the record in it. It blocks."""
        if result.report:
            self.record = self.workflow.finish(self.record, Summary.at(self.project.root / result.report))
            return self._with_record(result)
        with suppress(SetupError):  # with the disk full it stays `processing`, and a later run tries it again
            if leaves_item_waiting(result):
                self.record = self.workflow.postpone(self.record, result.message)
            else:
                self.record = self.workflow.fail(self.record, result.message)
        return self._with_record(result)

    def cancel(self) -> None:
        with suppress(SetupError):
            self.workflow.postpone(self.record, None)

    @property
    def _has_better_writer(self) -> bool:
        return bool(self.previous and self.previous.writer == "extractive" and self.options.writer != "extractive")

    def _finish_with(self, summary: Summary, message: str, duplicate: Record | None = None) -> Result:
        self.record = self.workflow.finish(self.record, summary, duplicate)
        return self._reused(summary, message)

    def _reused(self, summary: Summary, message: str) -> Result:
        report = self.project.relative(summary.path)
        result = Result(
            status="complete", report=report, writer=summary.writer, message=message, extra={"reused": True}
        )
        return self._with_record(result)

    def _with_record(self, result: Result) -> Result:
        return result.model_copy(update={"extra": result.extra | {"record": self.record.stored()}})


def result_of_error(error: NightdeskError, writer: WriterName) -> Result:
    """The error as a result. If the paper was not found, it lists the closest ones, for the user to choose from."""
    candidates = error.candidates if isinstance(error, NotFound) else []
    listed = [{"title": paper.title, "year": paper.year, "url": paper.url} for paper in candidates]
    return Result.of(error).model_copy(update={"writer": writer, "extra": {"candidates": listed}})
