"""The registry as BibTeX, RIS or CSV. What is written here is read back the same."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

from nightdesk.papers.metadata import bibtex
from nightdesk.papers.metadata.paper import Paper, family_name
from nightdesk.papers.registry.file import Record
from nightdesk.papers.registry.records import paper_of
from nightdesk.text import one_line

_RIS_TYPES = {"article": "JOUR", "inproceedings": "CONF", "misc": "GEN"}
_CSV_HEADER = ("Title", "Authors", "Year", "Venue", "arXiv", "DOI", "URL", "Priority", "Status", "Summary", "Id")


def as_bibtex(records: Sequence[Record]) -> str:
    used: Counter[str] = Counter()
    entries = []
    for paper in map(paper_of, records):
        key = bibtex.citation_key(paper)
        used[key] += 1
        entries.append(bibtex.entry(paper, key if used[key] == 1 else f"{key}-{used[key]}") + "\n")
    return "\n".join(entries)


def as_ris(records: Sequence[Record]) -> str:
    import rispy

    class Unnumbered(rispy.RisWriter):  # type: ignore[misc]
        def set_header(self, count: int) -> str:
            return ""

    return str(rispy.dumps([_ris_entry(paper_of(record)) for record in records], implementation=Unnumbered))


def _ris_entry(paper: Paper) -> dict[str, object]:
    entry = {
        "type_of_reference": _RIS_TYPES[bibtex.kind_of(paper)],
        "title": one_line(paper.title),
        "authors": [_family_name_first(one_line(name).partition(" et al")[0]) for name in paper.authors],
        "year": str(bibtex.cited_year(paper) or ""),
        "secondary_title": one_line(paper.venue or ""),
        "doi": paper.doi,
        "urls": [paper.url] if paper.url else [],
    }
    return {name: value for name, value in entry.items() if value}


def _family_name_first(name: str) -> str:
    given, family, suffix = name.rpartition(family_name(name) or " ")
    return name if "," in name else ", ".join(part.strip() for part in (family, given, suffix) if part.strip())


def as_csv(records: Sequence[Record]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_HEADER)
    for record in records:
        paper = paper_of(record)
        arxiv_id = paper.arxiv_id and f"arXiv:{paper.arxiv_id}"  # a spreadsheet would round the bare number
        about = [paper.title, "; ".join(paper.authors), paper.year, paper.venue, arxiv_id, paper.doi, paper.url]
        writer.writerow(map(spreadsheet_text, [*about, record.priority, record.status, record.summary_path, record.id]))
    return text.getvalue()


def spreadsheet_text(value: object) -> str:
    """A value for a CSV cell. A leading apostrophe keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^(?=[=+@-])", "'", one_line(str(value or "")))


FORMATS = {"bibtex": as_bibtex, "ris": as_ris, "csv": as_csv}
