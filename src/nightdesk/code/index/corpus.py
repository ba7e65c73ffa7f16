"""A repository as a corpus for the research loop."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from posixpath import dirname

from nightdesk.code.index.excerpts import passages_of
from nightdesk.code.index.index import CodeIndex, Snapshot
from nightdesk.code.index.meanings import Meaning, meanings
from nightdesk.code.index.ranking import CodeHit, rank
from nightdesk.code.index.relevance import caution
from nightdesk.code.index.repository import MAX_FILE_BYTES, Repository
from nightdesk.code.index.roles import role_of
from nightdesk.code.index.tools import Toolbox, bounded
from nightdesk.code.index.tree import file_types, tree
from nightdesk.evidence.sources import Locator, Passage, Reading, Tool
from nightdesk.text import count

_STRONG = 0.75  # of the best score


class CodeCorpus:
    """Surveys, searches and reads a repository. Nothing is read or indexed until it is asked for."""

    def __init__(self, repo: Path, home: Path) -> None:
        self.repository = Repository(repo, home)
        self.index = CodeIndex(self.repository, home)

    async def survey(self, question: str) -> Reading:
        return await asyncio.to_thread(self._survey, question)

    async def search(self, query: str) -> Reading:
        return await asyncio.to_thread(lambda: bounded(*self._ranked(query, 10), limit=16_000))

    def tools(self) -> list[Tool]:
        return Toolbox(self.index).tools()

    async def full_text(self, locator: Locator) -> str:
        return await asyncio.to_thread(self.repository.read, locator.source) or ""

    async def meanings(self, question: str) -> list[Meaning]:
        """The two to four unrelated things that a word of the question stands for here. Empty if it is clear."""
        return await asyncio.to_thread(self.index.use, lambda index: meanings(index, question))

    @staticmethod
    def areas(passages: Sequence[Passage]) -> list[str]:
        """The files that the strong hits fall in, best first. Three or more in one subpackage count as that folder."""
        # Tests and documents only mirror the source.
        source = [passage for passage in passages if role_of(passage.locator.source) == "source"] or passages
        best = max((passage.score for passage in source), default=0)
        files = dict.fromkeys(hit.locator.source for hit in source if hit.score >= _STRONG * best)
        files_in = Counter(map(dirname, files))
        areas = []
        for path in files:
            folder = dirname(path)
            is_subpackage = "/" in folder.removeprefix("src/")
            areas.append(folder if is_subpackage and files_in[folder] >= 3 else path)
        return list(dict.fromkeys(areas))

    def _ranked(self, query: str, limit: int) -> tuple[list[Passage], str]:
        """The best passages, with a caution if they are weak."""

        def look(index: Snapshot) -> tuple[list[CodeHit], str]:
            hits = rank(index, query, limit)
            return hits, caution(index, query, hits)

        hits, note = self.index.use(look)
        return passages_of(self.repository, hits), note

    def _survey(self, question: str) -> Reading:
        paths = self.repository.files()
        overview = f"{self.repository.root.name}: {count(len(paths), 'file')} ({file_types(paths)})\n{tree(paths)}"
        passages, note = self._ranked(question, 16)
        reading = bounded(passages, f"{note}\n{overview}".lstrip(), limit=32_000)
        large = [path for path, status in self.repository.stats.items() if status.st_size > MAX_FILE_BYTES]
        limit = f"{MAX_FILE_BYTES // 2**20} MB"
        reading.problems = [f"{path} was not read: it is larger than {limit}." for path in large[:5]]
        return reading
