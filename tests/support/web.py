"""A small web on loopback: pages, and SearXNG and Tavily searching them."""

import re
from decimal import Decimal
from html import escape

import pytest

from tests.support.loopback import Loopback, Response

TAVILY_KEY = "tvly-test-0123456789abcdef"


def page(title, *paragraphs):
    """An article among the usual boilerplate. A paragraph that starts with `<` is taken as HTML."""
    body = "\n".join(text if text.startswith("<") else f"<p>{escape(text)}</p>" for text in paragraphs)
    return (
        f"<!doctype html><html><head><title>{escape(title)} | Example</title></head><body>"
        '<nav><a href="/">Home</a> <a href="/news">Subscribe to our newsletter today</a></nav>'
        f"<article><h1>{escape(title)}</h1>{body}</article>"
        "<footer><p>Copyright Example. We use cookies to improve your experience.</p></footer></body></html>"
    )


PAGES = {
    "/sqlite-locking": page(
        "Locking in SQLite",
        "SQLite allows many readers but only one writer at a time, so concurrent writes take turns on a file lock.",
        "A SQLite writer that cannot get the lock waits for the busy timeout, which is 5 seconds in most drivers.",
        "<h2>Write-ahead logging</h2>",
        "In WAL mode SQLite appends writes to a separate log, so readers do not block the writer.",
        "We recommend keeping each SQLite write transaction short, because it holds the lock until it commits.",
    ),
    "/duckdb-concurrency": page(
        "Concurrency in DuckDB",
        "DuckDB handles concurrent writes within one process through optimistic multi-version concurrency control.",
        "When two DuckDB transactions write the same row, the second one fails with a conflict and must be retried.",
        "Only one process may open a DuckDB file for writes, although several processes may open it for reading.",
    ),
    "/wal-doubts": page(
        "When WAL is not enough",
        "Contrary to popular belief, WAL mode does not give SQLite concurrent writes, as writers still queue.",
        "In our test SQLite reached 900 writes a second with one writer and only 600 with eight concurrent writers.",
        "The test ran for an hour on a small virtual machine with a network disk and default settings throughout.",
    ),
    "/sourdough": page(
        "Baking sourdough",
        "Sourdough bread rises because wild yeast in the starter ferments the flour and gives off carbon dioxide.",
        "A sourdough loaf needs about 12 hours to rise in a cool kitchen, and half of that in a warm one.",
        "Bake the bread in a covered pot, which traps steam and lets the crust expand before it hardens.",
    ),
}


class Web(Loopback):
    """`pages` maps a path to HTML, bytes or a Response. A search lists the pages that share a word with the query.

    Set `search_reply` to a Response, or to a function of the query that gives one or None, to make searches fail.
    """

    def __init__(self, pages=None):
        super().__init__()
        self.pages = dict(PAGES if pages is None else pages)
        self.search_reply = None
        self.queries = []
        """Those that were answered with results."""
        self.bill = Decimal(0)
        """Tavily's own tally."""

    @property
    def fetched(self):
        return [request.path for request in self.requests if request.path not in ("/search", "/robots.txt")]

    def variables(self, service="searxng"):
        if service == "tavily":
            return {
                "NIGHTDESK_ALLOW_HOSTS": "127.0.0.1",
                "NIGHTDESK_TAVILY_URL": self.url,
                "TAVILY_API_KEY": TAVILY_KEY,
            }
        return {"NIGHTDESK_ALLOW_HOSTS": "127.0.0.1", "NIGHTDESK_SEARXNG_URL": self.url}

    def respond(self, request):
        if request.path == "/search":
            return self.search(request)
        if request.path == "/usage":
            if request.headers.get("authorization") != f"Bearer {TAVILY_KEY}":
                return Response({"detail": {"error": "Unauthorized"}}, 401)
            return Response({"account": {"plan_usage": 12, "plan_limit": 1000}})
        found = self.pages.get(request.path, Response("Not found", 404))
        return found if isinstance(found, Response) else Response(found)

    def search(self, request):
        paid = request.method == "POST"
        query = request.json()["query"] if paid else request.query["q"]
        if reply := self.search_reply(query) if callable(self.search_reply) else self.search_reply:
            return reply
        if paid and request.headers.get("authorization") != f"Bearer {TAVILY_KEY}":
            return Response({"detail": {"error": f"Invalid API key: {request.headers.get('authorization')}"}}, 401)
        if paid and len(query) > 400:
            return Response({"detail": {"error": "Query is too long."}}, 400)
        if not paid and request.query.get("format") != "json":
            return Response("Forbidden", 403)
        self.queries.append(query)
        self.bill += Decimal("0.008") * paid
        words = set(re.findall(r"[a-z]{4,}|[^\x00-\x7f]{2}", query.lower())) - {"what", "does", "with", "that"}
        shared = {path: sum(word in _text(path, found) for word in words) for path, found in self.pages.items()}
        results = [
            {"url": self.url + path, "title": path.strip("/"), "content": "A snippet ... stitched together", "score": n}
            for path, n in sorted(shared.items(), key=lambda pair: -pair[1])
            if n
        ]
        return Response({"query": query, "results": results, "unresponsive_engines": []})


def _text(path, found):
    body = found.body if isinstance(found, Response) else found
    return f"{path} {body if isinstance(body, str) else ''}".lower()


@pytest.fixture
def web(monkeypatch):
    """SearXNG and the pages, with the variables set. Ask for it before `project`, which reads them."""
    with Web() as server:
        for name, value in server.variables().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def tavily(monkeypatch):
    """As `web`, with paid searches."""
    with Web() as server:
        for name, value in server.variables("tavily").items():
            monkeypatch.setenv(name, value)
        yield server
