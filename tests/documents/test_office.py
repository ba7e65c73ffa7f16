import csv
import gzip
import io
import struct
import subprocess
import sys
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.decoding import Unreadable
from nightdesk.documents import office, sheets
from nightdesk.documents.extract import extract
from nightdesk.documents.formats import is_readable
from nightdesk.documents.passages import split_passages
from nightdesk.documents.released import text_as_cited
from nightdesk.documents.superscripts import rewrite_parts
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator
from tests.documents.office_parts import with_parts, word_part
from tests.support.office import (
    make_docx,
    make_epub,
    make_notebook,
    make_opendocument,
    make_pptx,
    make_xlsx,
    zipped,
)

FACT = "Keys are rotated every 45 days."
ROWS = [["Secret", "Rule"], ["Tokens", "None"], [], ["Keys", FACT]]
FILE = Locator(kind="file", source="f", content_hash="")


def ods_row(*cells, repeated=1):
    written = "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in cells)
    rest = '<table:table-cell table:number-columns-repeated="16000"/>'
    return f'<table:table-row table:number-rows-repeated="{repeated}">{written}{rest}</table:table-row>'


def odp_slide(title, text):
    box = "<draw:frame {}><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>".format
    return "<draw:page>" + box('presentation:class="title"', title) + box("", text) + "</draw:page>"


ODS_ROWS = ods_row("Secret", "Rule") + ods_row(repeated=5) + ods_row("Keys", FACT) + ods_row(repeated=1_048_000)
FILES = {
    "a.docx": (make_docx("# Scope", "All staff.", "# Keys", FACT), "f, §Keys"),
    "a.odt": (
        make_opendocument("text", f'<text:h text:outline-level="1">Keys</text:h><text:p>{FACT}</text:p>'),
        "f, §Keys",
    ),
    "a.rtf": (rb"{\rtf1\ansi Keys are {\b rotated} every 45 days.\par}", "f"),
    "a.epub": (make_epub("<h1>One</h1><p>First.</p>", f"<h1>Keys</h1><p>{FACT}</p>"), "f, §Keys"),
    "a.pptx": (make_pptx(("Scope", "All staff."), ("", ""), ("Keys", FACT)), "f, §Keys, slide 3"),
    "b.pptx": (make_pptx(("Scope", "All staff."), ("", FACT)), "f, slide 2"),
    "a.odp": (
        make_opendocument("presentation", odp_slide("Scope", "All") + odp_slide("Keys", FACT)),
        "f, §Keys, slide 2",
    ),
    "a.xlsx": (make_xlsx(Empty=[], Rules=ROWS), "f, sheet Rules, row 4"),
    "a.ods": (
        make_opendocument("spreadsheet", f'<table:table table:name="Rules">{ODS_ROWS}</table:table>'),
        "f, sheet Rules, row 7",
    ),
    "a.csv": ("\n".join(map(",".join, ROWS)).encode(), "f, row 4"),
    "a.ipynb": (make_notebook(("markdown", "# Keys"), ("code", ""), ("markdown", FACT)), "f, §Keys, cell 3"),
}


def passages(body, name, **how):
    return split_passages(extract(body, name=name, **how), FILE)


def citations(found, quote):
    return [evidence.locator.label for passage in found if (evidence := cite(passage, quote))]


@pytest.mark.parametrize("name", FILES)
def test_a_quote_is_cited_by_its_heading_slide_row_or_cell(name):
    body, label = FILES[name]
    assert is_readable(name.upper())
    assert citations(passages(body, name), FACT) == [label]


@pytest.mark.parametrize(
    ("name", "media_type"), [("a.docx", "application/octet-stream"), ("a.xlsx", "text/html"), ("a.csv", "text/csv")]
)
def test_a_download_with_no_suffix_is_known_by_its_bytes_or_media_type(name, media_type):
    body, label = FILES[name]
    assert citations(passages(body, "https://site.test/get?id=1", media_type=media_type), FACT) == [label]


def test_a_page_that_shows_a_csv_file_is_a_page():
    page = f"<!doctype html><html><body><p>{FACT}</p></body></html>".encode()
    assert extract(page, "text/html", name="https://site.test/blob/a.csv").text == FACT


