import asyncio
from contextlib import ExitStack
from decimal import Decimal

import pytest

from nightdesk.errors import InputError, TransientError
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.net.fetch import FetchError
from nightdesk.settings.project import load_project
from nightdesk.text import digest
from nightdesk.web.sources.base import ReadArguments
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.given import SourceCorpus
from nightdesk.web.sources.local import list_documents
from nightdesk.web.sources.reread import read_again
from tests.support.loopback import Response
from tests.support.pdfs import make_pdf
from tests.support.web import PAGES, page
from tests.web.documents import many_pages, write

PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64


@pytest.fixture
def open_corpus(root):
    """Each corpus of a test belongs to one investigation, as after a resume."""
    with ExitStack() as stack:
        purses = []

        def make(given=None, sources=4, **limits):
            project = load_project(root)
            if not purses:
                records = Investigations(project)
                lease = stack.enter_context(records.take_lease("key"))
                purses.append(RunBudget(Ledger(project), records.begin("key", "web", "?"), lease, Decimal(1)))
            if given:
                return SourceCorpus(project, purses[0], given, sources=sources, passages=8)
            return WebCorpus(project, purses[0], sources=sources, passages=8, **{"searches": 1} | limits)

        yield make


def search(corpus, query):
    return asyncio.run(corpus.search(query))


def read(corpus, source, looking_for="lock"):
    tool = next(tool for tool in corpus.tools() if tool.name == "read")
    return asyncio.run(tool.run(ReadArguments(source=source, looking_for=looking_for)))


def names(reading):
    return {passage.locator.source.rpartition("/")[2] for passage in reading.passages}


def test_a_page_that_fails_repeats_another_or_is_off_topic_gives_way_to_the_next(web, open_corpus):
    web.pages = PAGES | {"/mirror": PAGES["/sqlite-locking"], "/busy": Response(status=503)}
    order = ["/sqlite-locking", "/sqlite-locking#top", "/mirror", "/gone", "/busy", "/sourdough", "/wal-doubts"]
    web.search_reply = Response({"results": [{"url": web.url + path} for path in order]})
    reading = search(open_corpus(sources=2), "SQLite writers")
    assert names(reading) in ({"sqlite-locking", "wal-doubts"}, {"mirror", "wal-doubts"})
    assert sorted(reading.problems) == [f"{web.url}/busy: HTTP 503", f"{web.url}/gone: HTTP 404"]
    assert web.fetched.count("/sqlite-locking") == 1


def test_an_outage_is_a_fault_and_not_a_lack_of_evidence(web, open_corpus):
    web.pages = {"/locks": Response(status=503)}
    corpus = open_corpus()
    with pytest.raises(TransientError, match="No page could be read"):
        search(corpus, "locks")
    web.pages = {"/locks": PAGES["/sqlite-locking"]}
    assert names(search(corpus, "locks")) == {"locks"}


def test_searches_and_pages_are_bounded_also_across_a_resume(tavily, open_corpus):
    tavily.pages = many_pages(30)

    async def ask(corpus, *queries):
        await asyncio.gather(*map(corpus.search, queries))

    limits = {"sources": 6, "searches": 3, "assured": "lock criticism"}
    asyncio.run(ask(open_corpus(**limits), "locks alpha", "alpha lock", "lock beta", "lock gamma"))
    resumed = open_corpus(**limits)
    asyncio.run(ask(resumed, "locks alpha", "lock delta", "lock criticism"))
    assert sorted(tavily.queries) == ["lock beta", "lock criticism", "locks alpha"]
    assert len(tavily.fetched) == len(set(tavily.fetched)) == 6


def test_a_refused_search_is_not_charged_but_one_with_no_answer_is(root, tavily, open_corpus):
    for reply, spent in [(Response(status=500), 0), (Response("not JSON"), Decimal("0.008"))]:
        tavily.search_reply = reply
        with pytest.raises(TransientError):
            search(open_corpus(), "locks")
        assert 5 - Ledger(load_project(root)).left() == spent


