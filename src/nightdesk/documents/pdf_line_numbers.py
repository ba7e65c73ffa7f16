"""Drops the line numbers that manuscripts and legal papers have in a margin, or between their columns."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from nightdesk.documents.pdf_glyphs import PdfLine, Word

_LEAST_NUMBERS = 4
_STEPS = (1, 5, 10)
_SLACK = 2  # points


class _Number(NamedTuple):
    word: Word
    y: float

    @property
    def value(self) -> int:
        return int(self.word.text.removeprefix("^"))


def without_line_numbers(lines: list[PdfLine]) -> list[PdfLine]:
    """A page's lines without any column of numbers that stands clear of the text and counts its lines."""
    numbers, text = [], []
    for line in (line for line in lines if line.upright):
        numbers += [_Number(word, line.y) for word in {line.words[0], line.words[-1]} if _is_number(word)]
        if words := [word for word in line.words if not _is_number(word)]:
            text.append(line._replace(words=words))
    dropped: set[_Number] = set()
    for column in _columns(numbers):
        is_long = len(column) >= _LEAST_NUMBERS
        if is_long and _counts_lines(column, text) and _is_prose(text, column) and _is_clear(column, text):
            dropped.update(column)
    kept = [line._replace(words=[word for word in line.words if (word, line.y) not in dropped]) for line in lines]
    return [line for line in kept if line.words]


def _is_number(word: Word) -> bool:
    digits = word.text.removeprefix("^")
    return digits.isdecimal() and len(digits) <= 5


def _columns(numbers: list[_Number]) -> Iterator[list[_Number]]:
    """The numbers that stand one above another, each column from the top."""
    columns: list[list[_Number]] = []
    for number in sorted(numbers, key=lambda number: number.word.left):
        if not columns or number.word.left > columns[-1][0].word.right + _SLACK:
            columns.append([])
        columns[-1].append(number)
    return (sorted(column, key=lambda number: number.y) for column in columns)


def _is_prose(text: list[PdfLine], column: list[_Number]) -> bool:
    """Whether sentences run on from line to line beside a column, as they do not in a table or a list of contents."""
    beside = [line for line in text if column[0].y - _SLACK <= line.y <= column[-1].y + _SLACK]
    runs_on = sum(len(above.words) > 5 and below.text[0].islower() for above, below in pairwise(beside))
    return runs_on >= max(len(beside) / 8, 1)


def _is_clear(column: list[_Number], text: list[PdfLine]) -> bool:
    """Whether next to no word reaches into a column. A title or a wide figure may."""
    left, right = min(number.word.left for number in column), max(number.word.right for number in column)
    crossing = sum(any(word.left < right and word.right > left for word in line.words) for line in text)
    return crossing <= len(text) / 8


def _counts_lines(column: list[_Number], text: list[PdfLine]) -> bool:
    """Whether the numbers go up by one for each line of text. Those of clauses or references go up more slowly."""
    steps = [(below.value - above.value, below.y - above.y) for above, below in pairwise(column)]
    step = max(_STEPS, key=[rise for rise, _ in steps].count)
    gaps = [gap / step for rise, gap in steps if rise == step]
    leading = [below.y - above.y for above, below in pairwise(text) if below.y > above.y + _SLACK]
    return len(gaps) >= 0.75 * len(steps) and bool(leading) and median(gaps) < 1.5 * median(leading)
