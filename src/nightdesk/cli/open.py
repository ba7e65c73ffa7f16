"""`nightdesk open`."""

import logging
import webbrowser

import click

from nightdesk.cli.output import can_ask, common_options, current_project, show, wants_json
from nightdesk.cli.progress import progress
from nightdesk.cli.reports import existing_report
from nightdesk.errors import InputError
from nightdesk.report.listing import evidence_path, note_published
from nightdesk.room.process import RoomProcess
from nightdesk.room.report_index import ShownReports, report_name
from nightdesk.settings.project import Project

log = logging.getLogger(__name__)


@click.command("open")
@click.argument("report", required=False)
@click.option("--port", type=click.IntRange(1, 65_535), help="Listen on this port. Default: the last, or a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@common_options
def open_room(report: str | None, port: int | None, no_browser: bool) -> None:
    """Open the project's reading room in the browser, at Today or at REPORT (a path, or `last`).

    The room listens on this machine only, and the address that is printed signs you in, so keep it to yourself.
    """
    project = current_project()
    page = _page_of(project, report) if report else "/"
    room = RoomProcess.of(project.home, project.root)
    with progress("Starting the reading room"):
        was_started = room.ensure(project.root, port)
    if was_started:
        log.info("Started the reading room. It stops after an idle day, or with `nightdesk down`.")
    address = room.address(page)
    show({"url": address}, address)
    if can_ask() and not no_browser and not wants_json():
        webbrowser.open(address)


def _page_of(project: Project, written: str) -> str:
    report = existing_report(written)
    if report not in ShownReports(project).names:
        if not evidence_path(report).is_file():
            raise InputError(f"{written} is not a report: it has no {evidence_path(report).name} beside it.")
        note_published(project, report)
    return f"/reports/{report_name(project, report)}"
