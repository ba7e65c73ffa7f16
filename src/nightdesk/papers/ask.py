"""The `ask` job: a question answered across the full text of the papers that are held."""

from decimal import Decimal
from pathlib import Path
from typing import Unpack

from pydantic import BaseModel

from nightdesk.engine.job import Job
from nightdesk.engine.records import Limits
from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Reading
from nightdesk.papers.extractive.answer import AnswerQuoter
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.held_corpus import HeldPapers
from nightdesk.papers.registry.file import read_registry
from nightdesk.report.content import ReportParts
from nightdesk.report.naming import report_name
from nightdesk.report.template import load_template
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.text import count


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
        self.corpus = HeldPapers(run.project, offline=AskDetails.model_validate(run.request.details).offline)
        self.template = load_template("ask")
        if not run.has_model:  # ranking cannot tell a caveat
            self.template = self.template.model_copy(update={"sections": self.template.sections[:2]})

    def size(self, survey: Reading) -> Limits:
        cap = self.run.project.config.paper_cap
        return Limits(tier="papers", cap=cap, words=700, subtasks=(1, 4), subagents=8, rounds=2, turns=3, findings=8)

    def extractive_writer(self) -> Writer:
        return AnswerQuoter(self, self.corpus)

    def report_path(self) -> Path:
        return self.run.project.root / "reports" / report_name(self.run.request.question, self.run.started)

    def report_parts(self, report: Path) -> ReportParts:
        documents = self.corpus.documents.values()
        partly = sum(not document.is_full for document in documents)
        extent = f", {partly} of them by abstract or web page only" if partly else ""
        return ReportParts(
            title=self.run.request.question,
            methodology=[f"**Papers:** {count(len(documents), 'paper')} held{extent}."],
            shortfalls=self.run.progress.survey.problems[:1],
            gaps_under="Caveats",
        )
