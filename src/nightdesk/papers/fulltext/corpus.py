"""One paper and the user's code, as a corpus for the research loop."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from enum import StrEnum

from pydantic import BaseModel, Field

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.index.excerpts import passages_of
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.ranking import rank
from nightdesk.code.index.roles import role_of
from nightdesk.code.index.tree import tree
from nightdesk.code.tools.results import bounded
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Locator, Passage, Reading, Tool
from nightdesk.papers.fulltext.document import Document, unnumbered
from nightdesk.papers.fulltext.keywords import keywords
from nightdesk.papers.fulltext.passages import PaperIndex, Piece, pieces_of
from nightdesk.text import one_line

_PART_CHARACTERS = 25_000
_TAG_CHARACTERS = 60  # what a prompt puts around each passage
_NOT_CODE = (".html", ".htm", ".bib", ".ris", ".tex", ".log")
_FIGURES = re.compile(r"\d\.\d|\d ?%")
_CAVEAT = re.compile(
    r"\b(limitations?|future (work|research|direction)|drawbacks?|shortcomings?|disadvantages?"
    r"|we (acknowledge|leave|plan to|did not|do not)"
    r"|fails? to|struggles?|remains? (open|unclear|to be))\b",
    re.IGNORECASE,
)


class Part(StrEnum):
    """Searches that give a whole part of the corpus in its own order, rather than a ranking."""

    OVERVIEW = "abstract, introduction and conclusion"
    METHOD = "method sections"
    RESULTS = "results sections and tables"
    LIMITATIONS = "limitations and future work"
    CODE = "the paper's key terms in the project's code"


class SearchPaper(BaseModel):
    query: str = Field(max_length=1_000, description="Words that the passage would contain.")


class ReadSection(BaseModel):
    heading: str = Field(max_length=300, description="A heading, its number such as `4.2`, or `Table 3` or `Figure 1`.")
    skip: int = Field(0, description="Passages to leave out from its start, to read on in a long section.")


class PaperCorpus:
    def __init__(self, load: Callable[[], Awaitable[Document]], code: CodeCorpus) -> None:
        self._load, self.code = load, code
        self._read: tuple[Document, PaperIndex] | None = None

    async def document(self) -> Document:
        return (await self._opened())[0]

    async def pieces(self) -> list[Piece]:
        return (await self._opened())[1].pieces

    async def _opened(self) -> tuple[Document, PaperIndex]:
        if self._read is None:
            document = await self._load()
            self._read = document, await asyncio.to_thread(lambda: PaperIndex(pieces_of(document)))
        return self._read

    def source_files(self) -> list[str]:
        """The paths of the project's code, leaving out its notes and saved papers. It blocks."""
        paths = self.code.repository.files()
        return [path for path in paths if role_of(path) == "source" and not path.lower().endswith(_NOT_CODE)]

    async def survey(self, question: str) -> Reading:
        document, index = await self._opened()
        opening = [piece.passage for piece in index.pieces[:3]]
        return Reading(passages=opening, note=outline(index.pieces), problems=document.problems)

    async def search(self, query: str) -> Reading:
        index = (await self._opened())[1]
        if query == Part.CODE:
            return await self._paper_and_related_code(index)
        if query in tuple(Part):
            return Reading(passages=_part(index.pieces, Part(query)), note=outline(index.pieces))
        return Reading(passages=await asyncio.to_thread(index.rank, query, 10))

    async def code_about(self, query: str) -> list[Passage]:
        """Passages of the project's source for a query. Its documents are left out: they may be notes on this paper."""
        source = set(await asyncio.to_thread(self.source_files))

        def ranked(index: Snapshot) -> list[Passage]:
            hits = passages_of(self.code.repository, rank(index, query, 60))
            return [hit for hit in hits if hit.locator.source in source][:20]

        return await asyncio.to_thread(self.code.index.use, ranked) if source else []

    async def _paper_and_related_code(self, index: PaperIndex) -> Reading:
        abstract = [piece.passage for piece in index.pieces if piece.block.role == "abstract"][:3]
        method = [p.passage for p in index.pieces if p.block.role == "method" and p.block.kind == "text"][:2]
        hits = await self.code_about(" ".join(keywords(await self.document())))
        files = tree(await asyncio.to_thread(self.source_files))
        return bounded(
            [*abstract, *method, *hits[:8]],
            outline(index.pieces),
            f"The project's source files:\n{files}",
            limit=18_000,
        )

    def tools(self) -> list[Tool]:
        code = self.code.file_tools()
        return [
            Tool("search_paper", "Rank the paper's passages, appendices too, by keywords.", SearchPaper, self._search),
            Tool("read_section", "Read a whole section or table of the paper.", ReadSection, self._section),
            *(replace(tool, description=f"In the project's code, not the paper. {tool.description}") for tool in code),
        ]

    async def _search(self, asked: SearchPaper) -> Reading:
        hits = await asyncio.to_thread((await self._opened())[1].rank, asked.query, 8)
        return bounded(hits, "" if hits else "Nothing matches. Try other words.")

    async def _section(self, asked: ReadSection) -> Reading:
        return read_section(await self.pieces(), asked)

    async def full_text(self, locator: Locator) -> str:
        return await self.code.full_text(locator) if locator.traits.in_repository else (await self.document()).text


