"""A review by models: the lead proposes columns and queries, readers screen and fill, and the lead sums up."""

import logging
from collections.abc import Sequence
from decimal import Decimal

from pydantic import BaseModel, Field, TypeAdapter

from nightdesk.engine.job import Job
from nightdesk.engine.model_writer import ModelWriter
from nightdesk.engine.prompt_text import as_data
from nightdesk.engine.records import Draft, Gathered, Plan, Progress, Subtask
from nightdesk.errors import BadReply, CapReached
from nightdesk.evidence.checks import without_urls
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.review.cell_reader import CellReader
from nightdesk.papers.review.job import ReviewJob
from nightdesk.papers.review.request import MOST_PROPOSED_COLUMNS, ReviewDetails, ReviewOptions
from nightdesk.papers.review.setup import ReviewSetup, Screening, set_up
from nightdesk.papers.review.table import USUAL_COLUMNS, Column, ReviewRow
from nightdesk.prompts import render
from nightdesk.text import one_line

log = logging.getLogger(__name__)

_MOST_QUERIES = 5
_TITLES_SHOWN = 40
_ABSTRACTS_A_CALL = 20
_LONGEST_ABSTRACT = 1_500
_COLUMNS, _QUERIES = TypeAdapter(list[Column]), TypeAdapter(list[str])
_SCREENINGS = TypeAdapter(dict[str, Screening])


class ProposedColumn(BaseModel):
    name: str
    guidance: str = Field(description="What to put there.")


class ReviewPlanReply(BaseModel):
    columns: list[ProposedColumn]
    search_queries: list[str]


class ScreenVerdict(BaseModel):
    paper: int
    reason: str
    relevance: int = Field(description="0, 1, 2 or 3.")


class ScreenReply(BaseModel):
    screened: list[ScreenVerdict]


