"""Papers that only the open web knows: what a page says of itself, and web search as the last resort."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import TypeAdapter

from nightdesk.errors import InputError, NightdeskError, Throttled, TransientError
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import ZERO
from nightdesk.net.fetch import Fetcher, FetchError
from nightdesk.net.search import NoAnswer, SearchHit, search_service
from nightdesk.net.service import Service
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.settings.project import Project
from nightdesk.text import one_line

_PAGES_READ = 3
_HITS = TypeAdapter(list[SearchHit])


def describe_page(project: Project, url: str) -> Paper:
    """The metadata that a page gives of itself. It blocks.

    A page that is gone, barred or unreadable is an InputError; one that is down, a TransientError.
    """
    from nightdesk.papers.fulltext.reading import describe  # its PDF and HTML parsers are slow to import

    async def fetch() -> tuple[bytes, str]:
        fetched = await Fetcher(project.user).fetch(url)
        return fetched.body, fetched.url

    try:
        body, final_url = asyncio.run(fetch())
    except FetchError as error:
        if error.status == 429:
            raise Throttled(str(error)) from None
        if error.transient:
            raise TransientError(str(error)) from None
        raise InputError(str(error)) from None
    paper = describe(body, url, final_url)
    return paper.model_copy(update={"urls": [url], "pdf_url": url if b"%PDF-" in body[:1024] else paper.pdf_url})


class WebSearch:
    """Web search as a source of papers. A hit's title is unreliable, so metadata comes from arXiv or the page."""

    name = "web search"

    def __init__(self, project: Project) -> None:
        self.project, self.engine = project, search_service(project)
        self._cache = Service(project, self.name, f"{self.engine.name} {project.user.searxng_url}", 0)

    def by_id(self, paper: Paper) -> Paper | None:
        return None

    def by_title(self, title: str) -> Iterator[list[Paper]]:
        hits = self._search(f"{title} paper")
        yield list(Arxiv(self.project).by_ids(filter(None, (ids.arxiv_id(hit.url) for hit in hits))).values())
        for hit in [hit for hit in hits if not ids.arxiv_id(hit.url) and _names(hit, title)][:_PAGES_READ]:
            with suppress(InputError, TransientError):
                page = describe_page(self.project, hit.url)
                if page.pdf_url or page.doi or page.arxiv_id:  # not a blog post about it
                    yield [page]

    def by_topic(self, topic: str) -> list[Paper]:
        return next(self.by_title(topic))

    def _search(self, query: str) -> list[SearchHit]:
        """Pay for one search. Its hits are cached for a day, so that a retry does not pay again."""
        if kept := self._cache.recall(query):
            return _HITS.validate_json(kept)
        ledger, price = Ledger(self.project), self.engine.price
        reservation = price and ledger.reserve(price, f"Look up: {one_line(query, 80)}")
        try:
            hits = asyncio.run(self.engine.search(query))
        except NightdeskError as error:
            if reservation and not isinstance(error, NoAnswer):
                ledger.settle(reservation, ZERO)
            raise
        self._cache.remember(query, _HITS.dump_json(hits))
        if reservation:
            ledger.settle(reservation, price)
        return hits


def _names(hit: SearchHit, title: str) -> bool:
    start = titles.key(re.sub(r"^\W?PDF\W+", "", hit.title))[:25]
    return bool(start) and (start in titles.key(title) or titles.key(title)[:25] in titles.key(hit.title))
