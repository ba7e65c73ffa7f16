"""Turns an HTML tree into blocks: headings, paragraphs, code and tables, marked as in Markdown."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from nightdesk.documents.extracted import PageLink
from nightdesk.documents.html_tables import HtmlCell, PlacedCell, expand, read_cell
from nightdesk.text import fenced, one_line

Element = Any  # lxml's stubs do not cover lxml.html

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    """address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header hr li main nav ol p section summary table td th tr ul""".split()  # noqa: SIM905
)
WORD = re.compile(r"[^\W_]+")
_WIDEST_SPAN = 20
_LONGEST_CELL = 1500
_LONGEST_REPEAT = 80
_LONGEST_HEADING = 400


@dataclass(frozen=True)
class PageBlock:
    kind: Literal["heading", "text", "code", "table"]
    text: str
    links: tuple[PageLink, ...] = ()
    in_reply: bool = False
    element: Element = None
    """The innermost block-level element that holds it."""

    @property
    def is_statement(self) -> bool:
        """Whether it says something: not a heading, a menu's entry, or a name and a date."""
        if self.kind != "text":
            return self.kind != "heading"
        unlinked = len(self.text) - sum(len(link.label) for link in self.links)
        is_sentence = self.text[-1] in ".!?。！？" and not self.text.endswith("...")
        return is_sentence or unlinked > 60 or (self.text.startswith("- ") and unlinked > 20)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(WORD.findall(self.text))


class BlockReader:
    """Turns a tree into blocks. The parser bounds its depth."""

    def __init__(self, page: Element, replies: set[Element]) -> None:
        self.blocks: list[PageBlock] = []
        self._replies, self._in_reply = replies, False
        self._holder = page
        self._links: list[PageLink] = []
        self._pending: list[str] = []
        self._bullet = ""
        self._heading = self._shown_heading = ""
        self._visit(page)
        self._flush()

    def _visit(self, element: Element) -> None:
        tag = element.tag
        if (tag in _HEADINGS or _is_definition(element)) and len(one_line(element.text_content())) < _LONGEST_HEADING:
            self._flush()
            self._links += filter(None, map(_link, element.iter("a")))
            if words := one_line(element.text_content()).removesuffix("[]"):
                self._heading = f"{'#' * _HEADINGS.get(tag, 6)} {words}"
                self._add("heading", self._heading, element)
        elif tag == "pre":
            self._flush()
            for line_break in element.iter("br"):
                line_break.text = "\n"
            if (code := element.text_content()).strip():
                self._add("code", fenced(code), element)
        elif tag == "table" and (rows := _data_rows(element)):
            self._flush()
            for caption in element.findall("caption"):
                self._visit(caption)
            self._links += filter(None, map(_link, element.iter("a")))
            self._add("table", "\n".join(rows), element)
        else:
            self._visit_children(element)

    def _visit_children(self, element: Element) -> None:
        outer_heading, outer_in_reply, outer_holder = self._heading, self._in_reply, self._holder
        if element.tag in _BLOCKS:
            self._flush()
            self._holder = element
        self._in_reply |= element in self._replies
        if element.tag == "a" and (link := _link(element)):
            self._links.append(link)
        if element.tag == "li":
            self._bullet = "- "
        self._pending.append(element.text or "")
        for child in element:
            self._visit(child)
            self._pending.append(child.tail or "")
        if element.tag in _BLOCKS:
            self._flush()
        self._in_reply, self._holder = outer_in_reply, outer_holder
        if element.tag == "li":
            self._bullet = ""
        elif element.tag == "dl":  # what follows a definition is no longer about it
            self._heading = outer_heading

    def _flush(self) -> None:
        if text := one_line("".join(self._pending)):
            self._add("text", self._bullet + text, self._holder)
            self._bullet = ""
        self._pending = []

    def _add(self, kind: Literal["heading", "text", "code", "table"], text: str, element: Element) -> None:
        if kind != "heading" and self._heading and self._heading != self._shown_heading:
            self.blocks.append(PageBlock("heading", self._heading, element=element))
        self._shown_heading = self._heading
        self.blocks.append(PageBlock(kind, text, tuple(self._links), self._in_reply, element))
        self._links = []


def _link(anchor: Element) -> PageLink | None:
    label, href = one_line(anchor.text_content(), 200), anchor.get("href", "").strip()
    return PageLink(label, href) if label and href else None


def _is_definition(element: Element) -> bool:
    """Whether it is a term that can be linked to, as in API references and glossaries. It acts as a heading."""
    return bool(element.tag == "dt" and element.get("id"))


def _data_rows(table: Element) -> list[str]:
    """A line for each row; none if the table only lays out the page."""
    if next(table.iterdescendants("table", "pre", "h1", "h2", "h3"), None) is not None:
        return []
    cells = [[_cell(element) for element in row.iterchildren("td", "th")] for row in table.iter("tr")]
    repeated = sum(_repeated_length(cell) for row in cells for cell in row)
    if repeated > 5000 + 5 * len(table.text_content()):
        return []
    rows = [_row_texts(number, places) for number, places in enumerate(expand(cells, sys.maxsize))]
    rows = [row for row in rows if any(row)]
    if len(rows) < 2 or max(map(len, rows)) < 2 or any(len(text) > _LONGEST_CELL for row in rows for text in row):
        return []
    return [f"| {' | '.join(row)} |" for row in rows]


def _cell(element: Element) -> HtmlCell:
    for part in element.iter("br", "p", "li", "div"):
        part.tail = f" {part.tail or ''}"
    return read_cell(element, one_line(element.text_content()).replace("|", "\\|"), _WIDEST_SPAN)


def _repeated_length(cell: HtmlCell) -> int:
    """The characters that it takes to repeat a cell in the other places that it spans."""
    return (cell.across * cell.down - 1) * (min(len(cell.text), _LONGEST_REPEAT) + len(" | "))


def _row_texts(number: int, places: dict[int, PlacedCell]) -> list[str]:
    """A row's texts, as far as its own last cell. A cell that spans is shortened where it is repeated."""
    width = max((column + 1 for column, placed in places.items() if placed.row == number), default=0)
    texts = []
    for column in range(width):
        placed = places[column]
        is_repeat = (placed.row, placed.column) != (number, column)
        texts.append(one_line(placed.cell.text, _LONGEST_REPEAT) if is_repeat else placed.cell.text)
    return texts