class ReviewWriter(ModelWriter):
    def __init__(self, job: Job, model: Model) -> None:
        assert isinstance(job, ReviewJob)
        super().__init__(job, model)
        self._rows, self._store = job.rows, job.store

    def writing_costs(self) -> Decimal:
        """The table matters more than the synthesis, so a small budget goes mostly to it."""
        return min(super().writing_costs(), self.run.budget.cap * Decimal("0.4"))

    async def plan(self, progress: Progress) -> Plan:
        setup = await self._rows.set_up(self._set_up)
        return setup.plan(self.job.template.criterion)

    async def gather(self, subtask: Subtask) -> Gathered:
        return await self._rows.gather(subtask, self._fill)

    async def verify(self, draft: Draft) -> Draft:
        """Where the lead's draft fails, the engine lists the findings instead. Here they are in the table already."""
        is_listed = any(claim.kind == "cell" for claim in draft.claims)
        verified = draft if is_listed else await super().verify(draft)
        if any(claim.kind == "cell" for claim in verified.claims):
            causes = [shortfall.partition(": ")[2] or shortfall for shortfall in verified.shortfalls[:1]]
            shortfall = " ".join(["The table has no synthesis:", *causes])
            return Draft(claims=[], rejected=verified.rejected, shortfalls=[shortfall], judged=True)
        return verified

    async def _set_up(self) -> ReviewSetup:
        """Settle columns and papers. What an earlier review proposed is used again, so that its cells still fit."""
        options = ReviewOptions.model_validate(self.run.request.options)
        columns = list(map(Column.parse, options.columns)) or self._store.load("columns", _COLUMNS) or []
        queries = self._store.load("queries", _QUERIES) or []
        needs_queries = bool(options.search and not queries)
        if needs_queries or not columns:
            reply = await self._propose(needs_columns=not columns, needs_queries=needs_queries)
            if not columns:
                columns = _usable_columns(reply.columns)
                self._store.save("columns", _COLUMNS, columns)
                log.info("Columns: %s.", "; ".join(column.name for column in columns))
            if needs_queries:
                queries = [_plain(query, 100) for query in reply.search_queries[:_MOST_QUERIES] if query.strip()]
                self._store.save("queries", _QUERIES, queries)
        return await set_up(self.run, columns, queries or [self.run.request.question], self._screen)

    async def _propose(self, *, needs_columns: bool, needs_queries: bool) -> ReviewPlanReply:
        papers = ReviewDetails.model_validate(self.run.request.details).papers[:_TITLES_SHOWN]
        system = render(
            "review_plan_system.md",
            needs_columns=needs_columns,
            needs_queries=needs_queries,
            most_columns=MOST_PROPOSED_COLUMNS,
        )
        titles = [as_data(one_line(each.label, 150)) for each in papers]
        prompt = render("review_plan.md", question=self.run.request.question, titles=titles)
        step = Step("planning", self.run.project.config.lead_model, "low", 3_000)
        return await self.model.ask(step, system, prompt, ReviewPlanReply)

    async def _screen(self, papers: Sequence[Paper]) -> list[Screening]:
        """A verdict for each paper. Only those that no earlier review of the question screened are paid for."""
        known = self._store.load("screening", _SCREENINGS) or {}
        waiting = [paper for paper in papers if paper.label not in known]
        for start in range(0, len(waiting), _ABSTRACTS_A_CALL):
            known |= await self._screen_batch(waiting[start : start + _ABSTRACTS_A_CALL])
            self._store.save("screening", _SCREENINGS, known)
        unjudged = Screening(relevance=0, reason="The model gave no verdict on it.")
        return [known.get(paper.label, unjudged) for paper in papers]

    async def _screen_batch(self, papers: Sequence[Paper]) -> dict[str, Screening]:
        step = Step("screening", self.run.project.config.reader_model, "low", 3_000 + 60 * len(papers))
        fitting = self.model.characters_that_fit(step)
        longest = min(_LONGEST_ABSTRACT, fitting // (2 * len(papers))) if fitting else _LONGEST_ABSTRACT
        shown = [as_data(one_line(f"{each.title}. {each.abstract or '(No abstract.)'}", longest)) for each in papers]
        prompt = render("review_screen.md", question=self.run.request.question, papers=shown)
        try:
            reply = await self.model.ask(step, render("review_screen_system.md"), prompt, ScreenReply)
        except BadReply as error:
            log.warning("%d candidates could not be screened. %s", len(papers), error)
            return {}
        return {
            papers[verdict.paper - 1].label: Screening(relevance=verdict.relevance, reason=_plain(verdict.reason, 200))
            for verdict in reply.screened
            if 1 <= verdict.paper <= len(papers)
        }

    async def _fill(self, row: ReviewRow, document: Document) -> ReviewRow:
        """Add the cells that earlier reviews paid for, and have the paper read for the rest."""
        columns, stored = self._rows.setup.columns, self._store.cells(document)
        missing = [column for column in columns if str(column) not in stored]
        cut_short = None
        if missing:
            reader = CellReader(self.run, self.model, document)
            try:
                filled = {str(column): cell for column, cell in (await reader.fill(missing)).items()}
            except CapReached as reached:
                cut_short = str(reached)
            else:
                self._store.add_cells(document, filled)
                stored |= filled
        cells = {column.name: stored[str(column)] for column in columns if str(column) in stored}
        return row.model_copy(update={"cells": cells, "reused": len(columns) - len(missing), "cut_short": cut_short})


def _usable_columns(proposed: Sequence[ProposedColumn]) -> list[Column]:
    columns: dict[str, Column] = {}
    for each in proposed[:MOST_PROPOSED_COLUMNS]:
        if name := _plain(each.name.replace(":", " "), 40):
            columns.setdefault(name.casefold(), Column(name=name, guidance=_plain(each.guidance, 200)))
    return list(columns.values()) or list(USUAL_COLUMNS)


def _plain(text: str, longest: int) -> str:
    return without_urls(one_line(text, longest))
