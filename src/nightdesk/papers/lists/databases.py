"""Requests in the text exports of PubMed, Web of Science and EndNote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nightdesk.papers.lists.requests import PaperRequest, PaperRequests, cited_paper, given_name_first
from nightdesk.papers.metadata import ids, titles
from nightdesk.text import one_line

_MAX_FIELD = 20_000


@dataclass(frozen=True)
class TaggedFormat:
    """A format in which each line starts with a tag, and a line without one continues the line above."""

    first_line: re.Pattern[str]
    """Of a record."""
    tagged_line: re.Pattern[str]
    title: tuple[str, ...]
    authors: tuple[str, ...]
    year: tuple[str, ...]
    venue: tuple[str, ...]
    places: tuple[str, ...]
    """The tags that may hold a DOI, an arXiv id or a URL."""
    one_a_line: tuple[str, ...] = ()
    """The tags under which a further line is a further value."""


PUBMED = TaggedFormat(
    first_line=re.compile(r"^[ \t]{0,8}PMID ?[-–] ?\d", re.MULTILINE | re.IGNORECASE),
    tagged_line=re.compile(r"([A-Za-z]{2,4}) {0,2}[-–](?: (.*))?"),
    title=("TI", "BTI", "TT"),
    authors=("FAU", "AU", "CN"),
    year=("DP",),
    venue=("JT", "TA"),
    places=("LID", "AID"),
)
WEB_OF_SCIENCE = TaggedFormat(
    first_line=re.compile(r"^[ \t]{0,8}PT [A-Z][ \t]{0,8}$", re.MULTILINE | re.IGNORECASE),
    tagged_line=re.compile(r"([A-Z][A-Z0-9])(?: (.*))?"),
    title=("TI",),
    authors=("AF", "AU", "CA"),
    year=("PY", "EA"),
    venue=("SO",),
    places=("DI", "AR"),
    one_a_line=("AF", "AU"),
)
ENDNOTE = TaggedFormat(
    first_line=re.compile(r"^[ \t]{0,8}%0 \w", re.MULTILINE),
    tagged_line=re.compile(r"%(\S)(?: (.*))?"),
    title=("T",),
    authors=("A",),
    year=("D",),
    venue=("J", "B"),
    places=("R", "U"),
)
TAGGED_FORMATS = (PUBMED, WEB_OF_SCIENCE, ENDNOTE)

PUBMED_CITATION_START = re.compile(r"\s{0,100}1(?:: |\. [^\n]{1,100}\. (?:19|20)\d\d\b)")
PUBMED_CITATION_END = re.compile(r"\bPMID:\s(\d{1,9})")
_CITATION_NUMBER = re.compile(r"^\d{1,5}[:.] ", re.MULTILINE)


@dataclass
class _TaggedRecord:
    line: int
    fields: dict[str, list[str]] = field(default_factory=dict)

    def values(self, tags: tuple[str, ...]) -> list[str]:
        """The values of the first of these tags that the record has."""
        return next((self.fields[tag] for tag in tags if tag in self.fields), [])

    def first(self, tags: tuple[str, ...]) -> str:
        return next(iter(self.values(tags)), "")


def read_tagged(text: str, layout: TaggedFormat) -> PaperRequests:
    """One request for each record. The works that a record cites are not requests."""
    requests = PaperRequests()
    for record in _records(text, layout):
        places = [value.removesuffix(" [doi]") for tag in layout.places for value in record.fields.get(tag, [])]
        places += ids.arxiv_ids(record.first(layout.venue))
        places += map(ids.pubmed_url, record.values(("PMID",)))
        authors = [_author(name) for name in record.values(layout.authors)]
        year = titles.year_in(record.first(layout.year))
        paper = cited_paper(_title(record.first(layout.title)), places, authors, year)
        requests.add(PaperRequest(paper.model_copy(update={"venue": record.first(layout.venue) or None}), record.line))
    return requests


def read_pubmed_citations(text: str) -> PaperRequests:
    """The requests in PubMed's "Summary (text)" or "Abstract (text)", where each numbered entry ends with its PMID."""
    requests, start, line = PaperRequests(), 0, 1
    for end in PUBMED_CITATION_END.finditer(text):
        entry = text[start : end.start()]
        number = _CITATION_NUMBER.search(entry)
        paragraphs = [one_line(each, _MAX_FIELD) for each in entry[number.end() if number else 0 :].split("\n\n")]
        if len(paragraphs) > 2:  # the journal, the title, the authors, the abstract
            title, source = paragraphs[1], paragraphs[0]
        else:  # Authors. Title. Journal.
            _, title, source = [*re.split(r"(?<=[.?!]) ", paragraphs[0], maxsplit=2), "", ""][:3]
        paper = cited_paper(_title(title), [ids.doi(source) or "", ids.pubmed_url(end[1])], year=titles.year_in(source))
        requests.add(PaperRequest(paper, line + entry.count("\n", 0, number.start() if number else 0)))
        line += text.count("\n", start, end.end())
        start = end.end()
    if _CITATION_NUMBER.search(text, start):
        requests.warn(line, "the entries from here on have no PMID, so they are left out. Export the list again.")
    return requests


def _records(text: str, layout: TaggedFormat) -> Iterator[_TaggedRecord]:
    record, tag, margin = None, "", 0
    for number, line in enumerate(text.split("\n"), 1):
        if layout.first_line.match(line):
            if record:
                yield record
            record, margin = _TaggedRecord(number), len(line) - len(line.lstrip())
        if not (record and line.strip()):
            continue
        if tagged := layout.tagged_line.fullmatch(line[margin:].rstrip()):
            tag = tagged[1].upper()
            record.fields.setdefault(tag, []).append(one_line(tagged[2] or "", _MAX_FIELD))
        elif tag in layout.one_a_line:
            record.fields.setdefault(tag, []).append(one_line(line, _MAX_FIELD))
        elif tag in record.fields and len(record.fields[tag][-1]) < _MAX_FIELD:
            record.fields[tag][-1] += f" {one_line(line, _MAX_FIELD)}"
    if record:
        yield record


def _title(written: str) -> str:
    """The title without PubMed's full stop, and without the brackets that it puts round a translation."""
    title = written.strip().removesuffix(".")
    return title[1:-1] if title.startswith("[") and title.endswith("]") else title


def _author(name: str) -> str:
    """Turn "Lind, Karin" into "Karin Lind", and "Lind K" into "K Lind"."""
    return given_name_first(re.sub(r"^([^,]+) ([A-Z]{1,3})$", r"\1, \2", name))
