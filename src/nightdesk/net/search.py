"""The search services. A search only names pages: its snippets are stitched together, so they are never quoted."""

import asyncio
import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Protocol

import httpx
from pydantic import BaseModel

from nightdesk.errors import Deferred, NightdeskError, SetupError, Throttled, TransientError, Unreachable
from nightdesk.money import ZERO
from nightdesk.net.client import NotConnected, RequestError, send
from nightdesk.net.headers import retry_after, user_agent
from nightdesk.secrets import scrub, without_keys
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line

MAX_HITS = 20
MAX_QUERY = 400
"""Characters; Tavily refuses more."""
SECONDS = 40
_LONGEST_WAIT = 90
_MAX_REPLY_BYTES = 10 * 2**20
_PROBE = "research"
_ENCYCLOPEDIAS = re.compile(r"https?://([\w-]+\.)*(wikipedia\.org|grokipedia\.com)/")
_LIMITER = "Its limiter allows only a few JSON requests an hour: set `server.limiter: false` in its settings.yml."
_OTHER_WAYS = "Set NIGHTDESK_SEARXNG_URL or TAVILY_API_KEY, or name your own documents with --source."


class SearchHit(BaseModel, frozen=True):
    url: str
    title: str = ""
    snippet: str = ""


class SearchService(Protocol):
    """Finds pages for a query. It never retries: it raises SetupError if set up wrongly, else a TransientError."""

    name: str
    price: Decimal
    """Of one search, known before it is made."""

    async def search(self, query: str) -> list[SearchHit]: ...

    async def probe(self) -> str:
        """Tries the service at no cost, and says what it found. It raises as `search` does."""


class NoAnswer(TransientError):
    """A request was sent and no usable answer came, so it may have been charged."""


def search_service(project: Project) -> SearchService:
    if project.user.searxng_url:
        return SearXNG(project.user.searxng_url, user_agent(project.user))
    if key := project.keys.get("TAVILY_API_KEY"):
        return Tavily(project.user.tavily_url, key)
    return Keyless()


class SearXNG:
    name, price = "SearXNG", ZERO

    def __init__(self, url: str, agent: str) -> None:
        self._url, self._agent = url.removesuffix("/search"), agent

    async def search(self, query: str) -> list[SearchHit]:
        parameters = {"q": one_line(query, MAX_QUERY), "format": "json"}
        headers = {"User-Agent": self._agent}
        try:
            status, reply = await _ask(self.name, "GET", f"{self._url}/search", headers, params=parameters)
        except Throttled as throttled:
            raise Throttled(f"{throttled} {_LIMITER}", throttled.retry_after) from None
        if status == 403:
            raise SetupError("SearXNG refuses to answer in JSON. Add `json` to `search.formats` in its settings.yml.")
        if status != 200:
            raise SetupError(f"SearXNG answers HTTP {status} at {self._url}/search. Check NIGHTDESK_SEARXNG_URL.")
        hits = _hits(self.name, reply.get("results"), "url", "content")
        if not hits and (silent := reply.get("unresponsive_engines")):
            raise Throttled(
                f"SearXNG found nothing, and some of its engines did not answer: {one_line(str(silent), 150)}."
            )
        return hits

    async def probe(self) -> str:
        return f"SearXNG answers at {self._url}, with {count(len(await self.search(_PROBE)), 'result')}."


class Tavily:
    name, price = "Tavily", Decimal("0.008")

    def __init__(self, url: str, key: str) -> None:
        self._url, self._key = url, key

    async def search(self, query: str) -> list[SearchHit]:
        body = {"query": one_line(query, MAX_QUERY), "search_depth": "basic", "max_results": MAX_HITS}
        reply = await self._call("POST", "search", json=body)
        return _hits(self.name, reply.get("results"), "url", "content")

    async def probe(self) -> str:
        """Asks for the account's usage, which takes no credit."""
        account = (await self._call("GET", "usage")).get("account")
        if not isinstance(account, dict) or not isinstance(account.get("plan_limit"), int):
            return "Tavily accepts the key."
        return f"Tavily accepts the key. {account.get('plan_usage')} of {account['plan_limit']} credits are used."

    async def _call(self, method: str, endpoint: str, **request: Any) -> dict[str, Any]:
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError("TAVILY_API_KEY holds characters that no key has. Copy it again.")
        headers = {"Authorization": f"Bearer {self._key}"}
        status, reply = await _ask(self.name, method, f"{self._url}/{endpoint}", headers, **request)
        if status == 200:
            return reply
        detail = reply.get("detail", "")
        said = one_line(scrub(str(detail.get("error", "") if isinstance(detail, dict) else detail)), 200)
        answer = f"HTTP {status}: {said}" if said else f"HTTP {status}"
        if status in (432, 433):
            raise Deferred(f"Tavily's credits are used up ({answer}). Raise the plan's limit, or wait for it to reset.")
        if status in (400, 422):
            raise NightdeskError(f"Tavily refused the query ({answer}). Reword the question.")
        raise SetupError(f"Tavily refused the request ({answer}). Check TAVILY_API_KEY.")


