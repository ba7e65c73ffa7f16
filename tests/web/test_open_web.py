import asyncio
from dataclasses import replace
from decimal import Decimal

import ddgs
import pytest

from nightdesk.errors import InputError, NightdeskError, TransientError
from nightdesk.ledger.ledger import Ledger
from nightdesk.settings.project import load_project
from nightdesk.web.modes import MODES
from nightdesk.web.sources.allowance import PageAllowance
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.reread import search_again
from tests.support.loopback import Response
from tests.support.web import PAGES, page
from tests.web.documents import many_pages, names, search, use


@pytest.fixture
def open_web(investigation):
    def make(*queries, pages=2, known=(), **limits):
        corpus = WebCorpus(*investigation(), replace(MODES["standard"], **limits), known)
        corpus.allowance.share(queries, pages * len(queries))
        return corpus

    return make


def test_the_modes_reserve_what_the_queue_promises():
    assert [(str(mode.reserved), mode.sources) for mode in MODES.values()] == [("0.14", 6), ("0.47", 25), ("1.42", 80)]


@pytest.mark.parametrize("name", ["standard", "deep"])
def test_every_reader_of_every_round_gets_pages_and_the_total_holds(investigation, name):
    mode = MODES[name]
    allowance = PageAllowance(mode, investigation()[1].journal)
    allowance.share(["question"], mode.survey_pages)
    rounds = [[f"{round}-{reader}" for reader in range(mode.sub_questions)] for round in range(1 + mode.gap_rounds)]
    for number, queries in enumerate(rounds):
        allowance.share_round(queries, len(rounds) - number)
    shares = [allowance.share_of(query) for queries in rounds for query in queries]
    assert min(shares) >= 1
    assert 0.8 * mode.sources <= mode.survey_pages + sum(shares) + mode.spare_pages <= mode.sources


def test_a_page_that_fails_repeats_another_or_is_off_topic_gives_way_to_the_next(web, open_web):
    web.pages = PAGES | {"/mirror": PAGES["/sqlite-locking"], "/busy": Response(status=503)}
    order = ["/sqlite-locking", "/sqlite-locking#top", "/mirror", "/gone", "/busy", "/sourdough", "/wal-doubts"]
    web.search_reply = Response({"results": [{"url": web.url + path} for path in order]})
    reading = search(open_web("SQLite writers"), "SQLite writers")
    assert names(reading) in ({"sqlite-locking", "wal-doubts"}, {"mirror", "wal-doubts"})
    assert [(each.source, each.reason, each.might_answer) for each in reading.unread] == [
        (f"{web.url}/gone", "HTTP 404", False),
        (f"{web.url}/busy", "HTTP 503", False),
    ]
    assert web.fetched.count("/sqlite-locking") == 1


def test_a_copy_with_another_figure_is_kept(web, open_web):
    web.pages = {"/a": PAGES["/sqlite-locking"], "/b": PAGES["/sqlite-locking"].replace("5 seconds", "30 seconds")}
    assert names(search(open_web("busy timeout"), "busy timeout")) == {"a", "b"}


def test_an_outage_is_a_fault_and_not_a_lack_of_evidence(web, open_web):
    web.pages = {"/locks": Response(status=503)}
    corpus = open_web("locks")
    with pytest.raises(TransientError, match="No page could be read"):
        search(corpus, "locks")
    web.pages = {"/locks": PAGES["/sqlite-locking"]}
    assert names(search(corpus, "locks")) == {"locks"}


def test_only_a_query_that_was_sent_is_recorded_as_searched(web, open_web):
    corpus = open_web("SQLite writers")
    assert search(corpus, "SQLite writers").searched == ["SQLite writers"]
    unsent = search(corpus, "busy timeout")
    assert (unsent.searched, names(unsent)) == ([], {"sqlite-locking"})
    assert web.queries == ["SQLite writers"]


def test_searches_and_pages_are_bounded_also_across_a_resume(tavily, open_web):
    tavily.pages = many_pages(30)
    limits = {"sources": 5, "spare_pages": 1, "spare_searches": 1}
    first = open_web("locks alpha", **limits)
    search(first, "locks alpha")
    assert use(first, "search_web", query="lock beta").searched == ["lock beta"]
    resumed = open_web("alpha lock", "lock gamma", **limits)
    with pytest.raises(InputError, match="No more searches"):
        use(resumed, "search_web", query="lock delta")
    search(resumed, "alpha lock")
    search(resumed, "lock gamma")
    assert tavily.queries == ["locks alpha", "lock beta", "lock gamma"]
    assert len(tavily.fetched) == len(set(tavily.fetched)) == 5


