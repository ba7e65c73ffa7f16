"""The checks by code, on the source texts that a run has kept."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from nightdesk.engine.source_texts import SourceTexts
from nightdesk.evidence.checks import check_claims
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator

_TEXTS_IN_MEMORY = 32


def faults(
    texts: SourceTexts, claims: Mapping[int, Claim], evidence: Mapping[str, Evidence], question: str = ""
) -> dict[int, str]:
    """Why each failing claim fails, by its number."""
    sources = {each.locator.content_hash: each.locator for each in evidence.values()}

    @lru_cache(_TEXTS_IN_MEMORY)
    def text_of(content_hash: str) -> str:
        return texts.get(sources[content_hash])

    def source_text(locator: Locator) -> str:
        return text_of(locator.content_hash)

    return check_claims(claims, evidence, source_text, question)


def sift(
    texts: SourceTexts, claims: Iterable[Claim], evidence: Mapping[str, Evidence], question: str = ""
) -> tuple[list[Claim], list[Rejected]]:
    """The claims that pass, and those that do not."""
    numbered = dict(enumerate(claims))
    reasons = faults(texts, numbered, evidence, question)
    return [claim for number, claim in numbered.items() if number not in reasons], rejections(numbered, reasons)


def rejections(claims: Mapping[int, Claim], reasons: Mapping[int, str]) -> list[Rejected]:
    return [
        Rejected(text=claim.wording, cites=claim.cites, reason=reasons[number])
        for number, claim in claims.items()
        if number in reasons
    ]
