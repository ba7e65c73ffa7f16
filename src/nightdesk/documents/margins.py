"""What an Office file holds beside its body: comments, and page headers and footers. The converters leave them out."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from nightdesk.documents.extracted import Extracted, TextPlace
from nightdesk.text import one_line

XmlElement = Any

_PARTS_WITH_COMMENTS = re.compile(r"(word|xl|ppt)/comments[\w/-]*\.xml|content\.xml")
_BINARY_COMMENTS = re.compile(r"xl/comments\d*\.bin")
_COMMENTS = ("{*}comment", "{*}cm", "{*}annotation")
_PARTS_WITH_HEADERS = re.compile(r"word/(header|footer)\d*\.xml|styles\.xml")
_HEADERS = ("{*}hdr", "{*}ftr", "{*}header", "{*}footer", "{*}header-first", "{*}footer-first")
_NOT_SHOWN = ("{*}instrText", "{*}delText", "{*}Fallback")


@dataclass
class Margins:
    comments: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    text_boxes: list[str] = field(default_factory=list)
    """Only where the body's reader leaves them out."""
    gaps: list[str] = field(default_factory=list)


def with_margins(document: Extracted, margins: Margins) -> Extracted:
    """The document with its comments as one more text, its headers and footers as another, and so on.

    Their citations then say what they are, so that a reviewer's remark is not taken for the document's own word.
    """
    named = {
        "comments": margins.comments,
        "page header or footer": [words for words in margins.headers if not words.isdecimal()],  # a page's number
        "text box": margins.text_boxes,
    }
    pages = list(document.pages)
    places = list(document.places) or [TextPlace() for _ in pages]
    for name, paragraphs in named.items():
        if text := "\n\n".join(dict.fromkeys(filter(None, paragraphs))):
            pages.append(text)
            places.append(TextPlace(name=name))
    if pages == document.pages:
        places = document.places
    return document.model_copy(update={"pages": pages, "places": places, "gaps": document.gaps + margins.gaps})


def of_archive(body: bytes, *, has_pages: bool) -> Margins:
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        margins = Margins(comments=list(_comments(archive)), headers=list(_headers(archive)) if has_pages else [])
        if any(map(_BINARY_COMMENTS.fullmatch, archive.namelist())):
            margins.gaps.append("its comments were not read; save it as .xlsx")
    return margins


def _comments(archive: zipfile.ZipFile) -> Iterator[str]:
    for part in _parts(archive, _PARTS_WITH_COMMENTS):
        for comment in part.iter(*_COMMENTS):
            if words := _words(comment):
                cell = comment.get("ref")
                yield f"{cell}: {words}" if cell else words


def _headers(archive: zipfile.ZipFile) -> Iterator[str]:
    for part in _parts(archive, _PARTS_WITH_HEADERS):
        yield from map(_words, part.iter(*_HEADERS))


def _parts(archive: zipfile.ZipFile, names: re.Pattern[str]) -> Iterator[XmlElement]:
    for name in filter(names.fullmatch, archive.namelist()):
        part = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
        etree.strip_elements(part, *_NOT_SHOWN, with_tail=False)
        yield part


def _words(element: XmlElement) -> str:
    """Its paragraphs as one line. Excel and older PowerPoint files have a bare text in their place."""
    for space in element.iter("{*}tab", "{*}br", "{*}s", "{*}line-break"):
        space.text = " "
    paragraphs = element.findall(".//{*}p") or element.findall("{*}text")
    return one_line(" ".join("".join(paragraph.itertext()) for paragraph in paragraphs))
