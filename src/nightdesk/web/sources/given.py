"""The corpus of only those sources that the user names."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.evidence.sources import Locator, Reading, Tool
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line
from nightdesk.web.sources.base import DocumentCorpus, ReadArguments, SearchArguments
from nightdesk.web.sources.framing import asks_for_overview, without_framing
from nightdesk.web.sources.local import FileFilter, list_documents, read_document

log = logging.getLogger(__name__)

MAX_URLS = 100
_FEW_FILES = 12
_FRONT_PAGES = ("readme", "index")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


class SourceCorpus(DocumentCorpus):
    """Files, folders and URLs. No search service is asked."""

    def __init__(
        self, project: Project, run_budget: RunBudget, given: Sequence[str], *, sources: int, passages: int
    ) -> None:
        super().__init__(project, run_budget, sources, passages, room=MAX_URLS)
        self._given, self._urls = given, [source for source in given if is_url(source)]
        self._loading = asyncio.Lock()

    async def survey(self, question: str) -> Reading:
        reading = await self.search(question)
        size = count(len(self._files) + len(self._urls), "document")
        titles = one_line("; ".join(each.title or source for source, each in self._collection.documents.items()), 1200)
        note = f"Only the user's {size} can be searched, not the web. Among them: {titles}"
        return reading.model_copy(update={"note": note})

    async def search(self, query: str) -> Reading:
        await self._open()
        await asyncio.gather(*map(self._pages.read, self._urls))
        async with self._loading:
            problems = await asyncio.to_thread(self._load_files_for, query)
        problems += self._problems(map(self._pages.tried, self._urls))
        if problems and not self._collection.documents and len(self._files) <= _FEW_FILES:
            raise InputError(f"No source could be read. {problems[0]}")
        if self.is_overview(query):
            passages = await asyncio.to_thread(self._collection.overview, self._passages, self._leading)
        else:
            passages = await self._best(query)
        return Reading(
            passages=passages, note="" if passages else "Nothing matches. Try other words.", problems=problems
        )

    def is_overview(self, question: str) -> bool:
        return asks_for_overview(question, self._given)

    def left_out_of_overview(self) -> list[str]:
        """A shortfall for the report, if there are more documents than the mode draws on."""
        size = len(self._files) + len(self._urls)
        if size <= self._sources:
            return []
        return [
            f"Only the first {self._sources} of {size:,} documents are covered. Name fewer, or choose a deeper mode."
        ]

    def tools(self) -> list[Tool]:
        return [
            Tool(
                "search",
                "Find passages in all the sources, by keywords.",
                SearchArguments,
                lambda a: self.search(a.query),
            ),
            Tool("read", "Read more of one source.", ReadArguments, self._read),
        ]

    async def full_text(self, locator: Locator) -> str:
        if path := self._files.get(locator.source):
            await asyncio.to_thread(self._load, [path])
        return await super().full_text(locator)

    async def _read(self, asked: ReadArguments) -> Reading:
        await self._open()
        source = asked.address
        if path := self._files.get(source):
            await asyncio.to_thread(self._load, [path])
        if source not in self._collection.documents:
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
    def _file_filter(self) -> FileFilter:
        return FileFilter(self._project, list(self._files.values()))

    def _load_files_for(self, query: str) -> list[str]:
        if len(self._files) <= _FEW_FILES:
            return self._load(self._files.values())
        if self.is_overview(query):
            return self._load(self._files[source] for source in self._leading if source in self._files)
        return self._file_filter.problems + self._load(
            self._file_filter.promising(without_framing(query), max(self._sources, 8))
        )

    def _load(self, paths: Iterable[Path]) -> list[str]:
        problems = []
        for path in paths:
            try:
                if (source := self._project.relative(path)) not in self._collection.documents:
                    self._collection.add(source, read_document(self._project, path))
            except InputError as error:
                log.warning("Skipped: %s", error)
                problems.append(str(error))
        return problems
