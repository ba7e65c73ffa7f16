"""A paper's passages, and their ranking for a question about it."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nightdesk.documents.ranking import PassageIndex, sentences
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.language.terms import terms
from nightdesk.papers.fulltext.document import Document, Kind, PaperBlock, Role, unnumbered

_PASSAGE, _TABLE = 1_600, 3_000

# What readers ask of papers, in their words and in a paper's, and the sections that answer it.
_SUBJECTS: list[tuple[str, tuple[Role, ...]]] = [
    ("dataset data corpus corpora benchmark", ("results", "method")),
    ("baseline compare comparison", ("results",)),
    ("metric measure evaluate accuracy score", ("results",)),
    ("result performance outperform improve achieve better", ("results", "conclusion")),
    ("size large big contains consists total", ("results", "method")),
    ("architecture layer network", ("method",)),
    ("annotate annotator label crowdsourcing", ("method", "results")),
    ("limitation weakness drawback fail future", ("limitations", "conclusion")),
]
_SYNONYM_WEIGHT, _NEIGHBOUR_WEIGHT = 0.35, 0.15
_ROLE_WEIGHTS: dict[Role, float] = {"related": 0.6, "appendix": 0.75}
_KIND_WEIGHTS: dict[Kind, float] = {"aside": 0.6, "caption": 0.85}
_OWN_WORK = re.compile(r"\b(we|our)\b", re.IGNORECASE)
_OF_OTHERS = re.compile(r"\b(related|prior|previous|earlier) (work|research|studies)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Piece:
    """A passage, with the block that it is all or part of."""

    passage: Passage
    block: PaperBlock


def locator_of(document: Document) -> Locator:
    """The paper as a whole."""
    return Locator(
        kind="paper",
        source=document.source,
        content_hash=document.content_hash,
        title=document.paper.title or None,
        url=document.origin or None,
        version=document.paper.version,
        fetched_at=document.read_at,
    )


def pieces_of(document: Document) -> list[Piece]:
    """The passages of all but the references. A long table comes in parts, each under its caption and header."""
    whole = locator_of(document)
    return [
        Piece(_passage(block, text, whole), block)
        for block in document.blocks
        if block.kind != "reference"
        for text in _texts(block)
    ]


def _passage(block: PaperBlock, text: str, whole: Locator) -> Passage:
    """All or part of a block, with the page that it starts on and those that it runs on to."""
    page, later_pages = block.page, []
    for start_in_block, number in block.page_starts:
        start = start_in_block - block.text.find(text[:100])
        if start <= 0:
            page = number
        elif start < len(text):
            later_pages.append((start, number))
    locator = whole.model_copy(update={"section": _section(block), "page": page, "ocr": block.ocr})
    return Passage(locator=locator, text=text, page_starts=tuple(later_pages))


def _section(block: PaperBlock) -> str | None:
    """The nearest heading that has a number. In a PDF a table or a footnote floats, so only its page is known."""
    is_footnote = block.kind == "aside" and block.text.startswith("^")
    if block.page and (block.caption or block.kind == "caption" or is_footnote):
        return None
    return next((name for name in reversed(block.headings) if unnumbered(name) != name), block.section)


def _texts(block: PaperBlock) -> Iterator[str]:
    if block.kind == "table" or (block.caption and "\n" in block.text):  # also one whose columns are unclear
        header, *rows = block.text.split("\n")
        for part in _packed(rows, "\n", _TABLE):
            yield "\n".join(filter(None, [block.caption[:_PASSAGE], header, part]))
    elif len(block.whole) <= _PASSAGE:
        yield block.whole
    else:
        parts = (text[at : at + _PASSAGE] for text in sentences(block.whole) for at in range(0, len(text), _PASSAGE))
        yield from _packed(parts, " ", _PASSAGE)


def _packed(parts: Iterable[str], joint: str, size: int) -> Iterator[str]:
    text = ""
    for part in parts:
        if text and len(text) + len(part) > size:
            yield text
            text = ""
        text += joint + part if text else part
    if text:
        yield text


class PaperIndex:
    """BM25, weighted by what each section is for, and by the "we" that marks the authors' own work."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = list(pieces)
        self._index = PassageIndex(_indexed(piece, number) for number, piece in enumerate(self.pieces))

    def rank(self, query: str, limit: int | None = None) -> list[Passage]:
        return [piece.passage for piece in self.rank_pieces(query, limit)]

    def rank_pieces(self, query: str, limit: int | None = None) -> list[Piece]:
        asked, subjects = set(terms(query)), subjects_of(query)
        synonyms = [word for words, _ in subjects for word in words.split() if not asked.intersection(terms(word))]
        direct, indirect = self._scores(query), self._scores(" ".join(synonyms))
        ceiling = max(direct, default=0) or 1
        scale = _SYNONYM_WEIGHT * ceiling / (max(indirect, default=0) or 1)
        matched = [one + scale * other for one, other in zip(direct, indirect, strict=True)]
        wanted = {role for _, roles in subjects for role in roles}
        if _OF_OTHERS.search(query):
            wanted.add("related")
        scores = [self._with_neighbours(matched, n) * _weight(piece, wanted) for n, piece in enumerate(self.pieces)]
        best = sorted((n for n, score in enumerate(scores) if score), key=lambda n: -scores[n])[:limit]
        scored = ((self.pieces[n], {"score": round(scores[n], 4)}) for n in best)
        return [Piece(piece.passage.model_copy(update=score), piece.block) for piece, score in scored]

    def _scores(self, query: str) -> list[float]:
        scores = [0.0] * len(self.pieces)
        for passage in self._index.rank(query) if query else []:
            scores[int(passage.locator.source)] = passage.score
        return scores

    def _with_neighbours(self, scores: list[float], number: int) -> float:
        """A passage's score, with a share of its neighbours': an answer often follows the naming of its subject."""
        place = self.pieces[number].passage.locator
        beside = [
            scores[other]
            for other in (number - 1, number + 1)
            if 0 <= other < len(scores)
            and (near := self.pieces[other].passage.locator).section == place.section
            and near.source == place.source
        ]
        return scores[number] + _NEIGHBOUR_WEIGHT * max(beside, default=0)


def subjects_of(query: str) -> list[tuple[str, tuple[Role, ...]]]:
    """The usual subjects that a query touches: the words for each, and the sections that treat it."""
    asked = set(terms(query))
    return [(words, roles) for words, roles in _SUBJECTS if asked.intersection(terms(words))]


def _indexed(piece: Piece, number: int) -> Passage:
    """The piece as the index takes it: with every heading above it as its section, and its number as its source."""
    headings = " ".join(piece.block.headings)
    return Passage(
        locator=piece.passage.locator.model_copy(update={"source": str(number), "section": headings}),
        text=piece.passage.text,
    )


def _weight(piece: Piece, wanted: set[Role]) -> float:
    block, text = piece.block, piece.passage.text
    role = 1.25 if block.role in wanted else _ROLE_WEIGHTS.get(block.role, 1)
    substance = math.sqrt(min(len(text) / 300, 1))
    return role * _KIND_WEIGHTS.get(block.kind, 1) * substance * (1.15 if _OWN_WORK.search(text) else 1)
