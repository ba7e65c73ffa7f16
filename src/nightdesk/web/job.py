"""Web research as a job of the loop."""

from decimal import Decimal
from pathlib import Path

from nightdesk.engine.job import Job, ReportParts, Run, Writer
from nightdesk.engine.records import Limits, Subtask
from nightdesk.engine.request import Request
from nightdesk.evidence.sources import Locator, Reading
from nightdesk.net.search import search_service
from nightdesk.report.naming import report_name
from nightdesk.report.template import load_template
from nightdesk.settings.project import Project
from nightdesk.text import inline
from nightdesk.web.extractive.brief import Overview, WebBrief, contrary_query, planned_queries
from nightdesk.web.modes import MODES, Mode
from nightdesk.web.request import describe_scope, may_replace
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.given import SourceCorpus

_PASSAGES_FOR_A_MODEL = 14
_PASSAGES_A_SOURCE = 6
"""For the extractive writer, to which reading is free."""


class WebJob(Job):
    corpus: SourceCorpus | WebCorpus

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._mode, self._given = _mode(run.request), run.request.options["sources"]
        self._has_model = self.reuses_evidence = run.request.writer == "claude"
        self.template = load_template("web_quick" if self._mode.name == "quick" else "web_report")
        self.corpus = self._open_corpus()

    def _open_corpus(self) -> SourceCorpus | WebCorpus:
        run, mode, question = self.run, self._mode, self.run.request.question
        passages = _PASSAGES_FOR_A_MODEL if self._has_model else _PASSAGES_A_SOURCE * mode.sources
        if self._given:
            return SourceCorpus(run.project, run.budget, self._given, sources=mode.sources, passages=passages)
        return WebCorpus(
            run.project,
            run.budget,
            sources=mode.sources,
            passages=passages,
            searches=mode.searches if self._has_model else len(planned_queries(question, mode)),
            assured="" if mode.name == "quick" else contrary_query(question),
        )

    @classmethod
    def cap(cls, project: Project, request: Request) -> Decimal:
        return _mode(request).reserved

    @classmethod
    def is_paid(cls, project: Project, request: Request) -> bool:
        return request.writer == "claude" or (not request.options["sources"] and search_service(project).price > 0)

    def size(self, survey: Reading) -> Limits:
        mode = self._mode
        if mode.name == "quick":
            return Limits(tier=mode.name, cap=mode.reserved, words=mode.words, findings=8, quick=True)
        return Limits(
            tier=mode.name,
            cap=mode.reserved,
            words=mode.words,
            subtasks=(mode.sub_questions - 1, mode.sub_questions),
            subagents=mode.sub_questions + 1 + 2 * mode.gap_rounds,
            rounds=1 + mode.gap_rounds,
            turns=3,
        )

    def covers(self, locator: Locator) -> bool:
        if locator.kind == "web":
            return not self._given or locator.source in self._given
        root = self.run.project.root
        return locator.kind == "file" and any(
            (root / locator.source).resolve().is_relative_to((root / source).resolve()) for source in self._given
        )

    def standing_subtasks(self) -> list[Subtask]:
        return [
            Subtask(
                objective="Find criticism of the answer that most sources give, conflicting results and exceptions.",
                boundaries="Leave out what merely supports that answer. Finding nothing is a fair result.",
                queries=[contrary_query(self.run.request.question)],
            )
        ]

    def extractive_writer(self) -> Writer:
        if isinstance(self.corpus, SourceCorpus) and self.corpus.is_overview(self.run.request.question):
            return Overview(self, self.corpus, self._mode)
        return WebBrief(self, self.corpus, self._mode)

    def on_progress(self) -> None:
        if isinstance(self.corpus, WebCorpus) and self._has_model:
            self.corpus.kept_back = max(0, self._mode.gap_rounds + 1 - max(len(self.run.progress.rounds), 1))

    def report_path(self) -> Path:
        details, root = self.run.request.details, self.run.project.root
        place: Path = root / details.get("output", "reports/")
        if place.is_dir() or details.get("output", "/").endswith("/"):
            name: str = details.get("name") or report_name(self.run.request.question, self.run.project.now())
            return place / name
        return place

    def replaces(self, report: Path) -> bool:
        output = self.run.request.details.get("output")
        return bool(output) and report == self.run.project.root / str(output) and may_replace(report)

    def layout(self, report: Path) -> ReportParts:
        return ReportParts(
            title=self.run.request.question,
            methodology=[f"**Scope:** {inline(describe_scope(self.run.project, self.run.request))}."],
            gaps_under="Answer" if self._mode.name == "quick" else "Limits and gaps",
            extra={"mode": self._mode.name},
        )


def _mode(request: Request) -> Mode:
    return MODES[request.options["mode"]]
