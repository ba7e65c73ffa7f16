"""Where each checked claim stands in a report today, and which ones someone has edited since."""

import re
from dataclasses import dataclass
from typing import Literal

from rapidfuzz import fuzz

from nightdesk.report.evidence_file import WrittenClaim

_MARKER = r"^[ \t]*(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]+)?"
_LINE = re.compile(rf"{_MARKER}(\S[^\r\n]*)", re.MULTILINE)
_LINK = re.compile(r"\[(?:\\.|[^\]\\]){0,500}\]\([^)\s]*\)")
_ALIKE = 70
_OURS = re.compile(r"Drawn from |\*\*(Searched|Read|Claims|Plan|Cost|Refreshed)")


@dataclass(frozen=True)
class Place:
    state: Literal["intact", "edited", "deleted"]
    start: int = 0
    end: int = 0
    """For an edited claim, these enclose the line that is most like it."""


def find_places(claims: list[WrittenClaim], report: str) -> list[Place]:
    """A claim is intact if it still fills whole lines, however they are wrapped. Words put around it are an edit."""
    taken: list[Place] = []
    intact: list[Place | None] = []
    for claim in claims:
        spans = (match.span(1) for match in _pattern(claim.markdown).finditer(report))
        free = (Place("intact", *span) for span in spans if not _overlaps(span, taken))
        intact.append(place := next(free, None))
        taken += filter(None, [place])
    if all(intact):
        return taken
    loose = [match.span(1) for match in _LINE.finditer(report) if not _overlaps(match.span(1), taken)]
    loose = [span for span in loose if not _OURS.match(report, span[0])]
    return [place or _edited(claim, report, loose) for claim, place in zip(claims, intact, strict=True)]


def without_links(markdown: str) -> str:
    return _LINK.sub("", markdown)


def cited_line(claim: WrittenClaim) -> str:
    """The line of a claim that carries its citation."""
    lines = claim.markdown.split("\n")
    return next((line for line in lines if _LINK.search(line)), lines[0])


def _pattern(markdown: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, markdown.split()))
    return re.compile(rf"{_MARKER}({words})[ \t]*\r?$", re.MULTILINE)


def _overlaps(span: tuple[int, int], places: list[Place]) -> bool:
    return any(span[0] < place.end and place.start < span[1] for place in places)


def _edited(claim: WrittenClaim, report: str, loose: list[tuple[int, int]]) -> Place:
    line = cited_line(claim)
    links, words = _LINK.findall(line), without_links(line)[:1000]

    def likeness(span: tuple[int, int]) -> float:
        candidate = report[span[0] : span[1]]
        keeps_citation = bool(links) and all(link in candidate for link in links)
        return fuzz.ratio(words, without_links(candidate[:2000])) + _ALIKE * keeps_citation

    best = max(loose, key=likeness, default=None)
    if best is None or likeness(best) < _ALIKE:
        return Place("deleted")
    loose.remove(best)
    return Place("edited", *best)
