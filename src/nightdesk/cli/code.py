"""`nightdesk code`."""

import asyncio
from typing import Any, get_args

import click

from nightdesk.cli.output import can_ask, current_project, given_path, given_question
from nightdesk.cli.research import finish, research_options, run_flow, show_dry_run
from nightdesk.code.index.clone import is_git_url
from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.code.job import ALL_MEANINGS
from nightdesk.code.request import Phase, Style, code_options, code_question, code_request, repo_folder
from nightdesk.engine.request import run_cap
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice
from nightdesk.text import one_line


@click.command()
@click.argument("question", nargs=-1)
@click.option("--style", type=click.Choice(get_args(Style), case_sensitive=False), help="Default: from the wording.")
@click.option("--repo", metavar="PATH_OR_GIT_URL", help="The repository. Default: the project.")
@click.option("--focus", help="Which meaning of an ambiguous term you mean.")
@click.option("--session", metavar="ID", help="Attach to this session in agents/sessions/.")
@click.option("--phase", type=click.Choice(get_args(Phase), case_sensitive=False), help="The session's phase.")
@click.option("--triggered-by", metavar="WHY", help="Why the session needs this research.")
@research_options
def code(
    question: tuple[str, ...],
    repo: str | None,
    writer: WriterChoice,
    budget: float | None,
    fresh: bool,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Answer QUESTION about a codebase with a cited, checked report. `-` reads it from stdin."""
    project = current_project()
    if repo and not is_git_url(repo):
        repo = str(given_path(repo))
    asked = code_question(given_question(question))
    options = code_options(project, asked, repo=repo, **flags)
    chosen = project.pick_writer(writer)
    if dry_run:
        request = code_request(project, asked, options, writer=chosen, budget=run_cap(budget))
        show_dry_run(project, request, f"the code in {options.repo}, {options.style} style")
    if repo and is_git_url(repo) and repo != options.repo:
        repo_folder(project, repo)  # with its credentials here, since Prefect stores a flow's parameters
    if can_ask() and not options.focus:
        flags["focus"] = _clarify(project, asked, options.repo)
    parameters = {"repo": repo and options.repo, "writer": chosen, "budget": budget, "fresh": fresh}
    finish(run_flow(project, "code:research_code", question=asked, **parameters, **flags))


def _clarify(project: Project, question: str, repo: str) -> str | None:
    corpus = CodeCorpus(repo_folder(project, repo), project.home)
    if not (meanings := asyncio.run(corpus.meanings(question))):
        return None
    click.echo("The question has several meanings in this code:", err=True)
    described = [one_line(f"{meaning.label}: {meaning.description}", 150) for meaning in meanings]
    for number, line in enumerate([*described, ALL_MEANINGS], 1):
        click.echo(f"  {number}. {line}", err=True)
    last = len(meanings) + 1
    chosen: int = click.prompt("Which do you mean?", type=click.IntRange(1, last), default=last, err=True)
    return [*(meaning.label for meaning in meanings), ALL_MEANINGS][chosen - 1]