def test_words_text_has_no_escapes_and_its_tables_have_rows():
    text = extract(make_docx("Set max_size to 2 * 3 [see A].", [["Plan", "Price"], ["A|B", "5"]])).text
    assert text == "Set max_size to 2 * 3 [see A].\n\n| Plan | Price |\n| A\\|B | 5 |"


def commented_workbook():
    workbook, saved = openpyxl.load_workbook(io.BytesIO(make_xlsx(A=[["All staff."]]))), io.BytesIO()
    workbook["A"]["A1"].comment = openpyxl.comments.Comment(FACT, "Ann")
    workbook.save(saved)
    return saved.getvalue()


WORD = make_docx("# Scope", "All staff.")
IN_TWO_RUNS = f"<w:p><w:r><w:t>{FACT[:11]}</w:t></w:r><w:r><w:t>{FACT[11:]}</w:t></w:r></w:p>"
ANNOTATED = f"<text:p>All staff.<office:annotation><text:p>{FACT}</text:p></office:annotation></text:p>"
SLIDE_COMMENTS = f'<p:cmLst xmlns:p="p"><p:cm><p:text>{FACT}</p:text></p:cm></p:cmLst>'
ODT_STYLES = f'<styles xmlns="s"><master-page><footer><p>{FACT}</p></footer></master-page></styles>'
COMMENTED = {
    "a.docx": with_parts(WORD, {"word/comments.xml": word_part("comments", f"<w:comment>{IN_TWO_RUNS}</w:comment>")}),
    "a.odt": make_opendocument("text", ANNOTATED),
    "a.xlsx": commented_workbook(),
    "a.pptx": with_parts(make_pptx(("Scope", "All staff.")), {"ppt/comments/comment1.xml": SLIDE_COMMENTS}),
}
WITH_HEADERS = {
    "a.docx": with_parts(WORD, {f"word/header{n}.xml": word_part("hdr", IN_TWO_RUNS) for n in (1, 2)}),
    "a.odt": with_parts(make_opendocument("text", "<text:p>All staff.</text:p>"), {"styles.xml": ODT_STYLES}),
}


@pytest.mark.parametrize("name", COMMENTED)
def test_a_comment_is_read_and_cited_as_one(name):
    assert citations(passages(COMMENTED[name], name), FACT) == ["f, comments"]


@pytest.mark.parametrize("name", WITH_HEADERS)
def test_a_page_header_is_read_once(name):
    assert citations(passages(WITH_HEADERS[name], name), FACT) == ["f, page header or footer"]


def saved_by_libreoffice(suffix):
    return gzip.decompress((Path(__file__).parent / "files" / f"commented.{suffix}.gz").read_bytes())


@pytest.mark.parametrize("suffix", ["doc", "rtf", "xls", "ppt"])
def test_a_comment_in_an_older_format_is_read_and_cited_as_one(suffix):
    found = passages(saved_by_libreoffice(suffix), f"a.{suffix}")
    assert citations(found, "Since May it is 30 days, café.") == ["f, comments"]
    assert "45" in found[0].text


@pytest.mark.parametrize(("suffix", "box"), [("doc", "f, text box"), ("rtf", "f")])
def test_headers_and_text_boxes_in_an_older_format_are_read_once(suffix, box):
    document = extract(saved_by_libreoffice(suffix), name=f"a.{suffix}")
    assert "HEADER Draft only\n\nFOOTER text" in document.pages
    assert [document.text.count(words) for words in ("HEADER", "BOX words", "FOOTNOTE words")] == [1, 1, 1]
    assert [each.locator.label for each in split_passages(document, FILE) if "BOX" in each.text] == [box]


def test_a_comment_in_rtf_keeps_its_braces_and_its_code_page():
    body = rb"{\rtf1\ansi\ansicpg1251 Text.{\*\annotation \'e4\'e0 {\b \}} a\\} More.\par}"
    assert extract(body, name="a.rtf").pages == ["Text. More.", "да } a\\"]


