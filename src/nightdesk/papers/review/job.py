"""The `review` job: one reader for each paper fills its row, and the lead writes a synthesis of the table."""

from collections.abc import Sequence
from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.observer import Observer
from nightdesk.engine.records import Limits
from nightdesk.engine.request import Result
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.evidence.sources import Reading
from nightdesk.money import ZERO
from nightdesk.papers.fulltext.document import COVERAGE
from nightdesk.papers.fulltext.held_corpus import HeldPapers
from nightdesk.papers.review import page
from nightdesk.papers.review.quoting_writer import QuotingReviewer
from nightdesk.papers.review.request import CHARACTERS_A_CELL, ReviewDetails, default_cap, table_size
from nightdesk.papers.review.rows import ReviewRows
from nightdesk.papers.review.spreadsheet import as_csv, csv_path
from nightdesk.papers.review.store import ReviewStore
from nightdesk.papers.review.table import Column, ReviewRow
from nightdesk.report.content import ReportParts
from nightdesk.report.naming import report_name
from nightdesk.report.template import load_template
from nightdesk.storage.outputs import write_output

_FEWEST_WORDS, _WORDS_A_PAPER, _MOST_WORDS = 450, 30, 1_500


class ReviewJob(Job):
    corpus: HeldPapers
    publishes_without_draft = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.corpus = HeldPapers(run.project, only=[])
        self.template = load_template("review")
        self.rows = ReviewRows(run)
        self.store = ReviewStore(run.project, run.request.question)
        self.observer = _SpreadsheetWriter(run, self.rows)

    async def survey(self) -> Reading:
        """The papers are chosen already, so there is nothing to look at."""
        if self.run.request.fresh and self.run.has_model:
            self.store.clear()
        return Reading()

    def size(self, survey: Reading) -> Limits:
        papers, columns = table_size(self.run.request)
        return Limits(
            tier="review",
            cap=default_cap(self.run.project, self.run.request) or ZERO,
            words=min(_FEWEST_WORDS + _WORDS_A_PAPER * papers, _MOST_WORDS),
            subtasks=(1, papers),
            subagents=papers,
            lead_turns=1,
            edited=False,
            material=40_000 + papers * columns * CHARACTERS_A_CELL,
            every_finding=True,
        )

    def start_writing(self) -> None:
        """Let the lead's tools see only the papers that were read, and keep the table from waiting on a dear call."""
        self.run.budget.keep_within_a_day()
        self.corpus.papers.update({row.source: row.as_held() for row in self.rows.finished() if row.source})

    def briefing(self) -> str:
        """What the findings do not show: each paper's id, and why a cell is empty."""
        lines = [_describe_row(row, self.rows.setup.columns) for row in self.rows.finished()]
        return "\n".join(["The papers, with what their findings leave out:", *lines])

    def extractive_writer(self) -> Writer:
        return QuotingReviewer(self, self.rows)

    def report_path(self) -> Path:
        return self.run.project.root / "reports" / report_name(self.run.request.question, self.run.started)

    def describe_reading(self) -> tuple[str, list[str]]:
        rows, search = self.rows.finished(), self.rows.setup.search
        return page.describe_reading(rows, has_model=self.run.has_model), search.queries if search else []

    def report_parts(self, report: Path) -> ReportParts:
        run, setup, rows = self.run, self.rows.setup, self.rows.finished()
        layout = page.ReviewPage(setup, rows, run.project, report, has_model=run.has_model)
        return ReportParts(
            title=run.request.question,
            preface=layout.retraction_warning(),
            grid=layout.grid(),
            appendix=layout.appendix(),
            methodology=layout.notes(offline=ReviewDetails.model_validate(run.request.details).offline),
            shortfalls=layout.shortfalls(),
            extra={
                "csv": run.project.relative(csv_path(report)),
                "papers": len(rows),
                "columns": [column.name for column in setup.columns],
                "unread": sum(not row.source for row in rows),
                "retracted": [row.paper.title for row in rows if row.paper.withdrawn],
            },
        )


def _describe_row(row: ReviewRow, columns: Sequence[Column]) -> str:
    if not row.coverage:
        return f"- {row.name}: could not be read"
    facts = [f"id {row.source}"]
    if row.paper.withdrawn:
        facts.append("RETRACTED")
    if not row.is_full:
        facts.append(f"read from {COVERAGE[row.coverage]}")
    facts += [f"{column.name} {row.placeholder(column)}" for column in columns if not row.states(column)]
    return f"- {row.name}: {'; '.join(facts)}"


class _SpreadsheetWriter(Observer):
    """Writes the table as CSV, once the report has its name."""

    def __init__(self, run: Run, rows: ReviewRows) -> None:
        self._project, self._rows = run.project, rows

    def on_end(self, result: Result) -> None:
        if result.report:
            text = as_csv(self._rows.setup.columns, self._rows.finished())
            write_output(self._project, csv_path(self._project.root / result.report), text.encode("utf-8-sig"))
