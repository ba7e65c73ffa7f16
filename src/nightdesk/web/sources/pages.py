"""Pages read for one investigation. Each is fetched once and journalled, also across a crash."""

import asyncio
import logging
from collections import defaultdict
from datetime import UTC, datetime

from pydantic import BaseModel

from nightdesk.documents.extract import Extracted, extract
from nightdesk.documents.ranking import terms
from nightdesk.errors import InputError
from nightdesk.ledger.journal import Journal
from nightdesk.net.fetch import Fetcher, FetchError
from nightdesk.text import digest
from nightdesk.web.sources.collection import Collection
from nightdesk.web.sources.variety import DuplicateFilter, page_key

log = logging.getLogger(__name__)

_JOURNAL_PREFIX = "page:"
_SAME_PAGE = 0.85


class WebPage(BaseModel):
    url: str
    fetched_at: str = ""
    document: Extracted | None = None
    """None if it failed, was a copy of another, or was about something else."""
    problem: str = ""
    passing: bool = False


async def fetch_document(fetcher: Fetcher, url: str) -> Extracted:
    """Raises FetchError, or InputError for a page with no text."""
    fetched = await fetcher.fetch(url)
    return await asyncio.to_thread(extract, fetched.body, fetched.media_type, fetched.charset, url)


class PageLoader:
    """Adds at most `room` pages to the collection. One that fails, is a copy or is off topic does not count."""

    def __init__(self, fetcher: Fetcher, journal: Journal, collection: Collection, room: int) -> None:
        self.room = room
        self._fetcher, self._journal, self._collection = fetcher, journal, collection
        self._tried: dict[str, WebPage] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._duplicates = DuplicateFilter(_SAME_PAGE)

    def restore(self) -> None:
        """Loads the pages that an earlier attempt journalled. Blocks."""
        for page in self._journal.entries(_JOURNAL_PREFIX, WebPage).values():
            self._tried[page_key(page.url)] = page
            if page.document:
                self.room -= 1
                self._duplicates.admit(page.document.text)
                self._collection.add(page.url, page.document, page.fetched_at)

    def tried(self, url: str) -> WebPage | None:
        return self._tried.get(page_key(url))

    def forget_transient_failures(self) -> None:
        self._tried = {key: page for key, page in self._tried.items() if not page.passing}

    async def read(self, url: str, query: str | None = None) -> WebPage | None:
        """The page, if this call was the one to try it. With a query, a page without any of its words is not kept."""
        key = page_key(url)
        async with self._locks[key]:
            if key in self._tried or self.room <= 0:
                return None
            page = WebPage(url=url)
            self.room -= 1
            try:
                page = await self._fetch(url, query)
                if not page.passing:
                    page = self._journal.put(_JOURNAL_PREFIX + digest(key), WebPage, page)
                if page.document:
                    await asyncio.to_thread(self._collection.add, url, page.document, page.fetched_at)
            finally:
                if page.document is None:
                    self.room += 1
            self._tried[key] = page
            return page

    async def _fetch(self, url: str, query: str | None) -> WebPage:
        try:
            document = await fetch_document(self._fetcher, url)
        except (FetchError, InputError) as error:
            log.warning("Skipped %s", error)
            return WebPage(url=url, problem=str(error), passing=isinstance(error, FetchError) and error.transient)
        if query and set(terms(query)).isdisjoint(await asyncio.to_thread(terms, f"{document.title} {document.text}")):
            return WebPage(url=url)
        if not await asyncio.to_thread(self._duplicates.admit, document.text):
            return WebPage(url=url)
        log.info("Read %s", url)
        return WebPage(url=url, fetched_at=datetime.now(UTC).isoformat(timespec="seconds"), document=document)
