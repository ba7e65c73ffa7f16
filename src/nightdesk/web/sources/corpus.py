"""The open web as a corpus."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from nightdesk.documents.extracted import PageLink
from nightdesk.errors import InputError, NightdeskError
from nightdesk.evidence.sources import Passage, Reading, Tool, Unread
from nightdesk.language.terms import terms
from nightdesk.ledger.run_budget import NotBilled, RunBudget
from nightdesk.net.search import Keyless, NoAnswer, SearchHit, is_only_encyclopedias, search_service
from nightdesk.settings.project import Project
from nightdesk.text import digest, one_line
from nightdesk.web.modes import Mode
from nightdesk.web.sources.allowance import PageAllowance
from nightdesk.web.sources.base import DocumentCorpus, ReadArguments, SearchArguments
from nightdesk.web.sources.framing import urls_in
from nightdesk.web.sources.variety import page_key, site_of, spread

_SEARCH_PREFIX = "web-search:"
_RESULTS_LISTED = 6
_LINKS_LISTED = 10
_THROTTLED_ENGINES = Unread(
    source="The web beyond Wikipedia and Grokipedia",
    reason="the other keyless search engines did not answer. Set NIGHTDESK_SEARXNG_URL or TAVILY_API_KEY",
    might_answer=True,
)


class WebCorpus(DocumentCorpus):
    """A query goes to the search service only if it was given a share of the pages. Any other ranks those read."""

    def __init__(self, project: Project, budget: RunBudget, mode: Mode, known: Sequence[str] = ()) -> None:
        """`known` are the pages of the report that this follows up. They come on top of the mode's."""
        super().__init__(project, budget, sources=mode.sources, room=mode.sources + len(known))
        self._service, self._known = search_service(project), known
        self.allowance = PageAllowance(mode, budget.journal)
        self._search_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def survey(self, question: str) -> Reading:
        """Reads the pages that the question names and those that are known, and then as `search`."""
        await self._pages.restore()
        named = urls_in(question)
        await asyncio.gather(*map(self._pages.read, [*named, *self._known]))
        reading = await self.search(question)
        reading.unread += self._unread_pages(named, might_answer=True)
        return reading

    async def search(self, query: str) -> Reading:
        await self._pages.restore()
        if not (wanted := self.allowance.share_of(query)):
            return await self._search_tool(SearchArguments(query=query))
        reading = await self._search_the_web(query, wanted)
        self.allowance.use(query)
        return reading

    def tools(self) -> list[Tool]:
        purpose = "Search the web again, and list its results. Very few are allowed, so try `search` first."
        return [*super().tools(), Tool("search_web", purpose, SearchArguments, self._search_web_tool)]

    async def _search_the_web(self, query: str, wanted: int) -> Reading:
        hits = spread(await self._hits(query), lambda hit: site_of(hit.url), 1)
        await self._read_first(hits, wanted, query)
        unread = self._unread_pages([hit.url for hit in hits], might_answer=False)
        if isinstance(self._service, Keyless) and is_only_encyclopedias(hits):
            unread.append(_THROTTLED_ENGINES)
        passages = await self._best(query)
        results = [PageLink(hit.title, hit.url) for hit in hits]
        notes = [self._listing("Search results", results, _RESULTS_LISTED), self._links_in(passages)]
        return Reading(passages=passages, note="\n".join(filter(None, notes)), unread=unread, searched=[query])

    async def _read_first(self, hits: list[SearchHit], wanted: int, query: str) -> None:
        """Reads `wanted` new results. When a page fails or adds nothing, the next result takes its place."""
        untried = iter([hit.url for hit in hits if not self._pages.tried(hit.url)][: 2 * wanted + 4])

        async def read_one() -> None:
            for url in untried:
                if self._budget.seconds_left() <= 0 or await self._pages.read(url, query):
                    return

        await asyncio.gather(*(read_one() for _ in range(wanted)))

    async def _hits(self, query: str) -> list[SearchHit]:
        key, service = _search_key(query), self._service
        async with self._search_locks[key]:
            if service.price:
                return await self._budget.pay(
                    key, list[SearchHit], service.name, service.price, lambda: self._buy(query)
                )
            return await self._budget.journal.remember(key, list[SearchHit], lambda: service.search(query))

    async def _buy(self, query: str) -> tuple[list[SearchHit], Decimal]:
        try:
            return await self._service.search(query), self._service.price
        except NoAnswer:
            raise
        except NightdeskError as refusal:
            raise NotBilled(refusal) from None

    async def _search_tool(self, asked: SearchArguments) -> Reading:
        await self._pages.restore()
        passages = await self._best(asked.query)
        note = self._links_in(passages) if passages else "Nothing in the pages read so far matches."
        return Reading(passages=passages, note=note, searched=[])

    async def _search_web_tool(self, asked: SearchArguments) -> Reading:
        await self._pages.restore()
        if not self.allowance.take_spare("search", _search_key(asked.query)):
            raise InputError("No more searches of the web may be made. Use `search`, or read a listed page.")
        has_room = self.allowance.take_spare("page", asked.query)
        return await self._search_the_web(asked.query, 1 if has_room else 0)

    async def _read(self, asked: ReadArguments) -> Reading:
        try:
            reading = await super()._read(asked)
        except InputError as refusal:
            page = self._pages.tried(asked.source)
            if not (page and page.problem):
                raise
            return Reading(note=str(refusal), unread=[Unread(source=page.url, reason=page.problem)])
        reading.note = f"{reading.note}\n{self._links_in(reading.passages)}".strip()
        return reading

    async def _load(self, address: str) -> str:
        if not self._pages.tried(address):
            if not (url := self._offered().get(page_key(address))):
                raise InputError(
                    "Only a page that a search listed, or that a page links to, can be read. Copy its URL."
                )
            if self.allowance.take_spare("page", url) and not await self._pages.read(url):
                self.allowance.give_back("page", url)
        page = self._pages.tried(address)
        if page is None:
            raise InputError("No more new pages may be read for now. Use those that have been.")
        if page.document is None:
            raise InputError(f"That page was not read: {page.problem or 'it adds nothing to the others'}.")
        return page.url

    async def _scope(self, address: str) -> tuple[list[str], list[str]]:
        urls = [await self._load(address)] if address else sorted(self.collection.documents)
        return urls, urls

    def _offered(self) -> dict[str, str]:
        """The only URLs that a model may have fetched, by page key. So it cannot put anything of its own into one."""
        urls = [link.href for document in list(self.collection.documents.values()) for link in document.links]
        for hits in self._budget.journal.entries(_SEARCH_PREFIX, list[SearchHit]).values():
            urls += [hit.url for hit in hits]
        return {page_key(url): url for url in urls}

    def _links_in(self, passages: list[Passage]) -> str:
        links = []
        for passage in passages:
            for link in self.collection.documents[passage.locator.source].links:
                if link.href in passage.text or (len(link.label) > 3 and link.label in passage.text):
                    links.append(link)
        return self._listing("Links in these passages", links, _LINKS_LISTED)

    def _listing(self, title: str, links: list[PageLink], limit: int) -> str:
        """Those that are still unread, for the model to choose from, while it may read any."""
        labels = {link.href: link.label for link in links if not self._pages.tried(link.href)}
        if not labels or self._pages.room <= 0 or not self.allowance.has_spare("page"):
            return ""
        lines = [f"- {url} ({one_line(label, 80)})" for url, label in labels.items()]
        return "\n".join([f"{title}, which `read` can open:", *lines[:limit]])


def _search_key(query: str) -> str:
    """The journal key of a search. The same words in another order or form share one, and are searched once."""
    words = sorted(set(terms(query))) or [query]
    return _SEARCH_PREFIX + digest(*words)
