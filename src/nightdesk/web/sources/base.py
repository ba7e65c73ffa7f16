"""What the two corpora of web research share, once their sources are on the shelf."""

import asyncio
import re
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field

from nightdesk.errors import TransientError
from nightdesk.evidence.sources import Locator, Passage, Reading
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.net.fetch import Fetcher
from nightdesk.settings.project import Project
from nightdesk.web.sources.collection import Matches, Shelf
from nightdesk.web.sources.framing import without_framing
from nightdesk.web.sources.pages import Pages, WebPage

_PLACE = re.compile(r", §|, p\. \d|:\d+-\d+$")


class Query(BaseModel):
    query: str = Field(description="A few keywords.")


class Read(BaseModel):
    source: str = Field(description="A URL or path that a passage or a list of results gave.")
    looking_for: str = Field(description="A few keywords, or a section's exact name, or a PDF's page number.")

    @property
    def address(self) -> str:
        """A passage shows its source with lines, a section or a page after it."""
        return _PLACE.split(self.source.strip(), maxsplit=1)[0]


class ShelvedCorpus:
    def __init__(self, project: Project, run_budget: RunBudget, sources: int, passages: int, room: int) -> None:
        self._project, self._budget, self._sources, self._passages = project, run_budget, sources, passages
        self._shelf = Shelf()
        self._pages = Pages(Fetcher(project.user), run_budget.journal, self._shelf, room)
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

    def _problems(self, pages: Iterable[WebPage | None]) -> list[str]:
        """Raises if nothing at all could be read and that may pass, as an outage is not a lack of evidence."""
        failed = [page for page in pages if page and page.problem]
        if not self._shelf.documents and (passing := [page for page in failed if page.passing]):
            self._pages.forget_passing_faults()
            raise TransientError(f"No page could be read. {passing[0].problem}.")
        return [page.problem for page in failed]
