import os
import subprocess
import sys
import threading
import time
from decimal import Decimal
from itertools import pairwise

import pytest

from nightdesk.errors import Deferred, TransientError
from nightdesk.ledger.ledger import Ledger
from nightdesk.net import service
from nightdesk.papers.lists.requests import cited_paper
from nightdesk.papers.lookup.lookup import Lookup, NotFound
from nightdesk.papers.lookup.matching import choose
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.papers.services.indexes import Crossref, OpenAlex, SemanticScholar
from nightdesk.settings.project import load_project
from tests.papers.samples import full_text, made_up
from tests.support.loopback import Loopback, Response
from tests.support.shared_data import DATA, needs_data

NOTEBOOK = made_up("Notebook: Short Notes for Long-Lived Agents", "2301.00001")


@pytest.mark.parametrize(
    ("asked", "found", "accepted"),
    [
        ("Attention Is All You Need", "Attention is not all you need", False),
        ("Attention Is All You Need", "Tensor Product Attention Is All You Need", False),
        ("Attention Is All You Need", "Attention is All you Need.", True),
        ("Notebook", "NoteBook: Short Notes for Agents", True),
        ("Notebook", "Notebooks Considered Harmful", False),
        ("Notebook (2015)", "Notebook: Short Notes for Agents", False),
        ("Notebook – Z. Other et al.", "Notebook: Short Notes for Agents", False),
        ("TRM", "Recursive Reasoning with Tiny Networks (TRM)", True),
        ("Slate: Wiping Stale Memory in Agents", "Slate: Wiping Stale Memory in Web Agents", True),
        ("Slate: Wiping Stale Memory in Agents", "Slate: A Memory Benchmark for Agents", False),
        ("Slate: Wiping Stale Memory, Part I", "Slate: Wiping Stale Memory, Part II", False),
        ("Wiping Stale Memory in Agents", "SlateAI: Wiping Stale Memory in Agents", True),
        ("Wiping Stale Memory in Agents", "Erratum: Wiping Stale Memory in Agents", False),
        ("Wiping Stale Memory in Agents", "Wiping Stale Memory in Robots", False),
        ("Wiping Stale Memories in Agents (Quill et al., 2023)", "Wiping Stale Memory in Agents", True),
    ],
)
def test_a_hit_is_accepted_only_if_it_is_the_paper(asked, found, accepted):
    assert bool(choose(cited_paper(asked), [made_up(found, "2301.00001")]).paper) is accepted


def test_namesakes_are_offered_unless_year_or_authors_break_the_tie(project, scholar):
    scholar.add(NOTEBOOK)
    scholar.add(made_up("Notebook: A Laptop Benchmark", "2401.00002", year=2024, authors=["Cy Reed"]))
    with pytest.raises(NotFound, match="Several papers") as tie:
        Lookup(project).find(Paper(title="Notebook"))
    assert len(tie.value.candidates) == 2
    assert Lookup(project).find(Paper(title="Notebook", year=2024)).arxiv_id == "2401.00002"
    assert Lookup(project).find(Paper(title="Notebook", authors=["Marsh"])).arxiv_id == "2301.00001"


def test_a_topic_gets_a_paper_but_a_near_title_does_not(project, scholar):
    scholar.add(NOTEBOOK)
    scholar.add(made_up("Sparse attention without tears", "2301.00002"))
    assert Lookup(project).find(Paper(title="agent notes"), topic=None).arxiv_id == "2301.00001"
    with pytest.raises(NotFound, match="Sparse attention without tears"):
        Lookup(project).find(Paper(title="sparse attention with tears"), topic=None)


@pytest.mark.parametrize("source", ["semanticscholar", "openalex", "crossref"])
def test_a_paper_outside_arxiv_is_found_by_title_and_by_doi(root, scholar, monkeypatch, source):
    monkeypatch.setenv("NIGHTDESK_PAPER_SOURCES", f"arxiv,{source}")
    paper = scholar.add(made_up("Notes in Print and Ink", doi="10.1000/a(1)", venue="Journal of Notes"))
    for wanted in (Paper(title="notes in print and ink"), Paper(doi=paper.doi)):
        assert Lookup(load_project(root)).find(wanted) == paper


