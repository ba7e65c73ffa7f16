"""A report's answer in a sentence, for lists, digests and notifications."""

import re
from collections.abc import Iterable, Mapping

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.text import one_line

_SHORTEST, _LONGEST = 40, 300  # characters; "No." alone says too little
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)(?<!\b[A-Z])[.!?](?= [^a-z0-9])|[。！？]")


def answer_sentence(claims: Iterable[Claim], evidence: Mapping[str, Evidence]) -> str:
    """The start of the first statement, as plain text with `code spans`. "" if there is none."""
    for claim in claims:
        if words := one_line(_prose(claim, evidence)):
            end = _SENTENCE_END.search(words, _SHORTEST)
            return one_line(words[: end.end()] if end else words, _LONGEST)
    return ""


def _prose(claim: Claim, evidence: Mapping[str, Evidence]) -> str:
    shown = evidence.get(claim.cites[0]) if claim.kind == "excerpt" and claim.cites else None
    if shown and not shown.locator.traits.is_code:
        return shown.quote
    if claim.kind not in ("text", "bullet", "step", "excerpt"):
        return ""
    words = re.sub(r"(`[^`]+`)|\*\*", r"\1", claim.wording)
    return words or (f"See {shown.locator.label}." if shown else "")
