"""The verify step's work that needs no model."""

from collections.abc import Iterable, Mapping
from functools import cache

from nightdesk.engine.source_texts import SourceTexts
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.report.markdown import parse_edge


def faults(texts: SourceTexts, claims: Mapping[int, Claim], evidence: Mapping[str, Evidence]) -> dict[int, str]:
    """Why each failing claim fails, by its number."""
    sources = {each.locator.content_hash: each.locator for each in evidence.values()}
    text_of = cache(lambda content_hash: texts.get(sources[content_hash]))

    def source_text(locator: Locator) -> str:
        return text_of(locator.content_hash)

    def fault(claim: Claim) -> str | None:
        if claim.kind == "edge" and not parse_edge(claim.text):
            return "an edge must read `A -> B: label`"
        return check_claim(claim, evidence, source_text)

    return {number: reason for number, claim in claims.items() if (reason := fault(claim))}


def sift(
    texts: SourceTexts, claims: Iterable[Claim], evidence: Mapping[str, Evidence]
) -> tuple[list[Claim], list[Rejected]]:
    """The claims that pass, and those that do not."""
    numbered = dict(enumerate(claims))
    return split(numbered, faults(texts, numbered, evidence))


def split(claims: Mapping[int, Claim], reasons: Mapping[int, str]) -> tuple[list[Claim], list[Rejected]]:
    kept = [claim for number, claim in claims.items() if number not in reasons]
    rejected = [
        Rejected(text=claim.text, cites=claim.cites, reason=reasons[number])
        for number, claim in claims.items()
        if number in reasons
    ]
    return kept, rejected
