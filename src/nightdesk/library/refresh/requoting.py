"""Renews stale claims with no model: a quotation can be renewed, and so can words that never came from the old one."""

from nightdesk.engine.sifting import faults
from nightdesk.engine.source_texts import SourceTexts
from nightdesk.evidence.quotes import Evidence, find_quote
from nightdesk.evidence.sources import Passage
from nightdesk.library.refresh.counterparts import requote
from nightdesk.library.refresh.stale import Replacements, StaleClaim
from nightdesk.text import one_line


class Requoter:
    def __init__(self, texts: SourceTexts) -> None:
        self._texts = texts

    async def renew(self, stale_claims: list[StaleClaim]) -> Replacements:
        replacements = Replacements()
        for each in stale_claims:
            new = {old.id: now for old, passages in each.stale if (now := _first_counterpart(old, passages))}
            if any(old.id not in new for old, _ in each.stale):
                continue
            by_old_id = {kept.id: kept for kept in each.sound} | new
            evidence = [by_old_id[id] for id in each.claim.cites if id in by_old_id]
            text = each.claim.text
            for old, _ in each.stale:
                if not old.locator.traits.is_code and (span := find_quote(old.quote, text)):
                    text = text[: span[0]] + one_line(new[old.id].quote) + text[span[1] :]
            copied = _phrases(text) & _phrases(" ".join(old.quote for old, _ in each.stale))
            if copied <= _phrases(" ".join(found.quote for found in evidence)):
                replacements.add(each, text, evidence)
            elif each.claim.kind == "excerpt":  # it can do without its caption
                replacements.add(each, "", evidence)
        return replacements

    async def check(self, replacements: Replacements) -> Replacements:
        claims = replacements.numbered
        return replacements.keeping(claims, faults(self._texts, claims, replacements.evidence))


def _first_counterpart(old: Evidence, passages: list[Passage]) -> Evidence | None:
    return next(filter(None, (requote(old, passage) for passage in passages)), None)


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Every run of three words."""
    words = "".join(character if character.isalnum() else " " for character in text.lower()).split()
    return set(zip(words, words[1:], words[2:], strict=False))
