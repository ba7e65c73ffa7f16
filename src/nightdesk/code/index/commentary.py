"""What the authors wrote about their code: docstrings and comments, with the lines they stand on."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from nightdesk.code.index.syntax import Definition, language_of

_OPENING_QUOTES = re.compile(r"""\s*[rRuU]?("{3}|'{3})""")
_C_COMMENT = re.compile(r"\s*(//[/!]?|/\*\*?|\*/|\*(?= |$)) ?")
_HASH_COMMENT = re.compile(r"\s*#[:!]? ?")
_NOT_PROSE = re.compile(
    r":(?!\w+:(\w+:)?`)|[@>|]|<(?!span|p>)|\.\. |[-=~^#]{3}|```|[\w.]+( = \S+\(|\(.*\);?$)|"
    r"(type|noqa|pylint|pragma|fmt|eslint[\w-]*)[: ]|/usr/|-\*-|"
    r"(Copyright|SPDX|Licensed|TODO|FIXME|XXX)\b"
)
_MAX_HEADER = 80  # lines of a signature


class Remark(NamedTuple):
    """A paragraph, without its comment marks."""

    start: int
    end: int
    text: str


def summary_of(path: str, lines: Sequence[str], definition: Definition | None = None) -> Remark | None:
    """The first paragraph that documents a definition or, with none, the file."""
    return next(iter(documentation(path, lines, definition)), None)


def documentation(path: str, lines: Sequence[str], definition: Definition | None = None) -> list[Remark]:
    """The prose paragraphs of a docstring, or else of the comment above."""
    if quoted := docstring(path, lines, definition):
        start, end = quoted
        stripped = [_OPENING_QUOTES.sub("", lines[start - 1], 1), *lines[start:end]]
        stripped[-1] = stripped[-1].rstrip().removesuffix('"""').removesuffix("'''")
        return list(_paragraphs(start, stripped))
    if definition is None:
        return []
    return comments(path, lines, definition.start, definition.line - 1)


def docstring(path: str, lines: Sequence[str], definition: Definition | None) -> tuple[int, int] | None:
    """The first and last line of a Python docstring."""
    if language_of(path) != "python" or (definition and definition.kind == "variable"):
        return None
    after = header_end(lines, definition) if definition else 0
    last = min(definition.end, len(lines)) if definition else len(lines)
    start = next((at for at in range(after + 1, last + 1) if lines[at - 1].strip()[:1] not in ("", "#")), None)
    if start is None or not (quotes := _OPENING_QUOTES.match(lines[start - 1])):
        return None
    if quotes[1] in lines[start - 1][quotes.end() :]:
        return start, start
    return next(((start, at) for at in range(start + 1, last + 1) if quotes[1] in lines[at - 1]), None)


def header_end(lines: Sequence[str], definition: Definition) -> int:
    """The last line of a signature: the first that leaves no bracket open."""
    depth = 0
    for number in range(definition.line, min(definition.end, definition.line + _MAX_HEADER, len(lines)) + 1):
        line = lines[number - 1]
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if depth <= 0:
            return number
    return definition.line


def comments(path: str, lines: Sequence[str], start: int, end: int) -> list[Remark]:
    """The prose paragraphs in whole-line comments between two lines."""
    mark = _HASH_COMMENT if language_of(path) in ("python", None) else _C_COMMENT
    found: list[Remark] = []
    for is_comment, run in groupby(enumerate(lines[start - 1 : end], start), lambda pair: bool(mark.match(pair[1]))):
        if is_comment:
            numbers, texts = zip(*run, strict=True)
            at, above = len(texts[0]) - len(texts[0].lstrip()), lines[numbers[0] - 2] if numbers[0] > start else ""
            if above[at:].startswith(("#", "//")):
                continue  # the tail of a comment that began after code
            found += _paragraphs(numbers[0], [mark.sub("", text, 1).rstrip().removesuffix("*/") for text in texts])
    return found


def _paragraphs(start: int, lines: Sequence[str]) -> Iterator[Remark]:
    """Up to the first parameter list or section; examples and directives are passed over."""
    indent, in_fence = None, False
    for has_text, run in groupby(enumerate(lines, start), lambda pair: bool(pair[1].strip())):
        if not has_text:
            continue
        numbers, texts = zip(*run, strict=True)
        depth = len(texts[0]) - len(texts[0].lstrip())
        indent = depth if indent is None and numbers[0] > start else indent
        prose = next((at for at, text in enumerate(texts) if _NOT_PROSE.match(text.strip())), len(texts))
        if prose < len(texts) and texts[prose].strip().startswith("---"):  # a numpydoc section
            return
        if prose and not in_fence and depth <= (depth if indent is None else indent):
            yield Remark(numbers[0], numbers[prose - 1], " ".join(" ".join(texts[:prose]).split()))
        in_fence ^= sum(text.strip().startswith("```") for text in texts) % 2 == 1
