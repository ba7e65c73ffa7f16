"""Whether a source has changed around a quote that still stands: "2.0 is withdrawn" above "2.0 is the latest"."""

import re
from dataclasses import dataclass, field

from nightdesk.evidence.quotes import SURROUNDING_CHARACTERS, Evidence, with_surroundings
from nightdesk.evidence.sources import Locator
from nightdesk.text import one_line

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_NEAR = SURROUNDING_CHARACTERS - 100  # less than was kept, so that text which only shifted a little is not new


@dataclass(frozen=True)
class SourceChange:
    is_near: bool
    """It is beside the quote, or we cannot tell that it is not."""
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    @property
    def description(self) -> str:
        if self.added:
            return f"near the quote, it now also says “{one_line(' '.join(self.added), 200)}”"
        if self.removed:
            return f"near the quote, it no longer says “{one_line(' '.join(self.removed), 200)}”"
        if self.is_near:
            return "the quote stands, but the text is not as it was read"
        return "elsewhere, not near the quote"


def change_around(evidence: Evidence, now: Locator, text: str) -> SourceChange | None:
    """How the document differs from when the quote was taken, or None if it does not."""
    is_same_text = now.content_hash == evidence.locator.content_hash
    if evidence.before is None or evidence.after is None:  # a report of format 1 kept only the passage
        if is_same_text:
            return None
        removed = _missing(_SENTENCE_BREAK.split(evidence.context), text)
        return SourceChange(bool(removed) or now.traits.is_page, removed=removed)

    today = with_surroundings(evidence.model_copy(update={"locator": now}), text)
    if (today.before, today.after) != (evidence.before, evidence.after):
        added = _missing(_sentences_near(today), f"{evidence.before}{evidence.quote}{evidence.after}")
        removed = _missing(_sentences_near(evidence), text)
        if added or removed:
            return SourceChange(True, added, removed)
    return None if is_same_text else SourceChange(False)


def _sentences_near(evidence: Evidence) -> list[str]:
    """The sentences around the quote, without the cut ones at the far ends."""
    before, after = evidence.before or "", evidence.after or ""
    sentences = _SENTENCE_BREAK.split(f"{before[-_NEAR:]}{evidence.quote}{after[:_NEAR]}")
    if len(before) > _NEAR:
        sentences = sentences[1:]
    return sentences[:-1] if len(after) > _NEAR else sentences


def _missing(sentences: list[str], text: str) -> list[str]:
    """The sentences whose letters and digits are not in the text, so that layout and punctuation do not count."""
    letters = _letters(text)
    return [sentence.strip() for sentence in sentences if _letters(sentence) not in letters]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
