import asyncio

import pytest

from benchmarks.figures import read_jsonl
from nightdesk.errors import TransientError
from nightdesk.papers.fulltext.passages import pieces_of
from nightdesk.papers.fulltext.reading import describe_file, paper_text, read_paper
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.project import load_project
from tests.papers.fulltext.papers import ABSTRACT, LANTERN, METHOD, TITLE, as_html, as_pdf
from tests.support.loopback import Loopback, Response
from tests.support.pdfs import make_pdf
from tests.support.shared_data import DATA, needs_data


@pytest.fixture
def project(root, scholar, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_ALLOW_HOSTS", "127.0.0.1")
    return load_project(root)


def read(project, paper=LANTERN, *arguments, **options):
    return asyncio.run(read_paper(project, paper, *arguments, **options))


def text_again(project, document, online=False):
    return asyncio.run(paper_text(project, pieces_of(document)[0].passage.locator, online=online))


def site(pages):
    return Loopback(lambda request: Response(pages[request.path]) if request.path in pages else Response("", 404))


LANDING = f"""<html><head><meta name="citation_title" content="{TITLE}"><meta name="citation_pdf_url" content="/1.pdf">
    </head><body><p class="abstract">{ABSTRACT}</p><p>Subscribe to read this and every other article in full.</p>"""


def test_html_is_read_before_the_pdf_and_only_once(project, scholar):
    scholar.add(LANTERN, html=as_html(), pdf=as_pdf())
    document = read(project)
    assert (document.coverage, document.origin) == ("html", "https://arxiv.org/html/2401.00001v2")
    assert document.paper.institutions == ["Example University", "Sample Labs"]
    assert read(project).text == document.text
    assert (len(scholar.asked("/html")), len(scholar.asked("/pdf"))) == (1, 0)


@pytest.mark.parametrize("html", [None, b"<html><body><p>No HTML for this paper.</p></body></html>"])
def test_without_html_the_pdf_is_read(project, scholar, html):
    scholar.add(LANTERN, html=html, pdf=as_pdf())
    document = read(project)
    assert document.coverage == "pdf"
    assert METHOD in document.text


@pytest.mark.parametrize(
    ("pdf", "cause"),
    [(b"%PDF-1.5 torn", "is corrupt"), (make_pdf([""]), "probably a scan"), (None, "no full text")],
    ids=["corrupt", "scanned", "absent"],
)
def test_a_pdf_that_cannot_be_read_leaves_the_abstract(project, scholar, pdf, cause):
    scholar.add(LANTERN, pdf=pdf)
    document = read(project)
    assert (document.coverage, [block.text for block in document.blocks]) == ("abstract", [ABSTRACT])
    assert cause in document.problems[0]


def test_throttling_is_not_taken_for_a_missing_text(project, scholar):
    scholar.add(LANTERN, html=as_html())
    scholar.interfere = lambda request: Response("Rate exceeded.", 429)
    with pytest.raises(TransientError):
        read(project)


def test_a_landing_page_leads_to_its_pdf(project):
    with site({"/view": LANDING, "/1.pdf": as_pdf()}) as server:
        document = read(project, Paper(urls=[f"{server.url}/view"]))
    assert (document.coverage, document.origin, document.paper.title) == ("pdf", f"{server.url}/1.pdf", TITLE)


def test_a_landing_page_whose_pdf_is_closed_gives_its_abstract(project):
    with site({"/view": LANDING}) as server:
        document = read(project, Paper(urls=[f"{server.url}/view"]))
        assert ABSTRACT in text_again(project, document, online=True)
    assert (document.coverage, document.text) == ("abstract", f"Abstract\n\n{ABSTRACT}")
    assert "404" in document.problems[0]


def test_a_saved_page_cannot_send_us_to_a_private_address(root, scholar):
    with site({"/1.pdf": as_pdf()}) as server:
        (root / "saved.html").write_text(LANDING.replace("/1.pdf", f"{server.url}/1.pdf"))
        document = read(load_project(root), Paper(), "saved.html")
    assert not server.requests
    assert "private or loopback" in document.problems[0]


def test_the_text_is_kept_for_checks_offline_and_read_afresh_online(project, scholar):
    scholar.add(LANTERN, html=as_html())
    document = read(project)
    scholar.files["html", LANTERN.arxiv_id] = as_html(results="The results were withdrawn.")
    assert text_again(project, document) == document.text
    assert "The results were withdrawn." in text_again(project, document, online=True)
    scholar.files["html", LANTERN.arxiv_id] = None
    assert text_again(project, document, online=True) == ""
    scholar.interfere = lambda request: Response("", 503)
    assert text_again(project, document, online=True) is None


def test_a_local_file_is_checked_as_it_now_stands_and_keeps_its_own_version(project, root):
    (root / "paper.html").write_bytes(as_html())
    document = read(project, LANTERN.model_copy(update={"version": "v7"}), "paper.html")
    assert document.paper.version == "v2"
    (root / "paper.html").write_bytes(as_html(results="Other results."))
    assert "Other results." in text_again(project, document)


def test_a_damaged_copy_is_read_again(project, scholar, root):
    scholar.add(LANTERN, html=as_html())
    document = read(project)
    next((root / ".nightdesk" / "papers").iterdir()).write_text("{torn")
    assert text_again(project, document) is None
    assert read(project).text == document.text


@needs_data
@pytest.mark.slow
def test_real_papers_give_their_title_authors_year_and_id():
    for case in read_jsonl(DATA / "bench" / "papers.jsonl"):
        paper = describe_file(DATA / "bench" / case["file"])
        fields = ("title", "authors", "year", "arxiv_id")
        assert [getattr(paper, field) for field in fields] == [case[field] for field in fields]
