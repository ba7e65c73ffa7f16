"""For each kind of source, how to look for a quote in it as it is today.

The readers of documents are imported when they are needed: they are slow to load, and checking code needs none.
"""

import asyncio
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from nightdesk.code import recheck
from nightdesk.code.index.contents import cell_at
from nightdesk.code.index.repository import Repository
from nightdesk.errors import NightdeskError
from nightdesk.evidence.kinds import SourceKind
from nightdesk.evidence.quotes import Evidence, cite_search, cite_span, find_whole_quotes
from nightdesk.evidence.sources import Locator, Passage, Search
from nightdesk.library.verify.access import NEEDS_ONLINE, SourceAccess
from nightdesk.library.verify.relocating import definition_remains, find_in_code, find_in_document
from nightdesk.report.addresses import outside_address
from nightdesk.text import count, digest

_MOST_SIBLINGS = 200


@dataclass(frozen=True)
class Sighting:
    now: Locator | None
    """Where the quote is today, if it was found."""
    text: str
    """The source today, or "" if it is gone."""
    reason: str = ""
    """Why it is stale, where "the quote is not there" would not say it."""
    rerun: Evidence | None = None


class Rereader(ABC):
    def __init__(self, access: SourceAccess) -> None:
        self.access, self.project = access, access.project

    @abstractmethod
    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        """Look for the quote. Raises NightdeskError, with the reason, if we could not look."""

    async def passages(self, locator: Locator, text: str) -> list[Passage] | None:
        """The source's passages today, with their places. None if they can be had from its `text` alone."""
        return None


class CodeRereader(Rereader):
    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        repository = self.access.repository(repo)
        sighting = self._look_in(repository, evidence)
        now, old = sighting.now, evidence.locator
        if now is None or (digest(sighting.text) == old.content_hash and now.source == old.source):
            return sighting
        if now.place:
            cell = cell_at(now.source, sighting.text.split("\n"), now.start or 1)
            now = now.model_copy(update={"place": f"cell {cell}"})
        if old.permalink and (now.source, now.start, now.end) != (old.source, old.start, old.end):
            # Until the move is pushed, the old lines of the old commit are what a colleague can open.
            now = now.model_copy(update={"permalink": repository.permalink(now.source) or outside_address(evidence)})
        return Sighting(now, sighting.text)

    def _look_in(self, repository: Repository, evidence: Evidence) -> Sighting:
        locator = evidence.locator.model_copy(update={"commit": repository.commit})
        text = recheck.file_text(repository, locator)
        if digest(text) == locator.content_hash:
            return Sighting(locator, text)
        now = find_in_code(evidence, locator, text)
        if now or definition_remains(evidence, text):  # if it was rewritten, a copy elsewhere is not it
            return Sighting(now, text)

        old_path = Path(locator.source)
        others = [path for path in repository.files() if path.endswith(old_path.suffix)]
        longest_word = max(evidence.quote.split(), key=len, default="")
        for path in sorted(others, key=lambda path: Path(path).name != old_path.name):
            moved = locator.model_copy(update={"source": path})
            other = recheck.file_text(repository, moved)
            if longest_word not in other:
                continue
            if now := find_in_code(evidence, moved, other):
                return Sighting(now, other)
        return Sighting(None, text)


class DocumentRereader(Rereader):
    """Reads each document once, however many quotes come from it."""

    def __init__(self, access: SourceAccess) -> None:
        super().__init__(access)
        self._texts: dict[tuple[str | None, ...], asyncio.Future[str]] = {}

    @abstractmethod
    async def read(self, locator: Locator) -> str:
        """The document's text today, or "" if it is gone."""

    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        return await self.look_in(evidence, evidence.locator)

    async def look_in(self, evidence: Evidence, locator: Locator) -> Sighting:
        key = (locator.source, locator.url, locator.content_hash)  # the hash tells apart the parts of one commit
        if key not in self._texts:
            self._texts[key] = asyncio.ensure_future(self.read(locator))
        text = await self._texts[key]
        return Sighting(find_in_document(evidence, locator, text), text)


