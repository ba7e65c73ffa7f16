import asyncio
import json
from decimal import Decimal

import ddgs
import pytest
from ddgs.exceptions import DDGSException, TimeoutException

from nightdesk.errors import Deferred, SetupError, Throttled, TransientError, Unreachable
from nightdesk.net.search import SearchHit, search_service
from nightdesk.settings.project import load_project
from nightdesk.web.sources.variety import page_key, site_of, spread
from tests.support.loopback import Response
from tests.support.shared_data import DATA, needs_data
from tests.support.web import TAVILY_KEY, Web


def search(root, query="sourdough"):
    return asyncio.run(search_service(load_project(root)).search(query))


def probe(root):
    return asyncio.run(search_service(load_project(root)).probe())


def test_a_probe_of_tavily_tries_the_key_and_takes_no_credit(root, tavily, monkeypatch):
    assert probe(root) == "Tavily accepts the key. 12 of 1000 credits are used."
    assert tavily.bill == 0
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-wrong")
    with pytest.raises(SetupError, match="Check TAVILY_API_KEY"):
        probe(root)


def test_searxng_is_preferred_and_free(root, web, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", TAVILY_KEY)
    assert search_service(load_project(root)).price == 0
    assert probe(root).startswith("SearXNG answers")
    assert [hit.url for hit in search(root)] == [f"{web.url}/sourdough"]


def test_tavily_has_a_price_and_takes_a_long_question(root, tavily):
    assert search_service(load_project(root)).price == Decimal("0.008")
    assert [hit.url for hit in search(root, "sourdough " * 50)] == [f"{tavily.url}/sourdough"]


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (Response("Forbidden", 403), SetupError, "search.formats"),
        (Response("Not found", 404), SetupError, "NIGHTDESK_SEARXNG_URL"),
        (Response("Slow down", 429), Throttled, "429.*limiter"),
        (Response("Oops", 502), TransientError, "502"),
        (Response("<html>Welcome</html>"), TransientError, "other than search results"),
        (Response({"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}), Throttled, "CAPTCHA"),
    ],
)
def test_a_searxng_fault_is_not_taken_for_no_results(root, web, reply, error, words):
    web.search_reply = reply
    with pytest.raises(error, match=words):
        search(root)


@pytest.mark.parametrize(
    ("status", "error"), [(401, SetupError), (432, Deferred), (429, Throttled), (500, TransientError)]
)
def test_a_tavily_error_that_echoes_the_key_is_told_without_it(root, tavily, status, error):
    tavily.search_reply = Response({"detail": {"error": "x" * 185 + TAVILY_KEY}}, status, {"retry-after": "7"})
    with pytest.raises(error) as caught:
        search(root)
    assert TAVILY_KEY[:10] not in str(caught.value)
    assert getattr(caught.value, "retry_after", 0) == (7 if status == 429 else 0)


def test_a_service_that_is_not_running_is_unreachable(root, monkeypatch):
    with Web() as stopped:
        monkeypatch.setenv("NIGHTDESK_SEARXNG_URL", stopped.url.replace("//", "//me:hunter2@"))
    with pytest.raises(Unreachable, match="cannot be reached") as caught:
        search(root)
    assert "hunter2" not in str(caught.value)


def test_malformed_results_are_passed_over(root, web):
    results = [None, {"url": 3}, {"url": "javascript:x"}, {"url": "https://a.test/", "title": None, "content": "a\nb"}]
    web.search_reply = Response({"results": results})
    assert search(root) == [SearchHit(url="https://a.test/", snippet="a b")]


def keyless(monkeypatch, answer):
    class Engine:
        def __init__(self, timeout):
            pass

        def text(self, query, max_results):
            if isinstance(answer, Exception):
                raise answer
            return answer

    monkeypatch.setattr(ddgs, "DDGS", Engine)


def test_with_no_service_set_the_keyless_engine_answers(root, monkeypatch):
    keyless(monkeypatch, [{"href": "https://a.test/", "title": "A", "body": "text"}])
    assert search(root) == [SearchHit(url="https://a.test/", title="A", snippet="text")]
    assert probe(root) == "The keyless engines answer, with 1 result."
    keyless(monkeypatch, [{"href": "https://en.wikipedia.org/wiki/Research"}])
    with pytest.raises(Throttled, match="only the encyclopedias"):
        probe(root)


@pytest.mark.parametrize(
    ("raised", "error"),
    [
        (DDGSException("No results found."), Throttled),
        (DDGSException("ParserError('Document is empty')"), Throttled),
        (TimeoutException(), TransientError),
        (DDGSException("ConnectError"), Unreachable),
    ],
)
def test_a_keyless_fault_names_the_other_ways(root, monkeypatch, raised, error):
    keyless(monkeypatch, raised)
    with pytest.raises(error, match="--source"):
        search(root)


@needs_data
@pytest.mark.parametrize("name", ["searxng/search.json", "tavily/search_basic.json"])
def test_recorded_replies_are_read(root, request, name):
    recorded = json.loads((DATA / "recorded" / name).read_text())
    request.getfixturevalue("tavily" if "tavily" in name else "web").search_reply = Response(recorded)
    assert [hit.url for hit in search(root)] == [result["url"] for result in recorded["results"]]


def test_one_page_under_several_addresses_has_one_key():
    assert page_key("https://en.m.wiki.test/Mars/?utm_source=x#top") == page_key("http://en.wiki.test/Mars")
    assert page_key("https://a.test/?page=1") != page_key("https://a.test/?page=2")
    assert page_key("https://m.test/") != page_key("https://www.test/")


def test_sites_take_turns():
    urls = ["https://docs.a.test/1", "https://www.a.test/2", "https://b.co.uk/", "https://c.co.uk/"]
    assert spread(urls, site_of, 1) == [urls[0], urls[2], urls[3], urls[1]]
