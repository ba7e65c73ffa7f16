"""All the papers that a project holds, as a corpus for the research loop."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from pydantic import BaseModel, Field

from nightdesk.documents.ranking import rarity, saturation, terms
from nightdesk.errors import Deferred, InputError, TransientError
from nightdesk.evidence.sources import Locator, Reading, Tool
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.corpus import ReadSection, read_section
from nightdesk.papers.fulltext.document import COVERAGE, Document, source_of
from nightdesk.papers.fulltext.passages import PaperIndex, Piece, pieces_of
from nightdesk.papers.fulltext.reading import read_paper
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line

log = logging.getLogger(__name__)

MOST_DOWNLOADS = 10
"""For one question."""
_PAPERS_A_QUERY, _PAPERS_LISTED = 12, 40
_CROWDING = 0.92  # each passage taken from a paper makes its next one count this much


class SearchPapers(BaseModel):
    query: str = Field(max_length=1_000, description="Words that the passage would contain.")
    paper: str = Field("", max_length=500, description="A paper's id, to search it alone. Empty for all.")


class ReadPaperSection(ReadSection):
    paper: str = Field(max_length=500, description="The paper's id: a passage's source, up to the first comma.")


class HeldPapers:
    def __init__(self, project: Project, *, offline: bool = False) -> None:
        self._project, self._offline = project, offline

    @cached_property
    def documents(self) -> dict[str, Document]:
        """By source. It blocks."""
        loaded = filter(None, map(held.load, held.held_files(self._project.root)))
        return {document.source: document for document in loaded}

    async def survey(self, question: str) -> Reading:
        problems = await self._fetch_missing(question)
        documents = await asyncio.to_thread(self._likeliest, question, _PAPERS_LISTED)
        listing = [
            f"- {each.source}: {one_line(each.paper.title, 120)}" + f" ({COVERAGE[each.coverage]})" * (not each.is_full)
            for each in documents
        ]
        note = "\n".join([f"{count(len(self.documents), 'paper')} held. Those nearest to the question:", *listing])
        return Reading(passages=(await self.search(question)).passages, note=note, problems=problems)

    async def search(self, query: str) -> Reading:
        return Reading(passages=[piece.passage for piece in await asyncio.to_thread(self.ranked, query, 16)])

    def ranked(self, query: str, limit: int, within: Sequence[Document] = ()) -> list[Piece]:
        """Best first, though no one paper crowds out the rest."""
        documents = within or self._likeliest(query, _PAPERS_A_QUERY)
        pieces = PaperIndex(piece for each in documents for piece in pieces_of(each)).rank_pieces(query, 10 * limit)
        taken: Counter[str] = Counter()
        worth = {}
        for piece in pieces:
            source = piece.passage.locator.source
            worth[piece] = piece.passage.score * _CROWDING ** taken[source]
            taken[source] += 1
        return sorted(pieces, key=lambda piece: -worth[piece])[:limit]

    def tools(self) -> list[Tool]:
        return [
            Tool("search", "Rank passages of the papers by keywords.", SearchPapers, self._search),
            Tool("read_section", "Read a section of one paper, with its subsections.", ReadPaperSection, self._section),
        ]

    async def _search(self, asked: SearchPapers) -> Reading:
        hits = await asyncio.to_thread(
            lambda: self.ranked(asked.query, 8, [self._one(asked.paper)] if asked.paper else [])
        )
        return Reading(passages=[hit.passage for hit in hits], note="" if hits else "Nothing matches. Try other words.")

    async def _section(self, asked: ReadPaperSection) -> Reading:
        return await asyncio.to_thread(lambda: read_section(pieces_of(self._one(asked.paper)), asked))

    async def full_text(self, locator: Locator) -> str:
        document = await asyncio.to_thread(held.kept, self._project.root, locator.source)
        return document.text if document else ""

    def _one(self, source: str) -> Document:
        if document := self.documents.get(source.strip()) or self.documents.get(ids.arxiv_id(source) or ""):
            return document
        raise InputError("No paper that is held has that id. Search them all, and take the id from a passage's source.")

    @cached_property
    def _lowered(self) -> dict[str, str]:
        return {source: f"{each.paper.title}\n{each.text}".casefold() for source, each in self.documents.items()}

    def _likeliest(self, query: str, limit: int) -> list[Document]:
        """A rough BM25 over whole papers, so that a large library need not be cut into passages for every query."""
        texts, scores = self._lowered, Counter[str]()
        mean = sum(map(len, texts.values())) / max(len(texts), 1)
        for term in set(terms(query)[:40]):
            stem = term.removesuffix("i")  # "memori" stands for "memory"
            found = {source: times for source, text in texts.items() if (times := text.count(stem))}
            for source, times in found.items():
                titled = term in terms(self.documents[source].paper.title)
                weight = rarity(len(found), len(texts)) * (saturation(times, len(texts[source]) / mean) + titled)
                scores[source] += round(1000 * weight)
        return [self.documents[source] for source in sorted(texts, key=lambda source: -scores[source])[:limit]]

    async def _fetch_missing(self, question: str) -> list[str]:
        """Reads papers that were summarised elsewhere, or before their text was kept. Gives what stays unread."""
        missing = await asyncio.to_thread(self._missing, question)
        problems: list[str] = []
        unread = len(missing)
        for record in [] if self._offline else missing[:MOST_DOWNLOADS]:
            log.info("Reading %s.", record.title)
            try:
                document = await read_paper(self._project, _paper_of(record), record.file)
            except (TransientError, Deferred) as fault:
                problems.append(str(fault))
                break
            if document.blocks:
                self.documents[document.source] = document
                unread -= 1
            else:
                problems += document.problems[-1:]
        if unread:
            names = "; ".join(one_line(each.title, 60) for each in self._missing(question)[:5])
            problems.insert(0, f"The text of {count(unread, 'summarised paper')} is not held ({names}).")
        return problems

    def _missing(self, question: str) -> list[Record]:
        known = {titles.key(document.paper.title) for document in self.documents.values()}
        asked = set(terms(question))
        records = [
            record
            for record in read_registry(self._project).records
            if record.status == "complete"
            and source_of(_paper_of(record), record.file or "") not in self.documents
            and titles.key(record.published_title or record.title) not in known
        ]
        return sorted(records, key=lambda record: -len(asked.intersection(terms(record.title))))


def _paper_of(record: Record) -> Paper:
    return Paper(
        title=record.published_title or record.title,
        year=record.year,
        arxiv_id=record.arxiv_id or next(filter(None, map(ids.arxiv_id, record.urls)), None),
        doi=record.doi or next(filter(None, map(ids.doi, record.urls)), None),
        urls=[url for url in record.urls if url.startswith(("http://", "https://"))],
    )
