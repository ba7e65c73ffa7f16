"""A Word, OpenDocument, EPUB, Markdown or text file as a paper."""

import re

from nightdesk.documents.extract import extract
from nightdesk.documents.passages import TextBlock, blocks
from nightdesk.papers.fulltext.byline import read_byline
from nightdesk.papers.fulltext.document import Document, HeadingPath, abstract_of, as_problem, unnumbered
from nightdesk.papers.fulltext.pdf_headings import CAPTION, STANDARD_HEADING
from nightdesk.papers.fulltext.tables import write_table
from nightdesk.papers.metadata.paper import Paper
from nightdesk.text import one_line

SUFFIXES = (".docx", ".doc", ".odt", ".rtf", ".epub", ".md", ".markdown", ".txt")
_LONGEST_FRONT_LINE = 300


def paper_from_file(data: bytes, name: str = "The file") -> Document:
    """It blocks, and raises Unreadable."""
    document = extract(data, name=name)
    body = [block for block in blocks(document.pages[0]) if not block.text.startswith("---\n")]
    title = document.title
    opening = _heading_text(body[0]) if body else ""
    if opening and len(opening) < _LONGEST_FRONT_LINE and title in ("", opening) and not _is_standard(opening):
        title, body = opening, body[1:]
    byline = []
    for block in body[:10]:
        if _level(block) or len(block.text) > _LONGEST_FRONT_LINE:
            break
        byline += [(line, None) for line in block.text.split("\n")]
    authors, institutions = read_byline(byline)

    outline = HeadingPath()
    for block in body:
        _add(block, outline)
    outline.appendix = True
    for place, text in zip(document.places[1:], document.pages[1:], strict=True):  # comments and page headers
        outline.enter(place.name.capitalize(), 1)
        for paragraph in text.split("\n\n"):
            outline.add("aside", paragraph)
    paper = Paper(title=title, authors=authors, institutions=institutions, abstract=abstract_of(outline.blocks))
    problems = [*outline.problems, *map(as_problem, document.gaps)]
    return Document(paper=paper, blocks=outline.blocks, coverage="file", problems=problems)


def _add(block: TextBlock, outline: HeadingPath) -> None:
    if level := _level(block):
        outline.enter(_heading_text(block).rstrip(".:"), level)
    elif block.kind == "table":
        after_caption = outline.blocks and outline.blocks[-1].kind == "caption"
        is_its_own = after_caption and outline.blocks[-1].text.lower().startswith("table")
        caption = outline.blocks.pop().text if is_its_own else ""
        outline.add("table", _table(block.text), caption)
    elif block.kind == "code":
        outline.add("aside", block.text)
    else:
        outline.add("caption" if CAPTION.match(block.text) else "text", one_line(block.text))


def _level(block: TextBlock) -> int:
    """How deep a heading is, or 0. Many manuscripts mark none, but give their sections the usual names."""
    if block.kind == "heading":
        return len(block.text) - len(block.text.lstrip("#")) or 1
    return 1 if _is_standard(block.text) else 0


def _is_standard(text: str) -> bool:
    name = unnumbered(text.strip("*_: \n"))
    return name.lower() == "abstract" or bool(STANDARD_HEADING.fullmatch(name))


def _heading_text(block: TextBlock) -> str:
    return one_line(block.text.partition("\n")[0].strip("#*_ "))


def _table(text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if not re.fullmatch(r"[-|:\s]+", line)]
    rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line.removeprefix("|"))] for line in lines]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    return write_table(rows[:1], rows[1:] or rows) if rows else ""
