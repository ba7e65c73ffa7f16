import pytest

from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite
from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.fulltext.passages import pieces_of
from nightdesk.papers.review.table_figures import BadQuote, as_checked

TABLE = """| Policy | Setting | Hit rate / Web | Hit rate / Storage |
| Small cache |  |  |  |
| Lantern | cold | 61.5 | 46.0 |
| Large cache |  |  |  |
| LRU | warm | 64.7 | 51.0 |
| Lantern | warm | 71.2 | 56.4 |"""
ROW = "| Lantern | warm | 71.2 | 56.4 |"


def checked(*columns, kind="table", text=TABLE, quote=ROW):
    document = Document(blocks=[PaperBlock(kind=kind, text=text, caption="Table 1: Hit rates.")], coverage="pdf")
    [piece] = pieces_of(document)
    return as_checked(cite(piece.passage, quote), piece, columns), document


@pytest.mark.parametrize(("figure", "passes"), [("71.2", True), ("56.4", False), ("64.7", False), ("61.5", False)])
def test_a_figure_must_be_in_the_quoted_row_and_the_named_column(figure, passes):
    evidence, document = checked("hit rate / web")
    claim = Claim(kind="cell", text=f"A web hit rate of {figure}", cites=[evidence.id])
    assert (check_claim(claim, {evidence.id: evidence}, lambda _: document.text) is None) == passes


def test_the_judge_sees_the_rows_labels_and_its_group():
    assert checked("Hit rate / Storage")[0].context.split("\n") == [
        "Table 1: Hit rates.",
        "| Policy | Setting | Hit rate / Storage |",
        "| Large cache |  |  |",
        "| Lantern | warm | 56.4 |",
    ]


def test_a_column_that_the_table_lacks_is_sent_back_with_those_it_has():
    with pytest.raises(BadQuote, match="Hit rate / Web; Hit rate / Storage"):
        checked("Hit rate")


def test_a_table_that_has_lost_its_columns_gives_no_figure():
    with pytest.raises(BadQuote, match="lost its columns"):
        checked(kind="aside", text="Policy Web Storage Lantern 71.2 56.4", quote="Lantern 71.2 56.4")
