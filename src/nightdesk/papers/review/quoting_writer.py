"""The extractive review: each cell is the paper's best-matching quotation for its column."""

import asyncio
from collections.abc import Sequence

from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft, Gathered, Plan, Progress, Subtask
from nightdesk.language.terms import language_of, question_terms, terms
from nightdesk.papers.extractive.columns import sentences_for_column
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.fulltext.passages import PaperIndex, pieces_of
from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.review.request import ReviewOptions
from nightdesk.papers.review.rows import ReviewRows
from nightdesk.papers.review.setup import RELEVANT, ReviewSetup, Screening, set_up
from nightdesk.papers.review.table import USUAL_COLUMNS, Column, ReviewCell, ReviewRow


class QuotingReviewer(ExtractiveWriter):
    def __init__(self, job: Job, rows: ReviewRows) -> None:
        super().__init__(job)
        self._rows = rows

    async def plan(self, progress: Progress) -> Plan:
        setup = await self._rows.set_up(self._set_up)
        return setup.plan("Passages that match the columns are quoted.")

    async def gather(self, subtask: Subtask) -> Gathered:
        return await self._rows.gather(subtask, self._fill)

    async def write(self, progress: Progress) -> Draft:
        """Ranking can make no synthesis, so the table is the whole report."""
        return Draft(claims=[], own_outline=True)

    async def _set_up(self) -> ReviewSetup:
        columns = list(map(Column.parse, ReviewOptions.model_validate(self.run.request.options).columns))
        query = " ".join(titles.keywords(self.run.request.question))
        return await set_up(self.run, columns or list(USUAL_COLUMNS), [query], self._screen)

    async def _screen(self, papers: Sequence[Paper]) -> list[Screening]:
        """A paper passes if its title and abstract have at least half of the question's key words."""
        question = self.run.request.question
        asked, screenings = set(question_terms(question, language_of(question))), []
        for paper in papers:
            shared = len(asked.intersection(terms(f"{paper.title} {paper.abstract}")))
            reason = f"Its title and abstract have {shared} of the question's {len(asked)} key words."
            screenings.append(Screening(relevance=RELEVANT if 2 * shared >= len(asked) else 0, reason=reason))
        return screenings

    async def _fill(self, row: ReviewRow, document: Document) -> ReviewRow:
        cells = await asyncio.to_thread(quote_cells, document, self._rows.setup.columns)
        return row.model_copy(update={"cells": cells})


def quote_cells(document: Document, columns: Sequence[Column]) -> dict[str, ReviewCell]:
    """The best sentence for each column, and none twice."""
    index, cells, used = PaperIndex(pieces_of(document)), {}, set[str]()
    for column in columns:
        ranked = sentences_for_column(column.name, str(column), index)
        if sentence := next((each for each in ranked if each.text not in used), None):
            used.add(sentence.text)
            cells[column.name] = ReviewCell(state="stated", text=f"“{sentence.text}”", evidence=[sentence.evidence])
        else:
            cells[column.name] = ReviewCell(state="no_match")
    return cells
