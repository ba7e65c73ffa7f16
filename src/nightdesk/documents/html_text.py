"""A page's main text, with headings, lists, code and tables marked as in Markdown.

trafilatura decides what is main text. The words are then taken from the page itself, because trafilatura's own
output runs nested code into one line.
"""

import copy
import logging
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import lxml.html
from lxml import etree

from nightdesk.documents.html_tables import HtmlCell, PlacedCell, expand, read_cell
from nightdesk.text import fenced, one_line

Element = Any  # lxml's stubs do not cover lxml.html

_UNSEEN = ("script", "style", "template", "svg", "select", "button", "textarea", "iframe", "head")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    """address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header hr li main nav ol p section summary table td th tr ul""".split()  # noqa: SIM905
)
_PERMALINKS = ("¶", "#", "§", "🔗", "[source]", "[edit]", "edit")
_CHARACTER_CODE = re.compile(r"&#(?:[xX][0-9a-fA-F]+|[0-9]+);?")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WORD = re.compile(r"[^\W_]+")
_SHARE_IN_MAIN_TEXT = 0.6
_WIDEST_SPAN = 20
_WIDEST_ROW = 500
_LONGEST_CELL = 1500
_LONGEST_REPEAT = 80
_LONGEST_HEADING = 400
_MOST_WAITING = 30

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # we report an empty page ourselves
warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # for its downloader, which we do not use


@dataclass(frozen=True)
class _PageBlock:
    kind: Literal["heading", "text", "code", "table"]
    text: str

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(_WORD.findall(self.text))


def main_text(html: str) -> tuple[str, str]:
    """The title and the text. Both are empty for a page that only scripts fill."""
    import trafilatura

    page = _parse(html)
    if page is None:
        return "", ""
    title = _title(page)
    _tidy(page)
    chosen = trafilatura.extract(_with_plain_tables(page), fast=True, include_comments=False) or ""
    etree.strip_elements(page, *_UNSEEN, with_tail=False)
    _drop_navigation(page)
    text = "\n\n".join(block.text for block in _main_blocks(_BlockReader(page).blocks, chosen))
    if len(text) < len(chosen) / 2:  # it found the text somewhere else, such as in JSON-LD
        text = "\n\n".join(filter(None, map(one_line, chosen.split("\n"))))
    return title, text


def _with_plain_tables(page: Element) -> Element:
    """A copy for trafilatura, which repeats a cell that spans many times over, and is quadratic in a row's cells."""
    plain = copy.deepcopy(page)
    etree.strip_attributes(plain, "colspan", "rowspan")
    for row in list(plain.iter("tr", "table", "thead", "tbody", "tfoot")):
        for cell in list(row.iterchildren("td", "th"))[_WIDEST_ROW:]:
            cell.tag = "span"
    return plain


def rough_text(html: str) -> str:
    """All text but that of links, many times faster: enough to tell which pages deserve `main_text`."""
    page = _parse(html)
    if page is None:
        return ""
    etree.strip_elements(page, "script", "style", "nav", "a", with_tail=False)
    return str(page.text_content())


def without_control_codes(html: str) -> str:
    """Blanks control characters, also as `&#1;`. lxml parses them, but then refuses to move their text."""
    html = _CHARACTER_CODE.sub(lambda code: " " if _is_control(code[0]) else code[0], html)
    return _NOT_XML.sub(" ", html)


def _is_control(code: str) -> bool:
    digits = code[2:].rstrip(";").lower()
    significant = digits.lstrip("x").lstrip("0")[:8] or "0"
    return bool(_NOT_XML.match(chr(min(int(significant, 16 if "x" in digits else 10), 0x10000))))


def _parse(html: str) -> Element | None:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    html = without_control_codes(html)
    return etree.fromstring(html.encode(errors="replace"), parser) if html.strip() else None


def _title(page: Element) -> str:
    """The main heading, if the title confirms it: a title often carries the site's name too."""
    shared_as = page.xpath("string(//meta[@property='og:title']/@content)")
    title = one_line(shared_as or page.findtext(".//title") or "")
    headings = [one_line(heading.text_content()).rstrip("¶# ") for heading in page.findall(".//h1")[:5]]
    confirmed = [heading for heading in headings if _confirms(title, heading)]
    return one_line(max(confirmed, key=len, default="") or title, 200)


def _confirms(title: str, heading: str) -> bool:
    """Whether the heading opens the title or is most of it. With no title, any heading will do."""
    return not title or title.startswith(heading) or (heading in title and 2 * len(heading) > len(title))


