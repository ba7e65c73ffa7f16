"""`nightdesk export`."""

import logging

import click

from nightdesk.cli.output import common_options, current_project, given_path, show
from nightdesk.cli.progress import progress
from nightdesk.cli.reports import existing_report
from nightdesk.errors import InputError
from nightdesk.report.listing import evidence_path
from nightdesk.room.export import INDEX, export_site, report_html
from nightdesk.storage.outputs import write_output
from nightdesk.text import count

log = logging.getLogger(__name__)

_HOLDS_SOURCE = "%s quoted source, with the lines around each quote. Share it only with those who may read that."


@click.command()
@click.argument("report", required=False)
@click.option("-o", "--output", metavar="FILE.html", help="Where to write it. Default: beside the report.")
@click.option("--site", metavar="DIR", help="Write every report to this folder instead, with an index.html.")
@click.option("--force", is_flag=True, help="Replace a file even if it was edited. The old one is kept.")
@common_options
def export(report: str | None, output: str | None, site: str | None, force: bool) -> None:
    """Write REPORT (a path, or `last`) as one HTML file with its quotes and diagrams, or all reports as a site.

    A page works offline and without script, and prints well. It holds quoted source, such as your code.
    """
    if site and not report and not output:
        _export_site(site, force)
    elif report and not site:
        _export_report(report, output, force)
    else:
        raise click.UsageError("Give a report, as in `export last -o answer.html`, or else `export --site DIR`.")


def _export_report(written: str, output: str | None, force: bool) -> None:
    project, report = current_project(), existing_report(written)
    path = given_path(output) if output else report.with_suffix(".html")
    if path in (report, evidence_path(report)) or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"An export is HTML, so name it such as {path.stem}.html. For a PDF, print that in a browser.")
    write_output(project, path, report_html(project, report), force=force)
    log.info(_HOLDS_SOURCE, "The file holds")
    name = project.relative(path)
    show({"report": project.relative(report), "path": name, "bytes": path.stat().st_size}, name)


def _export_site(site: str, force: bool) -> None:
    project, folder = current_project(), given_path(site)
    with progress("Writing the site"):
        written = export_site(project, folder, force=force)
    log.info(_HOLDS_SOURCE, f"The site has {count(written, 'report')}, and holds")
    index = project.relative(folder / INDEX)
    show({"reports": written, "path": index}, index)