def outline(pieces: Sequence[Piece]) -> str:
    headings = dict.fromkeys(heading for piece in pieces for heading in piece.block.headings[:2])
    return one_line(f"The paper's outline: {'; '.join(headings)}", 2_500) if headings else ""


def read_section(pieces: Sequence[Piece], asked: ReadSection) -> Reading:
    """A section with its subsections, or a table or figure by the name that its caption begins with."""
    wanted = one_line(asked.heading).lower().strip("§ .")
    captioned = re.compile(rf"{re.escape(wanted)}(?!\w|\.\d)", re.IGNORECASE)
    floats = [piece.passage for piece in pieces if _has_caption(piece) and captioned.match(piece.passage.text)]
    headings = {heading for piece in pieces for heading in piece.block.headings}
    exact = {h for h in headings if wanted in (h.lower(), unnumbered(h).lower(), h.lower().split()[0].rstrip("."))}
    chosen = exact or {heading for heading in headings if len(wanted) > 3 and wanted in heading.lower()}
    found = floats or [piece.passage for piece in pieces if chosen.intersection(piece.block.headings)]
    if not found:
        raise InputError(f"There is no such section. {outline(pieces)}")
    shown = bounded(found[max(asked.skip, 0) :], limit=10_000).passages
    read = max(asked.skip, 0) + len(shown)
    return Reading(passages=shown, note=f"For the rest, set skip to {read}." if read < len(found) else "")


def _has_caption(piece: Piece) -> bool:
    return bool(piece.block.caption) or piece.block.kind == "caption"


def _part(pieces: Sequence[Piece], part: Part) -> list[Passage]:
    """As much of the part as a reader can be shown. Each section's opening goes in before any section's end."""
    seen: Counter[tuple[str, ...]] = Counter()
    weights = []
    for piece in pieces:
        seen[piece.block.headings] += 1
        weights.append(_weight_in_part(piece, part) / (1 if piece.block.caption else seen[piece.block.headings] ** 0.3))
    chosen, room = [], _PART_CHARACTERS
    for number in sorted(range(len(pieces)), key=lambda number: -weights[number]):
        passage = pieces[number].passage
        size = len(f"{passage.text}{passage.locator.label}{passage.locator.title}") + _TAG_CHARACTERS
        if weights[number] and size <= room:
            chosen.append(number)
            room -= size
    return [pieces[number].passage for number in sorted(chosen)]


def _weight_in_part(piece: Piece, part: Part) -> float:
    """How much a passage belongs to that part of the paper. 0 leaves it out."""
    block, text = piece.block, piece.passage.text
    role, prose = block.role, block.kind == "text"
    if role == "abstract":
        return 9
    if part == Part.RESULTS:
        return _weight_in_results(piece)
    if not prose:
        return 0.5 if part == Part.METHOD and role == "method" else 0
    if part == Part.OVERVIEW:
        if role in ("introduction", "conclusion"):
            return 2
        return 0 if block.headings or role != "method" else 0.5  # text before any heading may be the introduction
    if part == Part.METHOD:
        return {"method": 2, "introduction": 0.4}.get(role, 0)
    weight = {"limitations": 3, "conclusion": 2}.get(role, 0)
    return weight + 1 if role != "related" and _CAVEAT.search(text) else weight


def _weight_in_results(piece: Piece) -> float:
    block = piece.block
    if block.role in ("appendix", "related"):
        return 0
    has_figures = _FIGURES.search(piece.passage.text)
    if block.caption:
        return 3 if has_figures else 0.3
    weight = 0.7 if block.role == "results" else 0
    if has_figures:
        weight += 1
    return weight if block.kind == "text" else 0.4 * weight
