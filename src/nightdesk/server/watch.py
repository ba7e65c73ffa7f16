"""Notices new work in the queue file and the analysis documents.

It polls, because shared folders send no file events. Only a question or a paper that was not there before counts:
the flows edit these files too, and would otherwise start themselves.
"""

import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.papers.registry.intake import import_analyses
from nightdesk.queuefile.file import read_queue
from nightdesk.settings.project import Project
from nightdesk.text import digest

QUIET_SECONDS = 10
"""How long files must lie still, so that an editor's autosave does not send off half a question."""


@dataclass
class Watched:
    schedule: str
    """Names the deployment to run."""
    files: Callable[[Project], Iterable[Path]]
    work: Callable[[Project], set[Hashable]]
    stamp: str = ""
    changed_at: float | None = None
    known: set[Hashable] = field(default_factory=set)

    def has_new_work(self, project: Project, quiet_seconds: float = QUIET_SECONDS) -> bool:
        """Stays true until `take_note` is called."""
        if (stamp := stamp_of(self.files(project))) != self.stamp:
            self.stamp, self.changed_at = stamp, time.monotonic()
        if self.changed_at is None or time.monotonic() - self.changed_at < quiet_seconds:
            return False
        if self.work(project) - self.known:
            return True
        self.take_note(project)
        return False

    def take_note(self, project: Project) -> None:
        self.known, self.changed_at = self.work(project), None


def watched(project: Project) -> list[Watched]:
    """What is there already is left to the schedule."""
    both = [Watched("queue", lambda project: [project.queue_path], _questions), Watched("papers", _analyses, _papers)]
    for each in both:
        each.take_note(project)
    return both


def stamp_of(paths: Iterable[Path]) -> str:
    parts = []
    for path in sorted(paths):
        with suppress(OSError):
            status = path.stat()
            parts.append(f"{path} {status.st_mtime_ns} {status.st_size}")
    return digest(*parts)


def _questions(project: Project) -> set[Hashable]:
    return {item.identity for item in read_queue(project).items()}


def _analyses(project: Project) -> list[Path]:
    patterns = [f"{each}/*" if each.endswith("**") else each for each in project.config.analysis_patterns if each]
    return [path for pattern in patterns for path in project.root.glob(pattern)]


def _papers(project: Project) -> set[Hashable]:
    config = project.config
    new = import_analyses(project, dry_run=True) if config.enabled else []
    return {record.id for record in new if record.priority in config.auto_process_priorities}
