"""What an Office file holds beside its body: comments, and page headers and footers. The converters leave them out."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from nightdesk.documents.extracted import Extracted, TextPlace
from nightdesk.text import one_line

XmlElement = Any

_PARTS_WITH_COMMENTS = re.compile(r"(word|xl|ppt)/comments[\w/-]*\.xml|content\.xml")
_COMMENTS = ("{*}comment", "{*}cm", "{*}annotation")
_PARTS_WITH_HEADERS = re.compile(r"word/(header|footer)\d*\.xml|styles\.xml")
_HEADERS = ("{*}hdr", "{*}ftr", "{*}header", "{*}footer", "{*}header-first", "{*}footer-first")
_NOT_SHOWN = ("{*}instrText", "{*}delText", "{*}Fallback")


def with_margins(document: Extracted, body: bytes, *, has_pages: bool) -> Extracted:
    """The document with its comments as one more text, and its headers and footers as another.

    Their citations then say what they are, so that a reviewer's remark is not taken for the document's own word.
    """
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        margins = {"comments": list(_comments(archive))}
        if has_pages:
            margins["page header or footer"] = list(_headers(archive))
    pages = list(document.pages)
    places = list(document.places) or [TextPlace() for _ in pages]
    for name, paragraphs in margins.items():
        if paragraphs:
            pages.append("\n\n".join(dict.fromkeys(paragraphs)))
            places.append(TextPlace(name=name))
    if pages == document.pages:
        return document
    return document.model_copy(update={"pages": pages, "places": places})


def _comments(archive: zipfile.ZipFile) -> Iterator[str]:
    for part in _parts(archive, _PARTS_WITH_COMMENTS):
        for comment in part.iter(*_COMMENTS):
            if words := _words(comment):
                cell = comment.get("ref")
                yield f"{cell}: {words}" if cell else words


def _headers(archive: zipfile.ZipFile) -> Iterator[str]:
    for part in _parts(archive, _PARTS_WITH_HEADERS):
        for header in part.iter(*_HEADERS):
            words = _words(header)
            if words and not words.isdecimal():  # a page's number
                yield words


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
