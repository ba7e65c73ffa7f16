"""One repository, or several, as a corpus for the research loop."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from nightdesk.code.history.changes import Change
from nightdesk.code.history.log import History
from nightdesk.code.history.passages import cited_text
from nightdesk.code.index.excerpts import passages_of
from nightdesk.code.index.index import CodeIndex, Snapshot
from nightdesk.code.index.meanings import Meaning, meanings
from nightdesk.code.index.query import parse_query
from nightdesk.code.index.ranking import CodeHit, rank
from nightdesk.code.index.relevance import caution, might_answer
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.tree import file_types, tree
from nightdesk.code.tools.calls import CallTools
from nightdesk.code.tools.files import FileTools
from nightdesk.code.tools.grep import GrepTools
from nightdesk.code.tools.history import HistoryTools, show_change
from nightdesk.code.tools.results import bounded
from nightdesk.evidence.sources import Locator, Passage, Reading, Tool, Unread
from nightdesk.text import count

_SEARCH_CHARACTERS = 16_000
_SURVEY_CHARACTERS = 32_000


class CodeCorpus:
    """Surveys, searches and reads a repository. Nothing is read or indexed until it is asked for."""

    def __init__(self, folder: Path, home: Path, name: str | None = None, change: str | None = None) -> None:
        """`name` tells it from other repositories. `change` is what the question is about, from `change_named`."""
        self.repository = Repository(folder, home, name)
        self.index = CodeIndex(self.repository, home)
        self.history = History(self.repository)
        self.change = Change(self.history, change) if change else None

    async def survey(self, question: str) -> Reading:
        return await asyncio.to_thread(self._survey, question)

    async def search(self, query: str) -> Reading:
        passages, note = await asyncio.to_thread(self._ranked, query, 10)
        return bounded(passages, note, limit=_SEARCH_CHARACTERS)

    def tools(self) -> list[Tool]:
        return [*self.file_tools(), *HistoryTools(self.history).tools()]

    def file_tools(self) -> list[Tool]:
        """The tools for the code as it is now."""
        return [*FileTools(self.index).tools(), *GrepTools(self.index).tools(), *CallTools(self.index).tools()]

    async def full_text(self, locator: Locator) -> str:
        if locator.traits.is_commit:
            return await asyncio.to_thread(cited_text, self.history, locator)
        return await asyncio.to_thread(self.repository.read, locator.source) or ""

    async def meanings(self, question: str) -> list[Meaning]:
        """The two to four unrelated things that a word of the question stands for here. Empty if it is clear."""
        return await asyncio.to_thread(self.index.use, lambda index: meanings(index, question))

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
        if self.change:
            reading = show_change(self.change, limit=_SURVEY_CHARACTERS)
            reading.note += f"\n\n{overview}"
        else:
            passages, note = self._ranked(question, 16)
            reading = bounded(passages, note, overview, limit=_SURVEY_CHARACTERS)
        query, prefix = parse_query(question), f"{self.repository.root.name}/" if self.repository.name else ""
        for path, reason in self.index.use(Snapshot.unread).items():
            matters = might_answer(self.repository, path, query)
            reading.unread.append(Unread(source=prefix + path, reason=reason, might_answer=matters))
        return reading


class Codebase:
    """The repositories that a question is about. With several, each tool is told which one to look in."""

    def __init__(self, corpora: Sequence[CodeCorpus]) -> None:
        self.corpora = corpora

    async def survey(self, question: str) -> Reading:
        return self._merged([await corpus.survey(question) for corpus in self.corpora], _SURVEY_CHARACTERS)

    async def search(self, query: str) -> Reading:
        return self._merged([await corpus.search(query) for corpus in self.corpora], _SEARCH_CHARACTERS)

    def tools(self) -> list[Tool]:
        if len(self.corpora) == 1:
            return self.corpora[0].tools()
        names = [corpus.repository.root.name for corpus in self.corpora]
        versions = zip(*(corpus.tools() for corpus in self.corpora), strict=True)
        return [_in_chosen_repository(dict(zip(names, tools, strict=True))) for tools in versions]

    async def full_text(self, locator: Locator) -> str:
        for corpus in self.corpora:
            if corpus.repository.name == locator.repo:
                return await corpus.full_text(locator)
        return ""

    def _merged(self, readings: list[Reading], limit: int) -> Reading:
        """Scores do not compare between repositories, so their passages take turns."""
        if len(readings) == 1:
            return readings[0]
        passages = filter(None, chain.from_iterable(zip_longest(*(reading.passages for reading in readings))))
        notes = []
        for corpus, reading in zip(self.corpora, readings, strict=True):
            if reading.note:
                notes.append(f"In the repository {corpus.repository.root.name}:\n{reading.note}")
        unread = [each for reading in readings for each in reading.unread]
        return bounded(passages, *notes, limit=limit).model_copy(update={"unread": unread})


def _in_chosen_repository(versions: dict[str, Tool]) -> Tool:
    """One tool with a `repository` argument, from that tool of each repository."""
    first = next(iter(versions.values()))
    names: Any = Literal[tuple(versions)]
    choice = Field(description="Paths are from this repository's root, without its name.")
    arguments = create_model(first.arguments.__name__, __base__=first.arguments, repository=(names, choice))

    async def run(asked: BaseModel) -> Reading:
        values = asked.model_dump()
        return await versions[values.pop("repository")].run(first.arguments(**values))

    return replace(first, arguments=arguments, run=run)
