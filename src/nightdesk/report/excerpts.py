"""A source's own text as a block of a report."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import PurePosixPath

from nightdesk.evidence.quotes import Evidence
from nightdesk.text import fenced, inline

_LANGUAGES = {
    "py": "python",
    "pyi": "python",
    "ipynb": "python",
    "js": "javascript",
    "ts": "typescript",
    "rs": "rust",
    "rb": "ruby",
    "yml": "yaml",
}
_FENCE_OR_TABLE = re.compile(r"^```[^\n]*\n(.*?)(?:^```[ \t]*$|\Z)|^((?:\|[^\n]*(?:\n|\Z))+)", re.MULTILINE | re.DOTALL)
_LIST_ITEM = re.compile(r"^[ \t]*([-*+•]|\d{1,3}[.)])[ \t]+", re.MULTILINE)


def code_block(shown: Evidence) -> str | None:
    """The quote in a fence, if all of it is code, a commit or a table."""
    locator, quote = shown.locator, shown.quote.strip()
    if locator.traits.is_commit:
        return fenced(shown.quote, "diff" if locator.section else "text")
    if locator.traits.is_code:
        suffix = re.sub(r"\W", "", PurePosixPath(locator.source).suffix)
        return fenced(textwrap.dedent(shown.quote), _LANGUAGES.get(suffix, suffix))
    fences_above = len(re.findall(r"(?m)^```", shown.context.partition(shown.quote)[0]))
    first = _FENCE_OR_TABLE.match(quote)
    if fences_above % 2 or quote.startswith(">>>") or (first and first.end() == len(quote)):
        return fenced(re.sub(r"(?m)^```.*$", "", shown.quote))
    return None


def block_quote(quote: str, mark: str) -> str:
    """Prose as a quotation that ends in its mark. It keeps its paragraphs, lists, tables and code."""
    blocks, position = [], 0
    for found in _FENCE_OR_TABLE.finditer(quote):
        blocks += [*_prose_blocks(quote[position : found.start()]), fenced(found[1] or found[2] or "")]
        position = found.end()
    ending = "\n\n".join(_prose_blocks(quote[position:]))
    blocks.append(f"{ending} {mark}".strip())
    return "\n".join(f"> {line}".rstrip() for line in "\n\n".join(blocks).split("\n"))


def _prose_blocks(text: str) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", text):
        opening, *items = _LIST_ITEM.split(paragraph)
        lines = [inline(opening)]
        for marker, item in zip(items[::2], items[1::2], strict=True):
            lines.append(f"{marker if marker[0].isdigit() else '-'} {inline(item)}")
        if block := "\n".join(filter(None, lines)):
            yield block
