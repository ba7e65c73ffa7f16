"""Comments, page headers and text boxes in the formats from before Office 2007, and in RTF."""

import re
from collections.abc import Iterator
from typing import Literal

from nightdesk.documents.margins import Margins
from nightdesk.documents.prose import read_prose
from nightdesk.documents.slides import Node, node_words
from nightdesk.text import one_line

_PPT_COMMENT = re.compile(rb"\x0f\x00\xe0\x2e(.{4})(?=[\x00\x10\x20]\x00\xba\x0f)", re.DOTALL)
"""The head of a Comment10Container record, with its length. Its first child is a string."""
_PPT_COMMENT_TEXT = b"\x10\x00\xba\x0f"
_RTF_COMMENT = re.compile(rb"\{\s*\\\*\s*\\annotation\b")
_RTF_HEADER = re.compile(rb"\{\s*\\(?:header|footer)[lrf]?\b")
_RTF_FONTS = re.compile(rb"\{\s*\\fonttbl\b")
_RTF_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_RTF_BRACE = re.compile(rb"\\.|[{}]", re.DOTALL)


def of_word_or_excel(body: bytes, format: Literal["doc", "xls"]) -> Margins:
    """office_oxide gives each comment as an endnote. In a workbook its marker is the cell and the author."""
    import office_oxide

    try:
        with office_oxide.Document.from_bytes(body, format) as document:
            sections: list[Node] = document.to_ir()["sections"]
    except office_oxide.OfficeOxideError:
        return Margins(gaps=["any comments in it could not be read; save it in a newer format"])
    margins = Margins()
    for section in sections:
        for node in section["elements"]:
            marker = node.get("marker") or ""
            if node["type"] == "endnote" and format == "xls":
                margins.comments.append(f"{marker.partition(' ')[0]}: {node_words(node)}")
            elif node["type"] == "endnote" and marker == "comment":
                margins.comments.append(node_words(node))
            elif node["type"] == "text_box":
                margins.text_boxes.append(node_words(node))
        for name, part in section.items():
            if name.endswith(("header", "footer")) and part and format == "doc":
                margins.headers.append(node_words(part))
    return margins


def of_powerpoint(body: bytes) -> Margins:
    """No library reads these comments, so their records are looked for in the bytes."""
    margins, end = Margins(), 0
    while head := _PPT_COMMENT.search(body, end):
        end = head.end() + int.from_bytes(head[1], "little")
        _, found, rest = body[head.end() : end].partition(_PPT_COMMENT_TEXT)
        if found:
            length = int.from_bytes(rest[:4], "little")
            margins.comments.append(one_line(rest[4 : 4 + length].decode("utf-16-le", "replace")))
    return margins


def of_rtf(body: bytes) -> Margins:
    return Margins(comments=_rtf_texts(body, _RTF_COMMENT), headers=_rtf_texts(body, _RTF_HEADER))


def _rtf_texts(body: bytes, opening: re.Pattern[bytes]) -> list[str]:
    """The paragraphs of some groups, read as a document of their own. Its fonts say how its letters are encoded."""
    groups = b"".join(b"{%s\\par}" % group for group in _rtf_groups(body, opening))
    if not groups:
        return []
    code_page = _RTF_CODE_PAGE.search(body)
    fonts = next(_rtf_groups(body, _RTF_FONTS), b"")
    document = b"{\\rtf1\\ansi%s{\\fonttbl%s}%s}" % (code_page[0] if code_page else b"", fonts, groups)
    return read_prose(document, "rtf").text.split("\n\n")


def _rtf_groups(body: bytes, opening: re.Pattern[bytes]) -> Iterator[bytes]:
    """What stands between each such opening and its closing brace."""
    position = 0
    while start := opening.search(body, position):
        depth, position = 1, len(body)
        for brace in _RTF_BRACE.finditer(body, start.end()):
            depth += {b"{": 1, b"}": -1}.get(brace[0], 0)
            if depth == 0:
                position = brace.start()
                break
        yield body[start.end() : position]
