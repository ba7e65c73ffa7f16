"""The `paper` job: one paper in, a checked summary out."""

import asyncio
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from pydantic import BaseModel

from nightdesk.code.corpus import CodeCorpus
from nightdesk.decoding import read_text
from nightdesk.engine.job import Job
from nightdesk.engine.records import Criterion, Limits, Plan, Subtask
from nightdesk.engine.request import Request, RunSettings
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.errors import InputError, NightdeskError
from nightdesk.evidence.sources import Reading
from nightdesk.papers.extractive.summary import QuotingWriter
from nightdesk.papers.fulltext.corpus import PaperCorpus, Part
from nightdesk.papers.fulltext.document import COVERAGE, Document, source_of
from nightdesk.papers.fulltext.reading import read_paper
from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.retractions import Retractions
from nightdesk.papers.summary import page as summary_page
from nightdesk.papers.summary.project import describe_project
from nightdesk.report.content import ReportParts
from nightdesk.report.evidence_file import MAX_BYTES, read_evidence
from nightdesk.report.template import load_template
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.text import digest, inline, slug

_IDENTITY = {"title", "arxiv_id", "doi", "urls", "pdf_url"}
_OBJECTIVES = {
    Part.OVERVIEW: "What problem does the paper take on, what does it propose, and what is new beside earlier work?",
    Part.METHOD: "How does the method work: its parts, what passes between them, and the data, compute and settings?",
    Part.RESULTS: "What are the main results beside their baselines, including any that go against the method?",
    Part.LIMITATIONS: "Which limitations, failures and future work do the authors state?",
}


class PaperOptions(BaseModel, frozen=True):
    paper: dict[str, Any]
    """The fields of a Paper that say which one it is."""
    file: str | None = None
    """A local copy, as a path from the project."""


class PaperDetails(BaseModel, frozen=True):
    paper: dict[str, Any] = {}
    """All of the Paper's fields that are known."""
    path: str | None = None
    """Where the summary goes, from the project."""
    extra: dict[str, Any] = {}
    """JSON for the evidence file and the trace."""


def summary_request(
    project: Project,
    paper: Paper,
    writer: WriterName,
    *,
    file: str | None = None,
    path: str | None = None,
    extra: dict[str, Any] | None = None,
    **settings: Unpack[RunSettings],
) -> Request:
    options = PaperOptions(paper=paper.model_dump(include=_IDENTITY, exclude_defaults=True), file=file)
    details = PaperDetails(paper=paper.model_dump(exclude_defaults=True), path=path, extra=extra or {})
    return Request(
        project=str(project.root),
        job="paper",
        question=f"Summarise “{paper.title or source_of(paper, file or '')}”",
        writer=writer,
        options=options.model_dump(),
        details=details.model_dump(),
        **settings,
    )


def default_cap(project: Project, request: Request) -> Decimal | None:
    return None if request.writer == "extractive" else project.config.paper_cap


def is_unedited(summary: Path) -> bool:
    """Whether we wrote the summary, and it is still as we wrote it."""
    try:
        return read_evidence(summary).report_hash == digest(read_text(summary, MAX_BYTES))
    except InputError:
        return False


