"""The two corpora of web research: the open web, and only the sources that the user names."""

import asyncio
import logging
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field

from nightdesk.corpora.base import Locator, Passage, Reading, Tool
from nightdesk.corpora.ranking import terms
from nightdesk.corpora.web.fetch import Fetcher
from nightdesk.corpora.web.framing import asks_for_overview, urls_in, without_framing
from nightdesk.corpora.web.local import Skim, list_documents, read_document
from nightdesk.corpora.web.pages import Page, Pages
from nightdesk.corpora.web.search import Hit, NoAnswer, search_service
from nightdesk.corpora.web.shelf import Matches, Shelf
from nightdesk.corpora.web.variety import page_key, site_of, spread
from nightdesk.errors import InputError, NightdeskError, PassingFault
from nightdesk.settings.project import Project
from nightdesk.stores.purse import NotBilled, Purse
from nightdesk.text import count, digest, one_line

log = logging.getLogger(__name__)

MAX_URLS = 100
_SEARCH_PREFIX = "web-search:"
_PLACE = re.compile(r", §|, p\. \d|:\d+-\d+$")
_FEW_FILES = 12
_FRONT_PAGES = ("readme", "index")
_UNREAD_SHOWN = 6


class Query(BaseModel):
    query: str = Field(description="A few keywords.")


class Read(BaseModel):
    source: str = Field(description="A URL or path that a passage or a list of results gave.")
    looking_for: str = Field(description="A few keywords, or a section's exact name, or a PDF's page number.")

    @property
    def address(self) -> str:
        """A passage shows its source with lines, a section or a page after it."""
        return _PLACE.split(self.source.strip(), maxsplit=1)[0]


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _search_key(query: str) -> str:
    """The same words in another order or form are not worth a second search."""
    return _SEARCH_PREFIX + digest(*sorted(set(terms(query))) or [query])


class ShelvedCorpus:
    """What both corpora do with the sources once they are on the shelf."""

    def __init__(self, project: Project, purse: Purse, sources: int, passages: int, room: int) -> None:
        self._project, self._purse, self._sources, self._passages = project, purse, sources, passages
        self._shelf = Shelf()
        self._pages = Pages(Fetcher(project.user), purse.journal, self._shelf, room)
        self._opening, self._is_open = asyncio.Lock(), False

    async def full_text(self, locator: Locator) -> str:
        await self._open()
        document = self._shelf.documents.get(locator.source)
        return document.text if document else ""

    async def matches(self, query: str) -> Matches:
        """From what has been read so far."""
        return await asyncio.to_thread(self._shelf.matches, query, self._passages, sources=self._sources)

    async def _open(self) -> None:
        async with self._opening:
            if not self._is_open:
                await asyncio.to_thread(self._restore)
                self._is_open = True

    def _restore(self) -> None:
        self._pages.restore()

    async def _best(self, query: str, among: Sequence[str] | None = None) -> list[Passage]:
        query = without_framing(query)
        return await asyncio.to_thread(self._shelf.best, query, self._passages, sources=self._sources, among=among)

    async def _within(self, source: str, looking_for: str) -> Reading:
        passages = self._shelf.section(source, looking_for, self._passages) or await self._best(looking_for, [source])
        return Reading(passages=passages, note="" if passages else "Nothing in that source matches. Try other words.")

    def _problems(self, pages: Iterable[Page | None]) -> list[str]:
        """Raises if nothing at all could be read and that may pass, as an outage is not a lack of evidence."""
        failed = [page for page in pages if page and page.problem]
        if not self._shelf.documents and (passing := [page for page in failed if page.passing]):
            self._pages.forget_passing_faults()
            raise PassingFault(f"No page could be read. {passing[0].problem}.")
        return [page.problem for page in failed]


