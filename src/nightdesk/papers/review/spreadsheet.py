"""A review's table as CSV, with each cell's quotes and their places."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from nightdesk.evidence.quotes import Evidence
from nightdesk.papers.registry.export import spreadsheet_text
from nightdesk.papers.review.table import Column, ReviewRow

_ABOUT_THE_PAPER = ("Paper", "Authors", "Year", "Link", "Note")


def csv_path(report: Path) -> Path:
    return report.with_suffix(".csv")


def as_csv(columns: Sequence[Column], rows: Sequence[ReviewRow]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n", quoting=csv.QUOTE_ALL)
    header = list(_ABOUT_THE_PAPER)
    for column in columns:
        header += [column.name, f"{column.name} (quote)", f"{column.name} (place)"]
    writer.writerow(map(spreadsheet_text, header))
    for row in rows:
        writer.writerow(map(spreadsheet_text, _values(row, columns)))
    return text.getvalue()


def _values(row: ReviewRow, columns: Sequence[Column]) -> list[object]:
    paper = row.paper
    note = f"Retracted or withdrawn. {row.problem}" if paper.withdrawn else row.problem
    values: list[object] = [
        paper.title or row.name,
        "; ".join(paper.authors),
        paper.year,
        paper.url or row.origin,
        note,
    ]
    for column in columns:
        if row.states(column):
            cell = row.cells[column.name]
            values += [cell.text, " […] ".join(map(_quote, cell.evidence)), "; ".join(map(_place, cell.evidence))]
        else:
            values += [row.placeholder(column), "", ""]
    return values


def _quote(evidence: Evidence) -> str:
    """A table's row comes with its caption and header, without which it says nothing."""
    return evidence.context if evidence.quote.startswith("|") else evidence.quote


def _place(evidence: Evidence) -> str:
    locator = evidence.locator
    return locator.label.removeprefix(locator.name).removeprefix(", ")
