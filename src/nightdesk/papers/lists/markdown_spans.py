"""Markdown as the lines, list items and tables in which people name papers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from nightdesk.papers.lists.obsidian import as_plain_markdown
from nightdesk.papers.lists.requests import with_plain_spaces
from nightdesk.text import one_line

MARK = re.compile(r" (?:✓|&check;) \[summary\]\([^()\s]{1,2000}\)")
"""What we write beside a finished paper."""

_ANCHOR = re.compile(r"""<a\s[^<>]{0,300}?href=["']([^"'<>\s]{1,2000})["'][^<>]{0,300}>(.{0,500}?)</a>""", re.I)
_TAG = re.compile(
    r"</?(?:details|summary|div|p|br|b|i|em|strong|img|span|su[bp]|li|[uo]l|t[rdh]|table|h\d)\b[^<>\n]{0,2000}>", re.I
)


@dataclass
class MarkdownLink:
    text: str
    url: str


@dataclass
class Inline:
    """A line of a paragraph, a cell, or the text of a list item."""

    line: int
    text: str = ""
    links: list[MarkdownLink] = field(default_factory=list)
    unlinked: str = ""
    """The text outside links."""
    emphasised: str = ""
    """The first stretch in bold or italics."""
    struck: bool = False
    """It begins with text that is struck through."""


@dataclass
class ListItem:
    span: Inline
    children: list["ListItem"] = field(default_factory=list)


@dataclass
class MarkdownHeading:
    level: int
    span: Inline


@dataclass
class MarkdownTable:
    rows: list[list[Inline]] = field(default_factory=list)


MarkdownBlock = Inline | ListItem | MarkdownHeading | MarkdownTable


def blocks(text: str) -> list[MarkdownBlock]:
    """The text's blocks in order. Fenced code and comments are left out, and HTML is reduced to its text and links."""
    text = _without_comments(MARK.sub("", with_plain_spaces(text)))
    text = as_plain_markdown(_TAG.sub("", _ANCHOR.sub(r"[\2](\1)", text)))
    parser = MarkdownIt("js-default", {"maxNesting": 24}).disable("code")
    found: list[MarkdownBlock] = []
    open_items: list[ListItem] = []
    tokens = parser.parse(text)
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "list_item_open":
            _open_item(ListItem(Inline(line)), open_items, found)
        elif token.type == "list_item_close":
            open_items.pop()
        elif token.type == "table_open":
            table = MarkdownTable()
            found.append(table)
        elif token.type == "tr_open":
            table.rows.append([])
        elif token.type != "inline":
            continue
        elif before.type in ("th_open", "td_open"):
            table.rows[-1].append(next(_lines(token, line)))
        elif open_items:
            _extend(open_items[-1], list(_lines(token, line)))
        elif before.type == "heading_open":
            first, *others = _lines(token, line)
            found += [MarkdownHeading(int(before.tag[1]), first), *others]
        else:
            found += _lines(token, line)
    return found


def _open_item(item: ListItem, open_items: list[ListItem], found: list[MarkdownBlock]) -> None:
    if open_items:
        open_items[-1].children.append(item)
    else:
        found.append(item)
    open_items.append(item)


def _extend(item: ListItem, lines: list[Inline]) -> None:
    """Add lines to a list item. Those after its first describe it, so they count as sub-bullets."""
    if not item.span.text:
        item.span = lines.pop(0)
    item.children += map(ListItem, lines)


def _lines(inline: Token, line: int) -> Iterator[Inline]:
    parts: list[tuple[str, MarkdownLink | None, bool]] = []
    link, depth, start, struck = None, 0, line, False
    for token in inline.children or []:
        if token.type.endswith("break"):
            line += 1
            if not (link or depth):
                yield _span(start, parts, struck)
                parts, start, struck = [], line, False
                continue
        if token.type == "link_open":
            link = MarkdownLink("", str(token.attrs["href"]))
        elif token.type == "link_close":
            link = None
        elif token.type == "s_open":
            struck = struck or not any(text.strip("[xX] ") for text, _, _ in parts[:10])
        elif token.tag in ("strong", "em"):
            depth += token.nesting
        parts.append((_shown_text(token), link, depth > 0))
    yield _span(start, parts, struck)


def _shown_text(token: Token) -> str:
    if token.type.endswith("break"):
        return " "
    return "" if token.type == "image" else token.content


def _span(line: int, parts: list[tuple[str, MarkdownLink | None, bool]], struck: bool) -> Inline:
    links: list[MarkdownLink] = []
    emphasised, closed = "", False
    for text, link, is_emphasised in parts:
        if link:
            link.text += text
            if not links or links[-1] is not link:
                links.append(link)
        closed = closed or bool(emphasised and not is_emphasised)
        if is_emphasised and not closed:
            emphasised += text
    whole = one_line("".join(text for text, _, _ in parts))
    unlinked = one_line("".join(" " if link else text for text, link, _ in parts))
    return Inline(line, whole, links, unlinked, one_line(emphasised), struck)


def _without_comments(text: str) -> str:
    """The text with each HTML comment reduced to its line breaks, so that line numbers stay."""
    kept: list[str] = []
    position = 0
    while True:
        start = text.find("<!--", position)
        end = text.find("-->", start) if start >= 0 else -1
        if end < 0:
            return "".join(kept) + text[position:]
        if text[start - 1 : start] == "`":  # it is quoted as code, and begins no comment
            kept.append(text[position : start + len("<!--")])
            position = start + len("<!--")
        else:
            kept += [text[position:start], "\n" * text.count("\n", start, end)]
            position = end + len("-->")
