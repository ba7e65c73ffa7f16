"""The rows of one run's table: each is made by one subtask, and kept in the run's journal."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cached_property

from nightdesk.engine.records import Gathered, Subtask
from nightdesk.engine.run import Run
from nightdesk.evidence.sources import Unread
from nightdesk.papers.fulltext.document import COVERAGE, Document
from nightdesk.papers.metadata import titles
from nightdesk.papers.review.reading import read_selected
from nightdesk.papers.review.request import ReviewDetails
from nightdesk.papers.review.selection import SelectedPaper
from nightdesk.papers.review.setup import SETUP_KEY, ReviewSetup
from nightdesk.papers.review.table import ReviewRow
from nightdesk.papers.services.retractions import Retractions

log = logging.getLogger(__name__)

FillRow = Callable[[ReviewRow, Document], Awaitable[ReviewRow]]


class ReviewRows:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._offline = ReviewDetails.model_validate(run.request.details).offline
        self._retractions = Retractions(run.project)

    async def set_up(self, settle: Callable[[], Awaitable[ReviewSetup]]) -> ReviewSetup:
        """Settle the columns and papers, once for the run, and ask arXiv about all its papers together."""
        setup = await self._run.journal.remember(SETUP_KEY, ReviewSetup, settle)
        if not self._offline:
            await asyncio.to_thread(self._retractions.prefetch, [each.paper for each in setup.papers])
        return setup

    @cached_property
    def setup(self) -> ReviewSetup:
        setup = self._run.journal.get(SETUP_KEY, ReviewSetup)
        assert setup, "planning sets the review up"
        return setup

    async def gather(self, subtask: Subtask, fill: FillRow) -> Gathered:
        """Read the subtask's paper, have `fill` add its cells, and give those as findings."""
        number = _number_of(subtask)
        row = await self._run.journal.remember(_key(number), ReviewRow, lambda: self._row(number, fill))
        stated = {name: cell for name, cell in row.cells.items() if cell.state == "stated"}
        evidence = {each.id: each for cell in stated.values() for each in cell.evidence}
        return Gathered(
            subtask=subtask,
            findings=[cell.claim(f"{row.name}, {name}: ") for name, cell in stated.items()],
            evidence=list(evidence.values()),
            examined=[each.locator for each in evidence.values()],
            unread=[Unread(source=row.name, reason=row.problem, might_answer=True)] if row.problem else [],
            problems=[f"{row.name}: {gap}" for gap in row.gaps],
            rejected=[cell.rejected for cell in row.cells.values() if cell.rejected],
            cut_short=row.cut_short,
        )

    def finished(self) -> list[ReviewRow]:
        """A row for every paper, once the readers have ended. A paper that was selected under two names has one."""
        errors = {_number_of(each.subtask): each.error for each in self._run.progress.gathered if each.error}
        rows: dict[str | int, ReviewRow] = {}
        for number, selected in enumerate(self.setup.papers, 1):
            row = self._run.journal.get(_key(number), ReviewRow)
            row = row or ReviewRow(name=self._names[number - 1], paper=selected.paper, problem=errors.get(number) or "")
            rows.setdefault(row.source or number, row)
        return list(rows.values())

    async def _row(self, number: int, fill: FillRow) -> ReviewRow:
        selected = self.setup.papers[number - 1]
        document = await read_selected(self._run.project, selected, offline=self._offline)
        paper, not_asked = document.paper, list[str]()
        if not self._offline:
            paper, not_asked = await asyncio.to_thread(self._retractions.check, paper)
        row = ReviewRow(
            name=self._names[number - 1] if selected.paper.title else _name_of(paper.title, selected),
            paper=paper.model_copy(update={"abstract": ""}),
            origin=document.origin,
            problem=_problem_of(document),
            gaps=document.problems if document.is_full else [],
            not_asked=not_asked,
        )
        if not document.blocks:
            return row
        read = {"source": document.source, "coverage": document.coverage, "is_full": document.is_full}
        return await fill(row.model_copy(update=read), document)

    @cached_property
    def _names(self) -> list[str]:
        """What to call each selected paper. Where two would share a short name, both go by their titles."""
        names = [_name_of(each.paper.title, each) for each in self.setup.papers]
        uses = Counter(names)
        return [
            name if uses[name] == 1 else titles.shortened(each.label, 150)
            for name, each in zip(names, self.setup.papers, strict=True)
        ]


def _name_of(title: str, selected: SelectedPaper) -> str:
    return titles.short_name(title) or titles.shortened(title or selected.key, 70)


def _problem_of(document: Document) -> str:
    causes = " ".join(f"{problem.rstrip('.')}." for problem in document.problems)
    if not document.blocks:
        return causes or "Neither its text nor its abstract could be had."
    return "" if document.is_full else f"It was read from {COVERAGE[document.coverage]}. {causes}".strip()


def _number_of(subtask: Subtask) -> int:
    """The paper's place in the setup, from 1, which the loop gives to its first subtask."""
    return int(subtask.replaces or subtask.id)


def _key(number: int) -> str:
    return f"review:row:{number}"
