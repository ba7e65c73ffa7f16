"""`nightdesk papers review`."""

from contextlib import suppress
from typing import Any

import click

from nightdesk.cli.output import current_project, given_path, given_question, show
from nightdesk.cli.papers import filter_options
from nightdesk.cli.research import finish, research_options, run_flow
from nightdesk.engine.request import Request, run_cap
from nightdesk.money import dollars
from nightdesk.papers.registry.filters import RecordFilter
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice
from nightdesk.text import one_line


@click.command()
@click.argument("question", nargs=-1)
@click.option("--all", "all_papers", is_flag=True, help="Review every paper that the project holds.")
@click.option(
    "--paper", "papers", metavar="PAPER", multiple=True, help="A title, link, id, file or folder. May be repeated."
)
@click.option("--matching", "words", metavar="WORDS", default="", help="The registry's papers that mention all WORDS.")
@filter_options
@click.option("--search", type=int, default=0, metavar="N", help="Search the indexes, and add the best N papers.")
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help='A column, as "Name" or "Name: what to put there". May be repeated. Default: the model proposes some.',
)
@click.option("--offline", is_flag=True, help="Download nothing, and do not check for retractions.")
@research_options
def review(
    question: tuple[str, ...],
    all_papers: bool,
    papers: tuple[str, ...],
    search: int,
    columns: tuple[str, ...],
    offline: bool,
    writer: WriterChoice,
    budget: float | None,
    fresh: bool,
    dry_run: bool,
    **filters: Any,
) -> None:
    """Compare papers on QUESTION: a table with a quote behind each cell, a synthesis, and a CSV file.

    Asking again pays only for the cells of new papers and new columns. --fresh fills them all anew.
    """
    from nightdesk.papers.review.request import review_request
    from nightdesk.papers.review.selection import PaperSelection

    project, record_filter = current_project(), RecordFilter(**filters)
    named = [_from_here(name) for name in papers]
    request = review_request(
        project,
        given_question(question),
        project.pick_writer(writer),
        PaperSelection(all_papers=all_papers, named=named, record_filter=record_filter),
        columns=columns,
        search=search,
        offline=offline,
        budget=run_cap(budget),
    )
    if dry_run:
        _show_dry_run(project, request)
        return
    result = run_flow(
        project,
        "review:review_papers",
        question=request.question,
        all_papers=all_papers,
        papers=named,
        search=search,
        columns=list(columns),
        record_filter=record_filter,
        offline=offline,
        writer=request.writer,
        budget=budget,
        fresh=fresh,
    )
    finish(result)


def _from_here(name: str) -> str:
    """A file or folder as an absolute path, since the flow does not run where the user stands. Else the name."""
    with suppress(OSError, ValueError, RuntimeError):  # a title can be too long or too odd to be a path
        if name.strip() and given_path(name).exists():
            return str(given_path(name))
    return name


def _show_dry_run(project: Project, request: Request) -> None:
    from nightdesk.job_registry import most_it_can_cost
    from nightdesk.ledger.ledger import Ledger
    from nightdesk.papers.review.request import ReviewDetails, describe_review

    most = most_it_can_cost(project, request)
    labels = [each.label for each in ReviewDetails.model_validate(request.details).papers]
    data = {"dry_run": True, **request.model_dump(include={"job", "question", "writer"}), **request.options}
    data |= {"papers": labels, "max_cost_usd": most}
    heading = f"Would review {describe_review(request, most)}"
    if most:
        left = Ledger(project).left()
        data["left_today_usd"] = left
        heading += f" {dollars(left)} is left today."
    show(data, "\n".join([heading, *(f"  {one_line(label, 110)}" for label in labels)]))
