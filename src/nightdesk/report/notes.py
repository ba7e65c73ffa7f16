"""The lines that tell a reader how to take a report's statements."""

from collections.abc import Sequence

from nightdesk.evidence.calculations import show_calculation
from nightdesk.evidence.claims import Claim
from nightdesk.report.words import Words
from nightdesk.text import code_span, inline


def closing(claims: Sequence[Claim], provenance: str, words: Words) -> str:
    """The line that ends the answer: what it holds for, and what was not tried. "" if there is nothing to say."""
    sentences = [f"{inline(words.based_on)} {provenance}." if provenance else "", untested(claims, words)]
    return " ".join(filter(None, sentences))


def untested(claims: Sequence[Claim], words: Words) -> str:
    has_code = any(claim.kind == "sketch" and not claim.is_drawing for claim in claims)
    return inline(words.sketch) if has_code else ""


def legend(claims: Sequence[Claim], words: Words) -> str:
    """The methodology's line on how to tell reasoning, or "" if there is none."""
    return inline(words.reasoning) if any(claim.is_reasoning for claim in claims) else ""


def working(claims: Sequence[Claim], words: Words) -> str:
    """The methodology's line of sums and assumed figures, or "" if there are none."""
    sums = dict.fromkeys(code_span(show_calculation(each)) for claim in claims for each in claim.calculations)
    assumed = dict.fromkeys(each for claim in claims for each in claim.assumptions)
    parts = [*sums, inline(f"{words.assumed}: {'; '.join(assumed)}")] if assumed else list(sums)
    return f"**{inline(words.working)}:** {'; '.join(parts)}" if parts else ""