def test_comments_that_cannot_be_read_are_named():
    binary = with_parts(make_xlsx(A=ROWS), {"xl/comments1.bin": ""})
    assert extract(binary, name="a.xlsx").gaps == ["its comments were not read; save it as .xlsx"]


def test_formulas_with_no_saved_value_are_named_as_not_read():
    gap = "no value is saved for 1 formula; open it in a spreadsheet program and save it again"
    assert extract(make_xlsx(A=[["Days", "=40+5"]])).gaps == [gap]
    row = ods_row("Days").replace("</table:table-row>", '<table:table-cell table:formula="of:=1"/></table:table-row>')
    assert extract(make_opendocument("spreadsheet", f"<table:table>{row}</table:table>")).gaps == [gap]
    with pytest.raises(Unreadable, match=gap):
        extract(make_xlsx(A=[["=40+5"]]))


def test_a_formula_with_a_saved_value_gives_it_even_if_that_is_an_empty_text():
    cells = '<c r="A1"><f>40+5</f><v>45</v></c><c r="B1" t="str"><f>""</f><v></v></c>'
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<worksheet xmlns="{space}"><sheetData><row r="1">{cells}</row></sheetData></worksheet>'
    document = extract(with_parts(make_xlsx(A=[]), {"xl/worksheets/sheet1.xml": sheet}))
    assert (document.text, document.gaps) == ("45", [])


def test_cells_show_their_percent_currency_and_date():
    row = [(0.07, "0%"), (1250.5, '"$"#,##0.00'), (3, "#,##0 [$€-407]"), (4, '0 "%"'), date(2024, 1, 2), 0.1 + 0.2]
    assert extract(make_xlsx(A=[row])).text == "| 7% | $1250.5 | €3 | 4 | 2024-01-02 | 0.3 |"


def test_every_passage_of_a_long_sheet_has_the_header_and_not_the_title_above_it():
    rows = [["Price list"], [], ["Item", "Price"], *([f"item {n}", n] for n in range(100))]
    title, *others = passages(make_xlsx(A=rows), "a.xlsx")
    assert title.text == "Price list"
    assert len(others) > 2
    assert all(passage.text.startswith("| Item | Price |\n| item") for passage in others)
    assert citations(others, "| item 57 | 57 |") == ["f, sheet A, row 61"]


@pytest.mark.parametrize(
    ("above", "header"),
    [
        ("Exported by,Ann\nFrom,Sales\n\nItem,Q1,Q2", "| Item | Q1 | Q2 |"),
        (",2023,,2024\nItem,Q1,Q2,Q1,Q2", "| Item | 2023 / Q1 | 2023 / Q2 | 2024 / Q1 | 2024 / Q2 |"),
        (",Q1,Q2\n", "|  | Q1 | Q2 |"),
    ],
)
def test_the_header_is_found_below_notes_and_names_its_groups(above, header):
    row = "Desk" + ",7" * (header.count("|") - 2)
    assert passages(f"{above}\n{row}".encode(), "a.csv")[-1].text.startswith(f"{header}\n| Desk")


_CELLS = st.text("ab1 ,;é", min_size=1, max_size=6).filter(lambda cell: cell == " ".join(cell.split()))


