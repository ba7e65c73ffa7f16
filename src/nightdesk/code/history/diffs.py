"""Compares two versions of a file. Python does it, and not git, so that no setting can run a program or alter it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.splitting import MAX_LINE, lines_of

MAX_LINES = 20_000
_CONTEXT = 3


Opcodes = Sequence[tuple[str, int, int, int, int]]
"""As difflib gives them: what happens to a stretch of one version, and the stretch of the other that it becomes."""


class Hunk(NamedTuple):
    lines: list[str]
    """As in a unified diff, from its `@@` line on."""
    removed: list[int]
    added: list[int]
    """Line numbers, in the old version and in the new."""


class FileDiff:
    def __init__(self, old_text: str, new_text: str) -> None:
        """Raises NotRead for a file that is too long to compare."""
        self.old_text, self.new_text = old_text, new_text
        self.old, self.new = lines_of(old_text), lines_of(new_text)
        if max(len(self.old), len(self.new)) > MAX_LINES:
            raise NotRead(f"it has more than {MAX_LINES:,} lines")
        self._matcher = SequenceMatcher(None, self.old, self.new)

    @cached_property
    def hunks(self) -> list[Hunk]:
        return [self._hunk(group) for group in self._matcher.get_grouped_opcodes(_CONTEXT)]

    @cached_property
    def text(self) -> str:
        return "\n".join(line for hunk in self.hunks for line in hunk.lines)

    def old_range(self, start: int, end: int) -> tuple[int, int] | None:
        """Where some of the new lines, or those that they replaced, were in the old version. None if all are added."""
        return _mapped([(tag, c, d, a, b) for tag, a, b, c, d in self._matcher.get_opcodes()], start, end)

    def new_range(self, start: int, end: int) -> tuple[int, int] | None:
        """Where some of the old lines, or those that replaced them, are in the new version. None if all are gone."""
        return _mapped(self._matcher.get_opcodes(), start, end)

    def _hunk(self, group: Opcodes) -> Hunk:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        hunk = Hunk([f"@@ -{_extent(old_start, old_end)} +{_extent(new_start, new_end)} @@"], [], [])
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                hunk.lines.extend(_marked(" ", self.old[old_from:old_to]))
                continue
            hunk.lines.extend(_marked("-", self.old[old_from:old_to]) + _marked("+", self.new[new_from:new_to]))
            hunk.removed.extend(range(old_from + 1, old_to + 1))
            hunk.added.extend(range(new_from + 1, new_to + 1))
        return hunk


def _extent(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + (line if len(line) <= MAX_LINE else f"[a line of {len(line):,} characters]") for line in lines]


def _mapped(opcodes: Opcodes, start: int, end: int) -> tuple[int, int] | None:
    """Carry a range of lines from one version to the other."""
    bounds = []
    for tag, source_from, source_to, target_from, target_to in opcodes:
        first, last = max(start, source_from + 1), min(end, source_to)
        if first <= last and tag == "equal":
            bounds += [first - source_from + target_from, last - source_from + target_from]
        elif first <= last and tag == "replace":
            bounds += [target_from + 1, target_to]
    return (bounds[0], bounds[-1]) if bounds else None
