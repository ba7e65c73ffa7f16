"""Finds a table's columns from where its words stand. A table whose columns are in doubt is not made one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nightdesk.documents.pdf_glyphs import PdfLine, Rule
from nightdesk.papers.fulltext.tables import is_blank, is_figure, write_table

_MAX_LINES, _MAX_WORDS, _MAX_COLUMNS = 120, 100, 30


class PdfCell(NamedTuple):
    text: str
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlap(self, other: "PdfCell") -> float:
        return min(self.right, other.right) - max(self.left, other.left)


def cells(line: PdfLine, gap: float = 0.62) -> list[PdfCell]:
    """A line's words, parted wherever a gap is wider than `gap` times the type's size."""
    found: list[PdfCell] = []
    for word in line.words:
        if found and word.left - found[-1].right < gap * line.size:
            found[-1] = PdfCell(f"{found[-1].text} {word.text}", found[-1].left, word.right)
        else:
            found.append(PdfCell(word.text, word.left, word.right))
    return found


def is_data_row(line: PdfLine) -> bool:
    return line.upright and any(is_figure(cell.text) for cell in cells(line)[1:])


def pdf_table(lines: Sequence[PdfLine], rules: Sequence[Rule]) -> str | None:
    """The lines as a table, if every figure in them falls in one column that has a name of its own."""
    if len(lines) > _MAX_LINES or any(len(line.words) > _MAX_WORDS for line in lines):
        return None
    start = _first_body_line(lines, rules)
    body = [line for line in lines[start:] if line.upright or not any(map(str.isdigit, line.text))]
    data = [cells(line) for line in body if is_data_row(line)]
    columns = _columns(data)
    if not start or not 1 < len(columns) <= _MAX_COLUMNS:
        return None
    rows = []
    for line in body:
        row = _row(cells(line), columns) if is_data_row(line) else [line.text] + [""] * (len(columns) - 1)
        if row is None or (not is_data_row(line) and len(cells(line)) > 2):  # a second header: two tables in one
            return None
        rows.append(row)
    levels = _levels(lines[:start])
    headers = [_header(level, columns, rules, lowest=level is levels[-1]) for level in levels]
    names = [
        " ".join(header[number] for header in headers).strip()
        for number in range(1, len(columns))
        if any(is_figure(row[number]) for row in rows)
    ]
    return write_table(headers, rows) if all(names) and len(set(names)) == len(names) else None


def _first_body_line(lines: Sequence[PdfLine], rules: Sequence[Rule]) -> int:
    """The header ends at the first rule across the table, else at the first row of figures. 0 if there is none."""
    first = next((number for number, line in enumerate(lines) if number and is_data_row(line)), 0)
    if not first:
        return 0
    row, top = lines[first], min(line.y for line in lines)
    across = [rule.y for rule in rules if rule.y > top and rule.left < row.left + 3 and rule.right > row.right - 3]
    ruled = next((number for number, line in enumerate(lines) if line.y > min(across, default=1e9)), 0)
    if ruled and ruled <= first and all(len(cells(line)) < 3 for line in lines[ruled:first]):
        return ruled
    if is_data_row(lines[0]) and ruled != first:
        return 0
    above = lines[first - 1]
    set_apart = above.left < row.left + row.size or any(lines[first - 2].y < y < above.y for y in across)
    names_first_group = first > 1 and len(cells(above)) == 1 and set_apart
    return first - 1 if names_first_group else first


def _columns(rows: list[list[PdfCell]]) -> list[PdfCell]:
    """The columns: the cells of the fullest row, widened by each other cell that lies in one column or in none."""
    columns: list[PdfCell] = []
    for cell in (cell for row in sorted(rows, key=len, reverse=True) for cell in row):
        touched = [number for number, column in enumerate(columns) if column.overlap(cell) > 0]
        if not touched:
            columns.append(cell)
        elif len(touched) == 1:
            column = columns[touched[0]]
            columns[touched[0]] = PdfCell("", min(column.left, cell.left), max(column.right, cell.right))
    return sorted(columns, key=lambda column: column.left)


def _row(found: list[PdfCell], columns: list[PdfCell]) -> list[str] | None:
    """Each cell's text in its column, or None if a figure's column is in doubt."""
    row = [""] * len(columns)
    for cell in found:
        touched = [number for number, column in enumerate(columns) if column.overlap(cell) > 0]
        if not touched:  # it has no width
            return None
        if is_figure(cell.text) and (len(touched) > 1 or (touched[0] and not is_blank(row[touched[0]]))):
            return None
        row[touched[0]] = f"{row[touched[0]]} {cell.text}".strip()
    return row


def _levels(lines: Sequence[PdfLine]) -> list[list[PdfLine]]:
    """Header lines by height, from the top. Turned labels are the lowest level."""
    levels: list[list[PdfLine]] = []
    for line in sorted((line for line in lines if line.upright), key=lambda line: line.y):
        if not levels or line.y - levels[-1][0].y > line.size / 3:
            levels.append([])
        levels[-1].append(line)
    turned = [line for line in lines if not line.upright]
    return [*levels, turned] if turned else levels


def _header(level: list[PdfLine], columns: list[PdfCell], rules: Sequence[Rule], lowest: bool) -> list[str]:
    """What one level of the header calls each column. Above the lowest level, a name may span columns."""
    size, y = level[0].size, level[0].y
    found = sorted((cell for line in level for cell in cells(line)), key=lambda cell: cell.left)
    spans = [_under(cell, columns) for cell in found]
    if not lowest:
        below = [PdfCell("", rule.left, rule.right) for rule in rules if 0 < rule.y - y < size]
        tiled = _tiling(found, columns, size)
        for number, cell in enumerate(found):
            spans[number] = _underlined(cell, found, below, columns) or (tiled[number] if tiled else spans[number])
    header = [""] * len(columns)
    for cell, span in zip(found, spans, strict=True):
        for number in span:
            header[number] = f"{header[number]} {cell.text}".strip()
    return header


def _underlined(cell: PdfCell, level: list[PdfCell], rules: list[PdfCell], columns: list[PdfCell]) -> list[int]:
    """The columns below the rule that underlines this header cell and no other."""
    for rule in rules:
        above = [other for other in level if rule.overlap(other) > 0]
        if above == [cell] and rule.left > columns[0].right:
            return [number for number, column in enumerate(columns) if rule.left < column.middle < rule.right]
    return []


def _under(cell: PdfCell, columns: list[PdfCell]) -> list[int]:
    """The columns that a header cell stands over, or else the nearest."""
    overlaps = [column.overlap(cell) for column in columns]
    covered = [n for n, column in enumerate(columns) if overlaps[n] > 0.3 * (column.right - column.left)]
    return covered or [overlaps.index(max(overlaps))]


def _tiling(found: list[PdfCell], columns: list[PdfCell], size: float) -> list[list[int]] | None:
    """Spans that are each centred under their heading and, side by side, reach the last column or the one before."""
    labels = [cell for cell in found if cell.middle < columns[0].right]
    spans = [[0] for _ in labels]
    for first in (1, 2, 3):
        edges = [first]
        for cell in found[len(labels) :]:
            errors = {
                end + 1: abs((columns[edges[-1]].left + columns[end].right) / 2 - cell.middle)
                for end in range(edges[-1], len(columns))
            }
            if not errors or min(errors.values()) > 0.8 * size:
                break
            edges.append(min(errors, key=errors.__getitem__))
        else:
            spare_columns = 1 if len(edges) > 2 else 0
            if edges[-1] >= len(columns) - spare_columns:
                return spans + [list(range(start, end)) for start, end in pairwise(edges)]
    return None
