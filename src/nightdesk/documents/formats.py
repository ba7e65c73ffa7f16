"""The types of file that are read, and how to tell which one some bytes are."""

import codecs
import re
from pathlib import PurePosixPath
from typing import Literal

Format = Literal["html", "pdf", "office", "csv", "notebook", "text"]

READABLE = "HTML, PDF, Word, PowerPoint, Excel, OpenDocument, RTF, EPUB, CSV, notebooks, Markdown and text"
"""For messages."""
_SUFFIXES: dict[Format, str] = {
    "html": ".html .htm .xhtml",
    "pdf": ".pdf",
    "office": ".docx .docm .dotx .doc .odt .rtf .epub .pptx .pptm .ppsx .ppt .odp .xlsx .xlsm .xlsb .xls .ods",
    "csv": ".csv .tsv",
    "notebook": ".ipynb",
    "text": ".md .markdown .mdx .qmd .rmd .txt .text .rst .adoc .org .tex",
}
_FORMAT_OF_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_FORMAT_OF_MEDIA_TYPE: dict[str, Format] = {
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "csv",
    "application/x-ipynb+json": "notebook",
}
_BARE_NAMES = ("readme", "changelog", "changes", "news", "faq", "notes")
_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")  # ZIP, Office before 2007, RTF
_HTML_START = re.compile(rb"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)


def is_readable(name: str) -> bool:
    """Whether a file in a folder is a document, by its name alone."""
    path = PurePosixPath(name.lower())
    return path.suffix in _FORMAT_OF_SUFFIX or path.name in _BARE_NAMES


def format_of(body: bytes, media_type: str = "", name: str = "") -> Format:
    """What the bytes are. Their own signature counts most, as names and media types are often wrong."""
    if _is_pdf(body):
        return "pdf"
    if body.startswith(_OFFICE_SIGNATURES):
        return "office"
    path = re.split("[?#]", name)[0] if "://" in name else name
    by_name = _FORMAT_OF_SUFFIX.get(PurePosixPath(path.lower()).suffix)
    start = body[:1024].removeprefix(codecs.BOM_UTF8).lstrip()
    if "html" in media_type and by_name in ("text", "csv", "notebook"):  # the file itself, or a page that shows it
        return "html" if _HTML_START.search(start) else by_name
    if "html" in media_type or by_name == "html" or _HTML_START.match(start):
        return "html"
    if by_name in ("csv", "notebook"):
        return by_name
    return _FORMAT_OF_MEDIA_TYPE.get(media_type, "text")


def _is_pdf(body: bytes) -> bool:
    """A text that merely mentions `%PDF-` is not one."""
    return b"%PDF-" in body[:1024] and (body[:1024].lstrip().startswith(b"%PDF-") or b"%%EOF" in body[-1024:])
