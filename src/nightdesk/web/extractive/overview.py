"""Scores what could be quoted by how well it stands for its source, for a question that only asks what that says."""

import math
from collections import Counter
from collections.abc import Iterator

from nightdesk.documents.ranking import terms
from nightdesk.evidence.sources import Passage
from nightdesk.web.extractive.quotations import Quotation
from nightdesk.web.extractive.stretches import readability, stretches


def gists(passages: list[Passage]) -> list[list[Quotation]]:
    """For each source, its candidates, best first."""
    by_source: dict[str, list[Passage]] = {}
    for passage in passages:
        by_source.setdefault(passage.locator.source, []).append(passage)
    return [sorted(_candidates(own), key=lambda quotation: -quotation.score) for own in by_source.values()]


def _candidates(passages: list[Passage]) -> Iterator[Quotation]:
    """What opens a passage, in the words that the source keeps coming back to, says most of it."""
    spread = Counter(term for each in passages for term in set(terms(f"{each.locator.title or ''} {each.text}")))
    for passage in passages:
        found = list(stretches(passage))
        opening = min((passage.text.index(text) for _, text in found), default=0)
        for kind, text in found:
            words = set(terms(text))
            typical = sum(spread[word] for word in words) / len(passages) / math.sqrt(len(words) + 10)
            place = 1 if passage.text.index(text) == opening else 0.6
            yield Quotation(passage, text, passage.score * place * typical**0.25 * readability(kind, text), kind)
