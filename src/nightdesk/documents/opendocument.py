"""OpenDocument's sheets and slides. They are read from the XML, as converters lose the numbers of rows and slides."""

import io
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lxml import etree

from nightdesk.documents.extracted import Extracted, table_row
from nightdesk.documents.sheets import MAX_ROW, SheetRows, from_sheets, with_unsaved_formulas
from nightdesk.documents.slides import from_slides
from nightdesk.documents.superscripts import mark_in_opendocument, rewrite_parts
from nightdesk.text import one_line

Element = Any
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SLIDE = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}page"
_ROLE = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"
_PARAGRAPHS = (f"{_TEXT}p", f"{_TEXT}h")
_MAX_COLUMNS = 2**14
_MAX_SLIDE_ROWS = 200


def read_ods(body: bytes) -> Extracted:
    content = _content(body)
    document = from_sheets((table.get(f"{_TABLE}name", ""), _rows(table)) for table in content.iter(f"{_TABLE}table"))
    formulas = [cell for cell in content.iter(f"{_TABLE}table-cell") if cell.get(f"{_TABLE}formula")]
    return with_unsaved_formulas(document, sum(len(cell) == 0 for cell in formulas))


def read_odp(body: bytes) -> Extracted:
    return from_slides(list(_paragraphs(slide)) for slide in _content(body).iter(_SLIDE))


def without_comments(body: bytes) -> bytes:
    """A copy of a text document for anydoc, which would run each comment into the sentence that it is on."""
    return rewrite_parts(body, r"content\.xml", lambda _: etree.tostring(_content(body)))


def _content(body: bytes) -> Element:
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        root = etree.fromstring(archive.read("content.xml"), etree.XMLParser(resolve_entities=False))
    for space in root.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    mark_in_opendocument(root)
    etree.strip_elements(root, "{*}annotation", with_tail=False)
    return root


def _rows(table: Element) -> SheetRows:
    """Equal rows and cells in a run are stored once, with a count. Empty ones run to the sheet's very edge."""
    number = 1
    for row in table.iter(f"{_TABLE}table-row"):
        cells: list[str] = []
        column = 0
        for cell in row:
            end = min(column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _MAX_COLUMNS)
            if text := " ".join(map(_words, cell.iter(*_PARAGRAPHS))):
                cells += [""] * (column - len(cells)) + [text] * (end - column)
            column = end
        after = number + int(row.get(f"{_TABLE}number-rows-repeated", 1))
        if cells:
            yield from ((each, cells) for each in range(number, min(after, MAX_ROW + 1)))
        number = after


def _paragraphs(element: Element) -> Iterator[str]:
    for child in element:
        if child.get(_ROLE) == "title" and (title := " ".join(map(_words, child.iter(*_PARAGRAPHS))).strip()):
            yield f"## {title}"
        elif child.tag == f"{_TABLE}table":
            yield "\n".join(table_row(cells) for _, cells in islice(_rows(child), _MAX_SLIDE_ROWS))
        elif child.tag == f"{_TEXT}list":
            yield "\n".join(f"- {words}" for words in map(_words, child.iter(*_PARAGRAPHS)) if words)
        elif child.tag in _PARAGRAPHS:
            yield _words(child)
        elif child.get(_ROLE) != "page-number":
            yield from _paragraphs(child)


def _words(paragraph: Element) -> str:
    return one_line("".join(paragraph.itertext()))
