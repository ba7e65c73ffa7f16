"""The corpus of only those sources that the user names."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.evidence.sources import Reading, Unread
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line
from nightdesk.web.sources.base import PASSAGES_A_SEARCH, DocumentCorpus, SearchArguments
from nightdesk.web.sources.file_filter import FileFilter
from nightdesk.web.sources.folders import Listing, list_documents
from nightdesk.web.sources.framing import asks_for_overview, is_url, without_framing
from nightdesk.web.sources.local import read_document, text_or_nothing, unread_file

MAX_URLS = 100
_FILES_A_SEARCH = 12
"""Of more files than this, only the most promising are extracted for each search."""
_FRONT_PAGES = ("readme", "index")
_NOT_A_SOURCE = "That is not one of the sources. Give a path or URL exactly as a passage shows it."


class SourceCorpus(DocumentCorpus):
    """Files, folders and URLs. No search service is asked, and no link is followed."""

    def __init__(self, project: Project, budget: RunBudget, given: Sequence[str], *, sources: int) -> None:
        super().__init__(project, budget, sources=sources, room=MAX_URLS)
        self._given, self._urls = list(given), [source for source in given if is_url(source)]
        self._loading = asyncio.Lock()

    async def survey(self, question: str) -> Reading:
        reading = await self.search(question)
        names = [f"{source} ({each.title or 'untitled'})" for source, each in self.collection.documents.items()]
        reading.note = (
            f"Only the user's {count(self.size, 'document')} can be searched, not the web. "
            f"Among them: {one_line('; '.join(names), 2_000)}"
        )
        return reading

    async def search(self, query: str) -> Reading:
        await self._read_urls()
        async with self._loading:
            unread = await asyncio.to_thread(self._load_files_for, query)
        unread += self._unread_pages(self._urls, might_answer=True)
        if unread and not self.collection.documents and len(self._files) <= _FILES_A_SEARCH:
            reasons = " ".join(f"{each.source}: {each.reason.rstrip('.')}." for each in unread[:3])
            raise InputError(f"No source could be read. {reasons}")
        if self.is_overview(query):
            passages = await asyncio.to_thread(self.collection.overview, PASSAGES_A_SEARCH, self._leading)
        else:
            passages = await self._best(query)
        note = "" if passages else "Nothing matches. Try other words."
        return Reading(passages=passages, note=note, unread=[*unread, *self._listing.unread])

    def is_overview(self, question: str) -> bool:
        return asks_for_overview(question, self._given)

    @property
    def size(self) -> int:
        """How many documents there are."""
        return len(self._files) + len(self._urls)

    async def _search_tool(self, asked: SearchArguments) -> Reading:
        return await self.search(asked.query)

    async def _load(self, address: str) -> str:
        await self._read_urls()
        if address in self._files:
            await asyncio.to_thread(self._load_file, address)
        if address not in self.collection.documents:
            raise InputError(_NOT_A_SOURCE)
        return address

    async def _scope(self, address: str) -> tuple[list[str], list[str]]:
        await self._read_urls()
        documents = [*self._urls, *self._files]
        if not address:
            return self._given, documents
        folder = address.rstrip("/") + "/"
        if inside := [source for source in self._files if source.startswith(folder)]:
            is_given = any(folder.startswith(f"{given}/") or given == "." for given in self._given)
            return [address] if is_given else inside, inside  # a folder above those given holds other files too
        if address not in documents:
            raise InputError(_NOT_A_SOURCE)
        return [address], [address]

    def _text_of(self, source: str) -> str:
        if source in self._files and source not in self.collection.documents:
            return text_or_nothing(self._project, self._files[source])
        return super()._text_of(source)

    async def _read_urls(self) -> None:
        await self._pages.restore()
        await asyncio.gather(*map(self._pages.read, self._urls))

    @cached_property
    def _listing(self) -> Listing:
        return list_documents(self._project, [source for source in self._given if not is_url(source)])

    @property
    def _files(self) -> dict[str, Path]:
        return self._listing.files

    @cached_property
    def _leading(self) -> list[str]:
        """The documents of an overview. A folder's own files come before its subfolders', and its README first."""
        files = sorted(self._files, key=lambda name: (name.count("/"), Path(name).stem.lower() not in _FRONT_PAGES))
        return [*self._urls, *files][: self._sources]

    @cached_property
    def _file_filter(self) -> FileFilter:
        return FileFilter(self._project, self._files)

    def _load_files_for(self, query: str) -> list[Unread]:
        if len(self._files) <= _FILES_A_SEARCH:
            return self._load_files(self._files)
        if self.is_overview(query):
            return self._load_files(source for source in self._leading if source in self._files)
        promising = self._file_filter.promising(without_framing(query), _FILES_A_SEARCH)
        return list(dict.fromkeys([*self._file_filter.unread, *self._load_files(promising)]))

    def _load_files(self, sources: Iterable[str]) -> list[Unread]:
        unread = []
        for source in sources:
            try:
                self._load_file(source)
            except InputError as error:
                unread.append(unread_file(source, error))
            else:
                gaps = self.collection.documents[source].gaps
                unread += [Unread(source=source, reason=gap, might_answer=True) for gap in gaps]
        return unread

    def _load_file(self, source: str) -> None:
        if source not in self.collection.documents:
            self.collection.add(source, read_document(self._project, self._files[source]))
