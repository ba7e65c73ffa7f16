from concurrent.futures import ThreadPoolExecutor

import pytest

from nightdesk.documents import pdf
from nightdesk.documents.pdf_text import read_pdf
from nightdesk.errors import InputError
from nightdesk.evidence.quotes import cite
from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.fulltext.from_pdf import paper_from_pdf
from nightdesk.papers.fulltext.passages import pieces_of
from tests.papers.fulltext.papers import ABSTRACT, CAPTION, LANTERN, METHOD, ROWS, as_pdf, section, table_at
from tests.support.pdfs import Stroke, Text, flow, make_pdf


@pytest.fixture(scope="module")
def lantern():
    return paper_from_pdf(as_pdf())


def test_the_byline_comes_from_the_file_alone(lantern):
    assert lantern.paper == LANTERN.model_copy(update={"institutions": ["Example University", "Sample Labs"]})


def test_paragraphs_know_their_section_and_page(lantern):
    places = {block.text[:12]: (block.section, block.role, block.page) for block in lantern.blocks}
    assert places[METHOD[:12]] == ("2 Forecasting", "method", 1)
    assert places["Our forecast"] == ("4 Limitations", "limitations", 2)
    assert [block.text[:3] for block in lantern.blocks if block.kind == "reference"] == ["[1]", "[2]"]


def test_running_heads_and_stamps_are_not_text(lantern):
    assert "Preprint" not in lantern.text
    assert "cs.DS" not in lantern.text


def test_a_table_has_a_header_that_names_each_column_in_full(lantern):
    [table] = [block for block in lantern.blocks if block.kind == "table"]
    assert table.caption == CAPTION
    assert table.text.split("\n") == [
        "| Policy | Hit rate / Web | Hit rate / Storage |",
        *(f"| {' | '.join(row)} |" for row in ROWS),
    ]


def one_table(header, rows):
    page = [Text("A Title", 72, 60, 17), *section("Abstract", ABSTRACT, 100), Text(CAPTION, 150, 280)]
    return paper_from_pdf(make_pdf([page + table_at(300, header, rows)])).blocks[-1]


def test_an_empty_cell_does_not_shift_the_figures_after_it():
    table = one_table(["Policy", "Web", "Storage"], [["LRU", "", "51.0"], ["ARC", "68.3", "57.9"]])
    assert table.text.split("\n")[1] == "| LRU |  | 51.0 |"


def test_a_table_with_a_nameless_column_is_kept_as_plain_lines():
    table = one_table(["Policy", "Web", ""], ROWS)
    assert (table.kind, table.caption) == ("aside", CAPTION)
    assert "|" not in table.text
    assert "Lantern 71.2 56.4" in table.text


def test_broken_words_are_joined_but_hyphenated_ones_keep_their_hyphen():
    text = "A write-ahead log makes the trans-\naction durable, and the write-\nahead rule is short."
    assert read_pdf(make_pdf([text])).pages == [
        "A write-ahead log makes the transaction durable, and the write-ahead rule is short."
    ]


def test_a_footnote_mark_does_not_join_a_number():
    [text] = read_pdf(make_pdf([[Text("The score is 71.2", 72, 100), Text("5", 148, 96, 7)]])).pages
    assert text == "The score is 71.2^5"


@pytest.mark.parametrize("drawn_across", [False, True])
def test_two_columns_are_read_one_after_the_other(drawn_across):
    items = flow(ABSTRACT, x=50, width=48) + flow(METHOD, x=320, width=48)
    [text] = read_pdf(make_pdf([sorted(items, key=lambda item: item.y) if drawn_across else items])).pages
    assert " ".join(text.split()) == f"{ABSTRACT} {METHOD}"


def test_a_sentence_goes_on_past_a_page_break():
    first = [Text("A Title", 72, 60, 17), *section("1 Introduction", f"{METHOD} The sentence that starts here", 100)]
    document = paper_from_pdf(make_pdf([first, "ends on the second page of the paper."]))
    assert "that starts here ends on the second page" in document.blocks[0].text


@pytest.mark.parametrize("sentences", [1, 45], ids=["in one passage", "in several"])
def test_a_quote_has_its_own_page_and_not_the_one_that_its_paragraph_starts_on(sentences):
    first = [Text("A Title", 72, 60, 17), *section("1 Introduction", f"{METHOD} The sentence that starts here", 100)]
    rest = " ".join(f"Trace number {n} is replayed in its own order." for n in range(sentences))
    document = paper_from_pdf(make_pdf([first, f"ends on the second page. {rest} This one closes it."]))
    assert len(document.blocks) == 1

    def pages(quote):
        return [found.locator.page for piece in pieces_of(document) if (found := cite(piece.passage, quote))]

    assert pages("The sentence that starts here ends") == [1]
    assert pages("Trace number 0 is") == pages("This one closes it.") == [2]


