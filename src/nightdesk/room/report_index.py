"""The reports that may be shown, each under a name for its address."""

import os
import threading
from pathlib import Path

from nightdesk.report.listing import Listed, evidence_path, list_reports
from nightdesk.settings.project import Project
from nightdesk.text import digest, slug


class ShownReports:
    """Newest first. A report that is not in here is never read."""

    def __init__(self, project: Project) -> None:
        listed = [each for each in list_reports(project) if _is_really_a_report(project, each.path)]
        self.by_name = {report_name(project, each.path): each for each in listed}
        self.names = {each.path: name for name, each in self.by_name.items()}

    @property
    def listed(self) -> list[Listed]:
        return list(self.by_name.values())


class ReportIndex:
    """Lists the reports again only when a file or folder has changed, as that is most of a page's time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reports: ShownReports | None = None
        self._stamps: dict[str, tuple[int, int] | None] = {}

    def current(self, project: Project) -> ShownReports:
        with self._lock:
            places = _places_of_new_reports(project)
            if self._reports is None or self._has_changed(places):
                stamps = {place: _stamp(place) for place in places}  # first, so that no new report slips between
                self._reports = ShownReports(project)
                for report in self._reports.names:
                    for path in map(str, (report, evidence_path(report), report.parent)):
                        stamps.setdefault(path, _stamp(path))
                self._stamps = stamps
            return self._reports

    def _has_changed(self, places: list[str]) -> bool:
        if any(place not in self._stamps for place in places):
            return True
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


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


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)  # noqa: PTH116 (making thousands of Paths would take longer than this)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
