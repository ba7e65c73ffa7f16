"""For each kind of source, how to look for a quote in it as it is today.

The readers of documents are imported when they are needed: they are slow to load, and checking code needs none.
"""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from nightdesk.errors import NightdeskError
from nightdesk.evidence.kinds import SourceKind
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.library.verify.access import NEEDS_ONLINE, SourceAccess
from nightdesk.library.verify.relocating import definition_remains, find_in_code, find_in_document
from nightdesk.text import digest

_MOST_SIBLINGS = 200


@dataclass(frozen=True)
class Sighting:
    now: Locator | None
    """Where the quote is today, if it was found."""
    text: str
    """The source today, or "" if it is gone."""


class Rereader(ABC):
    def __init__(self, access: SourceAccess) -> None:
        self.access, self.project = access, access.project

    @abstractmethod
    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        """Look for the quote. Raises NightdeskError, with the reason, if we could not look."""


class CodeRereader(Rereader):
    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        repository = self.access.repository(repo)
        locator = evidence.locator.model_copy(update={"commit": repository.commit})
        text = repository.read(locator.source) or ""
        if digest(text) == locator.content_hash:
            return Sighting(locator, text)
        now = find_in_code(evidence, locator, text)
        if now or definition_remains(evidence, text):  # if it was rewritten, a copy elsewhere is not it
            return Sighting(now, text)

        old_path = Path(locator.source)
        others = [path for path in repository.files() if path.endswith(old_path.suffix)]
        longest_word = max(evidence.quote.split(), key=len, default="")
        for path in sorted(others, key=lambda path: Path(path).name != old_path.name):
            other = repository.read(path) or ""
            if longest_word not in other:
                continue
            if now := find_in_code(evidence, locator.model_copy(update={"source": path}), other):
                return Sighting(now, other)
        return Sighting(None, text)


class DocumentRereader(Rereader):
    """Reads each document once, however many quotes come from it."""

    def __init__(self, access: SourceAccess) -> None:
        super().__init__(access)
        self._texts: dict[tuple[str, str | None], asyncio.Future[str]] = {}

    @abstractmethod
    async def read(self, locator: Locator) -> str:
        """The document's text today, or "" if it is gone."""

    async def look_for(self, evidence: Evidence, repo: str | None) -> Sighting:
        return await self.look_in(evidence, evidence.locator)

    async def look_in(self, evidence: Evidence, locator: Locator) -> Sighting:
        key = (locator.source, locator.url)
        if key not in self._texts:
            self._texts[key] = asyncio.ensure_future(self.read(locator))
        text = await self._texts[key]
        return Sighting(find_in_document(evidence, locator, text), text)


class PageRereader(DocumentRereader):
    async def read(self, locator: Locator) -> str:
        if not self.access.online:
            raise NightdeskError(NEEDS_ONLINE)
        from nightdesk.web.sources.reread import read_again

        return await read_again(self.project, locator, self.access.fetcher)


class FileRereader(DocumentRereader):
    async def read(self, locator: Locator) -> str:
        from nightdesk.web.sources.reread import read_again

        return await read_again(self.project, locator, self.access.fetcher)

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


REREADERS: dict[SourceKind, type[Rereader]] = {
    "code": CodeRereader,
    "web": PageRereader,
    "file": FileRereader,
    "paper": PaperRereader,
}
