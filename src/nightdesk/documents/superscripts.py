"""Puts `^` before the raised digits in a file, for converters that would run 2 and a raised 32 together as 232."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from lxml import etree

RAISED_FIGURE = re.compile(r"[-−]?\d")
_IN_RTF = re.compile(rb"\\super\b(?:\\[a-z]++-?\d*+|\s){0,40}+(?=-?\d)")
_IN_HTML = re.compile(r"<sup\b[^<>]{0,200}>(?=(?:-|−)?\d)".encode())
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_OPENDOCUMENT_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_OPENDOCUMENT_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def mark_in_rtf(body: bytes) -> bytes:
    return _IN_RTF.sub(rb"\g<0>^", body)


def mark_in_epub(body: bytes) -> bytes:
    return rewrite_parts(body, r".*\.x?html?", lambda part: _IN_HTML.sub(rb"\g<0>^", part))


def mark_in_docx(body: bytes) -> bytes:
    return rewrite_parts(body, r"word/(document|footnotes|endnotes)\.xml", _mark_runs)


def mark_in_opendocument(content: Any) -> None:
    """In a parsed `content.xml`, where a style's position is `super`, or a share of the line's height above it."""
    raised = set()
    for properties in content.iter(f"{_OPENDOCUMENT_STYLE}text-properties"):
        if re.match("super|[1-9]", properties.get(f"{_OPENDOCUMENT_STYLE}text-position", "")):
            raised.add(properties.getparent().get(f"{_OPENDOCUMENT_STYLE}name", ""))
    for span in content.iter(f"{_OPENDOCUMENT_TEXT}span"):
        if span.get(f"{_OPENDOCUMENT_TEXT}style-name") in raised and RAISED_FIGURE.match(span.text or ""):
            span.text = f"^{span.text}"


def rewrite_parts(body: bytes, names: str, change: Callable[[bytes], bytes]) -> bytes:
    """A copy of a ZIP archive, with a change to the parts whose names match a pattern."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(body)) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, change(part) if re.fullmatch(names, name) else part)
    return copy.getvalue()


def _mark_runs(part: bytes) -> bytes:
    if b"superscript" not in part:
        return part
    root = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
    was_raised = False
    for element in root.iter(f"{_WORD}p", f"{_WORD}r"):
        is_raised = element.find(f"{_WORD}rPr/{_WORD}vertAlign[@{_WORD}val='superscript']") is not None
        text = element.find(f"{_WORD}t")
        if is_raised and not was_raised and text is not None and RAISED_FIGURE.match(text.text or ""):
            text.text = f"^{text.text}"
        was_raised = is_raised
    return etree.tostring(root)
