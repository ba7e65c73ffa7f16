"""Chooses the lines that a brief shows: whole definitions, or whole statements of a long one."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from nightdesk.code.index.commentary import comment_above, summary_of
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.query import CodeQuery
from nightdesk.code.index.ranking import CodeHit, rarity, scored
from nightdesk.code.index.splitting import MAX_LINE
from nightdesk.code.index.syntax import ROUTINES, Definition, last_row, parse
from nightdesk.code.index.terms import count_terms
from nightdesk.code.languages import language_of

if TYPE_CHECKING:
    from tree_sitter import Node

_CANDIDATES = 40
_LEADERS = 4
_LINK = 0.35  # added to the weight of a function that uses the best hit or is used by it; less for the next hits
_FEW = 3
_ACCESSOR = 3  # lines, with its signature
_NOT_A_FUNCTION = 0.8
_MOST_EXCERPTS = 10
_ENOUGH_LINES = 130
_WEAKEST = 0.4  # of the best score
_WHOLE = 40  # lines; a longer definition is shown in part
_LONGEST = 110  # lines that a part may grow to, so as not to cut a block
_PART = 16  # lines
_SHORT_COMMENT = 4  # lines
_LONGEST_CONSTANT = 8  # lines
_CONSTANT = re.compile(r"\b_*[A-Z][A-Z0-9_]+\b")


class Excerpt(NamedTuple):
    path: str
    start: int
    end: int
    definition: Definition | None

    @property
    def is_whole(self) -> bool:
        return self.definition is not None and self.start <= self.definition.line <= self.definition.end <= self.end


def answering(index: Snapshot, query: CodeQuery) -> list[CodeHit]:
    """The ranked spans, with a preference for code that does something over what only declares or describes it."""
    hits = [hit._replace(score=hit.score * _weight(hit)) for hit in scored(index, query)]
    hits = sorted(hits, key=lambda hit: -hit.score)
    raised = []
    for hit in hits[:_CANDIDATES]:
        bonus = 0.0
        for place, leader in enumerate(hits[:_LEADERS], 1):
            if _is_function(hit) and (_names(index, hit, leader) or _names(index, leader, hit)):
                bonus += _LINK / math.sqrt(place)
        if _is_accessor(index, hit, query):
            bonus = 0
        raised.append(hit._replace(score=hit.score * (1 + bonus)))
    # The best hit stays first, as no helper of it answers better.
    return [*raised[:1], *sorted(raised[1:], key=lambda hit: -hit.score), *hits[_CANDIDATES:]]


def _weight(hit: CodeHit) -> float:
    return 1 if _is_function(hit) else _NOT_A_FUNCTION


def _is_function(hit: CodeHit) -> bool:
    return hit.span.owner is not None and hit.span.owner.kind == "function" and hit.file.role == "source"


def _is_accessor(index: Snapshot, hit: CodeHit, query: CodeQuery) -> bool:
    """Whether it is a line or two with none of the question's words. Much uses such a helper; it explains little."""
    lines = index.lines(hit.file.path)[hit.span.start - 1 : hit.span.end]
    return len(lines) <= _ACCESSOR and query.weights.keys().isdisjoint(count_terms("\n".join(lines)))


def _names(index: Snapshot, user: CodeHit, used: CodeHit) -> bool:
    """Whether one hit's code holds the name of another, and few other definitions have that name."""
    if not (user.span.owner and used.span.owner) or user.span.owner.name == used.span.owner.name:
        return False
    name = used.span.owner.name
    code = "\n".join(index.lines(user.file.path)[max(user.span.start, user.span.owner.line) - 1 : user.span.end])
    return re.search(rf"\b{re.escape(name)}(?!\w)", code) is not None and len(index.defined(name)) <= _FEW


def choose(index: Snapshot, query: CodeQuery, hits: list[CodeHit]) -> list[Excerpt]:
    """The excerpts for the best hits, in their order, until there is enough to read."""
    chosen: list[Excerpt] = []
    for hit in hits:
        lines = sum(each.end - each.start + 1 for each in chosen)
        if len(chosen) == _MOST_EXCERPTS or lines >= _ENOUGH_LINES or hit.score < _WEAKEST * hits[0].score:
            break
        excerpt = excerpt_of(index, query, hit)
        if not any(_overlap(excerpt, other) for other in chosen):
            chosen.append(excerpt)
    return chosen


