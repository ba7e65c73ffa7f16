"""What the two corpora of web research share, once their documents have been read."""

import asyncio
import re
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field

from nightdesk.errors import TransientError
from nightdesk.evidence.sources import Locator, Passage, Reading
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.net.fetch import Fetcher
from nightdesk.settings.project import Project
from nightdesk.web.sources.collection import Collection, Matches
from nightdesk.web.sources.framing import without_framing
from nightdesk.web.sources.pages import PageLoader, WebPage

_PLACE = re.compile(r", §|, p\. \d|:\d+-\d+$")


class SearchArguments(BaseModel):
    query: str = Field(description="A few keywords.")


class ReadArguments(BaseModel):
    source: str = Field(description="A URL or path that a passage or a list of results gave.")
    looking_for: str = Field(description="A few keywords, or a section's exact name, or a PDF's page number.")

    @property
    def address(self) -> str:
        """The URL or path alone, without the lines, section or page that a passage's label adds."""
        return _PLACE.split(self.source.strip(), maxsplit=1)[0]


class DocumentCorpus:
    def __init__(self, project: Project, run_budget: RunBudget, sources: int, passages: int, room: int) -> None:
        self._project, self._budget, self._sources, self._passages = project, run_budget, sources, passages
        self._collection = Collection()
        self._pages = PageLoader(Fetcher(project.user), run_budget.journal, self._collection, room)
        self._opening, self._is_open = asyncio.Lock(), False

    async def full_text(self, locator: Locator) -> str:
        await self._open()
        document = self._collection.documents.get(locator.source)
        return document.text if document else ""

    async def matches(self, query: str) -> Matches:
        """The passages that rank among those read so far. It reads nothing new."""
        return await asyncio.to_thread(self._collection.matches, query, self._passages, sources=self._sources)

    async def _open(self) -> None:
        async with self._opening:
            if not self._is_open:
                await asyncio.to_thread(self._restore)
                self._is_open = True

    def _restore(self) -> None:
        self._pages.restore()

    async def _best(self, query: str, among: Sequence[str] | None = None) -> list[Passage]:
        query = without_framing(query)
        return await asyncio.to_thread(self._collection.best, query, self._passages, sources=self._sources, among=among)

    async def _within(self, source: str, looking_for: str) -> Reading:
        passages = self._collection.section(source, looking_for, self._passages) or await self._best(
            looking_for, [source]
        )
        return Reading(passages=passages, note="" if passages else "Nothing in that source matches. Try other words.")

    def _problems(self, pages: Iterable[WebPage | None]) -> list[str]:
        """Why each of these pages failed.

        Raises TransientError if nothing at all could be read and a retry may help: an outage is not a lack of evidence.
        """
        failed = [page for page in pages if page and page.problem]
        transient = [page for page in failed if page.passing]
        if transient and not self._collection.documents:
            self._pages.forget_transient_failures()
            raise TransientError(f"No page could be read. {transient[0].problem}.")
        return [page.problem for page in failed]
