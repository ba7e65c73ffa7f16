from nightdesk.papers.extractive.results import main_results
from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.fulltext.passages import pieces_of


def table(*rows, caption="Table 2: Main results."):
    text = "\n".join(f"| {row} |" for row in rows)
    return PaperBlock(kind="table", text=text, caption=caption, headings=("4 Experiments",))


def results(*tables):
    found = main_results(pieces_of(Document(blocks=list(tables), coverage="html")), ["Lantern"])
    return [(result.metric, result.result) for _, rows in found for result in rows]


def test_the_papers_best_row_stands_beside_the_best_of_the_rest_even_where_it_loses():
    rows = ["Model | F1 | Error ↓", "LRU [3] | 80.1 | 2.5", "ARC | 79.0 | 1.9", "Lantern-S | 81.0 | 2.2"]
    assert results(table(*rows, "Lantern-L | 83.4 | 2.4")) == [
        ("F1 (Table 2)", "Lantern-L: 83.4; LRU: 80.1"),
        ("Error ↓ (Table 2)", "Lantern-S: 2.2; ARC: 1.9"),
    ]


def test_where_systems_are_columns_each_row_is_a_metric():
    rows = ["Task | LRU | Ours", "Dev |  | ", "Recall | 1.5 | 2.5", "Test |  | ", "Recall | – | 3.5"]
    assert results(table(*rows)) == [
        ("Dev / Recall (Table 2)", "LRU: 1.5; Ours: 2.5"),
        ("Test / Recall (Table 2)", "Ours: 3.5"),
    ]


def test_rows_that_cannot_be_told_apart_are_left_out():
    assert results(table("Run | F1", "(A) | 1.5", "(A) | 2.5", "base | 3.5")) == [("base (Table 2)", "F1: 3.5")]


def test_tables_of_settings_or_words_are_not_results():
    settings = table("Corpus | Train", "News | 2,000", caption="Table 1: Data statistics.")
    assert results(settings, table("Model | Memory", "Lantern | yes")) == []