class PlacedRereader(DocumentRereader):
    """For pages and files, in which a quote may move to another page, slide, row or heading."""

    def __init__(self, access: SourceAccess) -> None:
        super().__init__(access)
        self._passages: dict[str, asyncio.Future[list[Passage]]] = {}

    async def read(self, locator: Locator) -> str:
        from nightdesk.web.sources.reread import read_again

        return await read_again(self.project, locator, self.access.fetcher)

    async def passages(self, locator: Locator, text: str) -> list[Passage] | None:
        is_under_heading = locator.traits.is_file and locator.start is None
        if not (locator.place or locator.page or is_under_heading):
            return None
        if locator.source not in self._passages:
            from nightdesk.web.sources.reread import passages_again

            reading = passages_again(self.project, locator, self.access.fetcher)
            self._passages[locator.source] = asyncio.ensure_future(reading)
        return await self._passages[locator.source]

    async def look_in(self, evidence: Evidence, locator: Locator) -> Sighting:
        sighting = await super().look_in(evidence, locator)
        if not sighting.text or digest(sighting.text) == locator.content_hash:
            return sighting
        found = []
        for passage in await self.passages(locator, sighting.text) or []:
            for span in find_whole_quotes(evidence.quote, passage.text):
                there = cite_span(passage, *span).locator
                found.append(locator.model_copy(update=there.model_dump(include={"section", "page", "place"})))
        found.sort(key=lambda each: each.label != locator.label)
        return Sighting(found[0], sighting.text) if found else sighting


class PageRereader(PlacedRereader):
    async def read(self, locator: Locator) -> str:
        if not self.access.online:
            raise NightdeskError(NEEDS_ONLINE)
        return await super().read(locator)


class FileRereader(PlacedRereader):
    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        file = self.project.root / evidence.locator.source
        if not file.parent.is_dir() and not file.resolve().is_relative_to(self.project.root):
            # A folder outside the project does not come with a clone, so its absence says nothing of its files.
            raise NightdeskError("its folder is not here")
        sighting = await self.look_in(evidence, evidence.locator)
        if sighting.now or sighting.text:
            return sighting
        return await self._under_another_name(evidence, file) or sighting

    async def _under_another_name(self, evidence: Evidence, gone: Path) -> Sighting | None:
        if not gone.suffix[1:].isalnum():
            return None
        for sibling in sorted(gone.parent.glob(f"*{gone.suffix}"))[:_MOST_SIBLINGS]:
            renamed = evidence.locator.model_copy(update={"source": self.project.relative(sibling)})
            try:
                sighting = await self.look_in(evidence, renamed)
            except NightdeskError:
                continue
            if sighting.now:
                return sighting
        return None


class PaperRereader(DocumentRereader):
    async def read(self, locator: Locator) -> str:
        from nightdesk.papers.fulltext.reading import paper_text

        text = await paper_text(self.project, locator, online=self.access.online)
        if text is None:
            raise NightdeskError("it could not be read" if self.access.online else NEEDS_ONLINE)
        return text

    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        sighting = await self.look_in(evidence, evidence.locator)
        is_remote = (evidence.locator.url or "").startswith(("http://", "https://"))
        if sighting.now is None and is_remote and not self.access.online:
            raise NightdeskError("the kept copy is of another version, so it needs --online")
        return sighting


class CommitRereader(DocumentRereader):
    """A commit never changes, but it can leave a history that is rewritten, and a working tree's diff can change."""

    async def read(self, locator: Locator) -> str:
        return recheck.commit_text(self.access.repository(locator.repo), locator)

    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        sighting = await self.look_in(evidence, evidence.locator.model_copy(update={"repo": repo}))
        reason = "" if sighting.text else "the commit, or this part of it, is no longer in the repository"
        return Sighting(evidence.locator if sighting.now else None, sighting.text, reason)

    async def passages(self, locator: Locator, text: str) -> list[Passage] | None:
        return [Passage(locator=locator.model_copy(update={"content_hash": digest(text)}), text=text)] if text else []


class SearchRereader(Rereader):
    """A search holds if it finds as many matches as it did, in the same files."""

    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        then = evidence.search
        if then is None:
            raise NightdeskError("the evidence file does not say what the search was")
        now = await self._run_again(then, repo)
        if now.cut_short:
            raise NightdeskError("the search is now cut short")
        rerun = cite_search(now)
        if now.count != then.count:
            reason = f"it now finds {count(now.count, 'match', 'matches')}, not {then.count}"
            return Sighting(None, rerun.quote, reason, rerun)
        if _files(now) != _files(then):
            return Sighting(None, rerun.quote, "its matches are now in other places", rerun)
        return Sighting(evidence.locator, rerun.quote, rerun=rerun)

    async def _run_again(self, search: Search, repo: str | None) -> Search:
        if search.corpus == "code":
            return recheck.search_again(self.access.repository(repo), search)
        if search.corpus == "web":
            from nightdesk.web.sources import reread

            return await reread.search_again(self.project, search, self.access.online)
        from nightdesk.papers.fulltext import held_search

        return await held_search.search_again(self.project, search)


def _files(search: Search) -> list[str]:
    return sorted(re.sub(r":\d+\b.*", "", match) for match in search.matches)


REREADERS: dict[SourceKind, type[Rereader]] = {
    "code": CodeRereader,
    "web": PageRereader,
    "file": FileRereader,
    "paper": PaperRereader,
    "commit": CommitRereader,
    "search": SearchRereader,
}
