"""Puts a displayed formula, which a PDF gives in scattered pieces, on one line."""

import re
from collections.abc import Sequence
from itertools import pairwise

from nightdesk.documents.pdf_glyphs import PdfLine
from nightdesk.papers.fulltext.pdf_headings import CAPTION

_RELATION = re.compile("[=≈≡≠≤≥<>∈∝∼←→∑∏∫]")
_PROSE_WORD = re.compile(r"[A-Za-z][a-z]{2,}[.,:]?")
_OPERATORS = {"log", "exp", "min", "max", "arg", "sin", "cos", "tan", "tanh", "softmax", "argmax", "argmin", "for"}
_MOST_PIECES = 40


def formula_length(groups: Sequence[list[PdfLine]], body_size: float) -> int:
    """How many of these groups of lines, from the first on, are one displayed formula. 0 if none starts here."""
    pieces: list[PdfLine] = []
    length = 0
    for group in groups[:_MOST_PIECES]:
        is_near = not pieces or abs(group[0].y - pieces[-1].y) < 4 * body_size
        if not is_near or not all(_may_be_formula(line, body_size) for line in group):
            break
        pieces += group
        length += 1
    at_body_size = any(abs(line.size - body_size) < 1.1 for line in pieces)  # not a figure's labels
    return length if at_body_size and any(_RELATION.search(line.text) for line in pieces) else 0


def _may_be_formula(line: PdfLine, body_size: float) -> bool:
    prose = [word for word in line.words if _PROSE_WORD.fullmatch(word.text) and word.text not in _OPERATORS]
    if not line.upright or line.size > 1.5 * body_size or CAPTION.match(line.text):
        return False
    return not prose or (len(prose) < min(len(line.words) / 2, 4) and bool(_RELATION.search(line.text)))


def write_formula(lines: Sequence[PdfLine]) -> str:
    """The pieces in order. A fraction becomes `(a)/(b)`, and what stands under a sum or a product `_(i=1)`."""
    texts = [lines[0].text]
    for above, below in pairwise(lines):
        is_centred = abs(above.left + above.right - below.left - below.right) < above.size
        is_stacked = is_centred and 0.8 < (below.y - above.y) / above.size < 2.6
        if is_stacked and above.text[0] in "∑∏⋃⋂":
            texts[-1] += f"_({below.text})"
        elif is_stacked and below.y - above.y < 1.6 * above.size and not _RELATION.search(above.text + below.text):
            texts[-1] = f"({texts[-1]})/({below.text})"
        else:
            texts.append(below.text)
    return " ".join(texts)