def _tidy(page: Element) -> None:
    """Empties permalinks and hidden text, and gives each formula as its TeX."""
    for element in list(page.iter("a", "math")) + page.xpath("//body//*[@hidden]"):
        if element.tag == "math" and (tex := element.get("alttext")):
            element.clear(keep_tail=True)
            element.tag, element.text = "span", tex.replace("\\displaystyle", "")
        elif element.tag == "a" and element.text_content().strip() in _PERMALINKS and element.get("href"):
            if element.text != "edit" or "action=edit" in element.get("href"):
                element.clear(keep_tail=True)
        elif element.get("hidden") in ("", "hidden") and not element.get("id"):  # one with an id may be a tab
            element.clear(keep_tail=True)


def _drop_navigation(page: Element) -> None:
    """Empties menus. A table of contents has the words of the headings, and so would pass for main text."""
    for menu in page.xpath("//nav[not(.//h1)] | //*[@role='navigation'][not(.//h1)]"):
        menu.clear(keep_tail=True)
    for link in page.xpath("//li/a[starts-with(@href, '#')] | //li/p/a[starts-with(@href, '#')]"):
        if link.getprevious() is None and not f"{link.getparent().text or ''}{link.tail or ''}".strip():
            link.clear(keep_tail=True)


class _BlockReader:
    """Turns a tree into blocks. The parser bounds its depth."""

    def __init__(self, page: Element) -> None:
        self.blocks: list[_PageBlock] = []
        self._pending: list[str] = []
        self._bullet = ""
        self._heading = self._shown_heading = ""
        self._visit(page)
        self._flush()

    def _visit(self, element: Element) -> None:
        tag = element.tag
        if (tag in _HEADINGS or _is_definition(element)) and len(one_line(element.text_content())) < _LONGEST_HEADING:
            self._flush()
            if words := one_line(element.text_content()).removesuffix("[]"):
                self._heading = f"{'#' * _HEADINGS.get(tag, 6)} {words}"
                self._add("heading", self._heading)
        elif tag == "pre":
            self._flush()
            for line_break in element.iter("br"):
                line_break.text = "\n"
            if (code := element.text_content()).strip():
                self._add("code", fenced(code))
        elif tag == "table" and (rows := _data_rows(element)):
            self._flush()
            for caption in element.findall("caption"):
                self._visit(caption)
            self._add("table", "\n".join(rows))
        else:
            self._visit_children(element)

    def _visit_children(self, element: Element) -> None:
        outer_heading = self._heading
        if element.tag in _BLOCKS:
            self._flush()
        if element.tag == "li":
            self._bullet = "- "
        self._pending.append(element.text or "")
        for child in element:
            self._visit(child)
            self._pending.append(child.tail or "")
        if element.tag in _BLOCKS:
            self._flush()
        if element.tag == "li":
            self._bullet = ""
        elif element.tag == "dl":  # what follows a definition is no longer about it
            self._heading = outer_heading

    def _flush(self) -> None:
        if text := one_line("".join(self._pending)):
            self._add("text", self._bullet + text)
            self._bullet = ""
        self._pending = []

    def _add(self, kind: Literal["heading", "text", "code", "table"], text: str) -> None:
        if kind != "heading" and self._heading and self._heading != self._shown_heading:
            self.blocks.append(_PageBlock("heading", self._heading))
        self._shown_heading = self._heading
        self.blocks.append(_PageBlock(kind, text))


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


def _main_blocks(blocks: list[_PageBlock], chosen: str) -> list[_PageBlock]:
    """The blocks whose words were chosen, with the code, tables and headings that lie between them."""
    runs = set(_word_runs(_WORD.findall(chosen)))
    lines = {tuple(_WORD.findall(line)) for line in chosen.split("\n")} - {()}
    kept: list[_PageBlock] = []
    waiting: list[_PageBlock] = []
    inside = False
    for block in blocks:
        own = _word_runs(block.words)
        if own:
            is_chosen = sum(run in runs for run in own) >= _SHARE_IN_MAIN_TEXT * len(own)
        else:
            is_chosen = inside and block.words in lines
        if is_chosen:
            kept += [*waiting, block]
            waiting, inside = [], True
        elif block.kind == "heading":
            waiting = [*waiting[-_MOST_WAITING:], block] if inside else [block]
        elif block.kind != "text":
            if inside:
                waiting.append(block)
        elif own or block.text.startswith("- "):
            waiting = [held for held in waiting[-_MOST_WAITING:] if held.kind == "code" or held.words in lines]
            inside = False
    return kept


def _word_runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Each three words in a row. In scripts without spaces a "word" is a clause, and stands alone."""
    clauses = [(word,) for word in words if len(word) > 5 and word[0] > "\u0e00"]
    return [*zip(words, words[1:], words[2:], strict=False), *clauses]
