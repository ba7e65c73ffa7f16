"""The open web as a corpus."""

import asyncio
import math
from decimal import Decimal

from nightdesk.documents.ranking import terms
from nightdesk.errors import InputError, NightdeskError
from nightdesk.evidence.sources import Reading, Tool
from nightdesk.ledger.run_budget import NotBilled, RunBudget
from nightdesk.net.search import NoAnswer, SearchHit, search_service
from nightdesk.settings.project import Project
from nightdesk.text import digest
from nightdesk.web.sources.base import DocumentCorpus, ReadArguments, SearchArguments
from nightdesk.web.sources.framing import urls_in
from nightdesk.web.sources.variety import page_key, site_of, spread

_SEARCH_PREFIX = "web-search:"
_UNREAD_SHOWN = 6


def _search_key(query: str) -> str:
    """The journal key of a search. The same words in another order or form share one, and are searched once."""
    words = sorted(set(terms(query))) or [query]
    return _SEARCH_PREFIX + digest(*words)


class WebCorpus(DocumentCorpus):
    """Makes at most `searches` searches, and shares the room for `sources` pages between them."""

    def __init__(
        self, project: Project, run_budget: RunBudget, *, sources: int, passages: int, searches: int, assured: str = ""
    ) -> None:
        """`assured` is a query for which a search and a page are saved, however late it is asked."""
        super().__init__(project, run_budget, sources, passages, room=sources)
        self._service, self._searches = search_service(project), searches
        self.kept_back = 0
        """Searches, and a page for each, that are saved for later rounds."""
        self._assured = {_search_key(assured)} if assured else set()
        self._promised = 0
        self._asked: dict[str, asyncio.Lock] = {}
        self._offered: dict[str, str] = {}
        """By page key: the only addresses that a gatherer may have fetched."""

    async def survey(self, question: str) -> Reading:
        await self._open()
        named = urls_in(question)
        await asyncio.gather(*map(self._pages.read, named))
        reading = await self.search(question)
        problems = self._problems(map(self._pages.tried, named)) + reading.problems
        return Reading(passages=reading.passages, problems=problems)

    async def search(self, query: str) -> Reading:
        await self._open()
        key = _search_key(query)
        is_spare = len(self._asked) + self._saved() < self._searches and self._pages.room > 0
        if not (is_spare or key in self._asked or key in self._assured):
            return Reading(passages=await self._best(query))
        turn = self._asked.setdefault(key, asyncio.Lock())
        wanted = self._share_of_pages()
        self._promised += wanted
        try:
            async with turn:
                hits = spread(await self._hits(key, query), lambda hit: site_of(hit.url), 1)
            await self._read_first(hits, wanted, query)
        finally:
            self._promised -= wanted
        problems = self._problems(self._pages.tried(hit.url) for hit in hits)
        unread = [f"- {hit.url} ({hit.title})" for hit in hits if not self._pages.tried(hit.url)][:_UNREAD_SHOWN]
        note = "\n".join(["Unread search results:", *unread]) if unread and self._has_spare_room() else ""
        return Reading(passages=await self._best(query), note=note, problems=problems)

    def tools(self) -> list[Tool]:
        return [
            Tool(
                "search",
                "Find more passages in the pages read so far, by keywords.",
                SearchArguments,
                self._search_read_pages,
            ),
            Tool(
                "read", "Read more of a page, or a search result that is listed as unread.", ReadArguments, self._read
            ),
        ]

    def _restore(self) -> None:
        super()._restore()
        for key, hits in self._budget.journal.entries(_SEARCH_PREFIX, list[SearchHit]).items():
            self._asked[key] = asyncio.Lock()
            self._offered |= {page_key(hit.url): hit.url for hit in hits}

    def _share_of_pages(self) -> int:
        """How many pages the next search may read.

        The first search gets a quarter of the room and the others share the rest. One may take what another left.
        """
        first_share = self._sources / 4
        progress = (len(self._asked) - 1) / (self._searches - 1) if self._searches > 1 else 1
        due_by_now = math.ceil(first_share + (self._sources - first_share) * progress)
        return max(due_by_now - len(self._collection.documents) - self._promised, 1)

    def _has_spare_room(self) -> bool:
        return self._pages.room > self._saved()

    def _saved(self) -> int:
        return self.kept_back + len(self._assured - self._asked.keys())

    async def _read_first(self, hits: list[SearchHit], wanted: int, query: str) -> None:
        """Reads the first `wanted` results. When a page fails or adds nothing, the next result takes its place."""
        untried = iter([hit.url for hit in hits if not self._pages.tried(hit.url)][: 2 * wanted + 4])

        async def read_one() -> None:
            for url in untried:
                if self._budget.seconds_left() <= 0:
                    return
                page = await self._pages.read(url, query)
                if page and page.document:
                    return

        await asyncio.gather(*(read_one() for _ in range(wanted)))

    async def _hits(self, key: str, query: str) -> list[SearchHit]:
        if price := self._service.price:
            hits = await self._budget.pay(
                key, list[SearchHit], self._service.name, price, lambda: self._paid_call(query)
            )
        else:
            hits = await self._budget.journal.remember(key, list[SearchHit], lambda: self._service.search(query))
        self._offered |= {page_key(hit.url): hit.url for hit in hits}
        return hits

    async def _paid_call(self, query: str) -> tuple[list[SearchHit], Decimal]:
        try:
            return await self._service.search(query), self._service.price
        except NoAnswer:
            raise
        except NightdeskError as refusal:
            raise NotBilled(refusal) from None

    async def _search_read_pages(self, asked: SearchArguments) -> Reading:
        await self._open()
        passages = await self._best(asked.query)
        return Reading(passages=passages, note="" if passages else "Nothing in the pages read so far matches.")

    async def _read(self, asked: ReadArguments) -> Reading:
        await self._open()
        url = self._offered.get(page_key(asked.address))
        if url and self._has_spare_room():
            await self._pages.read(url)
        page = self._pages.tried(asked.address)
        if page and page.document:
            return await self._within(page.url, asked.looking_for)
        if page and page.problem:
            return Reading(note=page.problem, problems=[page.problem])
        if page:
            raise InputError("That page adds nothing to the others.")
        if url:
            raise InputError("No more new pages may be read for now. Use those that have been.")
        raise InputError("Only a page that a search listed can be read. Give its URL exactly as it was listed.")
