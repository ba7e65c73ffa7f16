"""The changes to a paper's record as it is chosen, started, and then finished, failed or postponed.

The record turns `complete` last. Every step before that is safe to repeat, so a run that dies anywhere heals.
"""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nightdesk.batch import MAX_ATTEMPTS
from nightdesk.errors import InputError
from nightdesk.ledger.investigations import DAY, RESUMABLE_DAYS
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.commits import commit_files
from nightdesk.papers.registry.file import PRIORITIES, Record, Registry, edit_registry, read_registry, update_record
from nightdesk.papers.registry.intake import with_task
from nightdesk.papers.registry.marks import mark_source
from nightdesk.papers.registry.records import fields_from_lookup, index_of, paper_of
from nightdesk.papers.registry.task_file import close_task, open_task_ids
from nightdesk.papers.summary.files import PARTIAL_COVERAGE, Summary
from nightdesk.report.evidence_file import trace_path
from nightdesk.report.listing import evidence_path
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority, WriterName
from nightdesk.storage.files import write_file
from nightdesk.storage.leases import Lease, Leases
from nightdesk.text import count, digest, one_line

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PaperWorkflow:
    """Edits the registry and the task file for the papers of one run."""

    project: Project
    writer: WriterName
    commit: bool = False

    def lease(self, name: str) -> Lease | None:
        """The right to work on a paper, or None while another run has it."""
        return Leases.of(self.project).take(self._prefix + name)

    def waiting(
        self, records: list[Record], priority: Priority | None, *, retry_failed: bool, upgrade: bool
    ) -> list[Record]:
        """The records that a batch should work on: HIGH first and then oldest, and upgrades after all else."""
        priorities = [priority] if priority else self.project.config.auto_process_priorities
        running = Leases.of(self.project).living(self._prefix)
        chosen, parked = [], 0
        for record in records:
            died = record.status == "processing"
            in_scope = record.priority in priorities or (died and not priority)
            if not in_scope or self._prefix + record.id in running:
                continue
            again = (retry_failed and record.status == "failed") or (upgrade and self._is_upgradable(record))
            if again and (record.attempts or 0) >= MAX_ATTEMPTS:
                parked += 1
            elif again or died or record.status == "pending":
                chosen.append(record)
        if parked:
            log.warning(
                "%s failed %d times, and only `papers url ID` tries such a paper again.",
                count(parked, "paper"),
                MAX_ATTEMPTS,
            )
        return sorted(chosen, key=_batch_order)

    def summary_of(self, record: Record) -> Summary | None:
        path = self.project.root / (record.summary_path or "")
        return Summary.at(path) if record.status == "complete" and path.is_file() else None

    def start(self, record: Record) -> Record:
        """Mark the record `processing`, and count the attempt now, since a crash leaves no chance to."""

        def change(registry: Registry) -> Record:
            if not (current := registry.get(record.id)):
                return record
            attempts = (current.attempts or 0) + 1
            if current.status == "complete":  # it keeps its summary, whatever becomes of the new one
                return registry.update(current, attempts=attempts)
            return registry.update(with_task(self.project, registry, current), status="processing", attempts=attempts)

        return edit_registry(self.project, change)

    def save_lookup(self, record: Record, paper: Paper) -> Record:
        """Add what the look-up found to the record, and keep the whole of it until the summary is written."""
        record = update_record(self.project, record, **fields_from_lookup(record, paper))
        write_file(self._lookup_path(record), paper.model_dump_json())
        return record

    def saved_lookup(self, record: Record) -> Paper | None:
        """The metadata that an unfinished run found. A new look-up might differ, and the run could not resume."""
        with suppress(OSError, ValueError):
            if time.time() - self._lookup_path(record).stat().st_mtime < RESUMABLE_DAYS * DAY:
                return Paper.model_validate_json(self._lookup_path(record).read_bytes())
        return None

    def finished_duplicate(self, record: Record) -> Record | None:
        """Another record that the look-up has shown to be the same paper, if that one has its summary."""
        others = [
            each for each in read_registry(self.project).records if each.status == "complete" and each.id != record.id
        ]
        duplicate = index_of(others).find(paper_of(record))
        return duplicate if duplicate and self.summary_of(duplicate) else None

    def finish(self, record: Record, summary: Summary, duplicate: Record | None = None) -> Record:
        """Commit the summary and mark its source document if so configured, close the task, and complete the record."""
        record.summary_path = self.project.relative(summary.path)
        commit = self._commit(record, summary.path) if self.commit and not duplicate else None
        if self.project.config.mark_sources:
            try:
                mark_source(self.project, record)
            except InputError as error:
                log.warning("The paper is not marked in its source document: %s", error)
        if record.task_id and self.project.config.tasks:
            close_task(self.project, record.task_id, record.summary_path, commit)
        finished = update_record(
            self.project,
            record,
            status="complete",
            summary_path=record.summary_path,
            writer=summary.writer,
            coverage=summary.coverage,
            error=None,
            attempts=None,
            duplicate_of=duplicate.id if duplicate else None,
        )
        self._lookup_path(record).unlink(missing_ok=True)
        return finished

    def fail(self, record: Record, why: str) -> Record:
        """Mark the record failed, with the reason, and leave its task open. A failed upgrade stays complete."""
        status = "complete" if record.status == "complete" else "failed"
        return update_record(self.project, record, status=status, error=one_line(why, 2000))

    def postpone(self, record: Record, why: str | None) -> Record:
        """Make the record pending again. The paper is not to blame, so the attempt does not count."""
        status = "complete" if record.status == "complete" else "pending"
        attempts = (record.attempts or 1) - 1
        return update_record(
            self.project, record, status=status, attempts=attempts or None, error=why and one_line(why, 2000)
        )

    def close_forgotten_tasks(self, records: list[Record]) -> None:
        """Close the tasks of records that another tool completed, or that ended while tasks were switched off."""
        still_open = open_task_ids(self.project) if self.project.config.tasks else set()
        for record in records:
            if record.status == "complete" and record.summary_path and record.task_id in still_open:
                close_task(self.project, str(record.task_id), record.summary_path)

    @property
    def _prefix(self) -> str:
        return f"paper:{self.project.root}:"

    def _lookup_path(self, record: Record) -> Path:
        return self.project.state_dir() / "lookups" / f"{digest(record.id, record.arxiv_id or '', *record.urls)}.json"

    def _is_upgradable(self, record: Record) -> bool:
        """Whether this run could write a better summary. It never replaces a model's with an extractive one."""
        if record.status != "complete" or record.duplicate_of:
            return False
        has_model = self.writer != "extractive"
        if record.writer == "extractive":
            return has_model or record.coverage in PARTIAL_COVERAGE
        return has_model and record.coverage in PARTIAL_COVERAGE

    def _commit(self, record: Record, summary: Path) -> str | None:
        if not evidence_path(summary).exists():  # the user wrote this summary
            return None
        ours = [summary, evidence_path(summary), trace_path(summary)]
        subject = f"Add a summary of {one_line(record.published_title or record.title, 54)}"
        return commit_files(self.project, ours, f"{subject}\n\nPaper: {record.id}")


def _batch_order(record: Record) -> tuple[bool, int, str]:
    is_upgrade = record.status == "complete"
    return is_upgrade, PRIORITIES.index(record.priority), record.created_at or "new"  # which sorts after any date
