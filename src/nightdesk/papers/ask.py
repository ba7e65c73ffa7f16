"""The `ask` job: a question answered across the full text of the papers that are held."""

import asyncio
import logging
from decimal import Decimal
from pathlib import Path
from typing import Unpack

from pydantic import BaseModel

from nightdesk.engine.job import Job
from nightdesk.engine.records import Limits
from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.errors import Deferred, InputError, TransientError
from nightdesk.evidence.sources import Locator, Reading, Unread
from nightdesk.language.terms import terms
from nightdesk.papers.extractive.answer import AnswerQuoter
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import COVERAGE, source_of
from nightdesk.papers.fulltext.held import HeldPaper
from nightdesk.papers.fulltext.held_corpus import HeldPapers
from nightdesk.papers.fulltext.reading import read_paper
from nightdesk.papers.metadata import titles
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.papers.registry.local_files import readable_file
from nightdesk.papers.registry.records import paper_of
from nightdesk.report.content import ReportParts
from nightdesk.report.naming import report_name
from nightdesk.report.template import load_template
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.text import count, inline, one_line

log = logging.getLogger(__name__)

MOST_DOWNLOADS = 10
MOST_READERS = 20
"""Up to this many papers can each have a reader. A question about more of them is one for `papers review`."""


class AskDetails(BaseModel, frozen=True):
    offline: bool = False
    """Do not download the summarised papers whose text is not held."""


def ask_request(
    project: Project, question: str, writer: WriterName, *, offline: bool = False, **settings: Unpack[RunSettings]
) -> Request:
    question = checked_question(question, 'Give a question, such as "Which papers use a memory?"')
    if not held.held_files(project.root) and all(r.status != "complete" for r in read_registry(project).records):
        raise InputError("No papers are held yet. Add one with `nightdesk papers url` or `nightdesk papers search`.")
    details = AskDetails(offline=offline).model_dump()
    return Request(project=str(project.root), job="ask", question=question, writer=writer, details=details, **settings)


def default_cap(project: Project, request: Request) -> Decimal | None:
    return None if request.writer == "extractive" else project.config.paper_cap


class AskJob(Job):
    corpus: HeldPapers

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.corpus = HeldPapers(run.project)
        self.template = load_template("ask")

    async def survey(self) -> Reading:
        """Download what is summarised but not held, and name every paper that cannot be read in full."""
        unread = [*await self._download_missing(), *self.corpus.damaged]
        survey = await super().survey()
        nearest = {passage.locator.source for passage in survey.passages}
        for each in self.corpus.papers.values():
            if not each.is_full:
                reason = f"it is held as {COVERAGE[each.coverage]}"
                unread.append(Unread(source=_name(each), reason=reason, might_answer=each.source in nearest))
        return survey.model_copy(update={"unread": unread})

    def size(self, survey: Reading) -> Limits:
        """A comparison needs a reader for each paper, so the limit grows with the library."""
        readers = min(max(4, len(self.corpus.papers)), MOST_READERS)
        cap = self.run.project.config.paper_cap
        words = 700 + 30 * max(0, readers - 4)
        return Limits(
            tier="papers",
            cap=cap,
            words=words,
            subtasks=(1, readers),
            subagents=readers + 4,
            rounds=2,
            turns=3,
            findings=8,
        )

    def covers(self, locator: Locator) -> bool:
        return locator.traits.is_paper

    def briefing(self) -> str:
        retracted = "; ".join(_name(each) for each in self.corpus.papers.values() if each.paper.withdrawn)
        return f"These papers were retracted or withdrawn. Say so if you use one: {retracted}" if retracted else ""

    def extractive_writer(self) -> Writer:
        return AnswerQuoter(self, self.corpus)

    def report_path(self) -> Path:
        return self.run.project.root / "reports" / report_name(self.run.request.question, self.run.started)

    def report_parts(self, report: Path) -> ReportParts:
        papers = self.corpus.papers
        quoted = {each.locator.source for each in self.run.progress.evidence.values()}
        retracted = [_name(each) for each in papers.values() if each.paper.withdrawn and each.source in quoted]
        return ReportParts(
            title=self.run.request.question,
            preface=f"> **Retracted or withdrawn:** {inline('; '.join(retracted))}." if retracted else "",
            methodology=[f"**Papers:** {count(len(papers), 'paper')} held."],
        )

    async def _download_missing(self) -> list[Unread]:
        """Read the papers that were summarised elsewhere, or before texts were kept. Gives those that stay unread."""
        offline = AskDetails.model_validate(self.run.request.details).offline
        obstacle = "its text is not held, and the question was asked offline" if offline else ""
        unread = []
        for number, record in enumerate(await asyncio.to_thread(self._missing)):
            if number == MOST_DOWNLOADS:
                obstacle = obstacle or f"its text is not held, and a question downloads at most {MOST_DOWNLOADS} papers"
            try:
                reason = obstacle or await self._download(record)
            except (TransientError, Deferred) as fault:  # it would hit the others too
                reason = obstacle = str(fault)
            if reason:
                unread.append(Unread(source=one_line(record.title, 100), reason=reason, might_answer=True))
        return unread

    async def _download(self, record: Record) -> str | None:
        """Add the record's paper to the corpus, or say why it cannot be read."""
        log.info("Reading %s.", record.title)
        project = self.run.project
        document = await read_paper(project, paper_of(record), readable_file(project, record))
        if not document.blocks:
            return " ".join(document.problems) or "it has no address that is known"
        self.corpus.papers[document.source] = HeldPaper.of(document)
        return None

    def _missing(self) -> list[Record]:
        """The summarised papers whose text is not held, those nearest to the question first."""
        papers = self.corpus.papers
        known_titles = {titles.key(each.paper.title) for each in papers.values() if each.paper.title}
        missing = []
        for record in read_registry(self.run.project).records:
            paper = paper_of(record)
            is_held = source_of(paper, record.file or "") in papers or titles.key(paper.title) in known_titles
            if record.status == "complete" and not is_held:
                missing.append(record)
        asked = set(terms(self.run.topic))
        return sorted(missing, key=lambda record: -len(asked.intersection(terms(record.title))))


def _name(paper: HeldPaper) -> str:
    return one_line(paper.paper.title or paper.source, 100)
