"""Cuts a file into spans of whole lines that follow its definitions or headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from nightdesk.code.index.contents import CELL_BREAK
from nightdesk.code.index.roles import suffix_of
from nightdesk.code.index.syntax import ROUTINES, Definition, definitions
from nightdesk.code.languages import language_of

MAX_LINE = 2_000
"""Characters. A longer line is minified code or data, and is in no passage."""
MAX_SPAN_LINES = 80
MAX_SPAN_CHARACTERS = 4_000
_OWN_SPAN = 3  # lines that a variable or a declaration needs to be a passage of its own
_LONG = 60  # lines; in a longer function, inner functions are passages of their own
_DOCUMENTS = ("md", "mdx", "markdown", "rst", "txt", "readme", "metadata")
_HASH_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"""([=~^*#"+-])\1{2,} *""")


class Span(NamedTuple):
    start: int
    end: int
    owner: Definition | None
    """The innermost definition that holds these lines."""


def lines_of(text: str) -> list[str]:
    """Split text into lines as git and editors do. `splitlines` would also break at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def outline(path: str, text: str) -> list[Definition]:
    """A source file's definitions, or a document's sections."""
    lines = lines_of(text)
    if language := language_of(path):
        is_minified = sum(len(line) for line in lines if len(line) > MAX_LINE) > len(text) / 2
        return [] if is_minified else definitions(language, text)
    if suffix_of(path) in _DOCUMENTS:
        return _sections(lines)
    return []


def _sections(lines: Sequence[str]) -> list[Definition]:
    headings = [*_headings(lines), (len(lines) + 1, "")]
    return [
        Definition(title, "section", start, start, next_start - 1)
        for (start, title), (next_start, _) in pairwise(headings)
    ]


def _headings(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    in_fence = False
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
        if line.lstrip().startswith("```"):
            in_fence = not in_fence
        elif in_fence or len(line) > 200:
            continue
        elif heading := _HASH_HEADING.match(line):
            yield number, heading[1].rstrip("# ")
        elif line[:1].strip() and _UNDERLINE.fullmatch(below) and len(below) >= len(line.rstrip()):
            yield number, line.strip()


def spans(lines: Sequence[str], found: Sequence[Definition]) -> list[Span]:
    """Cut a file at its definitions. Every line that is neither blank nor too long lies in exactly one span."""
    owners: list[Definition | None] = [None] * len(lines)
    for definition in found:
        end = min(definition.end, len(lines))
        if definition.start <= end and _has_own_span(definition, owners[definition.start - 1]):
            owners[definition.start - 1 : end] = [definition] * (end - definition.start + 1)
    result, start = [], 1
    for owner, run in groupby(owners):
        end = start + len(list(run)) - 1
        result += [Span(first, last, owner) for first, last in pieces(lines, start, end)]
        start = end + 1
    return result


def _has_own_span(definition: Definition, outer: Definition | None) -> bool:
    is_inside = outer is not None and definition.end <= outer.end
    if outer and is_inside and outer.kind in (*ROUTINES, "variable") and outer.end - outer.start < _LONG:
        return False
    return definition.kind not in ("variable", "declaration") or definition.end - definition.start + 1 >= _OWN_SPAN


def pieces(lines: Sequence[str], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Lines `start` to `end` as ranges within the limits, cut at a blank line where there is one."""
    while start <= end:
        if not lines[start - 1].strip() or len(lines[start - 1]) > MAX_LINE:
            start += 1
            continue
        cut = _last_line_that_fits(lines, start, end)
        last = cut
        while not lines[last - 1].strip():
            last -= 1
        yield start, last
        start = cut + 1


def _last_line_that_fits(lines: Sequence[str], start: int, end: int) -> int:
    """Where a piece ends. One that is full ends at its last blank line, if that is in its second half."""
    last, size, last_blank = start, len(lines[start - 1]), 0
    while last < end and len(lines[last]) <= MAX_LINE and lines[last] != CELL_BREAK:
        size += len(lines[last]) + 1
        if size > MAX_SPAN_CHARACTERS or last - start + 1 == MAX_SPAN_LINES:
            return last_blank if last_blank > (start + last) / 2 else last
        last += 1
        if not lines[last - 1].strip():
            last_blank = last
    return last
