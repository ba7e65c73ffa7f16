"""`nightdesk verify`."""

from collections.abc import Iterator

import click

from nightdesk.cli.output import common_options, current_project, show
from nightdesk.cli.progress import progress
from nightdesk.cli.reports import given_report
from nightdesk.errors import InputError
from nightdesk.library.verify.evidence_check import Checked
from nightdesk.library.verify.verify import COUNTS, Verification, verify_reports
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line, printable


@click.command()
@click.argument("reports", nargs=-1)
@click.option("--online", is_flag=True, help="Fetch pages, papers and remote repositories again.")
@common_options
def verify(reports: tuple[str, ...], online: bool) -> None:
    """Re-check REPORTS (default: all; `last` is the newest) against their sources, with no model.

    Looks for each quote, runs each search again and recomputes each calculation. Exits 1 if any evidence is stale or
    a statement or heading was edited after it was checked, else 2 if a report could not be read.
    """
    project = current_project()
    with progress("Checking the reports against their sources"):
        results, problems = verify_reports(project, [given_report(report) for report in reports], online=online)
    if problems and len(reports) == 1:
        raise InputError(problems[0])
    for problem in problems:
        click.echo(f"Not checked: {printable(problem)}", err=True)

    totals = {name: sum(result.counts[name] for result in results) for name in COUNTS}
    lines = [line for result in results for line in _describe(project, result)]
    if len(results) != 1 or problems:
        left_out = f"; {count(len(problems), 'report')} could not be read" if problems else ""
        lines.append(f"{count(len(results), 'report')}: {_tally(totals)}{left_out}")
    if totals["moved"] or totals["stale"] or totals["edited"]:
        lines.append("`nightdesk refresh REPORT` mends a report.")
    data = totals | {"reports": [result.as_json(project) for result in results], "unreadable": problems}
    show(data, "\n".join(lines))
    if not all(result.is_sound for result in results):
        raise click.exceptions.Exit(1)
    raise click.exceptions.Exit(2 if problems else 0)


def _describe(project: Project, result: Verification) -> Iterator[str]:
    yield f"{project.relative(result.report)}: {_tally(result.counts)}"
    findings = [finding for checked in result.evidence.values() for finding in _findings(checked)]
    for index in result.edited:
        claim = result.record.claims[index]
        findings.append(("edited", one_line(claim.wording or claim.markdown, 100)))
    findings += [("edited", f"the heading “{one_line(each.checked, 100)}”") for each in result.edited_headings]
    findings += [("edited", f"the line of source [{entry.label}]") for entry in result.edited_sources]
    findings += [("wrong", reason) for reason in result.miscalculated.values()]
    for verdict, detail in dict.fromkeys(findings):
        yield f"  {verdict:<10} {detail}"


def _findings(checked: Checked) -> Iterator[tuple[str, str]]:
    locator, search = checked.evidence.locator, checked.evidence.search
    name = f"the search for `{search.pattern}` in {search.scope}" if search else None
    if checked.verdict == "unchecked":
        yield "unchecked", f"{name or locator.name}: {checked.reason}"
    elif checked.verdict == "stale":
        yield "stale", f"{name or locator.label}: {checked.reason}"
    elif checked.verdict == "moved" and checked.now:
        yield "moved", f"{locator.label} → {checked.now.label}"
    if checked.change:
        yield "changed", f"{locator.name}: {checked.change.description}"


def _tally(counts: dict[str, int]) -> str:
    verdicts = ", ".join(f"{counts[name]} {name}" for name in ("ok", "moved", "stale", "unchecked"))
    parts = [f"{counts['checked']} of {counts['checked'] + counts['unchecked']} quotes checked: {verdicts}"]
    if counts["changed"]:
        parts.append(f"the source changed around {counts['changed']}")
    if counts["calculations"]:
        parts.append(f"{count(counts['calculations'], 'calculation')} recomputed, {counts['miscalculated']} wrong")
    if counts["edited"]:
        parts.append(f"{count(counts['edited'], 'claim')} edited since checking")
    return "; ".join(parts)
