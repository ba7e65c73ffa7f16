"""`nightdesk verify`."""

from collections.abc import Iterator

import click

from nightdesk.cli.output import common_options, current_project, given_path, show
from nightdesk.library.verify.verify import COUNTS, Verification, verify_reports
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line


@click.command()
@click.argument("reports", nargs=-1)
@click.option("--online", is_flag=True, help="Fetch pages, papers and remote repositories again.")
@common_options
def verify(reports: tuple[str, ...], online: bool) -> None:
    """Re-check REPORTS (default: all) against their sources, with no model.

    Exits 1 if any evidence is stale, or a claim was edited after it was checked.
    """
    project = current_project()
    results = verify_reports(project, [given_path(report) for report in reports], online=online)
    totals = {name: sum(result.counts[name] for result in results) for name in COUNTS}
    lines = [line for result in results for line in _describe(project, result)]
    if len(results) != 1:
        lines.append(f"{count(len(results), 'report')}: {_tally(totals)}")
    if totals["moved"] or totals["stale"] or totals["edited"]:
        lines.append("`nightdesk refresh REPORT` mends a report.")
    show(totals | {"reports": [result.as_json(project) for result in results]}, "\n".join(lines))
    raise click.exceptions.Exit(0 if all(result.is_sound for result in results) else 1)


def _describe(project: Project, result: Verification) -> Iterator[str]:
    yield f"{project.relative(result.report)}: {_tally(result.counts)}"
    lines = []
    for checked in result.evidence.values():
        locator = checked.evidence.locator
        if checked.verdict == "unchecked":
            lines.append(f"  unchecked  {locator.source}: {checked.reason}")
        elif checked.verdict != "ok":
            lines.append(
                f"  {checked.verdict:<10} {locator.label}"
                + (f" → {checked.now.label}" if checked.now else f": {checked.reason}")
            )
    yield from dict.fromkeys(lines)
    for index in result.edited:
        claim = result.record.claims[index]
        yield f"  edited     {one_line(claim.text or claim.markdown, 100)}"


def _tally(counts: dict[str, int]) -> str:
    verdicts = ", ".join(f"{counts[name]} {name}" for name in ("ok", "moved", "stale", "unchecked"))
    edited = f"; {count(counts['edited'], 'claim')} edited since checking" if counts["edited"] else ""
    return f"{counts['checked']} of {counts['checked'] + counts['unchecked']} quotes checked: {verdicts}{edited}"