def test_a_refused_search_is_not_charged_but_one_with_no_answer_is(root, tavily, open_web):
    for reply, spent in [(Response(status=500), 0), (Response("not JSON"), Decimal("0.008"))]:
        tavily.search_reply = reply
        with pytest.raises(TransientError):
            search(open_web("locks"), "locks")
        assert 5 - Ledger(load_project(root)).left() == spent


def test_only_a_search_result_can_be_read_and_only_while_there_is_room(web, open_web):
    web.pages = many_pages(4) | {"/elsewhere": page("Bread", "Nothing of interest.")}
    corpus = open_web("locks", pages=1, spare_pages=1)
    assert f"{web.url}/page-1 " in search(corpus, "locks").note
    for address in (f"{web.url}/elsewhere", f"{web.url}/page-1?leak=secret", ".env", "file:///.env"):
        with pytest.raises(InputError, match="Only a page that a search listed"):
            use(corpus, "read", source=address)
    assert names(use(corpus, "read", source=f"{web.url}/page-1, §Some section")) == {"page-1"}
    with pytest.raises(InputError, match="No more new pages"):
        use(corpus, "read", source=f"{web.url}/page-2")
    corpus.allowance.release()
    assert names(use(corpus, "read", source=f"{web.url}/page-2")) == {"page-2"}
    assert web.fetched == ["/page-0", "/page-1", "/page-2"]


def test_a_link_in_a_passage_is_listed_and_can_be_followed(web, open_web):
    links = 'See <a href="../study#results">the original study</a> and <a href="/lost">its appendix</a>.'
    report = page("Report", f"<p>Write locks were measured to be slow in a recent experiment. {links}</p>")
    web.pages = {"/news/report": report, "/study": page("Study", "We measured a median wait of 12 ms.")}
    corpus = open_web("write locks", spare_pages=1)
    assert f"- {web.url}/study (the original study)" in search(corpus, "write locks").note
    assert [each.reason for each in use(corpus, "read", source=f"{web.url}/lost").unread] == ["HTTP 404"]
    assert "12 ms" in use(corpus, "read", source=f"{web.url}/study").passages[0].text


def test_an_address_in_the_question_and_an_earlier_reports_pages_are_read(web, open_web):
    corpus = open_web(known=[f"{web.url}/wal-doubts"])
    reading = asyncio.run(corpus.survey(f"How long does bread rise ({web.url}/sourdough, {web.url}/gone)?"))
    assert names(reading) == {"sourdough"}
    assert [(each.source, each.might_answer) for each in reading.unread] == [(f"{web.url}/gone", True)]
    assert (names(search(corpus, "WAL")), web.queries) == ({"wal-doubts"}, [])


def test_a_search_of_the_pages_text_is_run_again_only_online(root, web, open_web):
    corpus = open_web("SQLite writers")
    search(corpus, "SQLite writers")
    (recorded,) = use(corpus, "find_text", pattern="replicat").searches
    assert (recorded.count, recorded.scope[:20]) == (0, "the 2 documents read")
    web.pages["/wal-doubts"] = PAGES["/wal-doubts"].replace("The test ran", "Replication ran")
    assert asyncio.run(search_again(load_project(root), recorded, online=True)).count == 1
    with pytest.raises(NightdeskError, match="--online"):
        asyncio.run(search_again(load_project(root), recorded, online=False))


def test_it_is_said_when_only_the_keyless_encyclopedias_answer(open_web, monkeypatch):
    class Engines:
        def __init__(self, timeout):
            pass

        def text(self, query, max_results):
            return [{"href": "https://en.wikipedia.org/wiki/Lock"}]

    monkeypatch.setattr(ddgs, "DDGS", Engines)
    (unread,) = search(open_web("locks", sources=0), "locks").unread  # with no room, nothing is fetched
    assert unread.might_answer
    assert "did not answer" in unread.reason
