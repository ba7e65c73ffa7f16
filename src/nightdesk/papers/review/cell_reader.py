"""A model reads one paper and fills its cells. Code and a judge check each, and one that fails is tried once more."""

import asyncio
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
from nightdesk.papers.fulltext.passages import PaperIndex, Piece, pieces_of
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
        self._pieces = pieces_of(document)
        self._shown: dict[str, Piece] = {}
        self._name = one_line(document.paper.title or document.source, 60)

    async def fill(self, columns: Sequence[Column]) -> dict[Column, ReviewCell]:
        if self._pieces:
            self._run.sources.put(self._pieces[0].passage.locator, self._document.text)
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

    @property
    def _is_whole(self) -> bool:
        """Whether the reader saw all of the paper. Only then can it say that something is not reported."""
        document = self._document
        return document.is_full and not document.problems and self._shown.keys() >= {p.passage.id for p in self._pieces}

    def _show(self, columns: Sequence[Column], characters: int) -> list[str]:
        """As many passages as fit, in the paper's order. The abstract and each column's best go in first."""
        shown = {piece.passage.id: _without_title(piece) for piece in self._pieces}
        by_priority = self._pieces
        if sum(map(len, shown.values())) > characters:
            index = PaperIndex(self._pieces)
            abstract = [piece for piece in self._pieces if piece.block.role == "abstract"]
            best = interleave(index.rank_pieces(str(column), _RANKED_A_COLUMN) for column in columns)
            by_priority = [*abstract, *best, *self._pieces]
        self._shown = {}
        for piece in by_priority:
            id = piece.passage.id
            if id not in self._shown and len(shown[id]) <= characters:
                self._shown[id] = piece
                characters -= len(shown[id])
        return [text for id, text in shown.items() if id in self._shown]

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
        standing = dict(enumerate((each for each in drafts.items() if each[1].text and not each[1].fault), 1))
        if not standing:
            return
        claims: dict[int, Claim] = {}
        evidence: dict[str, Evidence] = {}
        for number, (column, draft) in standing.items():
            text = f"This paper's own work, under the column “{column}”: {draft.text}"
            claims[number] = Claim(kind="cell", text=text, cites=list(draft.checked))
            evidence |= draft.checked
        verdicts = await Judge(run, self._model, question).judge(claims, evidence, label=f"{label} of {self._name}")
        for number, reason in verdicts.reasons.items():
            standing[number][1].fault = reason

    def _finished(self, column: Column, draft: _DraftCell) -> ReviewCell:
        if draft.fault:
            rejected = Rejected(text=f"{self._name}, {column.name}: {draft.text}", reason=draft.fault)
            return ReviewCell(state="unverified", rejected=rejected)
        if not draft.text:
            return ReviewCell(state="not_reported" if self._is_whole else "not_found")
        return ReviewCell(state="stated", text=draft.text, evidence=list(draft.evidence.values()))


def _without_title(piece: Piece) -> str:
    """The passage as a prompt shows it, less the paper's title, which would be the same on each."""
    passage = piece.passage
    return show_passage(passage.model_copy(update={"locator": passage.locator.model_copy(update={"title": None})}))
