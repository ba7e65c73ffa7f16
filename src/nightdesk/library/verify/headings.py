"""Notices a title or a section's heading that was reworded after it was checked."""

import html
import re
from dataclasses import dataclass

from nightdesk.library.verify.claim_places import ClaimPlace
from nightdesk.report.evidence_file import EvidenceFile
from nightdesk.text import inline, one_line

_FENCED = re.compile(r"^(`{3,})[^\n]*\n.*?^\1`*[ \t\r]*$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^(?P<level>#{1,6}) (?P<words>[^\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class EditedHeading:
    checked: str
    """As the evidence file has it."""
    now: str


def edited_headings(record: EvidenceFile, places: list[ClaimPlace], text: str) -> list[EditedHeading]:
    """A heading is edited if it is gone and another stands in its place. Adding or deleting one is no edit."""
    if record.version == 1:  # its headings were fixed, and its title is not recorded
        return []
    headings = headings_in(text)
    present = {_plain(heading["words"]) for heading in headings}
    labels = [claim.wording for claim in record.claims if claim.is_label]
    ours = {_plain(inline(each)) for each in (record.title, *labels, *(claim.section for claim in record.claims))}
    others = [heading for heading in headings if _plain(heading["words"]) not in ours]

    titles = [heading for heading in others if heading["level"] == "#"]
    candidates = [(record.title, titles[:1])]
    for section, (start, end) in _gaps_above_sections(record, places).items():
        above = [heading for heading in others if start <= heading.start() < end and heading not in titles[:1]]
        candidates.append((section, above))
    return [
        EditedHeading(checked, _unescaped(in_its_place[-1]["words"]))
        for checked, in_its_place in candidates
        if in_its_place and _plain(inline(checked)) not in present
    ]


def headings_in(text: str) -> list[re.Match[str]]:
    """The heading lines, each with its `level` and its `words`."""
    return list(_HEADING.finditer(without_code(text)))


def without_code(text: str) -> str:
    """The text at the same length, with what is in code blocks blotted out."""
    return _FENCED.sub(lambda block: "x" * len(block[0]), text)


def _gaps_above_sections(record: EvidenceFile, places: list[ClaimPlace]) -> dict[str, tuple[int, int]]:
    """For each section, the span between its first statement and the statement before that."""
    standing = [(place, claim) for place, claim in zip(places, record.claims, strict=True) if place.state != "deleted"]
    gaps: dict[str, tuple[int, int]] = {}
    previous_end = 0
    for place, claim in sorted(standing, key=lambda pair: pair[0].start):
        if claim.section and claim.kind != "cell":  # a grid has a heading of its own
            gaps.setdefault(claim.section, (previous_end, place.start))
        previous_end = place.end
    return gaps


def _unescaped(markdown: str) -> str:
    return one_line(html.unescape(re.sub(r"\\(?=\W|_)", "", markdown)))


def _plain(markdown: str) -> str:
    """What a heading says, whatever its emphasis and letter case."""
    return one_line(re.sub(r"[*_`#\\]", "", html.unescape(markdown))).casefold()
