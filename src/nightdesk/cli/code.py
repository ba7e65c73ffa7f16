"""`nightdesk code`."""

import asyncio
from typing import Any, get_args

import click

from nightdesk.cli.output import can_ask, current_project, given_path, given_question
from nightdesk.cli.research import finish, research_options, run_flow, show_dry_run
from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.index.clone import checkout, is_git_url, without_credentials
from nightdesk.code.request import (
    ALL_MEANINGS,
    CodeOptions,
    Phase,
    Style,
    Tier,
    code_options,
    code_question,
    code_request,
    repo_folders,
    with_exact_change,
)
from nightdesk.engine.request import run_cap
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice
from nightdesk.text import one_line

_REPO = "A folder, a git URL or a link from your browser. Repeat it for several. Default: the project."
_DIFF = "Ask about a change: HEAD (what is uncommitted), a branch (all since it), A..B, or COMMIT^! (one commit)."
_TIER = "How deep to go, and so the cap. Default: by how much code the question touches."


@click.command()
@click.argument("question", nargs=-1)
@click.option("--style", type=click.Choice(get_args(Style), case_sensitive=False), help="Default: from the wording.")
@click.option("--repo", "repos", metavar="PATH_OR_GIT_URL", multiple=True, help=_REPO)
@click.option("--diff", metavar="REV_OR_RANGE", help=_DIFF)
@click.option("--tier", type=click.Choice(get_args(Tier), case_sensitive=False), help=_TIER)
@click.option("--focus", help="Which meaning of an ambiguous term you mean.")
@click.option("--session", metavar="ID", help="Attach to this session in agents/sessions/.")
@click.option("--phase", type=click.Choice(get_args(Phase), case_sensitive=False), help="The session's phase.")
@click.option("--triggered-by", metavar="WHY", help="Why the session needs this research.")
@research_options
def code(
    question: tuple[str, ...],
    repos: tuple[str, ...],
    writer: WriterChoice,
    budget: float | None,
    fresh: bool,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Answer QUESTION about a codebase or its history with a cited, checked report.

    `-` reads the question from stdin. With --diff it may be left out.
    """
    project = current_project()
    first, *others = [repo if is_git_url(repo) else str(given_path(repo)) for repo in repos if repo] or ["."]
    asked = code_question(given_question(question), flags["diff"])
    options = code_options(project, asked, repo=first, other_repos=others, **flags)
    chosen = project.pick_writer(writer)
    if options.diff and not is_git_url(first):  # a bad revision is refused before Prefect starts
        with_exact_change(project, options, project.root / options.repo)
    if dry_run:
        request = code_request(project, asked, options, writer=chosen, budget=run_cap(budget))
        show_dry_run(project, request, f"the code in {', '.join(options.repos)}, {options.style} style")
    for repo in filter(is_git_url, repos):
        if repo.removeprefix("git+") != without_credentials(repo):
            # Prefect stores a flow's parameters, so the flow gets no credentials: fetch all that it may need now.
            checkout(repo, project.home, with_history=True)
    if can_ask() and options.may_be_ambiguous:
        flags["focus"] = _clarify(project, asked, options)
    parameters = {"repo": options.repo if repos else None, "other_repos": options.other_repos or None, **flags}
    finish(
        run_flow(project, "code:research_code", question=asked, writer=chosen, budget=budget, fresh=fresh, **parameters)
    )


def _clarify(project: Project, question: str, options: CodeOptions) -> str | None:
    corpus = CodeCorpus(repo_folders(project, options)[0], project.home)
    if not (meanings := asyncio.run(corpus.meanings(question))):
        return None
    click.echo("The question has several meanings in this code:", err=True)
    described = [one_line(f"{meaning.label}: {meaning.description}", 150) for meaning in meanings]
    for number, line in enumerate([*described, ALL_MEANINGS], 1):
        click.echo(f"  {number}. {line}", err=True)
    last = len(meanings) + 1
    chosen: int = click.prompt("Which do you mean?", type=click.IntRange(1, last), default=last, err=True)
    return [*(meaning.label for meaning in meanings), ALL_MEANINGS][chosen - 1]
