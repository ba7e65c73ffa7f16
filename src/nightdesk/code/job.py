"""Codebase research as a job."""

import logging
import re
from pathlib import Path
from typing import Any

from nightdesk.code.extractive.writer import CodeBrief
from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.code.request import CodeDetails, CodeOptions, Tier, repo_folder, tier_cap, tiers_up_to
from nightdesk.code.state_files import PLAN_FILE, StateFiles
from nightdesk.engine.job import Job
from nightdesk.engine.records import Limits
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.evidence.sources import Locator, Reading
from nightdesk.report.content import ReportParts
from nightdesk.report.template import load_template
from nightdesk.text import count, inline, link

log = logging.getLogger(__name__)

TIERS: dict[Tier, dict[str, Any]] = {
    "simple": {"subtasks": (1, 2), "rounds": 2, "turns": 5, "words": 900},
    "medium": {"subtasks": (3, 5), "rounds": 3, "turns": 6, "words": 1600},
    "complex": {"subtasks": (5, 10), "rounds": 4, "turns": 8, "words": 2500},
}
ALL_MEANINGS = "all of these"
_CROSS_CUTTING = re.compile(
    r"\b(across|throughout|everywhere|end.to.end|(whole|entire|overall) (code|system|arch))", re.I
)


class CodeJob(Job):
    corpus: CodeCorpus
    code_root: Path
    observer: StateFiles
    reuses_evidence = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.options = CodeOptions.model_validate(run.request.options)
        self.repo = self.options.repo
        self.code_root = Path(
            CodeDetails.model_validate(run.request.details).folder or repo_folder(run.project, self.repo)
        )
        self.corpus = CodeCorpus(self.code_root, run.project.home)
        self.template = load_template(f"code_{self.options.style}")
        self.observer = StateFiles(run, self.options)

    @property
    def query(self) -> str:
        """The question, with the meaning that the user chose."""
        focus = self.options.focus
        return f"{self.run.request.question} {focus}" if focus and focus != ALL_MEANINGS else self.run.request.question

    async def survey(self) -> Reading:
        survey = await self.corpus.survey(self.query)
        if self.options.focus is None and (meanings := await self.corpus.meanings(self.query)):
            self.run.journal.put("meanings", list[str], [meaning.label for meaning in meanings])
            log.info("%s Pass --focus to choose one.", self.briefing())
        return survey.model_copy(update={"note": f"{self.briefing()}\n{survey.note}".strip()})

    def briefing(self) -> str:
        if meanings := self.run.journal.get("meanings", list[str]):
            return f"The question has several meanings here, and all are assumed: {'; '.join(meanings)}."
        return f"The user said which meaning is meant: {self.options.focus}." if self.options.focus else ""

    def size(self, survey: Reading) -> Limits:
        areas = len(self.corpus.areas(survey.passages))
        needed = 2 if areas > 5 or _CROSS_CUTTING.search(self.run.request.question) else 1 if areas > 2 else 0
        tier = tiers_up_to(self.options.largest_tier)[: needed + 1][-1]
        return Limits(tier=tier, cap=tier_cap(self.run.project, tier), findings=12, **TIERS[tier])

    def covers(self, locator: Locator) -> bool:
        return locator.traits.in_repository

    def extractive_writer(self) -> Writer:
        return CodeBrief(self, self.corpus.index, self.query, self.options.style)

    def report_path(self) -> Path:
        return self.observer.folder / "report.md"

    def report_parts(self, report: Path) -> ReportParts:
        progress, repository = self.run.progress, self.corpus.repository
        assert progress.plan
        commit = f" at `{repository.commit[:12]}`" if repository.commit else ""
        plan = (
            f"**Plan:** {link(PLAN_FILE, PLAN_FILE)}, in the {self.run.limits.tier} tier. "
            f"Planned {count(len(progress.plan.subtasks), 'subagent')} in 1 batch; "
            f"ran {len(progress.subtasks)} in {count(len(progress.rounds), 'batch', 'batches')}."
        )
        byline = f"{inline(self.code_root.name)}{commit} · {self.options.style} · {self.run.started:%Y-%m-%d}"
        return ReportParts(
            title=self.run.request.question,
            preface=f"{byline}\n\n{inline(self.briefing())}".strip(),
            methodology=[" ".join([plan, *map(inline, self.observer.deviations())])],
            gaps_under=next(
                (each.heading for each in self.template.sections if each.heading == "Open Questions"), None
            ),
            extra={"style": self.options.style, "tier": self.run.limits.tier},
        )