@given(
    st.lists(st.lists(_CELLS, min_size=3, max_size=3), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_csv_file_reads_the_same_however_it_was_saved(rows, separator, encoding, line_end):
    rows = [["Name", "Size", "Note"], *rows]
    saved = io.StringIO(newline="")
    csv.writer(saved, delimiter=separator, lineterminator=line_end).writerows(rows)
    text = extract(saved.getvalue().encode(encoding), name="a.csv").text
    assert text == "\n".join(f"| {' | '.join(row)} |" for row in rows)


def test_rows_past_the_limit_are_named_as_not_read(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_PARTS", 2)
    assert extract(make_xlsx(Rules=ROWS)).gaps == ["it is too long, so nothing from sheet Rules, row 3 on was read"]


def test_a_notebook_gives_its_code_and_printed_output_but_no_images():
    picture = {"data": {"image/png": "iVBOR" * 999, "text/plain": ["<Figure size 640x480>"]}}
    body = make_notebook(
        ("markdown", "![plot](data:image/png;base64,iVBOR)"), ("code", "print(x)", {"text": ["12.5\n"]}, picture)
    )
    assert extract(body, name="a.ipynb").pages == ["![plot]()", "```python\nprint(x)\n```\n\n```output\n12.5\n```"]


def test_a_long_output_that_is_cut_is_named():
    body = make_notebook(("markdown", "Training."), ("code", "train()", {"text": ["loss 0.5\n"] * 1000}))
    assert extract(body, name="a.ipynb").gaps == ["only the start of a long output was read (cell 2)"]


def with_raised_digits(deck):
    raised = b'</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>32'
    return rewrite_parts(deck, r"ppt/slides/.*", lambda part: part.replace(b" RAISED", raised))


RAISED_RUN = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{}</w:t></w:r>'
POWER = f"<w:body><w:p><w:r><w:t>2</w:t></w:r>{RAISED_RUN.format(3)}{RAISED_RUN.format(2)}</w:p></w:body>"
RAISED_STYLE = (
    '<s:style xmlns:s="urn:oasis:names:tc:opendocument:xmlns:style:1.0" s:name="T1">'
    '<s:text-properties s:text-position="super 58%"/></s:style>'
)
POWERS = {
    "a.docx": with_parts(WORD, {"word/document.xml": word_part("document", POWER)}),
    "a.odt": make_opendocument(
        "text", RAISED_STYLE + '<text:p>2<text:span text:style-name="T1">32</text:span></text:p>'
    ),
    "a.pptx": with_raised_digits(make_pptx(("Rows", "2 RAISED"))),
    "a.epub": make_epub("<p>2<sup>32</sup></p>"),
    "a.rtf": rb"{\rtf1\ansi 2{\super\fs24 32}\par}",
}


@pytest.mark.parametrize("name", POWERS)
def test_a_superscript_makes_no_new_figure(name):
    assert extract(POWERS[name], name=name).pages[0].endswith("2^32")


def understated(body):
    """The archive, with its last member said to be of 10 bytes."""
    entry = body.rindex(b"PK\x01\x02")
    return body[: entry + 24] + struct.pack("<I", 10) + body[entry + 28 :]


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("cut.docx", make_docx(FACT)[:200], "it is corrupt"),
        ("empty.docx", make_docx(), "it has no text"),
        ("large.docx", make_docx("a" * 200_000), "it expands past the limit"),
        ("lying.docx", understated(make_docx("a" * 200_000)), "it is corrupt"),
        ("notes.zip", zipped({"notes.txt": FACT}), "it is an archive"),
        ("torn.ipynb", b'{"cells": [\n{', "it is not valid JSON at line 2"),
        ("list.ipynb", b"[1]", "it is not laid out as a notebook"),
        ("open.csv", b'a,b\n"' + b"x\n" * 70_000, "it has an endless cell"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_gives_no_text_says_why(name, body, reason, monkeypatch):
    monkeypatch.setattr(office, "MAX_EXPANDED_BYTES", 100_000)
    with pytest.raises(Unreadable, match=name) as caught:
        extract(body, name=name)
    assert caught.value.reason.startswith(reason)


@given(st.sampled_from(sorted(FILES)), st.integers(0, 10_000), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(name, position, junk):
    body = FILES[name][0]
    position %= len(body)
    try:
        assert passages(body[:position] + junk + body[position + 4 :], name)
    except Unreadable as error:
        assert name in str(error)


def test_a_csv_file_that_the_release_cited_by_line_is_still_read_so():
    body = FILES["a.csv"][0]
    by_line = Locator(kind="file", source="a.csv", content_hash="", start=4, end=4)
    assert text_as_cited(by_line, body) == body.decode()
    assert f"| Keys | {FACT} |" in text_as_cited(by_line.model_copy(update={"place": "row 4"}), body)


def test_reading_text_imports_no_library_for_other_types():
    script = "import sys; from nightdesk.documents.extract import extract; extract(b'Text.'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"anydoc", "office_oxide", "openpyxl", "pypdfium2", "trafilatura"}.intersection(modules)
