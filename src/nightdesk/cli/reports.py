"""`nightdesk reports`, and how every command reads a REPORT."""

from dataclasses import asdict
from pathlib import Path

import click

from nightdesk.cli.output import columns, common_options, current_project, given_path, show
from nightdesk.cli.progress import progress
from nightdesk.errors import InputError
from nightdesk.report.listing import LAST, list_reports, resolve_report
from nightdesk.text import one_line


def given_report(written: str) -> Path:
    """The report that an argument means: `last`, or the path of a report, its folder or its evidence file."""
    return resolve_report(current_project(), written if written == LAST else given_path(written))


def existing_report(written: str) -> Path:
    """As `given_report`, for a report that must be there."""
    report = given_report(written)
    if not report.is_file():
        raise InputError(f"There is no report {written}. `nightdesk reports` lists them.")
    return report


@click.command()
@click.option("-n", "limit", metavar="N", type=click.IntRange(min=1), help="Only the newest N.")
@common_options
def reports(limit: int | None) -> None:
    """List the project's reports and summaries, newest first."""
    project = current_project()
    with progress("Reading the reports"):
        listed = list_reports(project)[:limit]
    data = [
        {"report": project.relative(each.path), "created_at": each.created_at.isoformat()}
        | {key: value for key, value in asdict(each).items() if key not in ("path", "created_at")}
        for each in listed
    ]
    rows = [
        (
            f"{each.created_at:%Y-%m-%d %H:%M}",
            each.job or "-",
            each.status or "-",
            one_line(each.question, 50),
            record["report"],
        )
        for each, record in zip(listed, data, strict=True)
    ]
    show(data, columns(rows) or 'There are no reports yet. Try: nightdesk code "How does this work?"')