@pytest.mark.parametrize(
    "reply",
    [
        Response("<html><body>Sorry, we are down</body></html>"),
        Response("Rate exceeded."),
        Response("<feed><entry>"),
        Response("Rate exceeded.", 429),
        Response("", 406),
        Response("", 500),
    ],
)
def test_an_error_page_is_a_fault_and_not_no_results(project, scholar, reply):
    scholar.interfere = lambda request: reply if request.path == "/api/query" else None
    for wanted in (Paper(title="Unheard Of"), Paper(arxiv_id="2301.00001")):
        with pytest.raises(TransientError, match=r"Could not look.*arXiv"):
            Lookup(project).find(wanted)


def test_a_silent_arxiv_times_out(project, scholar, monkeypatch):
    monkeypatch.setattr(service, "SILENCE_SECONDS", 0.05)
    done = threading.Event()
    scholar.interfere = lambda request: done.wait() and None
    with pytest.raises(TransientError, match="timed out"):
        Arxiv(project).by_ids(["2301.00001"])
    done.set()


def test_the_next_source_answers_when_one_is_throttled(project, scholar):
    scholar.add(NOTEBOOK)
    scholar.interfere = lambda request: Response("", 429) if request.path == "/api/query" else None
    assert Lookup(project).find(Paper(title=NOTEBOOK.title)).arxiv_id == NOTEBOOK.arxiv_id


def test_after_a_long_retry_after_nobody_asks_again(project, scholar):
    scholar.interfere = lambda request: Response("", 429, {"Retry-After": "3600"})
    for _ in range(2):
        with pytest.raises(Deferred, match="60 minutes"):
            Arxiv(project).pdf("2301.00001")
    assert len(scholar.requests) == 1


def test_ids_go_in_batches_and_are_cached_and_a_bad_one_spoils_no_other(project, scholar):
    arxiv_ids = [scholar.add(made_up(f"Paper {n}", f"2301.{n:05}")).arxiv_id for n in range(120)]
    assert list(Arxiv(project).by_ids([*arxiv_ids, "2301.99999"])) == arxiv_ids
    assert Arxiv(project).by_id(Paper(arxiv_id="2301.00007")).title == "Paper 7"
    assert len(scholar.requests) == 2
    scholar.add(made_up("Old", "math/0207249"))
    assert list(Arxiv(project).by_ids(["abc", "math/0207249"])) == ["math/0207249"]


@pytest.mark.parametrize(
    ("comment", "withdrawn"), [("This paper has been withdrawn", True), ("Withdrawn from a workshop", False)]
)
def test_a_withdrawal_is_noticed(project, scholar, comment, withdrawn):
    scholar.add(made_up("Gone", "2301.00001", comment=comment))
    assert Lookup(project).find(Paper(arxiv_id="2301.00001")).withdrawn is withdrawn


def test_a_download_past_the_limit_is_dropped(project, scholar, monkeypatch):
    monkeypatch.setattr("nightdesk.papers.services.arxiv.MAX_DOWNLOAD_BYTES", 1000)
    scholar.add(NOTEBOOK, html="x" * 1001, pdf=b"%PDF-")
    assert (Arxiv(project).html("2301.00001"), Arxiv(project).pdf("2301.00001", "v2")) == (None, b"%PDF-")


def test_a_key_does_not_follow_a_redirect_to_another_site(root, scholar, monkeypatch):
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "s2-key-0123456789")
    with Loopback(lambda request: Response({})) as elsewhere:
        scholar.interfere = lambda request: Response("", 302, {"Location": elsewhere.url})
        with pytest.raises(service.Refused):
            SemanticScholar(load_project(root)).by_topic("notes")
    assert (scholar.requests[0].headers["x-api-key"], elsewhere.requests) == ("s2-key-0123456789", [])


