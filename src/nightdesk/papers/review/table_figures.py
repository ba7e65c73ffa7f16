"""Holds a figure from a paper's table to its row and its column.

A reader quotes a row and names the columns that it used. The checks are then given that row with the other figures
taken out, so a figure from a neighbouring column fails as an invented one does.
"""

from collections.abc import Sequence

from nightdesk.evidence.quotes import Evidence
from nightdesk.papers.fulltext.passages import Piece
from nightdesk.papers.fulltext.tables import is_figure, read_table
from nightdesk.papers.metadata import titles
from nightdesk.text import digest, one_line


class BadQuote(ValueError):
    """A quote that cannot be used. Its text tells the reader how to mend it."""


def as_checked(evidence: Evidence, piece: Piece, named_columns: Sequence[str]) -> Evidence:
    """The evidence as the checks should see it: for a table's rows, with the figures of the named columns only."""
    if piece.block.kind == "aside" and piece.block.caption and evidence.quote not in piece.block.caption:
        raise BadQuote("that table has lost its columns, so quote a sentence that gives the figure, or leave it out")
    quoted = [line for line in evidence.quote.split("\n") if line.startswith("|")]
    if piece.block.kind != "table" or not quoted:
        return evidence
    header_line, *lines = [line for line in piece.passage.text.split("\n") if line.startswith("|")]
    header, *rows = read_table("\n".join([header_line, *lines]))
    quoted_rows = [number for number, line in enumerate(lines) if line in quoted]
    if not quoted_rows:
        return evidence
    named = {position for name in named_columns for position in _positions(name, header)}
    with_figures = {position for number in quoted_rows for position, cell in enumerate(rows[number]) if is_figure(cell)}
    labels = {0} | (set(range(len(header))) - with_figures)
    shown_rows = sorted({*quoted_rows, *_group_rows(rows, quoted_rows)})
    kept = sorted(named | labels)
    narrowed = "\n".join(_line(row, kept) for row in [header, *(rows[number] for number in shown_rows)])
    context = "\n".join(filter(None, [piece.block.caption, narrowed]))
    return evidence.model_copy(
        update={"id": "e" + digest(evidence.id, narrowed, length=7), "quote": narrowed, "context": context}
    )


def _positions(name: str, header: Sequence[str]) -> list[int]:
    """Where the column of that name is. A name that two columns share in full stands for both."""
    wanted = titles.words(name)
    same = [position for position, heading in enumerate(header) if one_line(heading) == one_line(name)]
    same = same or [position for position, heading in enumerate(header) if wanted and titles.words(heading) == wanted]
    if not same:
        headings = "; ".join(filter(None, header))
        raise BadQuote(f"the table has no column “{one_line(name, 60)}”. Its columns are: {one_line(headings, 600)}")
    return same


def _group_rows(rows: Sequence[Sequence[str]], quoted: Sequence[int]) -> set[int]:
    """For each quoted row, the nearest one above that only names a group, such as "Test set"."""
    groups, nearest = set(), None
    for number, row in enumerate(rows):
        if number in quoted and nearest is not None:
            groups.add(nearest)
        if not any(row[1:]):
            nearest = number
    return groups


def _line(row: Sequence[str], positions: Sequence[int]) -> str:
    return f"| {' | '.join(row[position] for position in positions if position < len(row))} |"
