"""What the authors wrote about a definition: its docstring, or the comment above it."""

import re
from collections.abc import Sequence

from nightdesk.code.index.syntax import Definition

_COMMENT_MARK = re.compile(r"\s*(?://[/!]?|/\*[*!]?|\*(?!/)|#+(?![\[\w])[:!]?|(?=\*/)) ?")
_DOCSTRING = re.compile(r"""[^\n]*\n\s*[rRuU]?("{3}|'{3})\s*(?P<text>.*?)(?:\1|\Z)""", re.DOTALL)
_TAG = re.compile(r"</?(?:summary|p)>")
_NOT_PROSE = re.compile(r"[@:>|<{]|[-=~^#*]{3}|```|(?:TODO|FIXME|Copyright|type:|noqa|eslint)\b")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s")
_MAX_LINES = 60  # in which a docstring must begin


def comment_above(lines: Sequence[str], definition: Definition) -> list[str]:
    """The lines of the comment that a definition opens with, without their marks."""
    comment = []
    for line in lines[definition.start - 1 : definition.line - 1]:
        mark = _COMMENT_MARK.match(line)
        if mark is None:
            break
        comment.append(line[mark.end() :].rstrip().removesuffix("*/"))
    return comment


def _signature_end(lines: Sequence[str], definition: Definition) -> int:
    """The last line of a signature: the first that leaves no bracket open."""
    depth = 0
    for number, line in enumerate(lines[definition.line - 1 : definition.end][:_MAX_LINES], definition.line):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if depth <= 0:
            return number
    return definition.line


def signature(lines: Sequence[str], definition: Definition) -> str:
    return " ".join(" ".join(lines[definition.line - 1 : _signature_end(lines, definition)]).split())


def summary_of(lines: Sequence[str], definition: Definition) -> str:
    """The first sentence that documents a definition, or ""."""
    last = min(definition.end, definition.line + _MAX_LINES)
    docstring = _DOCSTRING.match("\n".join(lines[_signature_end(lines, definition) - 1 : last]))
    paragraph: list[str] = []
    for line in docstring["text"].split("\n") if docstring else comment_above(lines, definition):
        text = _TAG.sub("", line).strip()
        if _NOT_PROSE.match(text) or (paragraph and not text):
            break
        paragraph += text.split()
    return _SENTENCE_END.split(" ".join(paragraph))[0]
