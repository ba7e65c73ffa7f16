"""Where each checked claim stands in a report today, and which ones someone has edited since."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rapidfuzz import fuzz

from nightdesk.report.evidence_file import WrittenClaim
from nightdesk.report.labels import LABEL, MARK

Span = tuple[int, int]

LINK = re.compile(r"\[(?:\\.|[^\]\\]){0,500}\]\([^)\s]*\)")
SOURCE_LINE = re.compile(rf"^(?:[-*+] |(?=\[{LABEL}\]: ))\[({LABEL})\][ (:][^\r\n]*", re.MULTILINE)
"""A line of the list of sources, or the definition of a mark that is a link."""
_CITATION = re.compile(rf"(?P<code>`[^`]+`)|{LINK.pattern}|{MARK.pattern}")
_LIST_MARKER = r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]+)?"
_LINE = re.compile(rf"^{_LIST_MARKER}(\S[^\r\n]*)", re.MULTILINE)
_CELL = re.compile(r"(?<=\|) *((?:\\.|[^|\\\r\n])*[^|\s]) *(?=\|)")
_NOT_A_CLAIM = re.compile(
    r"Drawn from |Based on |\*\*(Searched|Read|Claims|Plan|Cost|Worked out|Refreshed)|"
    r"\*[^*]+:\* [(\[].+[)\]]\s*$|> \*\*Changed"
)
"""The lines that we write round the statements: a diagram's citation, the methodology and notices."""
_ALIKE = 70  # of 100


@dataclass(frozen=True)
class ClaimPlace:
    state: Literal["intact", "edited", "deleted"]
    start: int = 0
    end: int = 0
    """For an edited claim, these enclose the line or the cell that is most like it."""


def find_places(claims: list[WrittenClaim], report: str) -> list[ClaimPlace]:
    """A claim is intact if it still fills whole lines, however they are wrapped. Words put around it are an edit."""
    taken = bytearray(len(report))  # 1 for each character that belongs to a claim

    def is_free(span: Span) -> bool:
        return taken.find(1, *span) < 0

    intact: list[ClaimPlace | None] = []
    for claim in claims:
        span = next(filter(is_free, _whole_occurrences(claim, report)), None)
        intact.append(ClaimPlace("intact", *span) if span else None)
        if span:
            taken[span[0] : span[1]] = b"\1" * (span[1] - span[0])
    if all(intact):
        return list(filter(None, intact))

    lines = [
        line.span(1)
        for line in _LINE.finditer(report)
        if not (SOURCE_LINE.match(line[0]) or _NOT_A_CLAIM.match(line[1]))
    ]
    free_lines = list(filter(is_free, lines))
    free_cells = list(filter(is_free, (cell.span(1) for cell in _CELL.finditer(report))))
    return [
        place or _edited(claim, report, free_cells if claim.kind == "cell" else free_lines)
        for claim, place in zip(claims, intact, strict=True)
    ]


def citations_in(markdown: str) -> Iterator[re.Match[str]]:
    """The marks and links of a line. What looks like one inside a code span is not."""
    return (found for found in _CITATION.finditer(markdown) if not found["code"])


def without_citations(markdown: str) -> str:
    return _CITATION.sub(r"\g<code>", markdown)


def cited_line(claim: WrittenClaim) -> str:
    """The line of a claim that carries its citation: the last of a quotation, and otherwise the first."""
    lines = claim.markdown.split("\n")
    return lines[-1] if lines[-1].startswith("> ") else lines[0]


def _whole_occurrences(claim: WrittenClaim, report: str) -> Iterator[Span]:
    """Where the claim's Markdown fills whole lines or, for a cell, a whole cell."""
    words = r"\s+".join(map(re.escape, claim.markdown.split()))
    ending = r"[ \t]*\|" if claim.kind == "cell" else r"[ \t]*\r?$"
    for found in re.finditer(rf"{words}(?={ending})", report, re.MULTILINE):
        line_so_far = report[report.rfind("\n", 0, found.start()) + 1 : found.start()]
        if claim.kind == "cell":
            starts_well = line_so_far.rstrip().endswith("|")
        else:
            starts_well = bool(re.fullmatch(_LIST_MARKER, line_so_far))
        if starts_well:
            yield found.span()


def _edited(claim: WrittenClaim, report: str, candidates: list[Span]) -> ClaimPlace:
    """The candidate that is most like the claim, which no other claim can then have."""
    line = cited_line(claim)
    if claim.kind == "sketch":  # all first lines of code blocks are much alike
        candidates = [span for span in candidates if report[span[0] : span[1]].rstrip() == line]
    citations, words = [found[0] for found in citations_in(line)], without_citations(line)[:1000]

    def likeness(span: Span) -> float:
        candidate = report[span[0] : span[1]]
        keeps_citations = bool(citations) and all(citation in candidate for citation in citations)
        return fuzz.ratio(words, without_citations(candidate[:2000])) + (_ALIKE if keeps_citations else 0)

    best = max(candidates, key=likeness, default=None)
    if best is None or likeness(best) < _ALIKE:
        return ClaimPlace("deleted")
    candidates.remove(best)
    return ClaimPlace("edited", *best)
