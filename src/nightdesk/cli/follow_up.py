"""`nightdesk follow-up`."""

import click

from nightdesk.cli.output import current_project, given_question
from nightdesk.cli.reports import given_report
from nightdesk.cli.research import finish, research_options, run_flow, show_dry_run
from nightdesk.engine.request import run_cap
from nightdesk.library.follow_up import checked_parent, follow_up_question, follow_up_request
from nightdesk.settings.schema import WriterChoice


@click.command("follow-up")
@click.argument("report")
@click.argument("question", nargs=-1)
@research_options
def follow_up(
    report: str, question: tuple[str, ...], writer: WriterChoice, budget: float | None, fresh: bool, dry_run: bool
) -> None:
    """Ask QUESTION, starting from REPORT's answer and evidence. `last` is the newest report; `-` reads stdin."""
    project = current_project()
    asked, parent = follow_up_question(given_question(question)), checked_parent(project, given_report(report))
    request = follow_up_request(project, parent, asked, writer=project.pick_writer(writer), budget=run_cap(budget))
    if dry_run:
        show_dry_run(project, request, f"a follow-up of {request.parent}, from the same sources")
    parameters = {"writer": request.writer, "budget": budget, "fresh": fresh}
    finish(run_flow(project, "follow_up:follow_up", report=request.parent, question=asked, **parameters))
