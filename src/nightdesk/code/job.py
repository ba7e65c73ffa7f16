"""Codebase research as a job."""

import logging
import re
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.code.request import CodeOptions, Tier, repo_folder
from nightdesk.code.state_files import PLAN_FILE, Trail
from nightdesk.engine.job import Job, ReportParts, Run, Writer
from nightdesk.engine.records import Gathered, Limits
from nightdesk.engine.request import Request, Result
from nightdesk.evidence.sources import Locator, Reading
from nightdesk.report.template import load_template
from nightdesk.settings.project import Project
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
    reuses_evidence = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.options = CodeOptions.model_validate(run.request.options)
        self.repo = self.options.repo
        self.code_root = Path(run.request.details.get("folder") or repo_folder(run.project, self.repo))
        self.corpus = CodeCorpus(self.code_root, run.project.home)
        self.template = load_template(f"code_{self.options.style}")
        self._announced = False

    @classmethod
    def cap(cls, project: Project, request: Request) -> Decimal:
        return max(_cap(project, tier) for tier in _tiers_up_to(request.options["largest_tier"]))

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
        tier = _tiers_up_to(self.options.largest_tier)[: needed + 1][-1]
        return Limits(tier=tier, cap=_cap(self.run.project, tier), findings=12, **TIERS[tier])

    def covers(self, locator: Locator) -> bool:
        return locator.kind == "code"

    def extractive_writer(self) -> Writer:
        from nightdesk.code.extractive.writer import CodeBrief  # it needs this module

        return CodeBrief(self)

    def report_path(self) -> Path:
        return self._trail.folder / "report.md"

    def layout(self, report: Path) -> ReportParts:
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
            methodology=[" ".join([plan, *map(inline, self._trail.deviations())])],
            gaps_under=next(
                (each.heading for each in self.template.sections if each.heading == "Open Questions"), None
            ),
            extra={"style": self.options.style, "tier": self.run.limits.tier},
        )

    def on_progress(self) -> None:
        self._trail.save()
        if self.run.progress.rounds and not self._announced:
            self._announced = True
            log.info(
                "The plan (%s tier) is in %s",
                self.run.limits.tier,
                self.run.project.relative(self._trail.folder / PLAN_FILE),
            )

    def on_subagent(self, gathered: Gathered) -> None:
        self._trail.save_subagent(gathered)

    def on_end(self, result: Result) -> None:
        if self.run.progress.stage != "initializing":  # else it never began, and leaves nothing behind
            self._trail.finish(result)

    @cached_property
    def _trail(self) -> Trail:
        return Trail(self.run, self.options)


def _tiers_up_to(largest: Tier) -> tuple[Tier, ...]:
    tiers: tuple[Tier, ...] = get_args(Tier)
    return tiers[: tiers.index(largest) + 1]


def _cap(project: Project, tier: Tier) -> Decimal:
    cap: Decimal = getattr(project.config.code_caps, tier)
    return cap
