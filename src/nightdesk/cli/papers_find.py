"""`nightdesk papers related` and `discover`."""

from typing import Any

import click

from nightdesk.cli.output import common_options, current_project, given_question, show
from nightdesk.cli.papers import PRIORITY
from nightdesk.errors import Deferred, InputError, NightdeskError, Throttled
from nightdesk.papers.lists.requests import PaperRequest
from nightdesk.papers.lookup.lookup import Lookup
from nightdesk.papers.lookup.related import LinkedPapers, linked_papers, with_retries
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.papers.registry.intake import merge, register
from nightdesk.papers.registry.records import index_of, paper_of
from nightdesk.papers.resolve import known_record, read_reference
from nightdesk.papers.services.indexes import Relation
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line

_HEADINGS: dict[Relation, str] = {"references": "It cites", "citations": "It is cited by"}


@click.command()
@click.argument("paper", nargs=-1)
@click.option("--references", is_flag=True, help="Only what it cites.")
@click.option("--citations", is_flag=True, help="Only what cites it.")
@click.option("-k", "--limit", type=click.IntRange(min=1), default=20, show_default=True, help="How many of each.")
@click.option("--add", is_flag=True, help="Register those shown as pending, priority LOW.")
@common_options
def related(paper: tuple[str, ...], references: bool, citations: bool, limit: int, add: bool) -> None:
    """List what PAPER cites and what cites it, the most cited first. PAPER is a title, link, id or file."""
    project = current_project()
    subject = _identify(project, given_question(paper))
    asked: list[Relation] = ["references", "citations"]
    if references != citations:
        asked = ["references"] if references else ["citations"]
    found = {relation: linked_papers(project, subject, relation) for relation in asked}
    added = []
    if add:
        shown = [each for linked in found.values() for each in linked.papers[:limit] if each.url]
        added = register(project, merge([PaperRequest(each) for each in shown]), f"related to {subject.url}").new
    known = index_of(read_registry(project).records)
    data: dict[str, Any] = {"paper": _entry(subject, known), "added": len(added), "totals": {}, "sources": {}}
    lines = [subject.label]
    for relation, linked in found.items():
        data[relation] = [_entry(each, known) for each in linked.papers[:limit]]
        data["totals"][relation], data["sources"][relation] = len(linked.papers), linked.source
        lines += ["", _heading(relation, linked, limit), *(_line(each, known) for each in linked.papers[:limit])]
    if add:
        lines += ["", f"Registered {count(len(added), 'new paper')}."]
    show(data, "\n".join(lines))


def _identify(project: Project, written: str) -> Paper:
    reference = read_reference(project, written)
    record = known_record(project, reference)
    paper = paper_of(record).filled_from(reference.paper) if record else reference.paper
    if not (paper.title and (paper.arxiv_id or paper.doi)):
        try:
            paper = with_retries(project, lambda: Lookup(project).find(paper))
        except (Throttled, Deferred) as fault:
            if not (paper.arxiv_id or paper.doi):
                raise Deferred(str(fault)) from None
    if not (paper.arxiv_id or paper.doi):
        raise NightdeskError(f"{paper.label} has no arXiv id or DOI that is known, so it cannot be followed. Give one.")
    return paper


def _entry(paper: Paper, known: IdentityIndex[Record]) -> dict[str, Any]:
    record = known.find(paper)
    entry = paper.model_dump(include={"title", "authors", "year", "arxiv_id", "doi", "citation_count"})
    return entry | {"url": paper.url, "id": record and record.id, "status": record and record.status}


def _heading(relation: Relation, linked: LinkedPapers, limit: int) -> str:
    number = ("" if linked.whole else "at least ") + count(len(linked.papers), "paper")
    heading = f"{_HEADINGS[relation]} {number}, says {linked.source}"
    if len(linked.papers) > limit:
        return f"{heading}; the {limit} most cited:"
    return f"{heading}:" if linked.papers else f"{heading}."


def _line(paper: Paper, known: IdentityIndex[Record]) -> str:
    record = known.find(paper)
    cited = f", {count(paper.citation_count, 'citation')}" if paper.citation_count else ""
    return f"  {one_line(paper.label, 250)}{cited}" + (f" [{record.summary_path or record.status}]" if record else "")


@click.command()
@click.option("--topic", "topics", multiple=True, help="In place of `topics` in nightdesk.yaml. May be repeated.")
@click.option(
    "--category", "categories", multiple=True, help="Such as cs.AI, in place of `categories`. May be repeated."
)
@click.option("-k", "--limit", type=click.IntRange(1, 100), default=5, show_default=True, help="How many to pick.")
@click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help="Only papers from the last N days.")
@click.option("--priority", type=PRIORITY, default="LOW", show_default=True, help="Of the picks, in the registry.")
@click.option("--dry-run", is_flag=True, help="Show the picks, and register nothing.")
@common_options
def discover(topics: tuple[str, ...], categories: tuple[str, ...], **options: Any) -> None:
    """Rank new arXiv papers against the project and its library, and register the best as pending. It is free."""
    from nightdesk.cli.research import finish, run_flow
    from nightdesk.papers import discovery

    project = current_project()
    if not discovery.queries(topics or project.config.topics, categories or project.config.categories):
        raise InputError(discovery.NOTHING_TO_FOLLOW)
    result = run_flow(project, "discover:discover_papers", topics=list(topics), categories=list(categories), **options)
    if result.status != "complete":
        finish(result)
    picks = result.extra["papers"]
    lines = [
        f"{number}. {pick['title']}\n   {pick['url']}, {pick['published']}\n   {pick['why']}"
        for number, pick in enumerate(picks, 1)
    ]
    show({"status": result.status, "message": result.message, "papers": picks}, "\n".join([*lines, result.message]))
