"""What the open web and the user's own sources share as corpora: the documents read so far, and the tools on them."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from pydantic import BaseModel, Field

from nightdesk.errors import InputError, TransientError
from nightdesk.evidence.sources import Locator, Passage, Reading, Tool, Unread
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.net.fetch import Fetcher
from nightdesk.settings.project import Project
from nightdesk.text import one_line
from nightdesk.web.sources.collection import Collection
from nightdesk.web.sources.framing import is_url, without_framing
from nightdesk.web.sources.pages import PageLoader
from nightdesk.web.sources.text_search import TextSearch

PASSAGES_A_SEARCH = 24
_PART_CHARACTERS = 9_000
_MATCHES_SHOWN = 8
_PLACE = re.compile(r", (?:§|p\. \d|slide \d|sheet |rows? \d|cell \d)")
_LINES = re.compile(r":\d+(?:-\d+)?$")


class SearchArguments(BaseModel):
    query: str = Field(description="A few keywords.")


class ReadArguments(BaseModel):
    source: str = Field(description="A URL or path, as a passage or a list gave it.")
    looking_for: str = Field(
        "",
        description='A section\'s exact name, "p. 4" or "slide 2", to read all of it. Or keywords, for the best '
        "passages. Empty to read from the start, with the outline.",
    )
    part: int = Field(1, ge=1, description="Which part of a long section.")


class PatternArguments(BaseModel):
    pattern: str = Field(min_length=1, max_length=300, description="A regular expression. Letter case is ignored.")
    source: str = Field("", description="One source or folder, to search it alone. Empty for all.")


class DocumentCorpus(ABC):
    """`sources` is the most that one search draws on, and `room` the most pages that may be fetched."""

    def __init__(self, project: Project, budget: RunBudget, *, sources: int, room: int) -> None:
        self._project, self._budget, self._sources = project, budget, sources
        self.collection = Collection()
        self._pages = PageLoader(Fetcher(project.user), budget.journal, self.collection, room)

    @abstractmethod
    async def _search_tool(self, asked: SearchArguments) -> Reading:
        """Ranks passages, and pays for nothing."""

    @abstractmethod
    async def _load(self, address: str) -> str:
        """Has a source read, and gives its name in the collection. Raises InputError if it cannot or may not be."""

    @abstractmethod
    async def _scope(self, address: str) -> tuple[list[str], list[str]]:
        """What a text search of that source, or of all, covers: as it is to be recorded, and document by document."""

    def tools(self) -> list[Tool]:
        return [
            Tool("search", "Rank the passages of the sources by keywords.", SearchArguments, self._search_tool),
            Tool("read", "Read a source, or a whole section of it.", ReadArguments, self._read),
            Tool(
                "find_text",
                "Count every match of a pattern in the sources' whole text, and show the first. "
                "The search is recorded: cite its id to show that they never mention something.",
                PatternArguments,
                self._find_text,
            ),
        ]

    async def full_text(self, locator: Locator) -> str:
        await self._pages.restore()
        return await asyncio.to_thread(self._text_of, locator.source)

    async def _best(self, query: str, among: list[str] | None = None) -> list[Passage]:
        """The passages that rank among those read so far. It reads nothing new."""
        query = without_framing(query)
        return await asyncio.to_thread(
            self.collection.best, query, PASSAGES_A_SEARCH, sources=self._sources, among=among
        )

    def _text_of(self, source: str) -> str:
        document = self.collection.documents.get(source)
        return document.text if document else ""

    async def _read(self, asked: ReadArguments) -> Reading:
        await self._pages.restore()
        source = await self._load(_address(asked.source))
        passages = self.collection.passages[source]
        if not asked.looking_for.strip():
            return _part_of(passages, asked.part, _outline(passages) if asked.part == 1 else "")
        if section := self.collection.section(source, asked.looking_for):
            return _part_of(section, asked.part)
        ranked = await self._best(asked.looking_for, [source])
        return Reading(passages=ranked, note="" if ranked else f"Nothing in that source matches. {_outline(passages)}")

    async def _find_text(self, asked: PatternArguments) -> Reading:
        await self._pages.restore()
        recorded, documents = await self._scope(_address(asked.source))
        text_search = TextSearch(pattern=asked.pattern, sources=recorded)
        search, matching = await asyncio.to_thread(text_search.run, documents, self._text_of)
        passages: list[Passage] = []
        shown = matching[:_MATCHES_SHOWN]
        for source in shown:
            await self._load(source)
            own = await asyncio.to_thread(_matching, text_search, self.collection.passages[source])
            own = own or self.collection.passages[source][:1]  # the match is in a title or a heading
            passages += own[: _MATCHES_SHOWN // len(shown)]
        return Reading(passages=passages, searches=[search])

    def _unread_pages(self, urls: Iterable[str], *, might_answer: bool) -> list[Unread]:
        """What could not be read of those pages that were tried.

        Raises TransientError if nothing at all could be read and a retry may help: an outage is not a lack of evidence.
        """
        unread = []
        for page in filter(None, map(self._pages.tried, urls)):
            if page.transient and not self.collection.documents:
                self._pages.forget_transient_failures()
                raise TransientError(f"No page could be read. {page.url}: {page.problem}.")
            reasons = page.document.gaps if page.document else [page.problem]
            unread += [Unread(source=page.url, reason=each, might_answer=might_answer) for each in reasons if each]
        return unread


def _address(written: str) -> str:
    """The URL or path alone, without the lines, section or page that a passage's label adds."""
    address = _PLACE.split(written.strip(), maxsplit=1)[0]
    return address if is_url(address) else _LINES.sub("", address)


def _matching(search: TextSearch, passages: list[Passage]) -> list[Passage]:
    return [passage for passage in passages if search.count_in(passage.text)]


def _outline(passages: list[Passage]) -> str:
    sections = dict.fromkeys(passage.locator.section for passage in passages if passage.locator.section)
    return f"Its sections: {one_line('; '.join(sections), 3_000)}" if sections else ""


def _part_of(passages: list[Passage], number: int, note: str = "") -> Reading:
    """One of the parts that consecutive passages are read in."""
    parts: list[list[Passage]] = [[]]
    for passage in passages:
        if parts[-1] and sum(len(each.text) for each in [*parts[-1], passage]) > _PART_CHARACTERS:
            parts.append([])
        parts[-1].append(passage)
    if number > len(parts):
        raise InputError(f"The last part is {len(parts)}.")
    if len(parts) > 1:
        note = f"This is part {number} of {len(parts)}. {note}"
    return Reading(passages=parts[number - 1], note=note.strip())
