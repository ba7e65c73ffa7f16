"""Web research as a job of the loop."""

from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.records import Limits
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.evidence.sources import Locator, Reading
from nightdesk.report.content import ReportParts
from nightdesk.report.naming import report_name
from nightdesk.report.template import load_template
from nightdesk.text import inline
from nightdesk.web.extractive.brief import Overview, WebBrief
from nightdesk.web.modes import MODES
from nightdesk.web.request import WebDetails, WebOptions, describe_scope
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.given import SourceCorpus


class WebJob(Job):
    corpus: SourceCorpus | WebCorpus

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._options = WebOptions.model_validate(run.request.options)
        self._details = WebDetails.model_validate(run.request.details)
        self._mode, self._given = MODES[self._options.mode], self._options.sources
        self.reuses_evidence, self.force = run.has_model, self._details.force
        self.template = load_template("web_quick" if self._mode.name == "quick" else "web_report")
        self.corpus = self._open_corpus()

    def _open_corpus(self) -> SourceCorpus | WebCorpus:
        run, mode = self.run, self._mode
        if self._given:
            return SourceCorpus(run.project, run.budget, self._given, sources=mode.sources)
        known = [locator.source for locator in run.parent.sources if locator.traits.is_page] if run.parent else []
        corpus = WebCorpus(run.project, run.budget, mode, known)
        # A follow-up's planner first sees what the earlier pages say, and may find that no search is needed.
        is_new_question = run.parent is not None and run.parent.question != run.request.question
        if not (is_new_question and run.has_model):
            corpus.allowance.share([run.topic], mode.survey_pages)
        return corpus

    def size(self, survey: Reading) -> Limits:
        mode = self._mode
        if mode.name == "quick":
            return Limits(tier=mode.name, cap=mode.reserved, words=mode.words, findings=8, turns=2, quick=True)
        return Limits(
            tier=mode.name,
            cap=mode.reserved,
            words=mode.words,
            subtasks=(1, mode.sub_questions),
            subagents=mode.sub_questions + 1 + 2 * mode.gap_rounds,
            rounds=1 + mode.gap_rounds,
            turns=3,
            seeks_contrary=True,
        )

    def covers(self, locator: Locator) -> bool:
        if locator.traits.is_page:
            return not self._given or locator.source in self._given
        root = self.run.project.root
        return locator.traits.is_file and any(
            (root / locator.source).resolve().is_relative_to((root / source).resolve()) for source in self._given
        )

    def extractive_writer(self) -> Writer:
        if isinstance(self.corpus, SourceCorpus) and self.corpus.is_overview(self.run.request.question):
            return Overview(self, self.corpus, self._mode)
        return WebBrief(self, self.corpus, self._mode)

    def start_round(self, number: int) -> None:
        """Gives each reader's first query a search and its share of the pages. With no model, each query has one."""
        if not isinstance(self.corpus, WebCorpus):
            return
        subtasks = self.run.progress.rounds[-1].subtasks
        if self.run.has_model:
            queries = [subtask.queries[0] if subtask.queries else subtask.objective for subtask in subtasks]
            self.corpus.allowance.share_round(queries, rounds_left=max(self.run.limits.rounds + 1 - number, 1))
        else:
            self.corpus.allowance.share_round(subtasks[0].queries, rounds_left=1)

    def start_writing(self) -> None:
        if isinstance(self.corpus, WebCorpus):
            self.corpus.allowance.release()

    def report_path(self) -> Path:
        output = self._details.output or "reports/"
        place = self.run.project.root / output
        if place.is_dir() or output.endswith("/"):
            return place / (self._details.name or report_name(self.run.request.question, self.run.project.now()))
        return place

    def replaces(self, report: Path) -> bool:
        output = self._details.output
        return output is not None and report == self.run.project.root / output

    def report_parts(self, report: Path) -> ReportParts:
        return ReportParts(
            title=self.run.request.question,
            methodology=[f"**Scope:** {inline(describe_scope(self.run.project, self._options))}."],
            gaps_under="Answer" if self._mode.name == "quick" else "Limits and gaps",
            extra={"mode": self._mode.name},
        )
