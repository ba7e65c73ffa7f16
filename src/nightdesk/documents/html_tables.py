"""Lays an HTML table's cells out on a grid, where a cell that spans rows or columns fills each of its places."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple


class HtmlCell(NamedTuple):
    text: str
    across: int
    down: int
    """How many columns and rows it spans."""


class PlacedCell(NamedTuple):
    cell: HtmlCell
    row: int
    column: int
    """Of its top left place, from 0."""


def read_cell(element: Any, text: str, widest_span: int) -> HtmlCell:
    return HtmlCell(text, min(_span(element, "colspan"), widest_span), min(_span(element, "rowspan"), widest_span))


def _span(element: Any, attribute: str) -> int:
    """From the attribute or, in arXiv's tables that are made of `span` elements, from a class."""
    written = element.get(attribute, "").strip()[:4]
    in_class = re.search(rf"ltx_{attribute}_(\d{{1,3}})", element.get("class", ""))
    if in_class and not written:
        written = in_class[1]
    return max(int(written), 1) if written.isdecimal() else 1


def expand(rows: Sequence[Sequence[HtmlCell]], max_columns: int) -> list[dict[int, PlacedCell]]:
    """For each row, the cell that covers each of its columns."""
    grid: list[dict[int, PlacedCell]] = [{} for _ in rows]
    for row, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in grid[row]:
                column += 1
            columns = range(column, min(column + cell.across, max_columns))
            for covered in grid[row : row + cell.down]:
                covered.update(dict.fromkeys(columns, PlacedCell(cell, row, column)))
            column += cell.across
    return grid