def test_only_a_search_result_can_be_read_and_only_while_there_is_room(web, open_corpus):
    web.pages = many_pages(4) | {"/elsewhere": page("Bread", "Nothing of interest.")}
    corpus = open_corpus(sources=2, searches=9)
    assert f"{web.url}/page-1 " in search(corpus, "locks").note
    for address in (f"{web.url}/elsewhere", f"{web.url}/page-1?leak=secret", ".env", "file:///.env"):
        with pytest.raises(InputError, match="Only a page that a search listed"):
            read(corpus, address)
    assert names(read(corpus, f"{web.url}/page-1, §Some section")) == {"page-1"}
    with pytest.raises(InputError, match="No more new pages"):
        read(corpus, f"{web.url}/page-2")
    assert web.fetched == ["/page-0", "/page-1"]


def test_an_address_in_the_question_is_read(web, open_corpus):
    web.search_reply = Response({"results": []})
    assert names(asyncio.run(open_corpus().survey(f"How long does bread rise ({web.url}/sourdough)?"))) == {"sourdough"}


def test_a_folder_gives_documents_but_no_keys_binaries_links_out_or_reports(root, project, tmp_path):
    unwanted = [".env", "secrets.txt", ".hidden/a.md", "node_modules/x/a.md", "a.png", "reports/queue.md"]
    write(root, dict.fromkeys([*unwanted, "out.md", "out.evidence.json", "a/README", "b/Paper.PDF", "c.html"], "x"))
    write(tmp_path, {"outside.md": "x"})
    (root / "link.md").symlink_to(tmp_path / "outside.md")
    (root / "disguised.md").symlink_to(root / ".env")
    assert [project.relative(path) for path in list_documents(project, ["."])] == ["c.html", "a/README", "b/Paper.PDF"]
    for name in (".env", "disguised.md", "out.md", "a.png"):
        with pytest.raises(InputError, match="is not read"):
            list_documents(project, [name])


def test_files_that_cannot_be_read_are_noted_and_the_rest_go_on(root, open_corpus):
    files = {
        "good.md": "A lock is taken.",
        "key.txt": f"lock\n{PRIVATE_KEY}",
        "binary.txt": "lock\0",
        "torn.pdf": "%PDF-1",
    }
    write(root / "docs", files)
    write(root, {".env": "lock=1", "other.md": "Another lock."})
    corpus = open_corpus(["docs"])
    reading = search(corpus, "lock")
    assert names(reading) == {"good.md"}
    assert len(reading.problems) == 3
    for source in ("docs/key.txt", ".env", "docs/../.env", "other.md"):
        with pytest.raises(InputError, match="not one of the sources"):
            read(corpus, source)
    assert names(read(corpus, "docs/good.md:1-1")) == {"good.md"}


@pytest.mark.parametrize(
    ("query", "words"), [("libraries writing", "A Library writes."), ("并发写入", "不支持并发写入。")]
)
def test_in_a_large_folder_only_promising_files_are_extracted(root, open_corpus, query, words):
    write(root, {f"{number}.html": page("Other", f"Nothing here is number {number}.") for number in range(40)})
    write(root, {"empty.html": "<html><body><script>x</script>", "wanted.html": page("Wanted", words * 30)})
    write(root, {"index.html": page("Index", f'<p><a href="wanted.html">{words * 50}</a></p>')})
    reading = search(open_corpus(["."]), query)
    assert (names(reading), reading.problems) == ({"wanted.html"}, [])


def test_a_source_is_read_again_just_as_research_read_it(root, web, open_corpus):
    write(root, {"a.md": "Locks\r\nare slow.", "b.pdf": make_pdf(["Locks are taken in turn."])})
    reading = search(open_corpus(["a.md", "b.pdf", f"{web.url}/sqlite-locking"]), "locks")
    locators = {passage.locator.source.rpartition("/")[2]: passage.locator for passage in reading.passages}

    def again(name):
        return asyncio.run(read_again(load_project(root), locators[name]))

    assert [digest(again(name)) for name in locators] == [locator.content_hash for locator in locators.values()]
    assert (len(locators), web.queries) == (3, [])
    (root / "a.md").unlink()
    web.pages = {}
    assert again("a.md") == again("sqlite-locking") == ""
    web.pages = {"/sqlite-locking": Response(status=503)}
    with pytest.raises(FetchError, match="503"):
        again("sqlite-locking")
