"""The lines that tell a reader how to take a report's statements."""

from collections.abc import Sequence

from nightdesk.evidence.calculations import show_calculation
from nightdesk.evidence.claims import Claim
from nightdesk.report.words import Words
from nightdesk.text import code_span, inline


def legend(claims: Sequence[Claim], words: Words) -> str:
    """How to tell what no source states. "" if all is from the sources."""
    sentences = []
    if any(claim.is_reasoning for claim in claims):
        sentences.append(words.reasoning)
    if any(claim.kind == "sketch" for claim in claims):
        sentences.append(words.sketch)
    return f"*{inline(' '.join(sentences))}*" if sentences else ""


def working(claims: Sequence[Claim], words: Words) -> str:
    """The methodology's line of sums and assumed figures, or "" if there are none."""
    sums = dict.fromkeys(code_span(show_calculation(each)) for claim in claims for each in claim.calculations)
    assumed = dict.fromkeys(each for claim in claims for each in claim.assumptions)
    parts = [*sums, inline(f"{words.assumed}: {'; '.join(assumed)}")] if assumed else list(sums)
    return f"**{inline(words.working)}:** {'; '.join(parts)}" if parts else ""
