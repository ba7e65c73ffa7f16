"""The reports that may be shown, each under a name for its address."""

import os
import threading
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from nightdesk.report.listing import Listed, age_order, describe_report, evidence_path, possible_reports
from nightdesk.settings.project import Project
from nightdesk.text import digest, slug

Stamp = tuple[int, int, int] | None
"""A file's identity, time and size, or None if there is none. A link that is put in its place changes the first."""


class _Entry(NamedTuple):
    name: str
    listed: Listed
    order: tuple[datetime, int, Path]
    stamps: dict[str, Stamp]
    """Of the report and its evidence file, from before they were read."""


class ShownReports:
    """Newest first. A report that is not in here is never read."""

    def __init__(self, project: Project, earlier: "ShownReports | None" = None) -> None:
        """What `earlier` knows of a report that has not changed since is not read again."""
        self.entries: dict[Path, _Entry] = {}
        for path in possible_reports(project):
            entry = earlier.entries.get(path) if earlier else None
            if entry is None or _has_changed(entry.stamps):
                entry = _read(project, path)
            if entry:
                self.entries[path] = entry
        newest_first = sorted(self.entries.values(), key=lambda entry: entry.order, reverse=True)
        self.by_name = {entry.name: entry.listed for entry in newest_first}
        self.names = {entry.listed.path: entry.name for entry in newest_first}

    @property
    def listed(self) -> list[Listed]:
        return list(self.by_name.values())


class ReportIndex:
    """Lists the reports again only when a file or folder has changed, as that is most of a page's time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reports: ShownReports | None = None
        self._stamps: dict[str, Stamp] = {}

    def current(self, project: Project) -> ShownReports:
        with self._lock:
            places = _places_of_new_reports(project)
            if self._reports is None or not self._stamps.keys() >= set(places) or _has_changed(self._stamps):
                stamps = _stamps(places)  # first, so that no new report slips between
                self._reports = ShownReports(project, self._reports)
                for entry in self._reports.entries.values():
                    stamps |= entry.stamps
                folders = {os.path.dirname(report) for report in self._reports.entries}  # noqa: PTH120 (as in `_stamp`)
                self._stamps = _stamps(folders) | stamps
            return self._reports


def _read(project: Project, report: Path) -> _Entry | None:
    stamps = _stamps([str(report), str(evidence_path(report))])
    if not (report.is_file() and _is_really_a_report(project, report)):
        return None
    listed = describe_report(report)
    return _Entry(report_name(project, report), listed, age_order(listed), stamps)


def report_name(project: Project, report: Path) -> str:
    """Readable, the same in every clone, and safe as a file name."""
    stem = report.parent.name if report.name == "report.md" else report.stem
    readable = slug(stem.encode("ascii", "ignore").decode(), 60, fallback="report")
    return f"{readable}-{digest(project.relative(report), length=8)}"


def _is_really_a_report(project: Project, path: Path) -> bool:
    """A cloned repository can hold a link named like a report that leads to any file of the user's."""
    real = path.resolve()
    return (real.suffix == ".md" and real.is_relative_to(project.root)) or evidence_path(real).is_file()


def _places_of_new_reports(project: Project) -> list[str]:
    """One of these changes when a report is published, copied in, or arrives through git."""
    names = ("reports", "agents/sessions", project.config.summary_output_dir, ".nightdesk/published.txt", ".git/index")
    return [str(project.root / name) for name in names]


def _stamps(paths: Iterable[str]) -> dict[str, Stamp]:
    return {path: _stamp(path) for path in paths}


def _has_changed(stamps: dict[str, Stamp]) -> bool:
    return any(_stamp(path) != stamp for path, stamp in stamps.items())


def _stamp(path: str) -> Stamp:
    try:
        found = os.stat(path)  # noqa: PTH116 (making thousands of Paths would take longer than this)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
