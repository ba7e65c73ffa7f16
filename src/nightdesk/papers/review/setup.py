"""What a review settles before it reads: its columns, and the papers that a search adds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from pydantic import BaseModel

from nightdesk.engine.records import Criterion, Plan, Subtask
from nightdesk.engine.run import Run
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.review.candidates import Candidates, find_candidates
from nightdesk.papers.review.request import ReviewDetails, ReviewOptions, most_candidates
from nightdesk.papers.review.selection import SelectedPaper
from nightdesk.papers.review.table import Column
from nightdesk.text import count

log = logging.getLogger(__name__)

SETUP_KEY = "review:setup"
RELEVANT = 2


class Screening(BaseModel, frozen=True):
    relevance: int
    """From 0 to 3. Below RELEVANT, the paper is screened out."""
    reason: str


class ScreenedPaper(BaseModel, frozen=True):
    paper: Paper
    screening: Screening
    included: bool


class SearchLog(BaseModel):
    queries: list[str]
    candidates: Candidates
    """Without its papers, which are in `screened`."""
    screened: list[ScreenedPaper]


class ReviewSetup(BaseModel):
    columns: list[Column]
    papers: list[SelectedPaper]
    search: SearchLog | None = None

    def plan(self, criterion: str) -> Plan:
        """One subtask for each paper, in the order of `papers`."""
        return Plan(
            strategy=f"Read each paper once, and fill its row: {'; '.join(map(str, self.columns))}.",
            subtasks=[Subtask(objective=each.label) for each in self.papers],
            criteria=[Criterion(id="SC1", description=criterion)],
        )


Screen = Callable[[Sequence[Paper]], Awaitable[list[Screening]]]


async def set_up(run: Run, columns: list[Column], queries: list[str], screen: Screen) -> ReviewSetup:
    """The selected papers and, if a search was asked for, the best of what the queries find and `screen` passes."""
    papers = ReviewDetails.model_validate(run.request.details).papers
    wanted = ReviewOptions.model_validate(run.request.options).search
    if not wanted:
        return ReviewSetup(columns=columns, papers=papers)

    async def find() -> Candidates:
        chosen, most = [each.paper for each in papers], most_candidates(wanted)
        return await asyncio.to_thread(find_candidates, run.project, run.request.question, queries, chosen, most)

    candidates = await run.journal.remember("review:candidates", Candidates, find)
    log.info("Found %s. Screening %d of them.", count(candidates.found, "candidate"), len(candidates.papers))
    pairs = zip(candidates.papers, await screen(candidates.papers), strict=True)
    screened, added = [], list[SelectedPaper]()
    for paper, screening in sorted(pairs, key=lambda pair: -pair[1].relevance):
        included = screening.relevance >= RELEVANT and len(added) < wanted
        if included:
            added.append(SelectedPaper(paper=paper))
        brief = paper.model_copy(update={"abstract": ""})
        screened.append(ScreenedPaper(paper=brief, screening=screening, included=included))
    log.info("The search adds %s.", count(len(added), "paper"))
    search = SearchLog(queries=queries, candidates=candidates.model_copy(update={"papers": []}), screened=screened)
    return ReviewSetup(columns=columns, papers=[*papers, *added], search=search)
