import pytest

from nightdesk.papers.fulltext.from_file import paper_from_file
from tests.papers.fulltext.papers import ABSTRACT, CAPTION, RESULTS, TITLE
from tests.support.office import make_docx

BYLINE = "Zoë Field and Omar van Dijk"
WORD = make_docx(TITLE, BYLINE, "Abstract", ABSTRACT, "3 Results", RESULTS, CAPTION, [["Policy", "Web"], ["LRU", "64"]])
MARKDOWN = "\n\n".join(
    [f"# {TITLE}", BYLINE, "## Abstract", ABSTRACT, "## 3 Results", RESULTS, CAPTION, "|Policy|Web|\n|-|-|\n|LRU|64|"]
)


@pytest.mark.parametrize(("data", "name"), [(WORD, "a.docx"), (MARKDOWN.encode(), "a.md")], ids=["Word", "Markdown"])
def test_a_manuscript_is_read_as_a_paper(data, name):
    document = paper_from_file(data, name)
    assert document.is_full
    assert (document.paper.title, document.paper.abstract) == (TITLE, ABSTRACT)
    assert document.paper.authors == ["Zoë Field", "Omar van Dijk"]
    assert document.blocks[-1].role == "results"
    assert document.blocks[-1].whole == f"{CAPTION}\n| Policy | Web |\n| LRU | 64 |"
