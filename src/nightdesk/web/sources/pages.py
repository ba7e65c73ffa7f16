"""Pages read for one investigation. Each is fetched once and journalled, also across a crash."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urldefrag, urljoin

from pydantic import BaseModel

from nightdesk.documents.extract import extract
from nightdesk.documents.extracted import Extracted, PageLink
from nightdesk.errors import InputError
from nightdesk.language.terms import language_of, question_terms, terms
from nightdesk.ledger.journal import Journal
from nightdesk.net.fetch import Fetcher, FetchError
from nightdesk.text import digest
from nightdesk.web.sources.collection import Collection
from nightdesk.web.sources.framing import is_url
from nightdesk.web.sources.local import reason_of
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
    transient: bool = False
    """Whether the problem may pass."""


async def _fetch_document(fetcher: Fetcher, url: str) -> Extracted:
    """A page's text, with its links as whole URLs. Raises FetchError, or InputError for a page with no text."""
    fetched = await fetcher.fetch(url)
    document = await asyncio.to_thread(extract, fetched.body, fetched.media_type, fetched.charset, url)
    links = []
    for label, href in document.links:
        with suppress(ValueError):  # not an address
            target = urldefrag(urljoin(fetched.url, href)).url
            if is_url(target) and target.isprintable():
                links.append(PageLink(label, target))
    return document.model_copy(update={"links": links})


class PageLoader:
    """Adds at most `room` pages to the collection. One that fails, is a copy or is off topic does not count."""

    def __init__(self, fetcher: Fetcher, journal: Journal, collection: Collection, room: int) -> None:
        self.room = room
        self._fetcher, self._journal, self._collection = fetcher, journal, collection
        self._tried: dict[str, WebPage] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._duplicates = DuplicateFilter(_SAME_PAGE)
        self._restoring, self._is_restored = asyncio.Lock(), False

    async def restore(self) -> None:
        """Loads the pages that an earlier attempt journalled, once."""
        async with self._restoring:
            if not self._is_restored:
                await asyncio.to_thread(self._restore)
                self._is_restored = True

    def tried(self, url: str) -> WebPage | None:
        return self._tried.get(page_key(url))

    def forget_transient_failures(self) -> None:
        self._tried = {key: page for key, page in self._tried.items() if not page.transient}

    async def read(self, url: str, query: str | None = None) -> bool:
        """Whether this call added the page. With a query, a copy or a page with none of its words is left out."""
        key = page_key(url)
        async with self._locks[key]:
            if key in self._tried or self.room <= 0:
                return False
            page = WebPage(url=url)
            self.room -= 1
            try:
                page = await self._fetch(url, query)
                if not page.transient:
                    page = self._journal.put(_JOURNAL_PREFIX + digest(key), WebPage, page)
                if page.document:
                    await asyncio.to_thread(self._collection.add, url, page.document, page.fetched_at)
            finally:
                if page.document is None:
                    self.room += 1
            self._tried[key] = page
            return page.document is not None

    def _restore(self) -> None:
        for page in self._journal.entries(_JOURNAL_PREFIX, WebPage).values():
            self._tried[page_key(page.url)] = page
            if page.document:
                self.room -= 1
                self._duplicates.admit(page.document.text)
                self._collection.add(page.url, page.document, page.fetched_at)

    async def _fetch(self, url: str, query: str | None) -> WebPage:
        try:
            document = await _fetch_document(self._fetcher, url)
        except FetchError as error:
            return WebPage(url=url, problem=error.reason, transient=error.transient)
        except InputError as error:
            return WebPage(url=url, problem=reason_of(error))
        if not await asyncio.to_thread(self._is_worth_keeping, document, query):
            return WebPage(url=url)
        log.info("Read %s", url)
        return WebPage(url=url, fetched_at=datetime.now(UTC).isoformat(timespec="seconds"), document=document)

    def _is_worth_keeping(self, document: Extracted, query: str | None) -> bool:
        if query is None:
            self._duplicates.admit(document.text)
            return True
        language = language_of(query)
        page_terms = set(terms(f"{document.title} {document.text}", language))
        is_on_topic = not page_terms.isdisjoint(question_terms(query, language))
        return is_on_topic and self._duplicates.admit(document.text)
