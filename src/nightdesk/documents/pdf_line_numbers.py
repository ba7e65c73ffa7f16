"""Drops the line numbers that manuscripts and legal papers have in their margin."""

from itertools import pairwise

from nightdesk.documents.pdf_glyphs import PdfLine, Word

_LEAST_NUMBERS = 4
_STEPS = (1, 5, 10)
_SLACK = 2  # points


def without_line_numbers(lines: list[PdfLine]) -> list[PdfLine]:
    """A page's lines without a column of counting numbers that stands to the left or right of all its text."""
    for end in (0, -1):
        numbered = _numbered_lines(lines, end)
        if numbered:
            kept = slice(1, None) if end == 0 else slice(-1)
            lines = [line._replace(words=line.words[kept]) if n in numbered else line for n, line in enumerate(lines)]
            lines = [line for line in lines if line.words]
    return lines


def _numbered_lines(lines: list[PdfLine], end: int) -> set[int]:
    """The lines whose first word (`end` is 0) or last word (-1) is a line number."""
    ends = {n: line.words[end] for n, line in enumerate(lines) if line.upright}
    numbers = {n: int(word.text.removeprefix("^")) for n, word in ends.items() if _is_number(word)}
    if len(numbers) < _LEAST_NUMBERS:
        return set()
    others = [word for line in lines if line.upright for word in line.words if not _is_number(word)]
    if not others:
        return set()
    stray = len(others) // 100  # a running head or a wide figure may reach into the margin
    if end == 0:
        edge = sorted(word.left for word in others)[stray]
        in_margin = [n for n in numbers if ends[n].right < edge - _SLACK]
    else:
        edge = sorted((word.right for word in others), reverse=True)[stray]
        in_margin = [n for n in numbers if ends[n].left > edge + _SLACK]
    in_margin.sort(key=lambda n: lines[n].y)
    steps = [numbers[below] - numbers[above] for above, below in pairwise(in_margin)]
    counts_up = any(steps.count(step) >= max(_LEAST_NUMBERS - 1, 0.8 * len(steps)) for step in _STEPS)
    return set(in_margin) if counts_up and _beside_prose(lines, in_margin) else set()


def _is_number(word: Word) -> bool:
    digits = word.text.removeprefix("^")
    return digits.isdecimal() and len(digits) <= 5


def _beside_prose(lines: list[PdfLine], numbered: list[int]) -> bool:
    """Whether sentences run on from one line to the next, as they do not in a numbered table, list or contents."""
    top, bottom = lines[numbered[0]].y - _SLACK, lines[numbered[-1]].y + _SLACK
    texts = []
    for line in lines:
        words = [word.text for word in line.words if not _is_number(word)]
        if words and top <= line.y <= bottom:
            texts.append(words)
    runs_on = sum(len(above) > 5 and below[0][0].islower() for above, below in pairwise(texts))
    return runs_on >= max(len(texts) / 5, 1)