class SourceCorpus(ShelvedCorpus):
    """Files, folders and URLs. No search service is asked."""

    def __init__(self, project: Project, purse: Purse, given: Sequence[str], *, sources: int, passages: int) -> None:
        super().__init__(project, purse, sources, passages, room=MAX_URLS)
        self._given, self._urls = given, [source for source in given if is_url(source)]
        self._skimming = asyncio.Lock()

    async def survey(self, question: str) -> Reading:
        reading = await self.search(question)
        size = count(len(self._files) + len(self._urls), "document")
        titles = one_line("; ".join(each.title or source for source, each in self._shelf.documents.items()), 1200)
        note = f"Only the user's {size} can be searched, not the web. Among them: {titles}"
        return reading.model_copy(update={"note": note})

    async def search(self, query: str) -> Reading:
        await self._open()
        await asyncio.gather(*map(self._pages.read, self._urls))
        async with self._skimming:
            problems = await asyncio.to_thread(self._shelve_files, query)
        problems += self._problems(map(self._pages.tried, self._urls))
        if problems and not self._shelf.documents and len(self._files) <= _FEW_FILES:
            raise InputError(f"No source could be read. {problems[0]}")
        if self.is_overview(query):
            passages = await asyncio.to_thread(self._shelf.overview, self._passages, self._leading)
        else:
            passages = await self._best(query)
        return Reading(
            passages=passages, note="" if passages else "Nothing matches. Try other words.", problems=problems
        )

    def is_overview(self, question: str) -> bool:
        return asks_for_overview(question, self._given)

    def left_out_of_overview(self) -> list[str]:
        """A sentence, if there are more documents than the mode draws on."""
        size = len(self._files) + len(self._urls)
        advice = "Name fewer, or choose a deeper mode."
        return [f"Only the first {self._sources} of {size:,} documents are covered. {advice}"] * (size > self._sources)

    def tools(self) -> list[Tool]:
        return [
            Tool("search", "Find passages in all the sources, by keywords.", Query, lambda a: self.search(a.query)),
            Tool("read", "Read more of one source.", Read, self._read),
        ]

    async def full_text(self, locator: Locator) -> str:
        if path := self._files.get(locator.source):
            await asyncio.to_thread(self._shelve, [path])
        return await super().full_text(locator)

    async def _read(self, asked: Read) -> Reading:
        await self._open()
        source = asked.address
        if path := self._files.get(source):
            await asyncio.to_thread(self._shelve, [path])
        if source not in self._shelf.documents:
            raise InputError("That is not one of the sources. Give a path or URL exactly as a passage shows it.")
        return await self._within(source, asked.looking_for)

    @cached_property
    def _files(self) -> dict[str, Path]:
        paths = list_documents(self._project, [source for source in self._given if not is_url(source)])
        return {self._project.relative(path): path for path in paths}

    @cached_property
    def _leading(self) -> list[str]:
        """The documents of an overview. A folder's own files come before its subfolders', and its README first."""
        files = sorted(self._files, key=lambda name: (name.count("/"), Path(name).stem.lower() not in _FRONT_PAGES))
        return [*self._urls, *files][: self._sources]

    @cached_property
    def _skim(self) -> Skim:
        return Skim(self._project, list(self._files.values()))

    def _shelve_files(self, query: str) -> list[str]:
        if len(self._files) <= _FEW_FILES:
            return self._shelve(self._files.values())
        if self.is_overview(query):
            return self._shelve(self._files[source] for source in self._leading if source in self._files)
        return self._skim.problems + self._shelve(self._skim.promising(without_framing(query), max(self._sources, 8)))

    def _shelve(self, paths: Iterable[Path]) -> list[str]:
        problems = []
        for path in paths:
            try:
                if (source := self._project.relative(path)) not in self._shelf.documents:
                    self._shelf.add(source, read_document(self._project, path))
            except InputError as error:
                log.warning("Skipped: %s", error)
                problems.append(str(error))
        return problems


class WebCorpus(ShelvedCorpus):
    """Makes at most `searches` searches, and shares the room for `sources` pages between them."""

    def __init__(
        self, project: Project, purse: Purse, *, sources: int, passages: int, searches: int, assured: str = ""
    ) -> None:
        """`assured` is a query for which a search and a page are saved, however late it is asked."""
        super().__init__(project, purse, sources, passages, room=sources)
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
            Tool("search", "Find more passages in the pages read so far, by keywords.", Query, self._search_shelf),
            Tool("read", "Read more of a page, or a search result that is listed as unread.", Read, self._read),
        ]

    def _restore(self) -> None:
        super()._restore()
        for key, hits in self._purse.journal.entries(_SEARCH_PREFIX, list[Hit]).items():
            self._asked[key] = asyncio.Lock()
            self._offered |= {page_key(hit.url): hit.url for hit in hits}

    def _share_of_pages(self) -> int:
        """The first search gets a quarter of the room, and the others the rest. One may take what another left."""
        first, done = self._sources / 4, (len(self._asked) - 1) / (self._searches - 1) if self._searches > 1 else 1
        return max(math.ceil(first + (self._sources - first) * done) - len(self._shelf.documents) - self._promised, 1)

    def _has_spare_room(self) -> bool:
        return self._pages.room > self._saved()

    def _saved(self) -> int:
        return self.kept_back + len(self._assured - self._asked.keys())

    async def _read_first(self, hits: list[Hit], wanted: int, query: str) -> None:
        """When a page fails or adds nothing, the next result takes its place."""
        untried = iter([hit.url for hit in hits if not self._pages.tried(hit.url)][: 2 * wanted + 4])

        async def read_one() -> None:
            for url in untried:
                if self._purse.seconds_left() <= 0 or ((page := await self._pages.read(url, query)) and page.document):
                    return

        await asyncio.gather(*(read_one() for _ in range(wanted)))

    async def _hits(self, key: str, query: str) -> list[Hit]:
        if price := self._service.price:
            hits = await self._purse.pay(key, list[Hit], self._service.name, price, lambda: self._buy(query))
        else:
            hits = await self._purse.journal.remember(key, list[Hit], lambda: self._service.search(query))
        self._offered |= {page_key(hit.url): hit.url for hit in hits}
        return hits

    async def _buy(self, query: str) -> tuple[list[Hit], Decimal]:
        try:
            return await self._service.search(query), self._service.price
        except NoAnswer:
            raise
        except NightdeskError as refusal:
            raise NotBilled(refusal) from None

    async def _search_shelf(self, asked: Query) -> Reading:
        await self._open()
        passages = await self._best(asked.query)
        return Reading(passages=passages, note="" if passages else "Nothing in the pages read so far matches.")

    async def _read(self, asked: Read) -> Reading:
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
