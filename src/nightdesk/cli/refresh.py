"""`nightdesk refresh`."""

import asyncio
from pathlib import Path
from typing import Any

import click

from nightdesk.cli.output import current_project, show
from nightdesk.cli.progress import progress
from nightdesk.cli.reports import given_report
from nightdesk.cli.research import research_options, run_flow
from nightdesk.engine.request import EXIT_CODES, run_cap
from nightdesk.library.refresh.job import CAP, renewable
from nightdesk.library.refresh.outcome import Refreshed, mend_for_free
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.verify import verify_report
from nightdesk.money import ZERO, dollars
from nightdesk.settings.project import Project
from nightdesk.text import count

_CHECKING = "Checking the report against its sources"


@click.command()
@click.argument("report")
@click.option("--offline", is_flag=True, help="Fetch nothing, and so leave pages and papers unchecked.")
@research_options
def refresh(report: str, offline: bool, dry_run: bool, **options: Any) -> None:
    """Mend REPORT's moved citations for free, and research only its stale claims again. Your own edits stay.

    REPORT may be `last`, the newest.
    """
    project, path = current_project(), given_report(report)
    if dry_run:
        _show_dry_run(project, path, offline, options["budget"])
        return
    with progress(_CHECKING):
        outcome, stale = asyncio.run(mend_for_free(Checker(project, online=not offline), path))
    if stale:  # only then is there anything for Prefect to run
        result = run_flow(project, "refresh:refresh_reports", report=outcome.report, offline=offline, **options)
        free = outcome.changes.model_dump(include={"moved", "kept_edits", "changed"})
        outcome = Refreshed.model_validate(result.extra["reports"][0])
        outcome.changes = outcome.changes.model_copy(update=free)
    counts = {name: len(lines) for name, lines in outcome.changes}
    lines = [f"  {name.replace('_', ' '):<11} {line}" for name, described in outcome.changes for line in described]
    unchecked = f"; {count(outcome.unchecked, 'quote')} could not be checked" if outcome.unchecked else ""
    summary = f"{outcome.report}: {outcome.summary or 'nothing to mend'}{unchecked} ({dollars(outcome.cost_usd)})"
    if outcome.message:
        click.echo(outcome.message, err=True)
    show(outcome.model_dump(mode="json") | counts, "\n".join([summary, *lines]))
    raise click.exceptions.Exit(EXIT_CODES[outcome.status])


def _show_dry_run(project: Project, path: Path, offline: bool, budget: float | None) -> None:
    with progress(_CHECKING):
        found = asyncio.run(verify_report(Checker(project, online=not offline), path))
    moved, stale = found.counts["moved"], len(renewable(found))
    most = (run_cap(budget) or CAP) if stale and found.record.writer == "claude" else ZERO
    show(
        {
            "dry_run": True,
            "report": project.relative(found.report),
            "moved": moved,
            "stale": stale,
            "max_cost_usd": most,
        },
        f"Would mend {count(moved, 'moved citation')} and research {count(stale, 'stale claim')} again, "
        f"for at most {dollars(most)}.",
    )
