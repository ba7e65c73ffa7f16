"""A model reads one paper and fills its cells. Code and a judge check each, and one that fails is tried once more."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from nightdesk.engine.prompt_text import as_data, interleave, show_passage
from nightdesk.engine.run import Run
from nightdesk.engine.sifting import faults
from nightdesk.engine.verdicts import Judge
from nightdesk.errors import PromptTooLong
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence, cite
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.fulltext.passages import PaperIndex, Piece, locator_of, pieces_of
from nightdesk.papers.metadata import titles
from nightdesk.papers.review.request import reply_tokens
from nightdesk.papers.review.table import Column, ReviewCell
from nightdesk.papers.review.table_figures import BadQuote, as_checked
from nightdesk.prompts import render
from nightdesk.text import one_line

PAPER_CHARACTERS = 200_000
"""How much of a paper is read. It stays below the length at which the default reader's price rises."""
_FEWEST_CHARACTERS = 2_000
_INSTRUCTION_CHARACTERS = 6_000
_LONGEST_CELL = 600
_RANKED_A_COLUMN = 15
_CUTTING = threading.Lock()
"""Readers take turns to cut and rank a whole paper, which takes many times the memory of its text."""


class CellQuote(BaseModel):
    passage: str = Field(description="The passage's id.")
    quote: str = Field(description="Copied from that passage.")
    table_columns: list[str] = Field(
        description="For a table's row: the header of each column that you take a figure from. Otherwise empty."
    )


class CellReply(BaseModel):
    column: int = Field(description="The column's number.")
    quotes: list[CellQuote]
    text: str = Field(description="What goes in the cell. Empty if the paper does not report it.")


class CellsReply(BaseModel):
    cells: list[CellReply]


@dataclass
class _DraftCell:
    text: str = ""
    evidence: dict[str, Evidence] = field(default_factory=dict)
    checked: dict[str, Evidence] = field(default_factory=dict)
    """The same evidence as the checks see it."""
    fault: str | None = None


