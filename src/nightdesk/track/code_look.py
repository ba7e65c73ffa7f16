"""Compares parsed code with what it was, statement by statement.

Besides the statements that an answer quotes, it watches those that best match the question. A setting is often made
far from the code that uses it, and an answer may quote only the use.
"""

import math
from collections import Counter
from dataclasses import dataclass

from nightdesk.code.index.query import parse_query
from nightdesk.code.index.terms import count_terms, stem
from nightdesk.evidence.sources import Locator
from nightdesk.track.statements import SourceStatement, spelled

Definition = tuple[str, str | None]
"""A file, and the symbol in it."""

MAY_ANSWER = 0.4
"""The relevance from which a statement is watched, whether or not it is quoted."""

_MOST_UNQUOTED = 60
_OF_SURROUNDINGS = 0.6
"""The weight of a word that is only in the name of a statement's function, class or file."""
_ABBREVIATIONS = (3, 4)
"""Their usual lengths."""


@dataclass
class CodeDifferences:
    standing: list[SourceStatement]
    gone: list[SourceStatement]
    new: list[SourceStatement]
    watched: list[SourceStatement]
    """For the next look."""


def compare_code(
    question: str, watched: list[SourceStatement], today: list[SourceStatement], new: list[SourceStatement]
) -> CodeDifferences:
    """`today` is every statement of the files that are quoted or rank, and `new` is those that they did not have."""
    watched, today = _with_relevance(question, watched, today)
    by_place = {_identity(each): each for each in today}
    new = [by_place[_identity(each)] for each in new]
    definitions = {definition_of(each) for each in today}
    moved = {each.fingerprint: each for each in today}
    renamed = {spelled([each]): each for each in new}
    standing, gone = [], []
    for each in watched:
        now = by_place.get(_identity(each))
        if now is None and definition_of(each) not in definitions:
            now = moved.get(each.fingerprint) or renamed.get(spelled([each]))
        if now:
            standing.append(now.model_copy(update={"is_quoted": each.is_quoted}))
        else:
            gone.append(each)

    still_there = {_identity(each) for each in standing}
    in_question = {definition_of(each) for each in [*standing, *gone] if each.locator.symbol}
    quoted_in = {definition_of(each) for each in [*standing, *gone] if each.is_quoted and each.locator.symbol}
    nearby = []
    for each in new:
        if _identity(each) not in still_there and (each.relevance >= MAY_ANSWER or definition_of(each) in in_question):
            nearby.append(each.model_copy(update={"is_quoted": definition_of(each) in quoted_in}))

    best = sorted((each for each in today if each.relevance >= MAY_ANSWER), key=lambda each: -each.relevance)
    quoted = [each for each in [*standing, *nearby] if each.is_quoted]
    return CodeDifferences(standing, gone, nearby, merged(quoted, best[:_MOST_UNQUOTED]))


def quoted_statements(statements: list[SourceStatement], quote: Locator) -> list[SourceStatement]:
    """Those of a file's statements that a quote touches."""
    quoted = []
    for each in statements:
        if (each.locator.start or 0) <= (quote.end or math.inf) and (quote.start or 0) <= (each.locator.end or 0):
            quoted.append(each.model_copy(update={"is_quoted": True}))
    return quoted


def merged(first: list[SourceStatement], second: list[SourceStatement]) -> list[SourceStatement]:
    """Each statement once, as the first list has it."""
    found: dict[tuple[str, str], SourceStatement] = {}
    for each in [*first, *second]:
        found.setdefault(_identity(each), each)
    return list(found.values())


def _identity(statement: SourceStatement) -> tuple[str, str]:
    return statement.locator.name, statement.fingerprint


def definition_of(statement: SourceStatement) -> Definition:
    return statement.locator.name, statement.locator.symbol


def _with_relevance(
    question: str, watched: list[SourceStatement], today: list[SourceStatement]
) -> tuple[list[SourceStatement], list[SourceStatement]]:
    """Scores each statement by the question's words that it has, rare ones most. The best has a relevance of 1."""
    words, statements = _question_words(question), [*watched, *today]
    matched = [_matched_words(each, words) for each in statements]
    frequency = Counter(word for each in matched[len(watched) :] for word, weight in each.items() if weight == 1)
    rarity = {word: math.log(2 + len(today) / (1 + frequency[word])) for word in words}

    def score(found: dict[str, float]) -> float:
        return sum(rarity[word] * weight for word, weight in found.items())

    best = max(map(score, matched), default=0) or 1
    scored = []
    for each, found in zip(statements, matched, strict=True):
        owner, _, name = (each.locator.symbol or "").rpartition(".")
        relevance, of_definition = score(found) / best, score(_weighted(name, owner, words)) / best
        update = {"relevance": round(relevance, 2), "definition_relevance": round(of_definition, 2)}
        scored.append(each.model_copy(update=update))
    return scored[: len(watched)], scored[len(watched) :]


def _matched_words(statement: SourceStatement, words: dict[str, set[str]]) -> dict[str, float]:
    assert statement.code
    locator, code = statement.locator, statement.code
    name = (locator.symbol or "").rpartition(".")[2]
    if code.is_comment or not _weighted(code.names, f"{code.within} {name}", words):
        return {}  # its class and file alone do not make it relevant
    around = f"{code.within} {locator.symbol or ''} {locator.source.rpartition('.')[0]}"
    return _weighted(code.names, around, words)


def _weighted(own: str, around: str, words: dict[str, set[str]]) -> dict[str, float]:
    """The question's words that some code or its surroundings have, each with its weight."""
    found: dict[str, float] = {}
    for code, weight in ((around, _OF_SURROUNDINGS), (own, 1.0)):
        terms = count_terms(code)
        found |= {word: weight for word, forms in words.items() if not forms.isdisjoint(terms)}
    return found


def _question_words(question: str) -> dict[str, set[str]]:
    """Each word once, with the terms that may stand for it. Code shortens words, as "maximum" to `max`."""
    words = {}
    for word, forms in parse_query(question).words.items():
        words[stem(word)] = forms | {word[:length].lower() for length in _ABBREVIATIONS}
    return words
