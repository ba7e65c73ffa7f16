"""Web research as a job of the loop."""

from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.records import Limits, Subtask
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.evidence.sources import Locator, Reading
from nightdesk.report.content import ReportParts
from nightdesk.report.naming import report_name
from nightdesk.report.template import load_template
from nightdesk.text import inline
from nightdesk.web.extractive.brief import Overview, WebBrief, contrary_query, planned_queries
from nightdesk.web.modes import MODES
from nightdesk.web.request import WebDetails, WebOptions, describe_scope, may_replace
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.given import SourceCorpus

_PASSAGES_FOR_A_MODEL = 14
_PASSAGES_A_SOURCE = 6
"""For the extractive writer, to which reading is free."""


class WebJob(Job):
    corpus: SourceCorpus | WebCorpus

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._options = WebOptions.model_validate(run.request.options)
        self._details = WebDetails.model_validate(run.request.details)
        self._mode, self._given = MODES[self._options.mode], self._options.sources
        self.reuses_evidence = run.has_model
        self.template = load_template("web_quick" if self._mode.name == "quick" else "web_report")
        self.corpus = self._open_corpus()
        self.start_round(1)  # the survey searches too

    def _open_corpus(self) -> SourceCorpus | WebCorpus:
        run, mode, question = self.run, self._mode, self.run.request.question
        passages = _PASSAGES_FOR_A_MODEL if run.has_model else _PASSAGES_A_SOURCE * mode.sources
        if self._given:
            return SourceCorpus(run.project, run.budget, self._given, sources=mode.sources, passages=passages)
        return WebCorpus(
            run.project,
            run.budget,
            sources=mode.sources,
            passages=passages,
            searches=mode.searches if run.has_model else len(planned_queries(question, mode)),
            assured="" if mode.name == "quick" else contrary_query(question),
        )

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
        if locator.traits.is_page:
            return not self._given or locator.source in self._given
        root = self.run.project.root
        return locator.traits.is_file and any(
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

    def start_round(self, number: int) -> None:
        """Save a search for each round that may still follow."""
        if isinstance(self.corpus, WebCorpus) and self.run.has_model:
            self.corpus.kept_back = max(0, self._mode.gap_rounds + 1 - number)

    def report_path(self) -> Path:
        output = self._details.output or "reports/"
        place = self.run.project.root / output
        if place.is_dir() or output.endswith("/"):
            return place / (self._details.name or report_name(self.run.request.question, self.run.project.now()))
        return place

    def replaces(self, report: Path) -> bool:
        output = self._details.output
        return output is not None and report == self.run.project.root / output and may_replace(report)

    def report_parts(self, report: Path) -> ReportParts:
        return ReportParts(
            title=self.run.request.question,
            methodology=[f"**Scope:** {inline(describe_scope(self.run.project, self._options))}."],
            gaps_under="Answer" if self._mode.name == "quick" else "Limits and gaps",
            extra={"mode": self._mode.name},
        )
