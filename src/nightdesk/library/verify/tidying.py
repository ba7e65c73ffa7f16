"""What a revised report needs beyond its claims: a true list of sources, and nothing left empty.

Each function takes and gives text whose lines end in \\n alone.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from nightdesk.library.verify.claim_places import SOURCE_LINE, citations_in, listed_as
from nightdesk.library.verify.headings import headings_in, without_code
from nightdesk.report.citations import MARK, REASONING_MARK, Citations
from nightdesk.report.evidence_file import SourceEntry, WrittenClaim
from nightdesk.report.inline_citations import InlineCitations
from nightdesk.report.render import reasoning_legend
from nightdesk.text import inline

_EMPTY_TABLE = re.compile(r"^\|[^\n]*\n\|[-| :]+\n(?!\|)\n?", re.MULTILINE)
_EMPTY_DIAGRAM = re.compile(r"^```mermaid\nflowchart TD\n```\n\n?(?:Drawn from [^\n]*\n\n?)?", re.MULTILINE)


def with_true_sources(
    text: str, claims: list[WrittenClaim], citations: Citations, relink: Callable[[str], str]
) -> tuple[str, list[SourceEntry]]:
    """The text and its entries, with a line for each label that is cited and for no other. Edited lines stay."""
    cited, labels = dict.fromkeys(id for claim in claims for id in claim.cites), _labels_cited(text)
    for entry in list(citations.entries):
        entry.cites = [id for id in cited if id in entry.cites] or entry.cites
        if entry.label not in labels:
            citations.entries.remove(entry)
            text = _without_source_line(text, relink(entry.markdown))

    entries = citations.listed(claims)
    for old, new in zip(citations.entries, entries, strict=True):
        if old.markdown:
            text = text.replace(f" {relink(old.markdown)}", f" {new.markdown}", 1)
        else:
            text = _with_source_line(text, f"- {new.markdown}", f"## {inline(citations.words.sources)}")
    legend = reasoning_legend(citations.words)
    if REASONING_MARK not in text.replace(legend, ""):
        text = text.replace(f"{legend}\n\n", "")
    return text, entries


def without_uncited_sources(text: str, claims: list[WrittenClaim], citations: InlineCitations) -> str:
    """For format 1. Its list is numbered, and would be shown renumbered once it has a gap, so it becomes bullets."""
    cited = {
        citations.evidence[id].locator.source for claim in claims for id in claim.cites if id in citations.evidence
    }
    uncited = {source: number for source, number in citations.numbers.items() if source not in cited}
    listing = re.search(r"(?ms)^## Sources\n.*?(?=^## |\Z)", text)
    if not uncited or not listing:
        return text
    lines = re.sub(r"(?m)^(\d+)\. ", r"- [\1] ", listing[0])
    for source, number in uncited.items():
        lines = re.sub(rf"(?m)^- \[{number}\] [^\n]*\n?", "", lines)
        del citations.numbers[source]
    return text[: listing.start()] + lines + text[listing.end() :]


def without_what_was_emptied(text: str, before: str) -> str:
    """Drop the tables, diagrams and headings that now have nothing in them. The user's own empty ones stay."""
    for pattern in (_EMPTY_TABLE, _EMPTY_DIAGRAM):
        already_empty = pattern.findall(before)
        for found in reversed(list(pattern.finditer(text))):
            if found[0] not in already_empty:
                text = text[: found.start()] + text[found.end() :]
    theirs = {before[start:end].strip() for start, end in _empty_headings(before)}
    while emptied := [(start, end) for start, end in _empty_headings(text) if text[start:end].strip() not in theirs]:
        start, end = emptied[-1]
        text = text[:start] + text[end:]
    return text


def _labels_cited(text: str) -> set[str]:
    labels: set[str] = set()
    for line in SOURCE_LINE.sub("", without_code(text)).split("\n"):
        for found in citations_in(line):
            if mark := MARK.fullmatch(found[0]):
                labels.update(mark[1].split(", "))
    return labels


def _without_source_line(text: str, markdown: str) -> str:
    """Code may have moved to the very lines that a stale entry names, so only the likeliest line goes."""
    lines = [line for line in SOURCE_LINE.finditer(text) if line[1] == listed_as(markdown)]
    if not lines:
        return text
    line = next((line for line in lines if line[0].endswith(markdown)), lines[-1])
    return text[: line.start()] + text[line.end() :].removeprefix("\n")


def _with_source_line(text: str, line: str, heading: str) -> str:
    prose = without_code(text)
    if listed := list(SOURCE_LINE.finditer(prose)):
        return f"{text[: listed[-1].end()]}\n{line}{text[listed[-1].end() :]}"
    if f"\n{heading}\n\n" in text:
        return text.replace(f"\n{heading}\n\n", f"\n{heading}\n\n{line}\n", 1)
    methodology = prose.rfind("\n## ") + 1 or len(text)
    return f"{text[:methodology]}{heading}\n\n{line}\n\n{text[methodology:]}"


def _empty_headings(text: str) -> Iterator[tuple[int, int]]:
    """The span of each heading, with its blank lines, that is followed at once by one of its level or above."""
    for this, following in pairwise(headings_in(text)):
        if len(following["level"]) <= len(this["level"]) and not text[this.end() : following.start()].strip():
            yield this.start(), following.start()
