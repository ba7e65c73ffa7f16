"""`nightdesk digest`. It imports Prefect only to send."""

import asyncio

import click

from nightdesk.cli.output import common_options, current_project, show
from nightdesk.cli.research import run_flow
from nightdesk.library.digest.content import Digest, NotSent
from nightdesk.library.digest.night import DEFAULT_HOURS, MOST_HOURS, gather_digest, period_start
from nightdesk.library.digest.page import render_digest
from nightdesk.text import printable
from nightdesk.track.state import recent_checks


@click.command()
@click.option(
    "--hours",
    type=click.FloatRange(0, MOST_HOURS, min_open=True),
    default=DEFAULT_HOURS,
    show_default=True,
    help="How far back to look.",
)
@click.option("--notify", metavar="BLOCK", help="Send it through this Prefect block. Default: the `notify` setting.")
@click.option("--no-notify", is_flag=True, help="Only print it.")
@common_options
def digest(hours: float, notify: str | None, no_notify: bool) -> None:
    """Print the night as Markdown: changed answers, what finished, failed or waits, stale reports and the cost."""
    project = current_project()
    if no_notify or not (notify or project.config.notify):
        checks = recent_checks(project, period_start(project, hours))
        return _show(asyncio.run(gather_digest(project, hours, checks)))
    try:
        _show(run_flow(project, "digest:morning_digest", hours=hours, notify=notify))
    except NotSent as failure:
        _show(failure.digest)
        click.echo(printable(f"Error: {failure}"), err=True)
        raise click.exceptions.Exit(failure.exit_code) from None


def _show(night: Digest) -> None:
    markdown = render_digest(night)
    show(night.model_dump(mode="json") | {"markdown": markdown}, markdown)
