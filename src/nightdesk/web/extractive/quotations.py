"""Scores what could be quoted by how well it answers a question, with no model."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from nightdesk.documents.ranking import rarity, sentences, terms
from nightdesk.evidence.sources import Passage
from nightdesk.web.extractive.facets import Facet, topic_terms
from nightdesk.web.extractive.stretches import Kind, readability, stretches
from nightdesk.web.sources.collection import Matches

_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_SYMBOL = re.compile(r"\w\w\.([a-z_]{4,40})\b(?!\.\w)|\b(\w{2,40})\(\)")
_OBJECT = re.compile(r"\b(?:of|about) (\w{1,40})\W{0,2}$")
_WORD = re.compile(r"[a-z]{6,40}")
_CHANGE_NOTE = re.compile(r"(?:Changed in|New in|Added in|Deprecated since) version ")
_ASKS_FOR_CHANGES = re.compile(r"chang|\bnew\b|version|deprecat|\badded|\bsince", re.IGNORECASE)
_ASKS_FOR_A_NUMBER = re.compile(r"\bhow (?:many|much|long|old|big|large|fast|often)|\bwhat year", re.IGNORECASE)
_FIGURE = re.compile(r"(?<![\w.\[])(?<!ection )(?<!able )\d")
_DEFINES = re.compile(r"\)| (?:is|are) (?:an?|the)\b| refers to| means| stands for")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_EVERYDAY = frozenset(
    terms(
        """actually adopt allowed choose chose currently decide easily find fix gracefully handle keep kept multiple
        pick prefer properly quickly retain select simply store typically usually"""
    )
)
"""Words that are never the subject, and for which a source may well have another."""
_NEARLY_THE_SAME = 0.88  # one letter in nine, or a short prefix: Austria is not Australia
_MOST_RESPELT = 8
_RICH_VOCABULARY = 300
"""Passages. So many hold nearly every common word, so a word that they lack is probably the subject."""


class Statement(NamedTuple):
    terms: frozenset[str]
    negated: bool


@dataclass(frozen=True)
class Quotation:
    passage: Passage
    text: str
    score: float
    kind: Kind

    @property
    def words(self) -> int:
        return max(len(self.text.split()), len(self.text) // 8)

    @cached_property
    def statements(self) -> list[Statement]:
        return [
            Statement(frozenset(terms(_NEGATION.sub(" ", sentence))), bool(_NEGATION.search(sentence)))
            for sentence in sentences(self.text)
        ]


class Topic:
    """One facet of a question, and how far the passages that ranked for it speak of it."""

    def __init__(self, facet: Facet, matches: Matches) -> None:
        self._facet, self._question, self._matches = facet, facet.text, matches
        self._terms = topic_terms(facet.text)
        self._spellings = self._near_spellings()
        self._held = {passage.id: self._in(f"{_heading(passage)}\n{passage.text}") for passage in matches.passages}
        self._found = frozenset[str]().union(*self._held.values())
        self._unknown = frozenset(term for term in self._terms - self._found if not matches.holders.get(term))

    def _near_spellings(self) -> dict[str, str]:
        """The sources' terms that stand for one of the question's: Python for CPython, or the right one for a slip."""
        absent = [word for word in _WORD.findall(self._question.lower()) if not self._is_held(word)]
        texts = (f"{_heading(passage)}\n{passage.text}".lower() for passage in self._matches.passages)
        written = sorted({word for text in texts for word in _WORD.findall(text)}) if absent else []
        return {
            theirs: ours
            for word in absent[:_MOST_RESPELT]
            for near in get_close_matches(word, written, n=1, cutoff=_NEARLY_THE_SAME)
            for theirs, ours in zip(terms(near), terms(word), strict=False)
            if ours in self._terms and theirs not in self._terms
        }

    def _is_held(self, word: str) -> bool:
        return all(self._matches.holders.get(term) for term in terms(word))

    def unknown_words(self) -> list[str]:
        """The question's own words that no source has."""
        words = dict.fromkeys(re.findall(r"[A-Za-z][\w+#]*", self._question))
        unknown = self._unknown.union(self._spellings.values())
        return [word for word in words if (own := self._in(word)) and own <= unknown]

    def quotations(self) -> list[Quotation]:
        """Every candidate, best first; none if the sources are about something else."""
        if not self._is_covered():
            return []
        named_in = {source for name in self._names for source in self._matches.holders.get(name, ())}
        passages = [each for each in self._matches.passages if not named_in or each.locator.source in named_in]
        best = max((passage.score for passage in passages), default=1)
        found = [quotation for passage in passages for quotation in self._candidates(passage, passage.score / best)]
        return sorted(found, key=lambda quotation: -quotation.score)

    def _is_covered(self) -> bool:
        """Most of the terms occur, several of them together, and the question's subject is among them."""
        asked, unknown = len(self._terms - (self._unknown & _EVERYDAY)), self._unknown - _EVERYDAY
        together = max(min(math.ceil(0.4 * asked), 4), min(asked - 1, 2))
        if len(self._found) <= min(asked / 2, 5) or max(map(len, self._held.values())) < together:
            return False
        if self._names:
            return not self._names.isdisjoint(self._found)
        if unknown and max(map(len, self._held.values())) < min(len(self._found), 3):
            return False
        is_rich = self._matches.total >= _RICH_VOCABULARY and asked <= 5
        return not unknown & (self._terms if is_rich else self._in(" ".join(_OBJECT.findall(self._question))))

    def _candidates(self, passage: Passage, standing: float) -> Iterator[Quotation]:
        around = self._in(_heading(passage))
        opening = passage.text.partition("\n\n")[2] if passage.text.startswith("#") else ""
        for kind, text in stretches(passage):
            own = self._in(text)
            if self._is_on_topic(own, around, self._held[passage.id]):
                score = (self._share(own) + 0.6 * self._share(around - own)) * (0.4 + 0.6 * standing)
                if opening.startswith(text):  # a section opens with its gist
                    score *= 1 + 0.4 * self._aptness(passage.locator.section or "")
                yield Quotation(passage, text, score * readability(kind, text) * self._fit(text), kind)

    def _is_on_topic(self, own: frozenset[str], around: frozenset[str], in_passage: frozenset[str]) -> bool:
        if self._subject and self._subject.isdisjoint(own | around):
            return False
        return self._share(in_passage) >= self._least_share and bool(own or self._share(around) >= 0.6)

    @cached_property
    def _least_share(self) -> float:
        return 0.6 * max(map(self._share, self._held.values()))

    def _fit(self, text: str) -> float:
        """More for the kind of answer that is asked for: a contrast, a number or a definition."""
        fit = 0.6 if _CHANGE_NOTE.match(text) and not _ASKS_FOR_CHANGES.search(self._question) else 1.0
        if self._facet.other_side and set(terms(self._facet.other_side)) <= set(terms(text)):
            fit *= 1.3
        if self._names & self._in(" ".join(text.split()[:3])):  # it is about the subject, not just naming it
            fit *= 1.2
        if _ASKS_FOR_A_NUMBER.search(self._question) and _FIGURE.search(text):
            fit *= 1.4
        if len(self._terms) <= 2 and self._question.lower().startswith(("what is", "what are", "who is", "who was")):
            subject = (text[max(0, verb.start() - 25) : verb.start()] for verb in _DEFINES.finditer(text))
            fit *= 1.5 if any(self._in(words) == self._terms for words in subject) else 1
        return fit

    def _aptness(self, heading: str) -> float:
        """How much of a heading is the topic."""
        return len(self._in(heading)) / max(len(set(terms(heading))), 1)

    def _in(self, text: str) -> frozenset[str]:
        """The topic's terms in a text, where "task group" also stands for `TaskGroup`."""
        words = [self._spellings.get(term, term) for term in terms(text)]
        return self._terms.intersection([*words, *map("".join, pairwise(words))])

    @cached_property
    def _subject(self) -> frozenset[str]:
        """A side of a comparison, or a name from code. A sentence without it is about something else."""
        symbols = " ".join("".join(groups) for groups in _SYMBOL.findall(self._question))
        return self._in(self._facet.side.rstrip(".").rpartition(".")[2] or symbols)

    @cached_property
    def _names(self) -> frozenset[str]:
        is_title_case = not re.search(r"\b[a-z]{2}", self._question)
        return self._subject or self._in("" if is_title_case else " ".join(_NAME.findall(self._question)))

    @cached_property
    def _weights(self) -> dict[str, float]:
        """Rare terms and names count more, but none is so common that it does not count."""
        matches = self._matches
        rarities = {term: rarity(len(matches.holders.get(term, ())), matches.total) for term in self._found}
        return {term: 1 + min(rare, 5) / 2 + (term in self._names) for term, rare in rarities.items()}

    def _share(self, found: frozenset[str]) -> float:
        return math.fsum(self._weights.get(term, 0) for term in found) / math.fsum(self._weights.values())


def _heading(passage: Passage) -> str:
    return f"{passage.locator.title or ''}\n{passage.locator.section or ''}"