@pytest.mark.slow
def test_processes_share_one_rate_limit(root, scholar):
    times = []
    scholar.interfere = lambda request: times.append(time.time())
    script = (
        "import sys; from nightdesk.papers.services.arxiv import Arxiv\n"
        "from nightdesk.settings.project import load_project\n"
        "for _ in range(2): Arxiv(load_project(sys.argv[1])).pdf('2301.00001')"
    )
    environment = os.environ | {"NIGHTDESK_ARXIV_DELAY_SECONDS": "2"}
    processes = [subprocess.Popen([sys.executable, "-c", script, root], env=environment) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(times) == 6
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.7  # a busy machine delays some of them


def test_web_search_is_the_last_resort_and_is_paid_for_once(root, scholar, monkeypatch):
    paper = made_up("Notes That Only a Web Page Knows")
    tags = f'<meta name="citation_title" content="{paper.title}"><meta name="citation_doi" content="10.1000/web">'
    pages = {
        "/blog": "<title>Notes That Only a Web Page Knows</title><p>My thoughts</p>",
        "/paper": full_text(paper).replace("<title>", tags + "<title>"),
    }

    def respond(request):
        results = [{"url": site.url + path, "title": "Notes That Only a Web Pa...", "content": ""} for path in pages]
        return Response({"results": results}) if request.path == "/search" else Response(pages.get(request.path, ""))

    with Loopback(respond) as site:
        settings = {"PAPER_SOURCES": "arxiv,web", "TAVILY_URL": site.url, "ALLOW_HOSTS": "127.0.0.1"}
        for name, value in settings.items():
            monkeypatch.setenv(f"NIGHTDESK_{name}", value)
        monkeypatch.setenv("TAVILY_API_KEY", "tvly-test-0123456789")
        project = load_project(root)
        assert [Lookup(project).find(Paper(title=paper.title)).doi for _ in range(2)] == 2 * ["10.1000/web"]
    assert Ledger(project).spend().spent == Decimal("0.008")


@needs_data
def test_recorded_replies(project, scholar):
    def replay(name, status=200):
        scholar.interfere = lambda request: Response((DATA / "recorded" / name).read_bytes(), status)

    replay("arxiv/id_old_style_versioned.xml")
    assert Arxiv(project).by_ids(["quant-ph/0201082"])["quant-ph/0201082"].categories == ["quant-ph", "cs.PL"]
    replay("arxiv/id_title_is_zero.xml")
    assert Arxiv(project).by_ids(["2104.12255"])["2104.12255"].title == "0"
    replay("arxiv/error_400_bad_id.xml", 400)
    assert Arxiv(project).by_ids(["abc"]) == {}
    attention = Paper(title="Attention Is All You Need", doi="10.1000/x")
    replay("semanticscholar/match.json")
    [[found]] = SemanticScholar(project).by_title(attention.title)
    assert (found.arxiv_id, found.pdf_url) == ("1706.03762", None)
    replay("semanticscholar/search_empty.json")
    assert SemanticScholar(project).by_topic("nothing") == []
    replay("semanticscholar/references_page1.json")
    assert SemanticScholar(project).linked(attention, "references", None)[1] == "50"
    replay("semanticscholar/references_last_page.json")
    papers, cursor = SemanticScholar(project).linked(attention, "references", "50")
    assert (len(papers), cursor) == (17, None)
    replay("crossref/title_wrong_top_hit.json")
    [hits] = Crossref(project).by_title(attention.title)
    assert (hits[0].year, choose(attention, hits).paper) == (2018, None)
    replay("openalex/work_404.html", 404)
    assert OpenAlex(project).by_id(attention) is None
    replay("openalex/work_full.json")
    assert OpenAlex(project).by_id(attention).abstract.startswith("Despite growing interest in Open Access")
