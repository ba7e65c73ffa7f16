"""Between a registry record and a paper's metadata."""

import re
from collections.abc import Iterable
from typing import Any

from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record

_AUTHORS_KEPT = 100


def placeholder_title(paper: Paper) -> str:
    """What a record is called until its paper is looked up."""
    if paper.arxiv_id:
        return f"arXiv:{paper.arxiv_id}"
    if paper.doi:
        return f"doi:{paper.doi}"
    return paper.url or "Untitled"


def has_title(record: Record) -> bool:
    return not re.fullmatch(r"(?:arXiv:|doi:|https?://)\S+", record.title)


def paper_of(record: Record) -> Paper:
    """The metadata in a record. Other tools put ids only in the URLs, and may put an author in the title."""
    title, credit, year = titles.split_credit(record.title) if has_title(record) else ("", None, None)
    separator = "; " if "; " in (record.authors or "") else ", "
    authors = (record.authors or credit or "").split(separator)
    return Paper(
        title=record.published_title or title,
        authors=[name for name in authors if name],
        year=record.year or year,
        arxiv_id=next(filter(None, map(ids.arxiv_id, [record.arxiv_id or "", *record.urls])), None),
        doi=next(filter(None, map(ids.doi, [record.doi or "", *record.urls])), None),
        urls=list(filter(None, map(ids.web_url, record.urls))),
        venue=record.venue,
    )


def fields_of(paper: Paper) -> dict[str, Any]:
    """The record's fields that the metadata can fill."""
    separator = "; " if any("," in name for name in paper.authors) else ", "
    authors = separator.join(paper.authors[:_AUTHORS_KEPT])
    if len(paper.authors) > _AUTHORS_KEPT:
        authors += " et al."
    known = {"authors": authors, "year": paper.year, "arxiv_id": paper.arxiv_id, "doi": paper.doi, "venue": paper.venue}
    return {name: value for name, value in known.items() if value}


def fields_from_lookup(record: Record, paper: Paper) -> dict[str, Any]:
    """The fields that a look-up adds. The user's own title and year stay, so that their document still matches."""
    changes = fields_of(paper) | ({"year": record.year} if record.year else {})
    if paper.title and not has_title(record):
        changes["title"] = paper.title
    elif paper.title and titles.key(paper.title) != titles.key(record.title):
        changes["published_title"] = paper.title
    if paper.url and not any(ids.is_paper_link(url) or url == paper.url for url in record.urls):
        changes["urls"] = [paper.url, *record.urls]
    return changes


def index_of(records: Iterable[Record]) -> IdentityIndex[Record]:
    """An index of the records. Where a paper has two, it finds the one with the summary."""
    index: IdentityIndex[Record] = IdentityIndex()
    for record in sorted(records, key=lambda record: (record.status != "complete", bool(record.duplicate_of))):
        index.add(paper_of(record), record)
        if record.published_title:
            index.add(Paper(title=record.title), record)
    return index
