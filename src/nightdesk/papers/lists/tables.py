"""Requests in rows and columns: Markdown tables, Zotero's CSV and people's own spreadsheets."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from nightdesk.errors import InputError
from nightdesk.papers.lists.requests import (
    PaperRequest,
    PaperRequests,
    cited_paper,
    given_name_first,
    read_priority,
    urls_in,
    words_around_urls,
)
from nightdesk.papers.metadata import ids, titles
from nightdesk.settings.schema import Priority
from nightdesk.text import one_line

HEADER_WITHIN = 30
_HEADINGS = {
    # The names of two letters are Web of Science's.
    "title": "papers?|(?:paper|article|document|item) ?(?:title|name)|titles?|articles?|ti",
    "year": "(?:publication|pub|published) ?year|year(?: published)?|yr|py",
    "date": "date|published|publication ?date",
    "doi": "doi(?: url| link)?|di",
    "arxiv": "ar ?xiv(?: ?id| link| url| number)?|eprint",
    "url": "(?:paper |pdf |source )?(?:urls?|links?)|url link|link url|pdf|source",
    "priority": "priority(?: level)?|prio",
    "authors": "authors?|author s|creators?|au",
    "venue": "publication ?title|journal(?: book)?|venue|source title|so",
    "extra": "extra",
}
_BLANK = re.compile(r"\W*(?:n/?a|none|null|nan|tbd|unknown|n\.d\.)?\W*", re.IGNORECASE)
_ROUNDED_ID = re.compile(r"(?:1[5-9]|[2-9]\d)\d\d[.,]\d{1,4}|\d{4}[.,]\d{1,3}|\d{3}[.,]\d+|\d{4},\d+")


@dataclass
class ListCell:
    text: str = ""
    links: list[str] = field(default_factory=list)


def columns_of(header: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the columns that we know, by what they hold."""
    columns: dict[str, list[int]] = {}
    for position, heading in enumerate(header):
        spelled = " ".join(titles.words(heading[:60].partition("(")[0]))
        if name := next((name for name, pattern in _HEADINGS.items() if re.fullmatch(pattern, spelled)), None):
            columns.setdefault(name, []).append(position)
    return columns


def read_row(columns: dict[str, list[int]], row: Sequence[ListCell], line: int, requests: PaperRequests) -> None:
    def cells(*names: str) -> list[ListCell]:
        found = [row[at] for name in names for at in columns.get(name, []) if at < len(row)]
        return [cell for cell in found if cell.links or not _BLANK.fullmatch(cell.text[:50])]

    def text(*names: str) -> str:
        return next((one_line(cell.text) for cell in cells(*names)), "")

    if not cells(*columns) or columns_of([cell.text for cell in row]) == columns:  # empty, or the header again
        return
    places = [place for cell in cells("doi", "arxiv", "url", "extra") for place in (*cell.links, cell.text.strip())]
    if rounded := [place for place in places if _ROUNDED_ID.fullmatch(place)]:
        requests.warn(line, f"{rounded[0]} is no arXiv id; a spreadsheet may have read it as a number. Write arXiv:ID.")
    places = [place for place in places if place not in rounded]
    places += [place for cell in cells("title") for place in (*cell.links, *urls_in(cell.text))]
    places += ids.arxiv_ids(text("venue"))
    title = one_line(words_around_urls(text("title"))).strip(" -–—")
    paper = cited_paper(
        title, places, _authors(text("authors")), _year(text("year"), line, requests) or titles.year_in(text("date"))
    )
    if not paper.url and re.fullmatch(r"(?:grand |sub)?totals?:?", title, re.IGNORECASE):
        return
    paper = paper.model_copy(update={"venue": text("venue") or None})
    requests.add(PaperRequest(paper, line, _priority(text("priority"), line, requests), asked="priority" in columns))


def _authors(written: str) -> list[str]:
    if ";" in written or re.fullmatch(r"[^\s,]+, [^,]+", written):
        return [given_name_first(name) for name in written.split(";")]
    return re.split(r",? (?:and|&) |, ", written)


def _year(written: str, line: int, requests: PaperRequests) -> int | None:
    year = titles.year_in(re.sub(r"^(\d)[,. '](?=\d{3})", r"\1", written))
    if written and not year:
        requests.warn(line, f'"{one_line(written, 40)}" is not a year, so the paper has none. Write four digits.')
    return year


def _priority(written: str, line: int, requests: PaperRequests) -> Priority | None:
    priority = read_priority(written)
    if written and not priority:
        requests.warn(line, f'"{one_line(written, 40)}" is not HIGH, MEDIUM or LOW, so the paper comes in as LOW.')
        return "LOW"
    return priority


def read_csv(text: str, name: str, least_columns: int) -> PaperRequests | None:
    """The requests in a CSV file, or None if no row near the top is a header that names a title, URL or id."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if not (header := _header(text)) or len(columns_of(header[2])) < least_columns:
        return None
    separator, header_line, headings = header
    requests, columns = PaperRequests(), columns_of(headings)
    if "title" not in columns:
        requests.warn(header_line, "no column is headed Title or Paper, so titles are filled in at look-up.")
    for line, row in _rows(text, separator, name, strict=True):
        filled = [value for value in row if value.strip()]
        if line <= header_line or not filled:
            continue
        if any(value.strip() for value in row[len(headings) :]):
            requests.warn(
                line, f"more cells than headings, so the row is left out. Quote text that holds {separator!r}."
            )
        elif len(row) == 1 < len(headings) and not cited_paper("", row).url:
            requests.warn(line, f'"{one_line(row[0], 40)}" is not a row of the table, so it is left out.')
        else:  # an apostrophe in front keeps a spreadsheet from running the cell
            read_row(columns, [ListCell(re.sub(r"^'(?=[=+@\d-])", "", value.strip())) for value in row], line, requests)
    return requests


def _header(text: str) -> tuple[str, int, list[str]] | None:
    """The separator, line and headings that name the most columns."""
    best, best_rank = None, (0, 0, 0)
    for separator in ",;\t|":
        for line, row in islice(_rows(text[:200_000], separator, "", strict=False), HEADER_WITHIN):
            columns = columns_of(row)
            rank = (len(columns), len(row), -line)
            if columns.keys() & {"title", "url", "doi", "arxiv"} and rank > best_rank:
                best, best_rank = (separator, line, row), rank
    return best


def _rows(text: str, separator: str, name: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    tidy = re.sub(f'" +(?=[{separator}\n])', '"', text)
    is_web_of_science = text.startswith("PT\t")  # it never quotes a cell, so a title may open with a quotation mark
    reader = csv.reader(
        io.StringIO(tidy),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_NONE if is_web_of_science else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed where its cell ends. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None
