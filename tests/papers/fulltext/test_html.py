import codecs
from contextlib import suppress
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import InputError
from nightdesk.papers.fulltext.byline import read_byline
from nightdesk.papers.fulltext.from_html import paper_from_html
from nightdesk.papers.fulltext.passages import PaperIndex, pieces_of
from nightdesk.papers.fulltext.tables import read_table
from tests.papers.fulltext.papers import ABSTRACT, CAPTION, LANTERN, as_html


def table_of(rows):
    return next(block for block in paper_from_html(as_html(rows)).blocks if block.kind == "table")


def test_the_byline_comes_from_the_file_alone():
    expected = LANTERN.model_copy(update={"institutions": ["Example University", "Sample Labs"]})
    assert paper_from_html(as_html()).paper == expected


def test_maths_is_tex_and_the_page_around_the_paper_is_left_out():
    document = paper_from_html(as_html())
    assert document.coverage == "html"
    assert "The estimate is $e_{t}=\\alpha x$ at first.\n" in document.text
    assert "noise" not in document.text
    assert "Contents" not in document.text


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_a_page_saved_another_way_reads_the_same(saved):
    assert paper_from_html(saved(as_html().decode())) == paper_from_html(as_html())


def test_spanning_cells_are_written_out():
    table = table_of(
        '<tr><td colspan="2"></td><td colspan="2">BLEU</td></tr>'
        "<tr><td>Model</td><td>Size</td><td>De</td><td>Fr</td></tr>"
        '<tr><td rowspan="2">Ours</td><td>base</td><td>27.3</td><td><math alttext="\\mathbf{38.1}\\pm 0.2"/></td></tr>'
        "<tr><td>a|b</td><td></td><td>41.8<sup>2</sup></td></tr>"
    )
    assert table.caption == CAPTION
    assert read_table(table.text) == [
        ["Model", "Size", "BLEU / De", "BLEU / Fr"],
        ["Ours", "base", "27.3", "38.1± 0.2"],
        ["Ours", "a∣b", "", "41.8^2"],
    ]


@given(
    st.lists(st.lists(st.from_regex(r"[1-9]\d\.\d", fullmatch=True), min_size=3, max_size=3), min_size=1, max_size=6)
)
def test_every_figure_stays_in_its_row_and_column(figures):
    rows = [["System", "A", "B", "C"], *([f"row {chr(97 + n)}", *row] for n, row in enumerate(figures))]
    html = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    assert read_table(table_of(html).text) == rows


FRAGMENTS = [
    *(f"<{tag}>" for tag in ("table", "thead", "tr", "td", "/td", "/table", "figure", "figcaption", "p", "li", "a")),
    *("<h1>", "<h2>", "</h2>", "<math>", "<sup>", "<br>", "<cite>", "<!--x-->", "References", "1.5", "Ann Lee", "|"),
    '<td colspan="999" rowspan="0">',
    '<meta name="citation_pdf_url" content="http://[">',
    *(f'<div class="ltx_{name}">' for name in ("document", "authors", "personname", "title_document", "tabular", "tr")),
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5).map(escape), max_size=40), st.booleans())
def test_any_page_is_read_or_refused_clearly(fragments, from_arxiv):
    html = f"<html><body><article class='{'ltx_document' * from_arxiv}'>{''.join(fragments)}"
    with suppress(InputError):
        document = paper_from_html(html.encode(errors="replace"))
        assert all(piece.passage.text.strip() for piece in pieces_of(document))
        for table in (block for block in document.blocks if block.kind == "table"):
            assert len({len(row) for row in read_table(table.text)}) == 1


def test_a_long_table_is_cut_with_its_caption_and_header_in_every_part():
    rows = "".join(f"<tr><td>system number {n}</td><td>{n}.5</td></tr>" for n in range(300))
    pieces = pieces_of(paper_from_html(as_html(f"<tr><th>System</th><th>F1</th></tr>{rows}")))
    parts = [piece.passage.text for piece in pieces if piece.block.kind == "table"]
    assert len(parts) > 1
    assert all(part.startswith(f"{CAPTION}\n| System | F1 |\n") for part in parts)
    assert sum(part.count("system number") for part in parts) == 300


def test_a_landing_page_is_known_by_its_meta_tags():
    tags = {
        "citation_title": "On Caches",
        "citation_author": "Field, Zoë",
        "citation_author_institution": "Department of Physics, Example University",
        "citation_publication_date": "2021/03/04",
        "citation_journal_title": "Journal of Caches",
        "citation_doi": "10.1234/ABC.5",
        "citation_pdf_url": "../files/5.pdf",
    }
    head = "".join(f'<meta name="{name}" content="{value}">' for name, value in tags.items())
    html = (
        f'<html><head>{head}</head><body><div class="Abstract"><h2>Abstract</h2><p>{ABSTRACT}</p></div></body></html>'
    )
    document = paper_from_html(html.encode(), url="https://example.org/view/5")
    assert document.coverage == "page"
    assert document.paper.model_dump(exclude_defaults=True) == {
        "title": "On Caches",
        "authors": ["Zoë Field"],
        "institutions": ["Example University"],
        "year": 2021,
        "venue": "Journal of Caches",
        "doi": "10.1234/abc.5",
        "pdf_url": "https://example.org/files/5.pdf",
        "abstract": ABSTRACT,
    }


def test_control_characters_in_a_byline_are_dropped():
    damaged = as_html().replace(b"<sup>1</sup>,", b"<sup>1</sup>\x17&#1;&#xFFFF;,")
    assert paper_from_html(damaged).paper.authors == LANTERN.authors


def test_a_page_of_too_many_tags_is_refused():
    with pytest.raises(InputError, match="more than 500,000 tags"):
        paper_from_html(b"<p>x" * 500_001)


def test_what_is_no_web_page_is_refused():
    with pytest.raises(InputError, match=r"notes\.txt is neither a PDF nor a web page"):
        paper_from_html(b"Just some notes.", "notes.txt")


@pytest.mark.parametrize(
    "lines",
    [
        ["Ann B. Lee^1,2, Jean-Luc de Vries^† and Wu Yi^3", "^1 MIT ^2 Dept. of Biology, Example University, Rome"],
        ["Ann B. Lee*", "MIT", "ann@example.org", "Jean-Luc de Vries\tWu Yi", "Example University", "June 5, 2020"],
        ["Ann B. Lee1 · Jean-Luc de Vries2 · WU YI2", "MIT\tExample University", "*Equal contribution"],
    ],
)
def test_bylines_in_their_usual_forms(lines):
    authors, places = read_byline([(line, None) for line in lines])
    assert authors == ["Ann B. Lee", "Jean-Luc de Vries", "Wu Yi"]
    assert places == ["MIT", "Example University"]


@pytest.mark.parametrize(
    ("question", "section"),
    [("What are its weaknesses?", "4 Limitations"), ("What is it compared against?", "3 Experiments")],
)
def test_a_question_finds_its_section_in_other_words(question, section):
    [best] = PaperIndex(pieces_of(paper_from_html(as_html()))).rank(question, 1)
    assert best.locator.section == section


def test_a_displayed_formula_stays_in_its_sentence():
    formula = '<table class="ltx_equation"><tr><td><math alttext="a&gt;t"></math></td></tr></table>'
    html = f'<article class="ltx_document"><p>We keep those for which</p>{formula}<p>holds.</p><p>Next.</p></article>'
    assert [block.text for block in paper_from_html(html.encode()).blocks] == [
        "We keep those for which $a>t$ holds.",
        "Next.",
    ]
