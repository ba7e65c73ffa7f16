"""Tells a change of the answer from new wording and unrelated news, with no model.

It goes by the question's words, and by figures, names and negations. Where those cannot tell, it reports a change.
"""

import re
from itertools import pairwise

from nightdesk.evidence.numbers import Numbers
from nightdesk.language.negation import negations_in
from nightdesk.language.terms import fold, language_of, question_terms, terms
from nightdesk.track.by_syntax import changes_by_syntax
from nightdesk.track.look import Differences
from nightdesk.track.state import AnswerChange, quote_of
from nightdesk.track.statements import SourceStatement

# Shares of the question's words, relative to the quoted statement that has most.
_MAY_ANSWER = 0.5
_ANSWERS = 0.75
_COUNTERPART = 0.25
"""The share of their words that two statements must have in common to be taken for before and after."""

_POINTS_BACK = re.compile(r"(?:it|its|this|that|they|these|however|but)\b", re.IGNORECASE)
_QUALIFIER = re.compile(
    r"\b(least|most|more|less|before|after|only|[ap]m|ms|second|minute|hour|day|night|week|month|year|"
    r"euro|dollar|pound|cent|[kmgt]b|mile|km|kg)s?\b|([%$€£¥])",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[^\s#*|-] )[A-Z]\w+")
_COMMENT = re.compile(r"#|//|/?\*|--|\"\"\"|:\w+[^:]*:|\.\. ")
_CODE_SIGN = re.compile(r"[=\[\]{};]|\w\(|:$")


def changes_by_words(question: str, found: Differences) -> list[AnswerChange]:
    """Parsed code is judged by its syntax, and all else by its words."""
    sides = (found.standing, found.gone, found.new)
    code = ([each for each in side if each.code] for side in sides)
    text = ([each for each in side if not (each.code or _is_commentary(each))] for side in sides)
    return changes_by_syntax(*code) + _changes_in_text(question, *text)


def _changes_in_text(
    question: str, standing: list[SourceStatement], gone: list[SourceStatement], new: list[SourceStatement]
) -> list[AnswerChange]:
    language = language_of(question)
    relevance = _Relevance(question, language, [*standing, *gone], new)
    changes = []
    said = [each for each in [*standing, *gone] if relevance.may_answer(each)]
    for before in gone:
        after = _most_like(before, new)
        if relevance.may_answer(before):
            after = after or next((each for each in new if relevance.may_replace(each, before)), None)
            if _is_news(after, [before], language) if after else _is_news(before, standing, language):
                changes.append(_change(before, after))
        if after:
            new.remove(after)
            said.append(after)
    for after in new:
        bears_on_it = relevance.answers(after) or any(_shares_a_figure(after, each) for each in said)
        if bears_on_it and not after.text.startswith("#") and _is_news(after, said, language):
            changes.append(_change(_most_like(after, said), after))
            said.append(after)
    return changes


def _change(before: SourceStatement | None, after: SourceStatement | None) -> AnswerChange:
    return AnswerChange(before=quote_of([before] if before else []), after=quote_of([after] if after else []))


class _Relevance:
    """Which statements bear on the question, judged against those that the last answer quoted."""

    def __init__(self, question: str, language: str, quoted: list[SourceStatement], new: list[SourceStatement]) -> None:
        self._asked, self._language = set(question_terms(question, language)), language
        self._own = {each.text: self._asked_in(each.text) for each in [*quoted, *new]}
        in_order = sorted([*quoted, *new], key=lambda each: (each.locator.name, each.start))
        for previous, each in pairwise(in_order):
            if _POINTS_BACK.match(each.text) and previous.locator.name == each.locator.name:
                self._own[each.text] |= self._own[previous.text]
        self._most_own = max((len(self._own[each.text]) for each in quoted), default=len(self._asked))
        self._most_with_heading = max(map(self._with_heading, quoted), default=0)

    def may_answer(self, quoted: SourceStatement) -> bool:
        """The bar is low for a quoted statement, as an answer often leaves its subject to the text above it."""
        has_the_best_heading = self._with_heading(quoted) >= max(self._most_with_heading, 1)
        return quoted.locator.kind == "search" or has_the_best_heading or self._has(quoted, _MAY_ANSWER)

    def answers(self, new: SourceStatement) -> bool:
        return self._has(new, _ANSWERS)

    def may_replace(self, new: SourceStatement, old: SourceStatement) -> bool:
        """Whether a new statement may have taken an old one's place, though in other words."""
        return self.answers(new) or (new.locator.name == old.locator.name and bool(self._own[new.text]))

    def _has(self, statement: SourceStatement, share: float) -> bool:
        return len(self._own[statement.text]) >= max(share * self._most_own, 1)

    def _with_heading(self, statement: SourceStatement) -> int:
        locator = statement.locator
        heading = " ".join(filter(None, [locator.title, locator.section, locator.symbol]))
        return len(self._own[statement.text] | self._asked_in(heading))

    def _asked_in(self, text: str) -> set[str]:
        with_names_split = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
        return self._asked.intersection(terms(f"{text} {with_names_split}", self._language))


def _is_commentary(statement: SourceStatement) -> bool:
    """Whether a line of code is a comment, or reads like a line of a docstring."""
    if not statement.locator.traits.is_code or statement.locator.source.endswith((".md", ".rst", ".txt")):
        return False
    text = statement.text
    return bool(_COMMENT.match(text)) or (len(text.split()) > 4 and not _CODE_SIGN.search(text))


def _most_like(statement: SourceStatement, others: list[SourceStatement]) -> SourceStatement | None:
    best = max(
        others,
        key=lambda other: (statement.likeness(other), other.locator.name == statement.locator.name),
        default=None,
    )
    return best if best and statement.likeness(best) >= _COUNTERPART else None


def _is_news(statement: SourceStatement, said: list[SourceStatement], language: str) -> bool:
    return all(_differs(other, statement, language) for other in said)


def _shares_a_figure(new: SourceStatement, old: SourceStatement) -> bool:
    """As "2.0 is withdrawn" does with "The latest version is 2.0" on the same page."""
    figures = set(new.tokens) & set(old.tokens)
    return new.locator.name == old.locator.name and any(re.fullmatch(r"\d[\d.,]+\d", each) for each in figures)


def _differs(before: SourceStatement, after: SourceStatement, language: str) -> bool:
    if before.locator.traits.is_code:
        return before.tokens != after.tokens
    was, now = _facts(before, language), _facts(after, language)
    if was != now or (_has_own_name(before, after) and _has_own_name(after, before)):
        return True
    has_figure = bool(was[0])  # which is then taken to be the answer, whatever the words round it
    ours, theirs = set(terms(before.text, language)), set(terms(after.text, language))
    is_about_the_same = len(ours & theirs) >= 2
    return not is_about_the_same if has_figure else ours != theirs


def _facts(statement: SourceStatement, language: str) -> tuple[frozenset[object], set[str], bool]:
    """Its figures, the words that qualify them, and whether it is negated."""
    text = " ".join(statement.tokens)
    qualifiers = {word or sign for word, sign in _QUALIFIER.findall(text)}
    return (
        Numbers.of([text]).values | set(re.findall(r"\d+(?:\.\d+){2,}", text)),
        qualifiers,
        bool(negations_in(statement.text, language_of(statement.text, default=language))),
    )


def _has_own_name(one: SourceStatement, other: SourceStatement) -> bool:
    return any(fold(name) not in other.tokens for name in _NAME.findall(one.text))
