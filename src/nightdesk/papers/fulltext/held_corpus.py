"""Papers that a project holds, as a corpus for the research loop. Only a few are in memory at a time."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from pydantic import BaseModel, Field

from nightdesk.documents.ranking import rarity, saturation
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Locator, Reading, Tool, Unread
from nightdesk.language.terms import terms
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.corpus import ReadSection, read_section
from nightdesk.papers.fulltext.document import COVERAGE, Document
from nightdesk.papers.fulltext.held import HeldPaper
from nightdesk.papers.fulltext.held_search import PhraseQuery, search_phrases
from nightdesk.papers.fulltext.passages import PaperIndex, Piece, pieces_of
from nightdesk.papers.metadata import ids, titles
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line

_PAPERS_A_QUERY = 12
_PAPERS_LISTED = 40
_FIRST_HITS, _HITS_OF_OTHER_PAPERS = 16, 3
_CROWDING = 0.92  # each passage taken from a paper makes its next one count this much
_PAPER_ID = "A paper's id: a passage's source, up to the first comma."


class SearchPapers(BaseModel):
    query: str = Field(max_length=1_000, description="Words that the passage would contain.")
    paper: str = Field("", max_length=500, description=f"{_PAPER_ID} Empty for all.")


class ReadPaperSection(ReadSection):
    paper: str = Field(max_length=500, description=_PAPER_ID)


class CountPhrases(BaseModel):
    phrases: list[str] = Field(
        max_length=20, description="Plain words or phrases, with their other spellings. `ablat` finds `ablation`."
    )
    paper: str = Field("", max_length=500, description=f"{_PAPER_ID} Empty for all.")


class HeldPapers:
    def __init__(self, project: Project, only: Iterable[HeldPaper] | None = None) -> None:
        """All the project's held papers, or `only` some."""
        self._root, self._only = project.root, only
        self.damaged: list[Unread] = []
        """The files that could not be loaded, once `papers` has been asked for."""

    @cached_property
    def papers(self) -> dict[str, HeldPaper]:
        """By source. It blocks the first time."""
        if self._only is not None:
            return {each.source: each for each in self._only}
        found, self.damaged = held.list_held(self._root)
        return {each.source: each for each in found}

    async def survey(self, question: str) -> Reading:
        lines = [f"{count(len(self.papers), 'paper')} held. Those nearest to the question, by id:"]
        for each in await asyncio.to_thread(self._likeliest, question, _PAPERS_LISTED):
            extent = "" if each.is_full else f" ({COVERAGE[each.coverage]})"
            lines.append(f"- {each.source}: {one_line(each.paper.title, 120)}{extent}")
        lines.append("To search mainly one paper, put its id in the query.")
        pieces = await asyncio.to_thread(lambda: rank_across(self.nearest(question), question, _FIRST_HITS))
        return Reading(passages=[piece.passage for piece in pieces], note="\n".join(lines))

    async def search(self, query: str) -> Reading:
        pieces = await asyncio.to_thread(self._first_hits, query)
        return Reading(passages=[piece.passage for piece in pieces])

    def nearest(self, query: str) -> list[Document]:
        """The text of the papers most likely to bear on the query. It blocks."""
        documents = (held.kept(self._root, each.source) for each in self._likeliest(query, _PAPERS_A_QUERY))
        return [document for document in documents if document]

    def tools(self) -> list[Tool]:
        return [
            Tool("search", "Rank passages of the papers by keywords.", SearchPapers, self._search),
            Tool("read_section", "Read a whole section or table of one paper.", ReadPaperSection, self._section),
            Tool(
                "count_phrases",
                "Count phrases in the papers' full text. The phrases of one call are counted together, as spellings of "
                "one thing, so make a call for each thing. Cite the result to show that, or where, they never occur.",
                CountPhrases,
                self._count,
            ),
        ]

    async def full_text(self, locator: Locator) -> str:
        document = await asyncio.to_thread(held.kept, self._root, locator.source)
        return document.text if document else ""

    def _first_hits(self, query: str) -> list[Piece]:
        """For a query that names one paper, nearly all are from it. A few are not, as others may speak of it."""
        named = [each for each in self.papers.values() if _is_named_in(query, each)]
        document = held.kept(self._root, named[0].source) if len(named) == 1 else None
        if not document:
            return rank_across(self.nearest(query), query, _FIRST_HITS)
        others = [each for each in self.nearest(query) if each.source != document.source]
        of_others = rank_across(others, query, _HITS_OF_OTHER_PAPERS)
        return rank_across([document], query, _FIRST_HITS - len(of_others)) + of_others

    async def _search(self, asked: SearchPapers) -> Reading:
        def rank() -> list[Piece]:
            documents = [self._document(asked.paper)] if asked.paper else self.nearest(asked.query)
            return rank_across(documents, asked.query, 8)

        hits = await asyncio.to_thread(rank)
        return Reading(passages=[hit.passage for hit in hits], note="" if hits else "Nothing matches. Try other words.")

    async def _section(self, asked: ReadPaperSection) -> Reading:
        return await asyncio.to_thread(lambda: read_section(pieces_of(self._document(asked.paper)), asked))

    async def _count(self, asked: CountPhrases) -> Reading:
        papers = [self._named(asked.paper)] if asked.paper else self.papers.values()
        sources = [each.source for each in papers if each.is_full]
        if not sources:
            raise InputError("The full text is not held, so a search of it would prove nothing.")
        return await asyncio.to_thread(search_phrases, self._root, PhraseQuery(phrases=asked.phrases, sources=sources))

    def _named(self, source: str) -> HeldPaper:
        if found := self.papers.get(source.strip()) or self.papers.get(ids.arxiv_id(source) or ""):
            return found
        raise InputError("No paper that is held has that id. Search them all, and take the id from a passage's source.")

    def _document(self, source: str) -> Document:
        if document := held.kept(self._root, self._named(source).source):
            return document
        raise InputError("That paper's text is no longer held.")

    def _likeliest(self, query: str, limit: int) -> list[HeldPaper]:
        """A rough BM25 over each paper's file, so that a large library need not be cut into passages for a query."""
        asked = set(terms(query)[:40])
        occurrences, lengths = {term: Counter[str]() for term in asked}, {}
        for source in self.papers:
            with suppress(OSError):
                text = held.path_of(self._root, source).read_text("utf-8", "replace").casefold()
                lengths[source] = len(text)
                for term in asked:
                    if times := text.count(term.removesuffix("i")):  # the stem "memori" stands for "memory"
                        occurrences[term][source] = times
        mean_length = sum(lengths.values()) / max(len(lengths), 1)
        scores = dict.fromkeys(self.papers, 0.0)
        for term in sorted(asked):
            for source, times in occurrences[term].items():
                title_bonus = 1 if term in terms(self.papers[source].paper.title) else 0
                frequency = saturation(times, lengths[source] / mean_length)
                scores[source] += rarity(len(occurrences[term]), len(lengths)) * (frequency + title_bonus)
        return sorted(self.papers.values(), key=lambda each: -scores[each.source])[:limit]


def _is_named_in(query: str, held_paper: HeldPaper) -> bool:
    """Whether the query has the paper's id, title or short name. Letter case counts, so "react" is not ReAct."""
    title = held_paper.paper.title
    names = filter(None, [held_paper.source, title, titles.short_name(title)])
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", query) for name in names)


def rank_across(documents: Sequence[Document], query: str, limit: int) -> list[Piece]:
    """The papers' best passages for the query, though no one paper crowds out the rest."""
    pieces = PaperIndex(piece for each in documents for piece in pieces_of(each)).rank_pieces(query, 10 * limit)
    taken: Counter[str] = Counter()
    scores = {}
    for piece in pieces:
        source = piece.passage.locator.source
        scores[piece] = piece.passage.score * _CROWDING ** taken[source]
        taken[source] += 1
    return sorted(pieces, key=lambda piece: -scores[piece])[:limit]
