"""Tells a change of the answer from a refactoring of parsed code, with no model.

A statement has changed if it has other values or other logic, unless those only moved within its definition. The more
an edit looks like part of a refactoring, the better it must match the question.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from nightdesk.track.code_look import MAY_ANSWER, Definition, definition_of
from nightdesk.track.state import AnswerChange, quote_of
from nightdesk.track.statements import CodeParts, SourceStatement

_BEARS_ON_IT, _ANSWERS = 0.7, 0.9
_ALIKE = 0.3
_MOST_QUOTED = 6

_Grouped = defaultdict[Definition, list[SourceStatement]]


@dataclass
class _Edit:
    """A statement and the one that took its place. One that was added or removed has only one side."""

    before: SourceStatement | None
    after: SourceStatement | None

    @property
    def was(self) -> CodeParts:
        return _parts(self.before)

    @property
    def now(self) -> CodeParts:
        return _parts(self.after)

    @property
    def relevance(self) -> float:
        return max(each.relevance for each in (self.before, self.after) if each)

    @property
    def is_in_place(self) -> bool:
        return bool(self.before and self.after)


def changes_by_syntax(
    standing: list[SourceStatement], gone: list[SourceStatement], new: list[SourceStatement]
) -> list[AnswerChange]:
    """One change for each definition that has any. The best match for the question comes first."""
    stands, went, came = map(_by_definition, (standing, gone, new))
    _follow_moves(stands, went, came)
    best_standing = max((each.relevance for each in standing), default=0)
    found = []
    for definition in went | came:
        edits = _substantial(_edits(went[definition], came[definition]), stands[definition])
        is_asked_about = any(each.definition_relevance >= _ANSWERS for each in went[definition] + came[definition])
        if not (is_asked_about and (stands[definition] or went[definition])):
            edits = [edit for edit in edits if _matters(edit, edits, best_standing)]
        if edits:
            found.append(edits)
    found.sort(key=lambda edits: -max(edit.relevance for edit in edits))
    return [_change(edits) for edits in found]


def _follow_moves(stands: _Grouped, went: _Grouped, came: _Grouped) -> None:
    """Takes a new definition for one of the same name that has vanished from another file or class."""
    vanished = {_last_name(each): each for each in went if each not in stands and each not in came}
    for definition in [each for each in came if each not in stands and each not in went]:
        if earlier := vanished.pop(_last_name(definition), None):
            came[earlier] = came.pop(definition)


def _last_name(definition: Definition) -> str:
    file, symbol = definition
    return symbol.rpartition(".")[2] if symbol else file


def _matters(edit: _Edit, edits: list[_Edit], best_standing: float) -> bool:
    """Whether an edit may change the answer, in a definition that the question does not name."""
    if edit.is_in_place and all(each.is_in_place for each in edits) and _is_swap(edit):
        return edit.relevance >= MAY_ANSWER
    if edit.is_in_place and edit.was.logic == edit.now.logic:
        return edit.relevance >= _BEARS_ON_IT
    return edit.relevance >= _ANSWERS and (edit.relevance > best_standing or len(edits) == 1)


def _is_swap(edit: _Edit) -> bool:
    """Whether only values differ, or a word or two of logic."""
    was, now = Counter(edit.was.logic), Counter(edit.now.logic)
    return was == now or (edit.relevance >= _BEARS_ON_IT and max((was - now).total(), (now - was).total()) <= 2)


def _substantial(edits: list[_Edit], standing: list[SourceStatement]) -> list[_Edit]:
    """Without those of a definition's edits that only rename variables, move something or repeat it."""
    repeated = [each.tokens for each in standing]
    kept = []
    for edit in edits:
        others = [each for each in edits if each is not edit]
        lost = _missing(edit.was, edit.now, (each.now for each in others if each.now.facts != each.was.facts))
        gained = _missing(edit.now, edit.was, (each.was for each in others if each.now.facts != each.was.facts))
        is_other_value = edit.is_in_place and edit.was.logic == edit.now.logic and edit.was.values != edit.now.values
        if is_other_value or ((lost or gained) and (edit.before or edit.now.tokens not in repeated)):
            kept.append(edit)
    return kept


def _missing(parts: CodeParts, from_parts: CodeParts, elsewhere: Iterable[CodeParts]) -> set[str]:
    return set(parts.facts - from_parts.facts).difference(*(each.facts for each in elsewhere))


def _edits(gone: list[SourceStatement], new: list[SourceStatement]) -> list[_Edit]:
    """The most alike are paired first. A lone statement is paired with a lone one, however unlike."""
    least = 0 if len(gone) == len(new) == 1 else _ALIKE
    pairs = [(before.likeness(after), then, now) for then, before in enumerate(gone) for now, after in enumerate(new)]
    places: dict[int, int] = {}
    for likeness, then, now in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= least and then not in places and now not in places.values():
            places[then] = now
    replaced = [_Edit(before, new[places[then]] if then in places else None) for then, before in enumerate(gone)]
    return replaced + [_Edit(None, after) for now, after in enumerate(new) if now not in places.values()]


def _change(edits: list[_Edit]) -> AnswerChange:
    shown = sorted(edits, key=lambda edit: -edit.relevance)[:_MOST_QUOTED]
    before = sorted((edit.before for edit in shown if edit.before), key=lambda each: each.locator.start or 0)
    after = sorted((edit.after for edit in shown if edit.after), key=lambda each: each.locator.start or 0)
    return AnswerChange(before=quote_of(before), after=quote_of(after))


def _by_definition(statements: list[SourceStatement]) -> _Grouped:
    grouped = defaultdict(list)
    for each in statements:
        if not _parts(each).is_comment:
            grouped[definition_of(each)].append(each)
    return grouped


def _parts(statement: SourceStatement | None) -> CodeParts:
    return statement.code if statement and statement.code else CodeParts(tokens=[])
