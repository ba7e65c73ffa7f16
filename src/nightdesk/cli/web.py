"""`nightdesk web`."""

import click

from nightdesk.cli.output import current_project, given_path, given_question
from nightdesk.cli.research import finish, research_options, run_flow, show_dry_run
from nightdesk.engine.request import run_cap
from nightdesk.settings.schema import WriterChoice
from nightdesk.web.modes import MODES
from nightdesk.web.request import describe_scope, web_details, web_options, web_question, web_request
from nightdesk.web.sources.framing import is_url


@click.command()
@click.argument("question", nargs=-1)
@click.option("--quick", is_flag=True, help="A short answer, from up to 6 sources.")
@click.option("--standard", is_flag=True, help="A full report, from up to 25 sources. The default.")
@click.option("--deep", is_flag=True, help="A longer report, from up to 80 sources, with several gap rounds.")
@click.option(
    "--source", multiple=True, metavar="PATH_OR_URL", help="Research only this file, folder or URL. Repeatable."
)
@click.option("-o", "--output", metavar="PATH", help="The report's file or folder. Default: a new file in reports/.")
@click.option("--force", is_flag=True, help="Replace that file even if it was edited. The old one is kept.")
@research_options
def web(
    question: tuple[str, ...],
    source: tuple[str, ...],
    output: str | None,
    force: bool,
    writer: WriterChoice,
    budget: float | None,
    fresh: bool,
    dry_run: bool,
    **flags: bool,
) -> None:
    """Answer QUESTION from the web, or from given sources, with a cited, checked report. `-` reads it from stdin."""
    mode, *others = [name for name in MODES if flags[name]] or ["standard"]
    if others:
        raise click.UsageError("Give only one of --quick, --standard and --deep.")
    if output == "-":
        raise click.UsageError("-o needs a file, as the evidence is written beside the report. Its path is printed.")
    if not all(map(str.strip, source)):
        raise click.UsageError("A --source is empty. Give a file, a folder or a URL.")
    project = current_project()
    sources = [written if is_url(written) else str(given_path(written)) for written in source]
    if output:
        output = str(given_path(output)) + ("/" if output.endswith("/") else "")
    asked = web_question(given_question(question))
    options = web_options(project, asked, mode=mode, sources=sources)
    details = web_details(project, output, force=force)
    chosen = project.pick_writer(writer)
    if dry_run:
        request = web_request(project, asked, options, details, writer=chosen, budget=run_cap(budget))
        show_dry_run(project, request, describe_scope(project, options))
    parameters = {"mode": mode, "source": sources, "output": output, "writer": chosen, "budget": budget}
    finish(run_flow(project, "web:research_web", question=asked, fresh=fresh, force=force, **parameters))
