"""`nightdesk papers search`, `url` and `auto`."""

from decimal import Decimal
from typing import Any, NoReturn

import click

from nightdesk.cli.output import can_ask, current_project, given_path, given_question, show
from nightdesk.cli.papers import PRIORITY
from nightdesk.cli.research import finish, research_options, run_flow, writer_in_words
from nightdesk.engine.request import Result, run_cap
from nightdesk.errors import InputError
from nightdesk.money import ZERO, dollars
from nightdesk.papers.batch import SWITCHED_OFF, PaperCap
from nightdesk.papers.metadata import ids
from nightdesk.papers.registry.file import read_registry
from nightdesk.papers.resolve import known_record, local_file, read_reference
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority, WriterChoice, WriterName
from nightdesk.text import count, one_line, printable

_priority = click.option("--priority", type=PRIORITY, help="Its priority in the registry.")
_commit = click.option("--commit/--no-commit", default=None, help="Commit the summary to git. Default: as configured.")


@click.command()
@click.argument("query", nargs=-1)
@click.option("--authors", metavar="NAMES", help="Family names, to tell namesakes apart.")
@click.option("--year", type=click.IntRange(1600, 2100), metavar="YEAR", help="To tell namesakes apart.")
@click.option("--topic", is_flag=True, help="QUERY is a topic: take the paper that fits it best.")
@_priority
@_commit
@research_options
def search(query: tuple[str, ...], **options: Any) -> None:
    """Find the paper that QUERY names, by its title, short name or topic, and summarise it."""
    _one_paper(current_project(), given_question(query), **options)


@click.command()
@click.argument("reference", metavar="URL_OR_ID_OR_FILE")
@_priority
@_commit
@research_options
def url(reference: str, **options: Any) -> None:
    """Summarise the paper at a URL, an arXiv id, a DOI or a registry id, or in a file (PDF, HTML, Word, EPUB, text)."""
    project = current_project()
    is_link = ids.web_url(reference) and "://" in reference
    may_be_a_path = not is_link and len(reference) < 1000
    path = local_file(project, str(given_path(reference))) if may_be_a_path else None
    query = str(path or reference)
    wanted = read_reference(project, query)
    if not (wanted.file or wanted.record_id or wanted.paper.url):
        raise InputError(
            f"{one_line(reference, 100)!r} is no URL, arXiv id, DOI or file. For a title, use `papers search`."
        )
    _one_paper(project, query, **options)


def _one_paper(project: Project, query: str, writer: WriterChoice, dry_run: bool, **options: Any) -> None:
    reference = read_reference(project, query, options.get("authors"), options.get("year"))
    chosen = project.pick_writer(writer)
    if dry_run:
        record = known_record(project, reference)
        has_summary = record and record.summary_path and (project.root / record.summary_path).is_file()
        done = has_summary and not options["fresh"]
        most = PaperCap.of(project, chosen, run_cap(options["budget"]), in_batch=False).total
        _show_dry_run(project, [] if done else [reference.paper.label], chosen, ZERO if done else most)
        return
    result = run_flow(project, "papers:research_paper", query=query, writer=chosen, **options)
    if (candidates := result.extra.get("candidates")) and can_ask():
        click.echo(printable(result.message), err=True)
        prompt = "Which one do you mean? 0 for none"
        if number := click.prompt(prompt, type=click.IntRange(0, len(candidates)), default=0, err=True):
            picked = candidates[number - 1]
            hints = {"query": picked["url"] or picked["title"], "authors": None, "year": picked["year"]}
            result = run_flow(project, "papers:research_paper", writer=chosen, **options | hints)
        else:
            result.message = "No paper was chosen."
    finish(result)


@click.command()
@click.option("--max-papers", type=click.IntRange(min=0), metavar="N", help="Default: max_papers_per_session, 5.")
@click.option(
    "--priority", type=PRIORITY, help="Only this priority. Default: auto_process_priorities, HIGH and MEDIUM."
)
@click.option("--retry-failed", is_flag=True, help="Also try failed papers again.")
@click.option("--upgrade", is_flag=True, help="Also redo summaries that were extractive or from an abstract.")
@_commit
@research_options
def auto(writer: WriterChoice, dry_run: bool, **options: Any) -> None:
    """Read the analysis documents, then summarise pending papers: HIGH first and then oldest, two at a time.

    --budget is the cap of the whole batch. A paper starts only if its own cap fits what is left of it.
    """
    project = current_project()
    if not project.config.enabled:
        _finish_batch(Result(status="complete", message=SWITCHED_OFF))
    chosen = project.pick_writer(writer, batch=True)
    if dry_run:
        _dry_run_batch(project, chosen, **options)
    else:
        _finish_batch(run_flow(project, "papers:papers_auto", writer=chosen, **options))


def _finish_batch(result: Result) -> NoReturn:
    data = result.model_dump(mode="json", include={"status", "message", "cost_usd", "writer"})
    data |= {"pending": 0, "processed": 0, "failed": 0, "deferred": 0, "papers": []} | result.extra
    show(data, "\n".join([*(row["report"] for row in data["papers"] if row["report"]), result.message]))
    raise click.exceptions.Exit(result.exit_code)


def _dry_run_batch(
    project: Project,
    writer: WriterName,
    max_papers: int | None,
    priority: Priority | None,
    retry_failed: bool,
    upgrade: bool,
    budget: float | None,
    **_: object,
) -> None:
    from nightdesk.papers.registry.intake import import_analyses
    from nightdesk.papers.workflow import PaperWorkflow

    records = read_registry(project).records + import_analyses(project, dry_run=True)
    waiting = PaperWorkflow(project, writer).waiting(records, priority, retry_failed=retry_failed, upgrade=upgrade)
    limit = project.config.max_papers_per_session if max_papers is None else max_papers
    names, ceiling = [record.title for record in waiting[:limit]], run_cap(budget)
    each = PaperCap.of(project, writer, ceiling, in_batch=True).total
    most, note = each * len(names), ""
    if ceiling and ceiling < most:
        covered = int(ceiling // each)
        most = ceiling if covered else ZERO
        note = f"--budget is sure to cover {covered} of them, at up to {dollars(each)} each."
        if covered:
            note += " The next starts only if that much is left."
    _show_dry_run(project, names, writer, most, note)


def _show_dry_run(project: Project, names: list[str], writer: WriterName, most: Decimal, note: str = "") -> None:
    from nightdesk.ledger.ledger import Ledger

    data = {
        "dry_run": True,
        "job": "paper",
        "papers": names,
        "writer": writer,
        "max_cost_usd": most,
    }
    cost = "It would cost nothing."
    if most:
        left = Ledger(project).left()
        data["left_today_usd"] = left
        cost = f"It could cost at most {dollars(most)}; {dollars(left)} is left today."
    work = f"{count(len(names), 'paper')} with the {writer_in_words(writer)} writer"
    heading = f"Would summarise {work}. {cost} {note}".strip()
    show(data, "\n".join([heading, *(f"  {one_line(name, 110)}" for name in names)]))
