"""Evidence: a quote that code has found in text that we read."""

import re
import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pydantic import BaseModel

from nightdesk.evidence.sources import Locator, Passage, Search
from nightdesk.text import digest

SHORTEST_QUOTE = 6
SURROUNDING_CHARACTERS = 600
_TYPOGRAPHY = str.maketrans(
    "‘’‚‛′`“”„‟«»‐‑‒–—―−", "''''''\"\"\"\"\"\"-------", "\u00ad\u200b\u200c\u200d\u2060\ufeff\ufffe"
)
_ELLIPSIS = re.compile(r"\s*(?:\[\.\.\.\]|\[…\]|…|\.\.\.)\s*")


class Evidence(BaseModel, frozen=True):
    id: str
    locator: Locator
    quote: str
    """The source's own characters, whatever was typed to find them. Whole lines, if the locator has lines."""
    context: str = ""
    """Where a claim's numbers must occur: the passage, less the other rows of a table."""
    before: str | None = None
    after: str | None = None
    """The source on each side of the quote, kept on publishing, so that a change around it can be seen later."""
    search: Search | None = None
    """Set if this is the result of a search. The quote then describes it, and it has no source to read."""


def cite(passage: Passage, quote: str | None = None) -> Evidence | None:
    """Evidence for a quote from the passage, or None if it is not there. With no quote, the whole passage."""
    if quote is None or (quote.strip() and quote.split() == passage.text.split()):
        return cite_span(passage, 0, len(passage.text))  # however short, as a VERSION file is
    span = _find_abridged(quote, passage.text)
    return cite_span(passage, *span) if span else None


def cite_lines(passage: Passage, first: int, last: int) -> Evidence:
    """Evidence for lines of the passage, numbered as in its source."""
    lines, offset = passage.text.split("\n"), passage.locator.start or 1
    start = sum(len(line) + 1 for line in lines[: max(0, first - offset)])
    return cite_span(passage, start, len("\n".join(lines[: last - offset + 1])))


def cite_span(passage: Passage, start: int, end: int) -> Evidence:
    """Evidence for `passage.text[start:end]`, widened to whole words, or for code and tables to whole lines."""
    text, locator = passage.text, passage.locator
    end = start + len(text[start:end].rstrip())
    line_start, line_end = text.rfind("\n", 0, start) + 1, (text + "\n").index("\n", end)
    in_table = _is_row(text[line_start:line_end])
    start, end = (line_start, line_end) if locator.traits.is_code or in_table else _whole_words(text, start, end)
    quote = text[start:end]
    if locator.start is not None:
        first = locator.start + text.count("\n", 0, start)
        locator = locator.model_copy(update={"start": first, "end": first + quote.count("\n")})
    for page_start, page in passage.page_starts:
        if page_start <= start:
            locator = locator.model_copy(update={"page": page})
        elif page_start < end:
            locator = locator.model_copy(update={"last_page": page})
    if entry := _entry_quoted(passage, start, end):
        locator = locator.model_copy(update={"section": entry})
    if passage.row_numbers:
        locator = locator.model_copy(update={"place": _rows_quoted(passage, start, end)})
    context = text if locator.traits.is_code else "\n".join(_without_other_rows(text, start, end))
    return Evidence(id="e" + digest(locator.label, quote, length=7), locator=locator, quote=quote, context=context)


def cite_search(search: Search) -> Evidence:
    """A search as evidence, with the search's own id."""
    locator = Locator(kind="search", source=search.scope, content_hash=digest(search.description), repo=search.repo)
    plain_pattern = re.sub(r"\\[A-Za-z]", " ", search.pattern).replace("\\", "")  # `\bclose\b` names `close`
    return Evidence(id=search.id, locator=locator, quote=search.description, context=plain_pattern, search=search)


def with_surroundings(evidence: Evidence, source_text: str) -> Evidence:
    """The evidence with the text on each side of its quote. Unchanged if the quote is not in the text."""
    span = None if evidence.search else locate(evidence, source_text)
    if span is None:
        return evidence
    start, end = span
    before, after = source_text[max(0, start - SURROUNDING_CHARACTERS) : start], source_text[end:]
    return evidence.model_copy(update={"before": before, "after": after[:SURROUNDING_CHARACTERS]})


