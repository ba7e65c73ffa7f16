"""Reports as HTML files that need nothing else: no server, no network and no script."""

import logging
from collections.abc import Callable
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.room.render.html import reading_styles, render_page
from nightdesk.room.render.report import Surroundings, view_report
from nightdesk.room.report_index import ShownReports
from nightdesk.settings.project import Project
from nightdesk.storage.outputs import EditedFile, may_replace, write_output

log = logging.getLogger(__name__)

INDEX = "index.html"


def report_html(project: Project, report: Path, to_report: Callable[[Path], str | None] | None = None) -> str:
    """`to_report` gives the address of another report, if this one is part of a site."""
    view = view_report(project, report, Surroundings(to_report) if to_report else Surroundings())
    if view.problem:
        log.warning("%s is exported without its quotes. %s", project.relative(report), view.problem)
    return render_page("export.html", view=view, styles=reading_styles(), index=INDEX if to_report else None)


def export_site(project: Project, folder: Path, *, force: bool = False) -> int:
    """Write a page for each report, and an index. Returns the number of reports."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{project.relative(folder)} is a file. Give --site a folder.")
    reports = ShownReports(project)
    pages = {path: f"{name}.html" for path, name in reports.names.items()}
    for name in [INDEX, *pages.values()]:  # before any is written, so that a refusal leaves the site as it was
        if not may_replace(project, folder / name, force=force):
            raise EditedFile(project.relative(folder / name))

    entries = []
    for listed in reports.listed:
        try:
            html = report_html(project, listed.path, pages.get)
        except InputError as error:
            log.warning("%s is left out. %s", project.relative(listed.path), error)
            del pages[listed.path]
            continue
        write_output(project, folder / pages[listed.path], html, force=force)
        entries.append((listed, pages[listed.path]))
    name = project.config.name or project.root.name
    index = render_page("export_index.html", project_name=name, entries=entries, styles=reading_styles())
    write_output(project, folder / INDEX, index, force=force)
    _remove_old_pages(project, folder, {INDEX, *pages.values()})
    return len(entries)


def _remove_old_pages(project: Project, folder: Path, current: set[str]) -> None:
    """The page of a report that was deleted must not stay published. Files that are not just as we wrote them stay."""
    for path in folder.glob(f"*-{'[0-9a-f]' * 8}.html"):
        if path.name in current:
            continue
        if may_replace(project, path):
            path.unlink()
        else:
            log.warning("%s belongs to no report. Delete it if it should not be published.", project.relative(path))
