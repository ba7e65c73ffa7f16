"""Finds two sources that answer a question differently: with other figures, or one denying what the other says."""

import re
from dataclasses import dataclass
from itertools import combinations

from nightdesk.documents.ranking import sentences
from nightdesk.evidence.numbers import Numbers, plain_digits
from nightdesk.evidence.sources import Passage
from nightdesk.language.negation import negations_in, without_negations
from nightdesk.language.terms import language_of, terms
from nightdesk.text import one_line
from nightdesk.web.extractive.topic import Topic

_LEAST_COVERAGE = 0.45
_LEAST_SHARE_OF_BEST = 0.6
_SAME_WORDS = 0.7
_QUANTITY = re.compile(r"(?<![\w.,])([$€£¥]\s?)?(\d+(?:[.,:]\d+)*)[ -]?(%|[$€£¥]|[^\W\d_]{1,20})?")


@dataclass(frozen=True)
class Position:
    """The sentence of a passage that comes nearest to answering the question."""

    passage: Passage
    sentence: str
    coverage: float

    def __str__(self) -> str:
        return f"{self.passage.locator.source} says “{one_line(self.sentence, 200).strip('-*• .')}”"


def find_disagreement(topic: Topic, ranked: list[Passage]) -> tuple[Position, Position] | None:
    """The best-ranked pair of sources that disagree."""
    by_source: dict[str, Position] = {}
    for passage in ranked:
        for sentence in sentences(passage.text):
            position = Position(passage, sentence, topic.coverage(sentence, passage.locator))
            known = by_source.setdefault(passage.locator.source, position)
            if _rank(position) > _rank(known):
                by_source[passage.locator.source] = position
    best = max((position.coverage for position in by_source.values()), default=0)
    least = max(_LEAST_COVERAGE, _LEAST_SHARE_OF_BEST * best)
    positions = [position for position in by_source.values() if position.coverage >= least]
    for first, second in combinations(positions, 2):
        if _figures_differ(topic, first.sentence, second.sentence) or _denies(topic, first.sentence, second.sentence):
            return first, second
    return None


def _rank(position: Position) -> tuple[float, bool]:
    return position.coverage, bool(re.search(r"\d", position.sentence.lstrip("#0123456789. ")))


def _figures_differ(topic: Topic, first: str, second: str) -> bool:
    """Whether they count the same thing, such as days, and have no figure for it in common."""
    asked = Numbers.of([topic.text]).spellings
    ours, theirs = _quantities(first, topic.language), _quantities(second, topic.language)
    for unit in ours.keys() & theirs.keys():
        one, other = Numbers.of(ours[unit] - asked), Numbers.of(theirs[unit] - asked)
        if one.values and other.values and one.values.isdisjoint(other.values):
            return True
    return False


def _quantities(sentence: str, language: str) -> dict[str, set[str]]:
    """Its figures by their unit, which is a currency, a percent sign or the next word."""
    found: dict[str, set[str]] = {}
    for currency, digits, after in _QUANTITY.findall(plain_digits(sentence)):
        unit = currency.strip() or ("".join(terms(after, language)[:1]) if after.isalpha() else after)
        if unit:
            found.setdefault(unit, set()).add(digits)
    return found


def _denies(topic: Topic, first: str, second: str) -> bool:
    language = language_of(f"{first} {second}", default=topic.language)
    if bool(negations_in(first, language)) == bool(negations_in(second, language)):
        return False
    ours, theirs = (set(terms(without_negations(each, language), topic.language)) for each in (first, second))
    return len(ours & theirs) >= max(3, _SAME_WORDS * len(ours | theirs))
