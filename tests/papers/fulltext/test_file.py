import pytest

from nightdesk.papers.fulltext.from_file import paper_from_file
from tests.documents.office_parts import with_parts, word_part
from tests.papers.fulltext.papers import ABSTRACT, CAPTION, RESULTS, TITLE
from tests.support.office import make_docx, make_epub

BYLINE = "Zoë Field and Omar van Dijk"
WORD = make_docx(TITLE, BYLINE, "Abstract", ABSTRACT, "3 Results", RESULTS, CAPTION, [["Policy", "Web"], ["LRU", "64"]])
MARKDOWN = "\n\n".join(
    [f"# {TITLE}", BYLINE, "## Abstract", ABSTRACT, "## 3 Results", RESULTS, CAPTION, "|Policy|Web|\n|-|-|\n|LRU|64|"]
)
EPUB = make_epub(
    f"<h1>{TITLE}</h1><p>{BYLINE}</p><h2>Abstract</h2><p>{ABSTRACT}</p>",
    f"<h2>3 Results</h2><p>{RESULTS}</p><p>{CAPTION}</p>"
    "<table><tr><th>Policy</th><th>Web</th></tr><tr><td>LRU</td><td>64</td></tr></table>",
)
MANUSCRIPTS = {"a.docx": WORD, "a.md": MARKDOWN.encode(), "a.epub": EPUB}


def test_a_reviewers_comment_is_no_part_of_the_results():
    comments = word_part("comments", "<w:comment><w:p><w:r><w:t>I measured 12.</w:t></w:r></w:p></w:comment>")
    last = paper_from_file(with_parts(WORD, {"word/comments.xml": comments}), "a.docx").blocks[-1]
    assert (last.text, last.section, last.role) == ("I measured 12.", "Comments", "appendix")


@pytest.mark.parametrize("name", MANUSCRIPTS)
def test_a_manuscript_is_read_as_a_paper(name):
    document = paper_from_file(MANUSCRIPTS[name], name)
    assert document.is_full
    assert (document.paper.title, document.paper.abstract) == (TITLE, ABSTRACT)
    assert document.paper.authors == ["Zoë Field", "Omar van Dijk"]
    assert document.blocks[-1].role == "results"
    assert document.blocks[-1].whole == f"{CAPTION}\n| Policy | Web |\n| LRU | 64 |"
