"""Codebase research as a job."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from posixpath import dirname
from typing import Any

from nightdesk.code.corpus import Codebase, CodeCorpus
from nightdesk.code.extractive.writer import CodeBriefWriter
from nightdesk.code.index.roles import role_of
from nightdesk.code.request import ALL_MEANINGS, CodeDetails, CodeOptions, Tier, repo_folders, tier_cap, tiers_up_to
from nightdesk.code.state_files import PLAN_FILE, StateFiles
from nightdesk.engine.job import Job
from nightdesk.engine.records import Limits
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.evidence.sources import Locator, Passage, Reading
from nightdesk.report.content import ReportParts
from nightdesk.report.template import load_template
from nightdesk.text import count, inline, link

log = logging.getLogger(__name__)

TIERS: dict[Tier, dict[str, Any]] = {
    "simple": {"subtasks": (1, 2), "rounds": 2, "turns": 5, "lead_turns": 3, "words": 900},
    "medium": {"subtasks": (3, 5), "rounds": 3, "turns": 6, "lead_turns": 4, "words": 1600},
    "complex": {"subtasks": (5, 10), "rounds": 4, "turns": 8, "lead_turns": 5, "words": 2500},
}
_STRONG = 0.75  # of the best score
_CROSS_CUTTING = re.compile(
    r"\b(across|throughout|everywhere|end.to.end|(whole|entire|overall) (code|system|arch))", re.I
)


class CodeJob(Job):
    corpus: Codebase
    code_root: Path
    observer: StateFiles
    reuses_evidence = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.options = options = CodeOptions.model_validate(run.request.options)
        folders = CodeDetails.model_validate(run.request.details).folders or repo_folders(run.project, options)
        self.repo, self.code_root = options.repo, folders[0]
        self._corpora = [
            CodeCorpus(folder, run.project.home, repo if options.other_repos else None, options.diff)
            for repo, folder in zip(options.repos, folders, strict=True)
        ]
        self.corpus = Codebase(self._corpora)
        self.template = load_template("code_change" if options.diff else f"code_{options.style}")
        self.observer = StateFiles(run, options)

    async def survey(self) -> Reading:
        query = self._focused(self.run.topic)
        survey = await self.corpus.survey(query)
        if self.options.may_be_ambiguous and (meanings := await self._corpora[0].meanings(query)):
            self.run.journal.put("meanings", list[str], [meaning.label for meaning in meanings])
            log.info("%s Pass --focus to choose one.", self._meaning())
        return survey

    def briefing(self) -> str:
        lines = [self._meaning()]
        if self.options.diff:
            lines.append(
                f"The question is about the change {self.options.diff}. Give that to git_show as the revision."
            )
        if self.options.other_repos:
            names = ", ".join(corpus.repository.root.name for corpus in self._corpora)
            lines.append(f"There are several repositories: {names}. Say which one each piece of code is in.")
        return " ".join(filter(None, lines))

    def size(self, survey: Reading) -> Limits:
        tier = self.options.tier or self._tier_for(survey)
        return Limits(tier=tier, cap=tier_cap(self.run.project, tier), findings=12, **TIERS[tier])

    def covers(self, locator: Locator) -> bool:
        return locator.traits.in_repository and locator.repo in {corpus.repository.name for corpus in self._corpora}

    def extractive_writer(self) -> Writer:
        return CodeBriefWriter(self, self._corpora, self._focused(self.run.request.question), self.options.style)

    def report_path(self) -> Path:
        return self.observer.folder / "report.md"

    def report_parts(self, report: Path) -> ReportParts:
        progress = self.run.progress
        assert progress.plan
        plan = (
            f"**Plan:** {link(PLAN_FILE, PLAN_FILE)}, in the {self.run.limits.tier} tier. "
            f"Planned {count(len(progress.plan.subtasks), 'subagent')} in 1 batch; "
            f"ran {len(progress.subtasks)} in {count(len(progress.rounds), 'batch', 'batches')}."
        )
        return ReportParts(
            title=self.run.request.question,
            preface=inline(self._meaning()),
            provenance=self._provenance(),
            methodology=[" ".join([plan, *map(inline, self.observer.deviations())])],
            gaps_under="Open Questions" if self.template.name == "code_context" else None,
            extra={"style": self.options.style, "tier": self.run.limits.tier},
        )

    def _provenance(self) -> str:
        """Which state of the code was read. A plain folder has none to name."""
        if not any(corpus.repository.commit for corpus in self._corpora):
            return ""
        return ", ".join(map(_what_was_read, self._corpora))

    def _focused(self, question: str) -> str:
        """The question, with the meaning that the user chose."""
        focus = self.options.focus
        return f"{question} {focus}" if focus and focus != ALL_MEANINGS else question

    def _meaning(self) -> str:
        if meanings := self.run.journal.get("meanings", list[str]):
            return f"The question has several meanings here, and all are assumed: {'; '.join(meanings)}."
        return f"The user said which meaning is meant: {self.options.focus}." if self.options.focus else ""

    def _tier_for(self, survey: Reading) -> Tier:
        places = len(areas(survey.passages))
        needed: Tier = "simple"
        if places > 5 or _CROSS_CUTTING.search(self.run.request.question):
            needed = "complex"
        elif places > 2:
            needed = "medium"
        return needed if needed in tiers_up_to(self.options.largest_tier) else self.options.largest_tier


def areas(passages: Sequence[Passage]) -> list[str]:
    """The files that the strong hits or the hunks fall in. Three or more in one subpackage count as that folder."""
    scores: dict[str, float] = {}
    for passage in passages:
        locator = passage.locator
        if path := locator.section if locator.traits.is_commit else locator.source:
            scores.setdefault(path, passage.score)
    # Tests and documents only mirror the source.
    paths = [path for path in scores if role_of(path) == "source"] or list(scores)
    best = max((scores[path] for path in paths), default=0)
    strong = [path for path in paths if scores[path] >= _STRONG * best]
    files_in = Counter(map(dirname, strong))
    found = []
    for path in strong:
        folder = dirname(path)
        is_subpackage = "/" in folder.removeprefix("src/")
        found.append(folder if is_subpackage and files_in[folder] >= 3 else path)
    return list(dict.fromkeys(found))


def _what_was_read(corpus: CodeCorpus) -> str:
    repository = corpus.repository
    commit = f" at `{repository.commit[:12]}`" if repository.commit else ""
    version = f" {inline(repository.version)}" if repository.version else ""
    change = f", {inline(corpus.change.title)}" if corpus.change else ""
    return f"{inline(repository.root.name)}{version}{commit}{change}"
