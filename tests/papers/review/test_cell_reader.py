from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.review.cell_reader import CellReader
from nightdesk.papers.review.table import Column

FILLER = [PaperBlock(text=f"Trace {n} was replayed in order. " * 10, headings=("Method",)) for n in range(50)]
ABSTRACT = PaperBlock(text="We present a cache.", headings=("Abstract",))
FUNDING = PaperBlock(text="Funding came from a grant.", headings=("Thanks",))
PAPER = Document(blocks=[ABSTRACT, *FILLER, FUNDING], coverage="pdf")


def test_of_a_paper_that_is_too_long_the_abstract_and_each_columns_best_are_shown_in_order():
    reader = CellReader(None, None, PAPER)
    shown = reader._show([Column(name="Funding")], 3_000)
    assert (ABSTRACT.text in shown[0], FUNDING.text in shown[-1]) == (True, True)
    assert sum(map(len, shown)) <= 3_000
    assert not reader._is_whole
    assert len(reader._show([Column(name="Funding")], 100_000)) == len(PAPER.blocks)
    assert reader._is_whole
