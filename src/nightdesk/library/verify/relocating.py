"""Finds a quote again in a source that may have changed."""

from itertools import accumulate

from nightdesk.evidence.quotes import Evidence, find_whole_quotes
from nightdesk.evidence.sources import Locator
from nightdesk.text import digest

_DISTINCTIVE = 80  # characters that make a quote unlikely to turn up elsewhere by chance
_MOST_SPANS = 100
_SLACK_LINES = 5


def find_in_document(evidence: Evidence, locator: Locator, text: str) -> Locator | None:
    """Where the quote is in the text of the document at `locator`. Of several places, the nearest to the old one."""
    if digest(text) == locator.content_hash:
        return locator
    spans = list(find_whole_quotes(evidence.quote, text))
    if not spans:
        return None
    if locator.start is None:
        return locator
    old_start = locator.start
    lines = [(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1) for start, end in spans[:_MOST_SPANS]]
    start, end = min(lines, key=lambda span: abs(span[0] - old_start))
    return locator.model_copy(update={"start": start, "end": end})


def find_in_code(evidence: Evidence, locator: Locator, text: str) -> Locator | None:
    """Where the quote is in the code at `locator`. Of several places, the one most like its old surroundings."""
    lines = [_squeezed(line) for line in text.split("\n")]
    spans = _whole_line_matches(_squeezed(evidence.quote), lines)
    if not spans:
        return None
    best = max(spans, key=lambda span: (_likeness(evidence, lines, span), -abs(span[0] - (locator.start or 0))))
    # Blank lines at the start of a quote match nothing, and are no move.
    indent = len(evidence.quote) - len(evidence.quote.lstrip())
    start = max(1, best[0] - evidence.quote.count("\n", 0, indent))
    now = locator.model_copy(update={"start": start, "end": best[1]})

    if now.label == evidence.locator.label or len(_squeezed(evidence.quote)) >= _DISTINCTIVE:
        return now
    likeness = _likeness(evidence, lines, best)
    is_only_one_in_its_file = len(spans) == 1 and locator.source == evidence.locator.source
    return now if likeness >= 0.5 or (is_only_one_in_its_file and likeness > 0) else None


def definition_remains(evidence: Evidence, text: str) -> bool:
    """Whether the file still has the definition that the quote was in. If it was in none, whether the file is there."""
    name = (evidence.locator.symbol or "").rpartition(".")[2]
    if not name:
        return bool(text)
    for line in evidence.context.split("\n"):
        if name in line:
            opening = line[: line.index(name) + len(name) + 1]
            return opening in text
    return False


def _likeness(evidence: Evidence, lines: list[str], span: tuple[int, int]) -> float:
    """The share of the lines that surrounded the quote that are near this span."""
    quoted = {_squeezed(line) for line in evidence.quote.split("\n")}
    context = {_squeezed(line) for line in evidence.context.split("\n")}
    around = {line for line in context - quoted if len(line) > 3}
    if not around:
        return 1
    above, _, below = evidence.context.partition(evidence.quote)
    first = max(0, span[0] - 1 - above.count("\n") - _SLACK_LINES)
    last = span[1] + below.count("\n") + _SLACK_LINES
    return len(around.intersection(lines[first:last])) / len(around)


def _whole_line_matches(quote: str, lines: list[str]) -> list[tuple[int, int]]:
    """First and last lines of each run of lines that spells the quote, however it is now wrapped."""
    line_starting, line_ending = {}, {}
    for number, (line, end) in enumerate(zip(lines, accumulate(map(len, lines)), strict=True), 1):
        if line:
            line_starting[end - len(line)] = number
            line_ending[end] = number
    joined = "".join(lines)
    return [
        (first, line_ending[at + len(quote)])
        for at, first in line_starting.items()
        if quote and at + len(quote) in line_ending and joined.startswith(quote, at)
    ]


def _squeezed(text: str) -> str:
    return "".join(text.split())
