"""Spreadsheets and CSV files as text: a line for each row, whose number is kept for citations."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import islice, zip_longest
from typing import Any

from nightdesk.decoding import Unreadable
from nightdesk.documents.extracted import MAX_PARTS, MAX_TEXT_BYTES, Extracted, TextPlace, table_row
from nightdesk.text import count

SheetRows = Iterable[tuple[int, list[str]]]
"""Each row's number and cells."""

MAX_ROW = 2**20
"""Excel's own last row."""
_MAX_CELLS = 5_000_000
_SEPARATORS = "\t;,|"
_TITLE_ROWS = 10
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹₩])")
_FIGURE = re.compile(r"[-+($€£¥]{0,2}\d[\d.,:/ -]*[%)€]?")
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_LITERAL = re.compile(r'"[^"]*"|[\\_].')


def from_sheets(sheets: Iterable[tuple[str, SheetRows]]) -> Extracted:
    """A text for each named sheet that is not empty. It stops at the limits, and says where."""
    pages, places, gaps = [], [], []
    rows = cells_seen = characters = 0
    for name, numbered in sheets:
        place = f"sheet {' '.join(name.split())}" if name else ""
        filled: dict[int, list[str]] = {}
        for number, cells in numbered:
            if rows >= MAX_PARTS or characters > MAX_TEXT_BYTES or cells_seen > _MAX_CELLS:
                row = f"{place}, row {number:,}" if place else f"row {number:,}"
                gaps.append(f"it is too long, so nothing from {row} on was read")
                break
            cells_seen += len(cells)
            if any(map(str.strip, cells)):
                filled[number] = [cell.strip() for cell in cells]
                rows, characters = rows + 1, characters + sum(map(len, cells))
        if filled:
            pages.append("\n".join(_lines(filled)))
            places.append(TextPlace(name=place, rows=tuple(filled)))
        if gaps:
            break
    return Extracted(title="", pages=pages, places=places, gaps=gaps)


def _lines(numbered: dict[int, list[str]]) -> Iterator[str]:
    """A line for each row, without empty columns. What stands above the header is plain text, as is a lone column."""
    rows = list(numbered.values())
    header = _header_position(numbered)
    if _names_groups(rows[header : header + 3]):
        header += 1
        rows[header] = _with_groups(rows[header - 1], rows[header])
    for row in rows[:header]:
        yield " ".join(" ".join(row).split())
    used = sorted({column for row in rows[header:] for column, cell in enumerate(row) if cell})
    for row in rows[header:]:
        yield table_row([row[column] for column in used if column < len(row)])


def _header_position(numbered: dict[int, list[str]]) -> int:
    """Which of the rows is the header: the first full one, past any title and notes. With no table, none is."""
    numbers = list(numbered)
    counts = [sum(map(bool, row)) for row in numbered.values()]
    fullest = max(counts[:_TITLE_ROWS])
    start = 0
    for position in range(1, counts.index(fullest) + 1):
        if numbers[position] > numbers[position - 1] + 1 and not _has_figures(numbered[numbers[position]]):
            start = position  # an empty row parts the notes from the table
    full = (position for position in range(start, len(counts)) if counts[position] > max(fullest / 2, 1))
    header = next(full, len(counts))
    is_below_groups = start < header < len(counts) and counts[header - 1] > 1
    return header - 1 if is_below_groups and _names_groups(list(numbered.values())[header - 1 : header + 2]) else header


def _names_groups(rows: list[list[str]]) -> bool:
    """Whether the first of three rows names groups of the columns that the second names, above a row of figures."""
    if len(rows) < 3 or _has_figures(rows[1]) or not _has_figures(rows[2]):
        return False
    return len(set(filter(None, rows[0]))) < sum(map(bool, rows[1]))


def _has_figures(row: list[str]) -> bool:
    return any(map(_FIGURE.fullmatch, row))


def _with_groups(groups: list[str], names: list[str]) -> list[str]:
    """Each column's name after its group's, which a merged cell holds only in its first column."""
    joined, group = [], ""
    for own_group, name in zip_longest(groups, names, fillvalue=""):
        group = own_group or group
        joined.append(f"{group} / {name}" if group and name else name or own_group)
    return joined


def read_csv(text: str, name: str) -> Extracted:
    """Rows are numbered as a spreadsheet shows them."""
    if stated := re.match(r'"?sep=([^\n"])"?[,;\t]*\n', text):  # a line for Excel
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[:50_000], candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        return from_sheets([("", enumerate(reader, 1))])
    except csv.Error:
        problem = f"has an endless cell that reaches line {reader.line_num:,}"
        raise Unreadable(name, problem, "Close the quotation mark that opens it.") from None


def _regularity(sample: str, separator: str) -> int:
    """How many of the first rows a separator splits into the same number of cells, if more than one."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), 100)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0)


def read_xlsx(body: bytes) -> Extracted:
    """Formulas give the values that were saved with them."""
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(body), read_only=True, data_only=True, keep_links=False)
    document = from_sheets((sheet.title, _xlsx_rows(sheet)) for sheet in workbook.worksheets)
    return with_unsaved_formulas(document, _count_unsaved_formulas(body))


def with_unsaved_formulas(document: Extracted, number: int) -> Extracted:
    """The workbook, with a gap if it has formulas that were never calculated, as when a script wrote it."""
    if not number:
        return document
    gap = f"no value is saved for {count(number, 'formula')}; open it in a spreadsheet program and save it again"
    return document.model_copy(update={"gaps": [*document.gaps, gap]})


def _count_unsaved_formulas(body: bytes) -> int:
    """openpyxl gives such a cell as an empty one, so they are counted in the XML."""
    from lxml import etree

    number = 0
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        for name in filter(_WORKSHEET.fullmatch, archive.namelist()):
            for _, row in etree.iterparse(archive.open(name), tag="{*}row", resolve_entities=False):
                for formula in row.iter("{*}f"):
                    cell = formula.getparent()
                    if not cell.findtext("{*}v") and cell.get("t") not in ("str", "inlineStr"):  # a text may be empty
                        number += 1
                row.clear()
    return number


def _xlsx_rows(sheet: Any) -> SheetRows:
    sheet.reset_dimensions()  # some programs state too small a size
    for number, row in enumerate(islice(sheet.iter_rows(), MAX_ROW), 1):
        yield number, ["" if cell.value is None else _shown(cell.value, cell.number_format or "") for cell in row]


def _shown(value: object, number_format: str) -> str:
    """A value with the percent or currency sign that Excel shows, but never rounded. Dates are in ISO form."""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if "%" in _LITERAL.sub("", number_format):
        return f"{value * 100:.12g}%"
    currency = _CURRENCY.search(number_format)
    sign = (currency[1] or currency[2]) if currency else ""
    return f"{value:.15g} {sign}" if sign.isalpha() else f"{sign}{value:.15g}"


warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no text