def test_a_title_in_capitals_is_cased_as_the_paper_spells_its_words():
    page = [Text("BEYOND LRU: A STUDY OF CACHES", 72, 60, 17), *section("ABSTRACT", ABSTRACT, 100)]
    assert paper_from_pdf(make_pdf([page])).paper.title == "Beyond LRU: A Study of Caches"


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"%PDF-1.7 torn", "is corrupt"), (as_pdf()[:300], "is corrupt"), (make_pdf(["", ""]), "probably a scan")],
    ids=["junk", "cut short", "scanned"],
)
def test_a_pdf_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(InputError, match=f"paper.pdf .*{cause}"):
        read_pdf(data, "paper.pdf")


def test_size_and_time_are_limited(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_SECONDS", 0.001)
    with pytest.raises(InputError, match="could not be read in"):
        read_pdf(as_pdf())
    with pytest.raises(InputError, match="larger than the limit"):
        read_pdf(bytes(pdf.MAX_BYTES + 1))


def test_pages_past_the_limit_are_left_out_and_that_is_said():
    document = paper_from_pdf(make_pdf(["Some words."] * (pdf.MAX_PAGES + 1)))
    assert document.problems == ["Only the first 500 of 501 pages were read."]


def test_threads_can_read_at_once():
    texts = [f"Document number {n}." for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert [read.pages for read in pool.map(read_pdf, map(make_pdf, zip(texts)))] == [[text] for text in texts]


def page_with(*items):
    return make_pdf([[Text("A Title", 72, 60, 17), *section("1 Introduction", METHOD, 100), *items]])


def test_a_displayed_formula_stays_in_its_sentence():
    body = page_with(
        *flow(f"{METHOD} We keep only those entries for which", y=200),
        Text("a(x) - b(x) > t", 250, 270),
        *flow("holds, and we drop all of the others from the cache.", y=295),
    )
    assert "for which a(x) - b(x) > t holds, and" in paper_from_pdf(body).text
    assert "for which holds, and" in paper_from_pdf(body, as_released=True).text


@pytest.mark.parametrize("ruled", [True, False])
def test_a_header_whose_cells_are_set_close_stays_with_its_rows(ruled):
    header = [Text("Policy", 72, 300), Text("Hit rate (mean of 8 runs)", 109, 300), Text("Hit rate (s.d.)", 228, 300)]
    rows = [("LRU", "64.7", "0.4"), ("ARC", "68.3", "0.2")]
    cells = [
        Text(cell, x, 320 + 12 * y) for y, row in enumerate(rows) for x, cell in zip((72, 150, 250), row, strict=True)
    ]
    rules = [Stroke(70, 300, y) for y in (288, 306, 338)] if ruled else []
    body = page_with(*header, *cells, *rules, Text("Table 4: Hit rates of the two policies.", 72, 355))
    [table] = [block for block in paper_from_pdf(body).blocks if block.caption]
    assert table.text.startswith("| Policy | Hit rate (mean of 8 runs) | Hit rate (s.d.) |\n| LRU | 64.7 | 0.4 |")


def test_a_caption_after_the_references_can_be_quoted():
    caption = "Figure 2: Misses fall as the table grows."
    body = page_with(*section("References", "[1] Ada Stone. A study. 2019.", 250), Text(caption, 72, 400))
    assert caption in [piece.passage.text for piece in pieces_of(paper_from_pdf(body))]


def test_each_part_of_a_long_table_with_unclear_columns_has_its_caption_and_header():
    block = PaperBlock(kind="aside", caption="Table 2: Examples.", text="Input Output\n" + "\n".join(["a b c"] * 1000))
    pieces = pieces_of(Document(blocks=[block], coverage="pdf"))
    assert len(pieces) > 1
    assert all(piece.passage.text.startswith("Table 2: Examples.\nInput Output\n") for piece in pieces)


def test_a_footnote_is_cited_by_its_page_alone_as_its_section_may_have_ended():
    texts = ("^8 We leave this out.", "Input: a listing")
    blocks = [PaperBlock(kind="aside", text=text, headings=("5 Analysis",), page=8) for text in texts]
    places = [piece.passage.locator for piece in pieces_of(Document(blocks=blocks, coverage="pdf"))]
    assert [(each.section, each.page) for each in places] == [(None, 8), ("5 Analysis", 8)]
