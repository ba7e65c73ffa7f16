"""Key Results with no model: figures from the paper's own tables, each under the names of its row and its column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nightdesk.evidence.quotes import Evidence, cite_span
from nightdesk.evidence.sources import Passage
from nightdesk.papers.fulltext.passages import Piece
from nightdesk.papers.fulltext.tables import is_blank, is_figure, read_table

_MOST_TABLES, _MOST_ROWS, _ROWS_A_TABLE = 3, 12, 6
_ABOUT_RESULTS = re.compile(
    r"result|perform|accura|score|compar|evaluat|\bBLEU|\bF1\b|success|outperform", re.IGNORECASE
)
_ABOUT_SETUP = re.compile(
    r"statistics|hyper-?param|number of|overview|composition|configuration|examples", re.IGNORECASE
)
_ABOUT_VARIANTS = re.compile(r"ablation|variation|variant|effect of|different", re.IGNORECASE)
_LOWER_IS_BETTER = re.compile(
    r"↓|error|perplexit|\bPPL|\bloss|\bcost|latency|\btime\b|\bWER|\bFID|\bR?MSE", re.IGNORECASE
)
_NOT_A_RESULT = re.compile(r"param|\bsize|\bsteps|\byear|#|layers", re.IGNORECASE)
_CITATION = re.compile(r" ?\[[\d, ]{1,30}\]| ?\([^()]{0,60}(?:(?:19|20)\d\d[a-z]?|, )\)")


@dataclass(frozen=True)
class KeyResult:
    metric: str
    result: str
    evidence: list[Evidence]


@dataclass(frozen=True)
class _Row:
    label: str
    group: str
    cells: list[str]
    line: str


class ResultTable:
    def __init__(self, piece: Piece, names: Sequence[str]) -> None:
        self.passage: Passage = piece.passage
        self.caption, self._role = piece.block.caption, piece.block.role
        own = "|".join([*map(re.escape, names), r"ours?", "proposed", "this (?:work|paper)"])
        self._own = re.compile(rf"(?<![^\W_])(?:{own})(?![^\W_])", re.IGNORECASE)
        self._lines = [line for line in self.passage.text.split("\n") if line.startswith("| ")]
        self._header, *self._body = read_table("\n".join(self._lines))
        self._columns = [n for n in range(1, len(self._header)) if self._holds_figures(n)]

    @property
    def name(self) -> str:
        found = re.match(r"(?i:table) ?[A-Z]?[\dIVX]+(\.\d+)?", self.caption)
        return found[0] if found else ""

    @property
    def worth(self) -> float:
        """How likely it is to hold the paper's main results. Positive if it holds any."""
        if not self._columns or self._role in ("appendix", "related"):
            return 0
        opening = self.caption.removeprefix(self.name)[2:].partition(". ")[0]
        named = bool(self._own_rows or self._own_columns)
        hints = 2 * named + 2 * bool(_ABOUT_RESULTS.search(self.caption)) + (self._role == "results")
        return hints - 3 * bool(_ABOUT_SETUP.search(opening)) - 0.9 * bool(_ABOUT_VARIANTS.search(opening))

    def results(self) -> Iterator[KeyResult]:
        if self._own_rows and len(self._own_rows) < len(self._rows):
            yield from map(self._down, self._columns)
        else:
            yield from map(
                self._across, self._rows if len(self._rows) <= _ROWS_A_TABLE else self._rows[-_ROWS_A_TABLE:]
            )

    def _holds_figures(self, column: int) -> bool:
        cells = [row[column] for row in self._body if not is_blank(row[column])]
        name = self._header[column]
        return bool(name) and 2 * sum(map(is_figure, cells)) > len(cells) and not _NOT_A_RESULT.search(name)

    @cached_property
    def _rows(self) -> list[_Row]:
        rows, group = [], ""
        for cells, line in zip(self._body, self._lines[1:], strict=True):
            if not any(cells[1:]):
                group = cells[0]
            elif cells[0] and any(is_figure(cells[column]) for column in self._columns):
                details = [
                    f"{name}: {cell}" if name else cell
                    for name, cell in list(zip(self._header, cells, strict=True))[1 : self._columns[0]]
                    if not is_blank(cell)
                ]
                label = f"{self._header[0]} {cells[0]}" if is_figure(cells[0]) else _CITATION.sub("", cells[0])
                rows.append(_Row(f"{label} ({', '.join(details)})" if details else label, group, cells, line))
        labels = [(row.group, row.label) for row in rows]
        return [row for row in rows if labels.count((row.group, row.label)) == 1]  # else it names no one row

    @cached_property
    def _own_rows(self) -> list[_Row]:
        own = {row.label for row in self._rows if self._own.search(f"{row.group} {row.cells[0]}")}
        return [row for row in self._rows if row.label in own]

    @cached_property
    def _own_columns(self) -> list[int]:
        return [column for column in self._columns if self._own.search(self._header[column])]

    def _down(self, column: int) -> KeyResult:
        """Systems are rows: the authors' best in this column, and the best of the rest."""
        sign = -1 if _LOWER_IS_BETTER.search(self._header[column]) or self._is_about_losses else 1
        filled = [row for row in self._rows if is_figure(row.cells[column])]
        sides = [[row for row in filled if (row in self._own_rows) == own] for own in (True, False)]
        rows = [max(side, key=lambda row: sign * _value(row.cells[column])) for side in sides if side]
        result = "; ".join(f"{self._label(row)}: {_CITATION.sub('', row.cells[column])}" for row in rows)
        return self._result(self._header[column], result if sides[0] else "", rows)

    def _across(self, row: _Row) -> KeyResult:
        """Systems are columns, or it is not known which: the row itself, or its best two if it is long."""
        columns = [column for column in self._columns if is_figure(row.cells[column])]
        if len(columns) > 4 and 1 < len(self._own_columns) < len(self._columns):
            sign = -1 if _LOWER_IS_BETTER.search(row.label) or self._is_about_losses else 1
            sides = [[n for n in columns if (n in self._own_columns) == own] for own in (True, False)]
            columns = [max(side, key=lambda n: sign * _value(row.cells[n])) for side in sides if side]
        cells = (f"{self._header[column]}: {_CITATION.sub('', row.cells[column])}" for column in columns[:8])
        return self._result(self._label(row), "; ".join(cells), [row])

    @property
    def _is_about_losses(self) -> bool:
        return bool(_LOWER_IS_BETTER.search(self.caption[:50]))

    def _label(self, row: _Row) -> str:
        repeats = sum(other.label == row.label for other in self._rows) > 1
        return f"{row.group} / {row.label}" if repeats and row.group else row.label

    def _result(self, metric: str, result: str, rows: list[_Row]) -> KeyResult:
        evidence = []
        for row in rows:
            start = self.passage.text.index(row.line)
            evidence.append(cite_span(self.passage, start, start + len(row.line)))
        return KeyResult(f"{metric} ({self.name})" if self.name else metric, result, evidence)


def main_results(pieces: Sequence[Piece], names: Sequence[str]) -> list[tuple[ResultTable, list[KeyResult]]]:
    """From the tables most likely to hold them, in the paper's order."""
    tables = [ResultTable(piece, names) for piece in pieces if piece.block.kind == "table"]
    best = max((table.worth for table in tables), default=0)
    likely = sorted((table for table in tables if table.worth > max(0, best - 1.5)), key=lambda table: -table.worth)
    found: dict[ResultTable, list[KeyResult]] = {}
    for table in likely:
        room = _MOST_ROWS - sum(map(len, found.values()))
        results = [result for result in table.results() if result.result][:_ROWS_A_TABLE]
        if results and len(results) <= room and len(found) < _MOST_TABLES:
            found[table] = results
    return [(table, found[table]) for table in tables if table in found]


def _value(cell: str) -> float:
    """Only to choose between figures. What is shown is the cell itself."""
    found = re.search(r"([-−]?)(\d*\.?\d+)(?:\D{1,8}10\^\{?([-−]?\d{1,2}))?", cell.replace(",", ""))
    if not found:
        return 0
    return float(found[2]) * (-1 if found[1] else 1) * 10.0 ** int((found[3] or "0").replace("−", "-"))