def locate(evidence: Evidence, source_text: str) -> tuple[int, int] | None:
    """Where the quote lies in its source's whole text, going by its line or its passage if it occurs twice."""
    if evidence.locator.start is not None:
        lines_above = source_text.split("\n", evidence.locator.start - 1)[:-1]
        earliest = sum(len(line) + 1 for line in lines_above)
    else:
        earliest = max(0, source_text.find(evidence.context))
    start = source_text.find(evidence.quote, earliest)
    return (start, start + len(evidence.quote)) if start >= 0 else find_quote(evidence.quote, source_text)


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote first lies in the text, forgiving whitespace, hyphenation, ligatures and typography."""
    return next(find_quotes(quote, text), None)


def find_quotes(quote: str, text: str) -> Iterator[tuple[int, int]]:
    (needle, _), (haystack, positions) = _fold(quote), _fold(text)
    at = haystack.find(needle) if needle else -1
    while at >= 0:
        yield positions[at], positions[at + len(needle) - 1] + 1
        at = haystack.find(needle, at + len(needle))


def find_whole_quotes(quote: str, text: str) -> Iterator[tuple[int, int]]:
    """As `find_quotes`, where it cuts no word or number: "waits 5" is not in "waits 50"."""
    return (span for span in find_quotes(quote, text) if _whole_words(text, *span) == span)


def _find_abridged(quote: str, text: str) -> tuple[int, int] | None:
    """Where a quote lies, which may be given as `first words ... last words` to save a model from copying it."""
    pieces = [piece for piece in _ELLIPSIS.split(quote.strip()) if piece]
    if sum(len(_fold(piece)[0]) for piece in pieces) < SHORTEST_QUOTE:
        return None
    if span := find_quote(quote, text):
        return span
    starts, end = [], 0
    for piece in pieces:
        span = next((found for found in find_quotes(piece, text) if found[0] >= end), None)
        if span is None:
            return None
        starts.append(span[0])
        end = span[1]
    return starts[0], end


@lru_cache(maxsize=16)
def _fold(text: str) -> tuple[str, Sequence[int]]:
    """The text without what we forgive, and where each of its characters came from."""
    characters: list[str] = []
    positions = array("I")  # a ninth of a list's memory, and whole sources are cached
    for position, original in enumerate(text):
        plain = original.translate(_TYPOGRAPHY)
        for character in plain if plain.isascii() else unicodedata.normalize("NFKD", plain):
            if character.isspace():
                continue
            follows_hyphen = len(characters) > 1 and characters[-1] == "-" and characters[-2].isalpha()
            if follows_hyphen and character.isalpha():
                del characters[-1], positions[-1]
            characters.append(character)
            positions.append(position)
    return "".join(characters), positions


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span to whole words and numbers, so that "5%" is not cut out of "12.5%", nor "able" out of "unable"."""
    while start > 0 and _joined(text, start):
        start -= 1
    while end < len(text) and _joined(text, end):
        end += 1
    return start, end


def _joined(text: str, at: int) -> bool:
    """Whether the characters before and after a position are parts of one word or number."""
    pair = text[at - 1 : at + 1]
    in_number = re.fullmatch(r"\d[.,]\d", text[max(0, at - 2) : at + 1]) or re.match(r"\d[.,]\d", text[at - 1 : at + 2])
    return (pair.isalnum() and max(pair) < "\u0e00") or bool(in_number)  # scripts from Thai on have no spaces


def _entry_quoted(passage: Passage, start: int, end: int) -> str:
    """The name of the entry that holds the whole span, or ""."""
    begun = [(position, name) for position, name in passage.entry_starts if position < end]
    return begun[-1][1] if begun and begun[-1][0] <= start else ""


def _rows_quoted(passage: Passage, start: int, end: int) -> str:
    """The passage's place, narrowed from "sheet Costs, rows 2-14" to the rows of a span."""
    first_line, last_line = passage.text.count("\n", 0, start), passage.text.count("\n", 0, end)
    if first_line == 0 and last_line > 0 and _is_row(passage.text):
        first_line = 1  # the header is only repeated above each passage
    first, last = passage.row_numbers[first_line], passage.row_numbers[last_line]
    sheet = (passage.locator.place or "").rpartition("row")[0]
    return sheet + (f"row {first}" if first == last else f"rows {first}-{last}")


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _without_other_rows(text: str, start: int, end: int) -> Iterator[str]:
    position, after_row = 0, False
    for line in text.split("\n"):
        is_quoted = position < end and start < position + len(line)
        if is_quoted or not (after_row and _is_row(line)):
            yield line
        position, after_row = position + len(line) + 1, _is_row(line)
