"""A standing question's real brief, look and comparison, with no model and without Prefect."""

import asyncio
from contextlib import contextmanager
from decimal import Decimal
from types import SimpleNamespace
from uuid import uuid4

from nightdesk.engine.run import Run
from nightdesk.job_registry import create_job
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.settings.project import load_project
from nightdesk.track.by_words import changes_by_words
from nightdesk.track.look import look, watch
from nightdesk.track.questions import TrackedQuestion
from nightdesk.track.request import research_request
from nightdesk.track.state import SourceSnapshot


class Tracker:
    """Making one answers the question for the first time."""

    def __init__(self, root, **fields):
        self._project, self._tracked = load_project(root), TrackedQuestion(every="day", **fields)
        self.snapshot = SourceSnapshot()
        self.changes()
        with self._job() as job:
            self.snapshot = asyncio.run(self._first_answer(job))

    def changes(self):
        """Since the last call."""
        with self._job() as job:
            self.found = asyncio.run(look(job, Checker(self._project, online=True), self.snapshot))
        self.snapshot = self.found.snapshot
        return changes_by_words(self._tracked.question, self.found)

    async def _first_answer(self, job):
        progress, writer = job.run.progress, job.extractive_writer()
        progress.survey = await job.survey()
        progress.limits = job.size(progress.survey)
        progress.plan = await writer.plan(progress)
        brief = await writer.gather(progress.plan.subtasks[0])
        question = self._tracked.question
        record = SimpleNamespace(claims=brief.findings, evidence=brief.evidence, repo=job.repo, question=question)
        return await watch(Checker(self._project, online=True), record, self.snapshot)

    @contextmanager
    def _job(self):
        project, key = self._project, uuid4().hex
        request, records = research_request(project, self._tracked, "extractive"), Investigations(project)
        with records.take_lease(key) as lease:
            record = records.begin(key, "track", request.question)
            budget = RunBudget(Ledger(project), record, lease, Decimal(0))
            yield create_job(Run(record.id, request, project, project.now(), budget))
