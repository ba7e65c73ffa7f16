"""`nightdesk papers ask`."""

import click

from nightdesk.cli.output import current_project, given_question
from nightdesk.cli.research import finish, research_options, run_flow, show_dry_run
from nightdesk.engine.request import run_cap
from nightdesk.settings.schema import WriterChoice


@click.command()
@click.argument("question", nargs=-1)
@click.option("--offline", is_flag=True, help="Do not download the summarised papers whose text is not held.")
@research_options
def ask(
    question: tuple[str, ...], offline: bool, writer: WriterChoice, budget: float | None, fresh: bool, dry_run: bool
) -> None:
    """Answer QUESTION from the full text of the papers held, with checked citations. `-` reads it from stdin."""
    from nightdesk.papers.ask import ask_request

    project = current_project()
    request = ask_request(project, given_question(question), project.pick_writer(writer), budget=run_cap(budget))
    if dry_run:
        show_dry_run(project, request, "the papers held")
    else:
        parameters = {"writer": request.writer, "budget": budget, "offline": offline, "fresh": fresh}
        finish(run_flow(project, "ask:ask_papers", question=request.question, **parameters))
