"""The parts of a summary that code writes from metadata: the head, the BibTeX entry and the related papers."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from nightdesk.errors import InputError
from nightdesk.papers.fulltext.document import COVERAGE, Document
from nightdesk.papers.metadata import bibtex, ids, titles
from nightdesk.papers.registry.file import read_registry
from nightdesk.settings.project import Project
from nightdesk.text import count, fenced, inline, link, one_line

_NOT_STATED = "not stated"
_MOST_AUTHORS, _MOST_RELATED, _MOST_REFERENCES = 30, 5, 1_000
_YEAR = r"(?:19|20)\d\d[a-z]?\b"
_BETWEEN_FIELDS = re.compile(r"[.?!,]?[”\"]|[.?!] |[“\"]|, (?=(?:19|20)\d\d)")
"""What parts the authors, title and venue of a reference."""
_AFTER_FIRST_AUTHOR = re.compile(r",|\(| and | & | et al|(?<=\w\w)\. ")
_BY_NUMBER = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3}){0,20})\]")
_BY_NAME = re.compile(
    rf"\b([^\W\da-z][\w’'-]{{1,30}})(?: et al\.?|(?:, \w{{1,30}},)? (?:and|&) \w{{1,30}})?,? \(?({_YEAR})"
)


def preface(document: Document, project: Project, summary: Path) -> str:
    """The list of authors, venue and source that opens a summary, under a warning if the paper was withdrawn."""
    paper = document.paper
    more = f" and {len(paper.authors) - _MOST_AUTHORS} more" if len(paper.authors) > _MOST_AUTHORS else ""
    venue = paper.venue or ("arXiv" if paper.arxiv_id else "")
    year = str(paper.year) if paper.year and not re.search(_YEAR, venue) else ""
    address = paper.url or document.origin
    fields = {
        "Authors": inline(", ".join(paper.authors[:_MOST_AUTHORS]) + more),
        "Institutions": inline("; ".join(paper.institutions[:_MOST_AUTHORS])),
        "Published": inline(", ".join(filter(None, [venue, year]))),
        "arXiv": inline(f"{paper.arxiv_id}{paper.version or ''}") if paper.arxiv_id else "",
        "Source": address and link(address, link_target(address, project, summary)),
        "Read": COVERAGE[document.coverage],
    }
    note = f" Its note: “{inline(one_line(paper.comment, 400))}”" if paper.comment else ""
    blocks = [
        f"> **This paper has been withdrawn or retracted.**{note}" if paper.withdrawn else "",
        "**Paper Summary**",
        "\n".join(f"- **{name}:** {value or _NOT_STATED}" for name, value in fields.items()),
    ]
    return "\n\n".join(filter(None, blocks))


def appendix(document: Document, project: Project, summary: Path) -> str:
    """The Citation and Related papers sections."""
    references = [block.text for block in document.blocks if block.kind == "reference"][:_MOST_REFERENCES]
    blocks = ["## Citation", fenced(bibtex.entry(document.paper), "bibtex"), "## Related papers"]
    if held := list(_in_the_library(references, project, summary)):
        blocks += ["It cites these papers that are summarised here:", "\n".join(held)]
    if leading := list(_most_cited(references, document)):
        blocks += ["The references that its text mentions most:", "\n".join(leading)]
    return "\n\n".join(blocks if held or leading else [*blocks, "None could be taken from the text that was read."])


def link_target(address: str, project: Project, summary: Path) -> str:
    """A URL as it is, or a file of the project as a report at `summary` links to it."""
    if re.match(r"https?://", address):
        return address
    return quote(Path(os.path.relpath(project.root / address, summary.parent)).as_posix(), errors="replace")


def _in_the_library(references: list[str], project: Project, summary: Path) -> Iterator[str]:
    """A bullet for each paper that the references name and that has a summary in this project."""
    try:
        records = read_registry(project).records if references else []
    except InputError:
        return
    cited = set(filter(None, map(ids.arxiv_id, references)))
    for reference in references:
        cited.update("".join(titles.words(part)) for part in _BETWEEN_FIELDS.split(reference))
    for record in records:
        path = project.root / (record.summary_path or "")
        names = {"".join(titles.words(record.published_title or record.title)), record.arxiv_id} - {""}
        if names & cited and path.is_file() and path != summary:
            yield f"- {link(record.title, link_target(record.summary_path or '', project, summary))}"


def _most_cited(references: list[str], document: Document) -> Iterator[str]:
    """A bullet for each of the references that the paper's text mentions most."""
    prose = " ".join(block.whole for block in document.blocks if block.role != "appendix")
    by_number = Counter(int(number) for group in _BY_NUMBER.findall(prose) for number in group.split(","))
    by_name = Counter(_BY_NAME.findall(prose))
    mentions: Counter[str] = Counter()
    for text in references:
        number = re.match(r"\[?(\d{1,3})[\].] ", text)
        year = re.search(rf"(?<![\d./:–-]){_YEAR}(?!\.\d)", text)
        first_author = _AFTER_FIRST_AUTHOR.split(text[number.end() :] if number else text)[0]
        times_by_name = sum(by_name[name, year[0]] for name in first_author.split()[:5]) if year else 0
        times_by_number = by_number[int(number[1])] if number else 0
        mentions[text] = max(times_by_number, times_by_name)
    for text, times in mentions.most_common(_MOST_RELATED):
        if times > 1:
            arxiv_id = ids.arxiv_id(text)
            address = f" {link(f'arXiv:{arxiv_id}', f'https://arxiv.org/abs/{arxiv_id}')}" if arxiv_id else ""
            yield f"- {inline(_shortened(text))}{address} ({count(times, 'mention')})"


def _shortened(reference: str) -> str:
    """The reference without its number, and with a long list of authors cut short."""
    text = re.sub(r"^\[?\d{1,3}[\].] ", "", one_line(reference, 2_000))
    text = re.sub(r"^(?:[^()]{1,60} \((?:19|20)\d\d[a-z]?\)) (?=[A-Z])", "", text)  # LaTeXML's label
    authors = re.match(r"([^,;]{2,40})(?:[,;](?:[^,;.\d]|(?<=\b\w)\.){1,40}){4,}\.? ", text)
    return one_line(f"{authors[1]} et al. {text[authors.end() :]}" if authors else text, 260)