class CellReader:
    def __init__(self, run: Run, model: Model, document: Document) -> None:
        self._run, self._model, self._document = run, model, document
        self._shown: dict[str, Piece] = {}
        self._is_whole = False
        """Whether the reader saw all of the paper. Only then can it say that something is not reported."""
        self._name = titles.shortened(document.paper.title or document.source, 60)

    async def fill(self, columns: Sequence[Column]) -> dict[Column, ReviewCell]:
        self._run.sources.put(locator_of(self._document), self._document.text)
        drafts = await self._draft(columns, {})
        if failed := {column: draft for column, draft in drafts.items() if draft.fault}:
            drafts |= await self._draft(list(failed), failed)
        return {column: self._finished(column, draft) for column, draft in drafts.items()}

    async def _draft(self, columns: Sequence[Column], failed: dict[Column, _DraftCell]) -> dict[Column, _DraftCell]:
        reply = await self._ask(columns, failed)
        given = {cell.column: cell for cell in reply.cells}
        drafts = {column: self._with_evidence(given.get(number)) for number, column in enumerate(columns, 1)}
        await self._check(drafts, "judging the repairs" if failed else "judging the cells")
        return drafts

    async def _ask(self, columns: Sequence[Column], failed: dict[Column, _DraftCell]) -> CellsReply:
        """Show the whole paper or, if the model's context is too small for that, its most promising parts."""
        label = f"{'repairing the cells of' if failed else 'reading'} {self._name}"
        step = Step(label, self._run.project.config.reader_model, "medium", reply_tokens(len(columns)), 1_500)
        fitting = self._model.characters_that_fit(step)
        characters = min(PAPER_CHARACTERS, fitting - _INSTRUCTION_CHARACTERS) if fitting else PAPER_CHARACTERS
        characters = max(characters, _FEWEST_CHARACTERS)
        while True:
            passages = await asyncio.to_thread(self._show, columns, characters)
            prompt = render(
                "review_cells.md",
                question=self._run.request.question,
                title=as_data(one_line(self._document.paper.title, 300)),
                passages=passages,
                is_whole=self._is_whole,
                columns=[as_data(str(column)) for column in columns],
                failures=[
                    {"text": as_data(draft.text), "fault": as_data(draft.fault or "")} for draft in failed.values()
                ],
            )
            try:
                return await self._model.ask(step, render("review_cells_system.md"), prompt, CellsReply)
            except PromptTooLong:
                characters = min(characters, len(prompt)) // 2
                if characters < _FEWEST_CHARACTERS:
                    raise

    def _show(self, columns: Sequence[Column], characters: int) -> list[str]:
        """The passages for the prompt. No others are kept while the model is awaited."""
        document = self._document
        with _CUTTING:
            pieces = pieces_of(document)
            self._shown = _those_that_fit(pieces, columns, characters)
        has_all = all(piece.passage.id in self._shown for piece in pieces)
        self._is_whole = has_all and document.is_full and not document.problems
        return [_without_title(piece) for piece in self._shown.values()]

    def _with_evidence(self, reply: CellReply | None) -> _DraftCell:
        if reply is None:
            return _DraftCell(fault="no cell was given for this column")
        draft = _DraftCell(one_line(reply.text))
        if draft.text.lower().strip(" .") in ("", "not reported", "not stated", "n/a", "-"):
            return _DraftCell()
        try:
            if len(draft.text) > _LONGEST_CELL:
                raise BadQuote("it is too long for a cell: keep to 40 words")
            for quote in reply.quotes:
                piece, evidence = self._find(quote)
                checked = as_checked(evidence, piece, quote.table_columns)
                draft.evidence[evidence.id], draft.checked[checked.id] = evidence, checked
        except BadQuote as error:
            draft.fault = str(error)
        return draft

    def _find(self, quote: CellQuote) -> tuple[Piece, Evidence]:
        piece = self._shown.get(quote.passage.strip())
        evidence = cite(piece.passage, quote.quote) if piece else None
        if not (piece and evidence):
            raise BadQuote(f"“{one_line(quote.quote, 80)}” is not in the passage {one_line(quote.passage, 20)}")
        return piece, evidence

    async def _check(self, drafts: dict[Column, _DraftCell], label: str) -> None:
        """Give each draft that fails its fault: by code first, and then by a judge, who also sees the column."""
        run, question = self._run, self._run.request.question
        for draft in drafts.values():
            if draft.text and not draft.fault:
                claim = Claim(kind="cell", text=draft.text, cites=list(draft.checked))
                draft.fault = faults(run.sources, {1: claim}, draft.checked, question).get(1)
        standing = [(column, draft) for column, draft in drafts.items() if draft.text and not draft.fault]
        if not standing:
            return
        claims: dict[int, Claim] = {}
        evidence: dict[str, Evidence] = {}
        for number, (column, draft) in enumerate(standing, 1):
            text = f"This paper's own work, under the column “{column}”: {draft.text}"
            claims[number] = Claim(kind="cell", text=text, cites=list(draft.checked))
            evidence |= draft.checked
        verdicts = await Judge(run, self._model, question).judge(claims, evidence, label=f"{label} of {self._name}")
        for number, reason in verdicts.reasons.items():
            _, draft = standing[number - 1]
            draft.fault = reason

    def _finished(self, column: Column, draft: _DraftCell) -> ReviewCell:
        if draft.fault:
            rejected = Rejected(text=f"{self._name}, {column.name}: {draft.text}", reason=draft.fault)
            return ReviewCell(state="unverified", rejected=rejected)
        if not draft.text:
            return ReviewCell(state="not_reported" if self._is_whole else "not_found")
        return ReviewCell(state="stated", text=draft.text, evidence=list(draft.evidence.values()))


def _those_that_fit(pieces: list[Piece], columns: Sequence[Column], characters: int) -> dict[str, Piece]:
    """As many as fit, by id and in the paper's order. The abstract and each column's best go in first."""
    by_id = {piece.passage.id: piece for piece in pieces}
    lengths = {id: len(_without_title(piece)) for id, piece in by_id.items()}
    if sum(lengths.values()) <= characters:
        return by_id
    index = PaperIndex(pieces)
    abstract = [piece for piece in pieces if piece.block.role == "abstract"]
    best = interleave(index.rank_pieces(str(column), _RANKED_A_COLUMN) for column in columns)
    chosen = set()
    for piece in [*abstract, *best, *pieces]:
        id = piece.passage.id
        if id not in chosen and lengths[id] <= characters:
            chosen.add(id)
            characters -= lengths[id]
    return {id: piece for id, piece in by_id.items() if id in chosen}


def _without_title(piece: Piece) -> str:
    """The passage as a prompt shows it, less the paper's title, which would be the same on each."""
    passage = piece.passage
    return show_passage(passage.model_copy(update={"locator": passage.locator.model_copy(update={"title": None})}))
