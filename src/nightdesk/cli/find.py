"""`nightdesk find`."""

import logging
from typing import TYPE_CHECKING

import click

from nightdesk.cli.output import common_options, current_project, show
from nightdesk.cli.progress import progress
from nightdesk.text import count

if TYPE_CHECKING:
    from nightdesk.library.find.search import LibraryHit
    from nightdesk.library.find.sources import Kind

log = logging.getLogger(__name__)


@click.command()
@click.argument("text", nargs=-1)
@click.option(
    "-k",
    "limit",
    metavar="N",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    help="Show at most N results.",
)
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(["report", "summary", "paper"], case_sensitive=False),
    multiple=True,
    help="Only this kind. May be repeated.",
)
@click.option("--keywords", is_flag=True, help="Search by keywords alone, even if embeddings are installed.")
@click.option("--reindex", is_flag=True, help="Build the whole index afresh first, however long that takes.")
@common_options
def find(text: tuple[str, ...], limit: int, kinds: "tuple[Kind, ...]", keywords: bool, reindex: bool) -> None:
    """Search reports, summaries and papers, here and in the other projects under `libraries`. It costs nothing."""
    query = " ".join(text).strip()
    if not query and not reindex:
        raise click.UsageError('Say what to find, such as: nightdesk find "agent memory"')
    with progress("Searching the library"):
        from nightdesk.library.find import search

        found = search.find(current_project(), query, limit, kinds=kinds, embeddings=not keywords, reindex=reindex)
    for note in found.notes:
        log.info("%s", note)
    files = count(found.searched, "file")
    if not found.searched:
        nothing = "There are no reports, summaries or papers to search yet."
    else:
        nothing = f"Nothing matches in {files}." if query else f"Indexed {files}."
    show(found, "\n\n".join(map(_lines, found.hits)) or nothing)


def _lines(hit: "LibraryHit") -> str:
    place = f"{hit.path}:{hit.line}" if hit.line else hit.path
    if hit.section:
        place += f", §{hit.section}"
    if hit.page:
        place += f", p. {hit.page}"
    return f"{hit.title} ({hit.kind})\n  {place}\n  {hit.excerpt}"