def constants_used(index: Snapshot, excerpts: list[Excerpt]) -> list[Excerpt]:
    """The short constants that the excerpts name and their own files define, unless they are shown already."""
    constants: list[Excerpt] = []
    for path, start, end, _ in excerpts:
        lines = index.lines(path)
        for name in dict.fromkeys(_CONSTANT.findall("\n".join(lines[start - 1 : end]))):
            for file, definition in index.defined(name):
                if file.path != path or definition.kind != "variable":
                    continue
                constant = Excerpt(path, definition.line, definition.end, definition)
                is_short = constant.end - constant.start < _LONGEST_CONSTANT
                is_shown = any(_overlap(constant, other) for other in excerpts + constants)
                if is_short and not is_shown and _is_quotable(lines, constant.start, constant.end):
                    constants.append(constant)
    return constants


def excerpt_of(index: Snapshot, query: CodeQuery, hit: CodeHit) -> Excerpt:
    path, (start, end, owner) = hit.file.path, hit.span
    lines = index.lines(path)
    if owner and owner.kind != "section":
        first = _first_line(lines, owner)
        is_quotable = _is_quotable(lines, first, owner.end)
        if owner.end - first < _WHOLE and is_quotable:
            return Excerpt(path, first, owner.end, owner)
        if owner.kind in ROUTINES and is_quotable:
            start, end = owner.line, owner.end
    if end - start >= _PART:
        start, end = _best_lines(index, query, lines, start, end)
    return Excerpt(path, *_whole_statements(path, lines, start, end), owner)


def _first_line(lines: list[str], definition: Definition) -> int:
    """Where to start showing a definition: below its comment, if that is long or the caption has all of it."""
    comment = comment_above(lines, definition)
    says_more = len(" ".join(comment).split()) > len(summary_of(lines, definition).split())
    return definition.start if says_more and len(comment) <= _SHORT_COMMENT else definition.start + len(comment)


def _best_lines(index: Snapshot, query: CodeQuery, lines: list[str], start: int, end: int) -> tuple[int, int]:
    """The stretch that holds most of the question's rarer words, with its matches in the middle."""
    weights = {
        term: weight * rarity(index.files_holding(term), len(index.files)) for term, weight in query.weights.items()
    }
    held = {number: weights.keys() & count_terms(lines[number - 1]).keys() for number in range(start, end + 1)}

    def worth(first: int) -> tuple[float, float]:
        found = [term for number in range(first, first + _PART) for term in held[number]]
        return sum(weights[term] for term in sorted(set(found))), sum(weights[term] for term in sorted(found))

    starts = range(start, end - _PART + 2)
    best = max(map(worth, starts))
    tied = [first for first in starts if worth(first) == best]
    first = tied[len(tied) // 2]
    return first, first + _PART - 1


def _whole_statements(path: str, lines: list[str], start: int, end: int) -> tuple[int, int]:
    """Widen some lines until they cut no block, unless that block is too long to show."""
    language = language_of(path)
    if language is None:
        return _whole_paragraphs(lines, start, end)
    root = parse(language, "\n".join(lines))
    while True:
        first, last = start, end
        for top, bottom in _blocks_at(root, start - 1, end - 1):
            is_cut = start - 1 <= top or bottom <= end - 1  # and does not merely hold the lines
            if bottom - top < (_LONGEST if is_cut else _WHOLE):
                first, last = min(first, top + 1), max(last, bottom + 1)
        is_too_much = last - first >= _LONGEST or not _is_quotable(lines, first, last)
        if (first, last) == (start, end) or is_too_much:
            return _without_blank_ends(lines, start, end)
        start, end = first, last


def _blocks_at(root: "Node", first: int, last: int) -> Iterator[tuple[int, int]]:
    """The first and last rows of each node that runs over the top or the bottom of some rows."""
    pending = list(root.children)
    while pending:
        node = pending.pop()
        top, bottom = node.start_point[0], last_row(node)
        if top < first <= bottom or top <= last < bottom:
            yield top, bottom
            pending += node.children


def _whole_paragraphs(lines: list[str], start: int, end: int) -> tuple[int, int]:
    def continues(number: int) -> bool:
        return 1 <= number <= len(lines) and 0 < len(lines[number - 1].strip()) <= MAX_LINE

    first, last = _without_blank_ends(lines, start, end)
    while continues(first - 1) and start - first < _PART:
        first -= 1
    while continues(last + 1) and last - end < _PART:
        last += 1
    return first, last


def _without_blank_ends(lines: list[str], start: int, end: int) -> tuple[int, int]:
    while start < end and not lines[start - 1].strip():
        start += 1
    while start < end and not lines[end - 1].strip():
        end -= 1
    return start, end


def _is_quotable(lines: list[str], start: int, end: int) -> bool:
    return all(len(line) <= MAX_LINE for line in lines[start - 1 : end])


def _overlap(one: Excerpt, other: Excerpt) -> bool:
    return one.path == other.path and one.start <= other.end and other.start <= one.end
