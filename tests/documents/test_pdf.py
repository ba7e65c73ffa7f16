import pytest

from nightdesk.decoding import Unreadable
from nightdesk.documents import pdf_ocr
from nightdesk.documents.extract import extract
from nightdesk.documents.passages import split_passages
from nightdesk.documents.released import text_as_cited
from nightdesk.evidence.sources import Locator
from nightdesk.text import digest
from tests.support.pdfs import Text, flow, make_pdf, scanned

PROSE = " ".join(["We counted the moths that came to each of the lamps and then let every one of them go."] * 20)
FILE = Locator(kind="file", source="a.pdf", content_hash="")


def numbered(x, every=1):
    lines = flow(PROSE, width=70)[:-1]
    numbers = [Text(str(n), x, line.y, 7) for n, line in enumerate(lines, 98) if n % every == 0]
    return lines, numbers


@pytest.mark.parametrize(
    ("x", "every", "drawn_with_lines"), [(40, 1, True), (40, 1, False), (560, 1, True), (40, 5, True)]
)
def test_line_numbers_in_a_margin_are_dropped(x, every, drawn_with_lines):
    lines, numbers = numbered(x, every)
    items = sorted(numbers + lines, key=lambda item: (item.y, item.x)) if drawn_with_lines else numbers + lines
    assert extract(make_pdf([items])).text == " ".join(line.text for line in lines)


def test_line_numbers_between_two_columns_are_dropped():
    lines = flow(PROSE, x=60, width=45) + flow(PROSE, x=330, width=45)
    items = [item for n, line in enumerate(lines, 1) for item in (Text(str(n), line.x - 20, line.y, 6), line)]
    assert not any(map(str.isdigit, extract(make_pdf([items])).text))


def test_the_numbers_of_clauses_stay():
    clauses = [[Text(str(n), 50, 50 * n), *flow(PROSE[:260], y=50 * n)] for n in range(1, 7)]
    assert "5 We counted" in extract(make_pdf([[item for clause in clauses for item in clause]])).text


def test_the_releases_citation_of_a_page_with_line_numbers_still_finds_its_text():
    lines, numbers = numbered(40)
    items = [item for pair in zip(numbers, lines, strict=True) for item in pair]
    released = " ".join(item.text for item in items)
    assert text_as_cited(FILE.model_copy(update={"content_hash": digest(released)}), make_pdf([items])) == released


def test_a_table_keeps_its_numbered_rows_and_is_one_passage_with_its_header_and_caption():
    rows = [("Rank", "Lamp", "Moths"), *((str(n), f"Lamp {n}", str(9 * n)) for n in range(1, 7))]
    cells = [
        Text(cell, 40 + 90 * x, 400 + 14 * y + 6 * bool(y)) for y, row in enumerate(rows) for x, cell in enumerate(row)
    ]
    document = extract(make_pdf([[*flow(PROSE), *cells, Text("Table 1: Moths by lamp.", 72, 520)]]))
    table = "\n".join([*map(" ".join, rows), "Table 1: Moths by lamp."])
    assert any(table in passage.text for passage in split_passages(document, FILE))


@pytest.mark.skipif(not pdf_ocr.has_tesseract(), reason="Tesseract is not installed")
def test_a_scanned_page_is_read_and_marked():
    body = scanned(
        make_pdf(["This page has real text.", [Text("The boiler is serviced every March.", 72, 100, 14)]]), 2
    )
    found = split_passages(extract(body), FILE)
    assert [(passage.text, passage.locator.page, passage.locator.ocr) for passage in found] == [
        ("This page has real text.", 1, False),
        ("The boiler is serviced every March.", 2, True),
    ]


def test_without_tesseract_a_scan_is_named_as_not_read(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert extract(scanned(make_pdf(["Text.", "More."]), 2)).gaps == [
        "page 2 is a scan, and Tesseract is not installed"
    ]
    with pytest.raises(Unreadable, match="Install Tesseract"):
        extract(scanned(make_pdf(["Text."]), 1))