class Keyless:
    """ddgs, which reads the result pages of several public engines. It obeys the proxy variables by itself."""

    name, price = "a keyless engine (ddgs)", ZERO

    async def search(self, query: str) -> list[SearchHit]:
        return await asyncio.to_thread(self._search, one_line(query, MAX_QUERY))

    async def probe(self) -> str:
        hits = await self.search(_PROBE)
        if is_only_encyclopedias(hits):
            raise Throttled(f"Of the keyless engines, only the encyclopedias answer. {_OTHER_WAYS}")
        return f"The keyless engines answer, with {count(len(hits), 'result')}."

    def _search(self, query: str) -> list[SearchHit]:
        import ddgs
        from ddgs.exceptions import DDGSException, TimeoutException

        try:
            return _hits(self.name, ddgs.DDGS(timeout=15).text(query, max_results=MAX_HITS), "href", "body")
        except TimeoutException:
            raise TransientError(f"The keyless search engines timed out. {_OTHER_WAYS}") from None
        except DDGSException as error:
            if "connect" in str(error).lower():
                advice = "Check the network; if it works, the engines are throttling requests."
                raise Unreachable(f"No search service can be reached. {advice} {_OTHER_WAYS}") from None
            # ddgs says "No results found" whatever status the engines gave, so an empty result proves nothing.
            cause = one_line(str(error), 100).rstrip(".")
            raise Throttled(
                f"No keyless search engine gave a result ({cause}). They are likely throttling requests. {_OTHER_WAYS}"
            ) from None


def is_only_encyclopedias(hits: list[SearchHit]) -> bool:
    """From the keyless engines, this means that those which search the whole web did not answer."""
    return bool(hits) and all(_ENCYCLOPEDIAS.match(hit.url) for hit in hits)


async def _ask(name: str, method: str, url: str, headers: dict[str, str], **request: Any) -> tuple[int, dict[str, Any]]:
    """The status and the JSON object, if any. Faults that mean the same at every service are raised here."""
    try:
        sent = httpx.Request(method, url, headers=headers, **request)
        response = await send(sent, max_bytes=_MAX_REPLY_BYTES, seconds=SECONDS)
    except (NotConnected, httpx.InvalidURL) as error:
        raise Unreachable(f"{name} cannot be reached at {url} ({error}). Check the address and the network.") from None
    except RequestError as error:
        raise NoAnswer(f"{name} gave no whole answer ({error}).") from None
    status = response.status
    if status == 429:
        wait = retry_after(response.headers)
        if wait > _LONGEST_WAIT:
            raise Deferred(f"{name} is throttling requests, and asks for a pause of {wait / 60:.0f} minutes.")
        raise Throttled(f"{name} is throttling requests (HTTP 429).", wait)
    if status >= 500 or status == 408:
        raise TransientError(f"{name} has a fault (HTTP {status}).")
    with suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(response.body), dict):
            return status, reply
    return status, {}


def _hits(name: str, results: object, url_key: str, snippet_key: str) -> list[SearchHit]:
    if not isinstance(results, list):
        raise NoAnswer(f"{name} answered with something other than search results.")
    hits = []
    for result in results:
        if isinstance(result, dict) and _is_web_address(result.get(url_key)):
            title, snippet = _text(result.get("title"), 200), _text(result.get(snippet_key), 300)
            hits.append(SearchHit(url=without_keys(result[url_key]), title=title, snippet=snippet))
    return hits[:MAX_HITS]


def _is_web_address(url: object) -> bool:
    if not isinstance(url, str):
        return False
    return url.lower().startswith(("http://", "https://")) and url.isprintable() and len(url) < 2000


def _text(value: object, limit: int) -> str:
    return one_line(without_keys(value), limit) if isinstance(value, str) else ""
