"""A report's statements as they stand in its Markdown, each with what its citation marks stand for."""

from dataclasses import dataclass
from pathlib import Path

from nightdesk.decoding import decode, read_bytes
from nightdesk.errors import InputError
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.claim_places import ClaimPlace, citations_in, cited_line, find_places
from nightdesk.report.addresses import Links
from nightdesk.report.citations import Citations
from nightdesk.report.evidence_file import MAX_BYTES, EvidenceFile, WrittenClaim, read_evidence
from nightdesk.report.inline_citations import InlineCitations
from nightdesk.report.labels import MARK, labels_in
from nightdesk.report.listing import evidence_path
from nightdesk.report.words import Words


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    """Where `[1, 2]`, or a whole link, lies in the report."""
    label: str
    evidence: list[Evidence]
    """The statement's quotes and searches that it stands for."""


@dataclass(frozen=True)
class Statement:
    claim: WrittenClaim
    start: int
    end: int
    edited: bool
    evidence: list[Evidence]
    marks: list[Mark]


def read_report(report: Path) -> tuple[str, EvidenceFile]:
    """A report's Markdown as it now is, and its evidence file."""
    markdown = decode(read_bytes(report, MAX_BYTES), report).text
    if not evidence_path(report).is_file():
        raise InputError(f"{report} has no {evidence_path(report).name} beside it, so it cannot be checked.")
    return markdown, read_evidence(report)


def find_statements(markdown: str, record: EvidenceFile) -> list[Statement]:
    """The statements in the order of the text, without those that were deleted from it. It reads no source."""
    citations = citations_of(record, Links(Path(), Path()), {each.id: each for each in record.evidence})
    statements = []
    for claim, place in zip(record.claims, find_places(record.claims, markdown), strict=True):
        if place.state != "deleted":
            cited = [citations.evidence[id] for id in dict.fromkeys(claim.cites) if id in citations.evidence]
            marks = _marks(markdown, claim, place, cited, citations)
            statements.append(Statement(claim, place.start, place.end, place.state == "edited", cited, marks))
    return sorted(statements, key=lambda statement: statement.start)


def citations_of(record: EvidenceFile, links: Links, evidence: dict[str, Evidence]) -> Citations:
    """The report's way of citing, with the numbers that it has given so far."""
    if record.version == 1:
        return InlineCitations(links, evidence, numbered=record.numbered, numbers=dict(record.source_numbers))
    entries = [entry.model_copy(deep=True) for entry in record.sources]
    return Citations(links, evidence, record.words or Words(), entries, record.claims, record.writer == "claude")


def link_label(link: str) -> str:
    return link[1:].rpartition("](")[0]


def _marks(
    markdown: str, claim: WrittenClaim, place: ClaimPlace, cited: list[Evidence], citations: Citations
) -> list[Mark]:
    start, end = place.start, place.end
    if claim.kind == "edge":
        return []
    has_fence = claim.kind in ("excerpt", "sketch") and "```" in markdown[start:end]
    if has_fence and cited_line(claim).startswith("> "):  # brackets in code are no marks
        start = markdown.rindex("```", start, end) + 3
    elif has_fence:
        end = markdown.index("```", start, end)

    marks = []
    for found in citations_in(markdown[start:end]):
        if mark := MARK.fullmatch(found[0]):
            label = mark[1]
            entries = [entry for entry in citations.entries if entry.label in labels_in(mark)]
            evidence = [each for each in cited if any(each.id in entry.cites for entry in entries)]
        else:
            label = link_label(found[0])
            evidence = [each for each in cited if _cites(label, each, citations)]
        if evidence:
            span = start + found.start(), start + found.end()
            marks.append(Mark(*span, label.replace("\\", ""), evidence))
    if marks and (claim.placed_ids or claim.kind == "excerpt"):  # the last also stands for what is not shown
        marks[-1].evidence.extend([each for each in cited if not any(each in mark.evidence for mark in marks)])
    return marks


def _cites(label: str, evidence: Evidence, citations: Citations) -> bool:
    return link_label(citations.location(evidence)) == label
