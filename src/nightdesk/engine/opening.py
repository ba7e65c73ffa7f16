"""The answer that a report opens with, to show where there is no room for the rest."""

from nightdesk.report.evidence_file import EvidenceFile
from nightdesk.text import fenced, inline

_MOST_CHARACTERS = 1_200


def opening_answer(record: EvidenceFile) -> str:
    """The first statements of its first section, as Markdown without citations."""
    evidence = {each.id: each for each in record.evidence}
    statements = [claim for claim in record.claims if claim.kind in ("text", "bullet", "step", "excerpt")]
    blocks: list[str] = []
    for claim in statements:
        if claim.section != statements[0].section or sum(map(len, blocks)) > _MOST_CHARACTERS:
            break
        text = inline(claim.wording).replace(r"\*\*", "**")
        if claim.kind == "excerpt":
            shown = evidence[claim.cites[0]]
            quote = fenced(shown.quote) if shown.locator.traits.is_code else f"> {inline(shown.quote)}"
            text = f"{text}\n\n{quote}".strip()
        blocks.append(text if claim.kind in ("text", "excerpt") else f"- {text}")
    return "\n\n".join(blocks)
