"""The `ask` job: a question answered across the full text of the papers that are held."""

import asyncio
from decimal import Decimal
from pathlib import Path
from typing import Any

from nightdesk.corpora.base import Passage, Reading
from nightdesk.corpora.papers import held
from nightdesk.corpora.papers.held_corpus import HeldPapers
from nightdesk.engine.evidence import cite
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job, Layout, Run, Writer
from nightdesk.engine.records import Claim, Gathered, Kind, Limits, Subtask
from nightdesk.engine.request import Request
from nightdesk.engine.template import load_template
from nightdesk.errors import InputError
from nightdesk.jobs.web.naming import report_name
from nightdesk.jobs.web.quotations import Quotation, Topic
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.stores.registry import read_registry
from nightdesk.text import count, one_line

MAX_QUESTION = 2_000
_IN_THE_ANSWER, _FROM_A_PAPER, _MOST_PAPERS = 3, 4, 6


def ask_request(
    project: Project, question: str, writer: WriterName, *, offline: bool = False, **settings: Any
) -> Request:
    """`settings` are further fields of the Request, such as `budget` and `fresh`."""
    question = one_line(question)
    if not 0 < len(question) <= MAX_QUESTION:
        raise InputError(f'Give a question of up to {MAX_QUESTION:,} characters, such as "Which papers use a memory?"')
    if not held.held_files(project.root) and all(r.status != "complete" for r in read_registry(project).records):
        raise InputError("No papers are held yet. Add one with `nightdesk papers url` or `nightdesk papers search`.")
    details = {"offline": offline}
    return Request(project=str(project.root), job="ask", question=question, writer=writer, details=details, **settings)


class AskJob(Job):
    corpus: HeldPapers

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.corpus = HeldPapers(run.project, offline=run.request.details.get("offline", False))
        self.template = load_template("ask")
        if run.request.writer == "extractive":  # ranking cannot tell a caveat
            self.template = self.template.model_copy(update={"sections": self.template.sections[:2]})

    @classmethod
    def cap(cls, project: Project, request: Request) -> Decimal:
        return project.config.paper_cap

    def size(self, survey: Reading) -> Limits:
        cap = self.run.project.config.paper_cap
        return Limits(tier="papers", cap=cap, words=700, subtasks=(1, 4), subagents=8, rounds=2, turns=3, findings=8)

    def extractive_writer(self) -> Writer:
        return _QuotingWriter(self, self.corpus)

    def report_path(self) -> Path:
        return self.run.project.root / "reports" / report_name(self.run.request.question, self.run.started)

    def layout(self, report: Path) -> Layout:
        documents = self.corpus.documents.values()
        partly = sum(not document.is_full for document in documents)
        extent = f", {partly} of them by abstract or web page only" if partly else ""
        return Layout(
            title=self.run.request.question,
            methodology=[f"**Papers:** {count(len(documents), 'paper')} held{extent}."],
            shortfalls=self.run.progress.survey.problems[:1],
            gaps_under="Caveats",
        )


class _QuotingWriter(ExtractiveWriter):
    def __init__(self, job: Job, papers: HeldPapers) -> None:
        super().__init__(job)
        self._papers = papers

    async def gather(self, subtask: Subtask) -> Gathered:
        question = self.run.request.question
        passages = await asyncio.to_thread(self._papers.ranked, question, 40)
        papers = await asyncio.to_thread(_by_paper, question, passages)
        gathered = Gathered(subtask=subtask, searches=[question], examined=[each.locator for each in passages])

        def quote(section: str, quotation: Quotation, lead: str = "") -> None:
            if evidence := cite(quotation.passage, quotation.text):
                is_table = quotation.kind == "table"
                kind: Kind = "excerpt" if is_table else "bullet"
                caption = quotation.passage.text.partition("|")[0].strip()
                text = caption if is_table else f"{lead}“{evidence.quote}”"
                gathered.evidence.append(evidence)
                gathered.findings.append(Claim(section=section, kind=kind, text=text, cites=[evidence.id]))

        for quotations in papers[:_IN_THE_ANSWER]:
            best = next((each for each in quotations if each.kind == "text"), None)
            if best and best.score >= 0.7 * papers[0][0].score:
                quotations.remove(best)
                quote("Answer", best, f"{_title(best)}: ")
        for quotations in filter(None, papers):
            gathered.findings.append(Claim(section="What the papers say", kind="heading", text=_title(quotations[0])))
            for quotation in sorted(quotations, key=lambda each: each.kind != "text"):
                quote("What the papers say", quotation)
        for evidence in gathered.evidence:
            await self.job.keep_source(evidence.locator)
        return gathered


def _by_paper(question: str, passages: list[Passage]) -> list[list[Quotation]]:
    """The best quotations of the best papers, with at most one from a passage."""
    candidates = Topic(question, passages).quotations() if passages else []
    papers: dict[str, list[Quotation]] = {}
    for quotation in candidates:
        if quotation.score >= 0.5 * candidates[0].score:
            chosen = papers.setdefault(quotation.passage.locator.source, [])
            if len(chosen) <= _FROM_A_PAPER and all(each.passage != quotation.passage for each in chosen):
                chosen.append(quotation)
    return list(papers.values())[:_MOST_PAPERS]


def _title(quotation: Quotation) -> str:
    return quotation.passage.locator.title or quotation.passage.locator.source