class SummaryJob(Job):
    corpus: PaperCorpus
    repo = "."

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        request, project = run.request, run.project
        self._options = PaperOptions.model_validate(request.options)
        self._details = PaperDetails.model_validate(request.details)
        self._paper = Paper.model_validate(self._details.paper or self._options.paper)
        self._name, self._description = describe_project(project)
        self.code_root = project.root
        self.corpus = PaperCorpus(self._read, CodeCorpus(project.root, project.home))
        self.template = load_template("paper").model_copy(deep=True)
        for section in self.template.sections:
            section.heading = section.heading.replace("{project}", self._name)

    async def _read(self) -> Document:
        """The paper's text. It is journalled whole, so that a resumed run reads what the first one did."""

        async def read() -> Document:
            run = self.run
            paper, not_asked = await asyncio.to_thread(Retractions(run.project).check, self._paper)
            run.journal.put("retraction-not-asked", list[str], not_asked)
            document = await read_paper(run.project, paper, self._options.file, fresh=run.request.fresh)
            if not document.blocks:
                causes = " ".join(document.problems) or "It has no address that is known."
                raise NightdeskError(
                    f"Neither its text nor its abstract could be had. {causes} "
                    "Save the paper as a PDF and run `nightdesk papers url FILE`."
                )
            return document

        return await self.run.journal.remember("paper", Document, read)

    @cached_property
    def document(self) -> Document:
        document = self.run.journal.get("paper", Document)
        assert document, "the survey reads the paper"
        return document

    def size(self, survey: Reading) -> Limits:
        cap, full = self.run.project.config.paper_cap, self.document.is_full
        self._word_empty_sections()
        words, rounds = (1_000, 2) if full else (450, 1)
        return Limits(
            tier="paper", cap=cap, words=words, subtasks=(1, 5), subagents=10, rounds=rounds, turns=4, edited=False
        )

    def _word_empty_sections(self) -> None:
        """Soften "Not stated", since ranking can miss what a paper does state, and an abstract leaves out most."""
        if not self.document.is_full:
            unstated = "Not stated in the text that could be read"
        elif not self.run.has_model:
            unstated = "Not stated, as far as ranking can tell"
        else:
            return
        for section in self.template.sections:
            section.empty = section.empty.replace("Not stated", unstated)

    def fixed_plan(self) -> Plan:
        """Every paper is asked the same, so no model need plan."""
        full = self.document.is_full
        subtasks = [
            Subtask(objective=objective, boundaries="Leave the project's code to another reader.", queries=[part.value])
            for part, objective in _OBJECTIVES.items()
        ]
        if not full:
            objective = "What does this say of the paper's problem, method, results and limitations?"
            subtasks = [Subtask(objective=objective, boundaries="There is no more.", queries=[Part.OVERVIEW.value])]
        if self.run.journal.decide("has-code", bool, lambda: bool(self.corpus.source_files())):
            about = f" ({self._description})" if self._description else ""
            objective = (
                f"Where in the code of {self._name}{about} would the paper's ideas apply? Find the few functions or "
                "classes that do a similar job or would have to change, and say what each does now."
            )
            boundaries = "Others report on the paper. Code that only shares a word with it is no finding."
            subtasks.append(Subtask(objective=objective, boundaries=boundaries, queries=[Part.CODE.value]))
        criteria = [self.template.criterion, "How the work was done is shown.", "Its main findings are shown."]
        return Plan(
            strategy="One reader takes each part of the paper, and one looks for its place in the project's code.",
            subtasks=subtasks,
            criteria=[
                Criterion(id=f"SC{n}", description=text) for n, text in enumerate(criteria[: 3 if full else 1], 1)
            ],
        )

    def extractive_writer(self) -> Writer:
        return QuotingWriter(self, self.corpus)

    def briefing(self) -> str:
        document = self.document
        lines = [f"The paper: {document.paper.label}. What was read: {COVERAGE[document.coverage]}."]
        if document.paper.withdrawn:
            lines.append("It was withdrawn or retracted, which the report says at its top.")
        lines.append(f"The reader's project: {self._name}. {self._description}")
        return "\n".join(lines)

    def report_path(self) -> Path:
        project, title = self.run.project, self.document.paper.title
        name = f"{slug(titles.short_name(title) or title, 50, fallback='paper')}-summary.md"
        return project.root / (self._details.path or f"{project.config.summary_output_dir}/{name}")

    def replaces(self, report: Path) -> bool:
        """Whether it is our own summary of this paper, which the user has left alone or deleted."""
        try:
            about = read_evidence(report).extra
        except InputError:
            return False
        document = self.document
        same_title = document.paper.title and titles.key(str(about.get("title"))) == titles.key(document.paper.title)
        is_this_paper = about.get("source") == document.source or bool(same_title and self._details.path)
        return is_this_paper and (not report.exists() or is_unedited(report))

    def report_parts(self, report: Path) -> ReportParts:
        document, project = self.document, self.run.project
        read = COVERAGE[document.coverage]
        causes = " ".join(f"{problem.rstrip('.')}." for problem in document.problems)
        methodology = [f"**Text:** {read}, from {inline(document.origin or 'its metadata')}."]
        if not_asked := self.run.journal.get("retraction-not-asked", list[str]):
            methodology.append(f"**Retractions:** {inline(' and '.join(not_asked))} could not be asked.")
        return ReportParts(
            title=document.paper.title or document.source,
            preface=summary_page.preface(document, project, report),
            appendix=summary_page.appendix(document, project, report),
            methodology=methodology,
            shortfalls=[] if document.is_full else [f"It was written from {read}. {causes}".strip()],
            extra={
                "title": document.paper.title,
                **self._details.extra,
                "source": document.source,
                "coverage": document.coverage,
                "paper": document.paper.model_dump(exclude_defaults=True, exclude={"abstract"}),
            },
        )
