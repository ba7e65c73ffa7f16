"""The state files of one piece of research, in the form that other tools read."""

import logging
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from nightdesk.code import sessions
from nightdesk.code.request import CodeOptions
from nightdesk.engine import rounds
from nightdesk.engine.observer import Observer
from nightdesk.engine.plan_page import render_plan
from nightdesk.engine.records import Gathered, Round
from nightdesk.engine.request import Result
from nightdesk.engine.run import Run
from nightdesk.storage.files import write_file
from nightdesk.text import count

log = logging.getLogger(__name__)

PLAN_FILE = "research-plan.md"


class StateFiles(Observer):
    def __init__(self, run: Run, options: CodeOptions) -> None:
        self._run, self._progress, self._options = run, run.progress, options
        self._written: dict[str, str] = {}
        self._announced = False

    @cached_property
    def folder(self) -> Path:
        """The research's folder. It is made, with its session, when it is first needed."""
        run, options = self._run, self._options
        parent = sessions.find_session(run.project, options.session) if options.session else None

        def new_folder() -> str:
            return str(sessions.new_research_folder(run.project, run.request.question, run.started, parent))

        folder = Path(run.journal.decide("research-folder", str, new_folder))
        if parent is None:
            sessions.start_standalone(folder.parents[1], run.request.question, options.style, run.started)
        return folder

    def on_progress(self) -> None:
        self._save()
        if self._progress.rounds and not self._announced:
            self._announced = True
            plan = self._run.project.relative(self.folder / PLAN_FILE)
            log.info("The plan (%s tier) is in %s", self._run.limits.tier, plan)

    def _save(self, result: Result | None = None) -> None:
        if self._progress.rounds:
            self._write(PLAN_FILE, render_plan(self._run))
        self._write("state.json", sessions.to_json(self._state(result)))

    def on_reader(self, gathered: Gathered) -> None:
        subtask = gathered.subtask
        state = {
            "id": subtask.id,
            "objective": subtask.objective,
            "boundaries": subtask.boundaries,
            "status": gathered.status,
            "started_at": self._time_of(f"subagent {subtask.id} started"),
            "examined": _examined(gathered),
            "key_findings": [finding.text for finding in gathered.findings if finding.text and not finding.is_label],
            "summary": gathered.error or gathered.summary,
            "completed_at": None,
        }
        if gathered.status in ("complete", "failed"):
            state["completed_at"] = self._time_of(f"subagent {subtask.id} {gathered.status}")
        self._write(f"subagents/subagent_{subtask.id}.json", sessions.to_json(state))

    def on_end(self, result: Result) -> None:
        if self._progress.stage == "initializing":  # it never began, and leaves nothing behind
            return
        self._save(result)
        if result.report:
            progress = self._progress
            artifact = {
                "research_id": self.folder.name,
                "research_plan_path": f"research/{self.folder.name}/{PLAN_FILE}",
                "report_path": f"research/{self.folder.name}/{Path(result.report).name}",
                "phase": self._options.phase or "spec",
                "triggered_by": self._options.triggered_by or "User invoked /research",
                "complexity_tier": self._run.limits.tier,
                "total_subagents": self._spawned(),
                "iterations": len(progress.rounds),
                "success_criteria_met": f"{len(progress.met)} of {len(progress.criteria)}",
                "created_at": self._now(),
            }
            sessions.append_artifact(self._run.project, self.folder.parents[1], artifact)

    def deviations(self) -> list[str]:
        progress = self._progress
        failed = [f"Subagent {each.subtask.id} failed: {each.error}" for each in progress.gathered if each.error]
        added = [
            f"Batch {number} added {count(len(round.subtasks), 'subagent')} to close gaps."
            for number, round in enumerate(progress.rounds[1:], 2)
        ]
        early = rounds.stopped_early(progress, progress.limits) if progress.limits else None
        return [*failed, *added, *filter(None, [early])]

    def _state(self, result: Result | None) -> dict[str, Any]:
        run, progress = self._run, self._progress
        ended = result is not None and result.status != "deferred"
        statuses = {gathered.subtask.id: gathered.status for gathered in progress.gathered}
        criteria = [each.model_dump() | {"met": each.id in progress.met} for each in progress.criteria]
        return {
            "id": self.folder.name,
            "request": run.request.question,
            "report_style": self._options.style,
            "status": ("complete" if result and result.report else "failed") if ended else progress.stage,
            "created_at": run.started.isoformat(timespec="seconds"),
            "phase": self._options.phase,
            "triggered_by": self._options.triggered_by,
            "research_plan": {
                "file": PLAN_FILE,
                "created_at": self._time_of("planned") if progress.plan else None,
                "success_criteria": criteria,
            },
            "complexity_tier": progress.limits.tier if progress.limits else None,
            "total_subagents_spawned": self._spawned(),
            "subtasks": [
                each.model_dump(include={"id", "objective", "boundaries"})
                | {"status": statuses.get(each.id, "pending")}
                for each in progress.subtasks
            ],
            "iterations": [
                self._iteration(number, each) for number, each in enumerate(progress.rounds, 1) if each.assessment
            ],
            "execution_trace": {
                "planned_subagents": len(progress.plan.subtasks) if progress.plan else 0,
                "actual_subagents": self._spawned(),
                "planned_iterations": 1,
                "actual_iterations": len(progress.rounds),
                "deviations": self.deviations(),
                "criteria_completion": {"met": len(progress.met), "total": len(criteria)},
            },
            "completed_at": self._now() if ended else None,
            "outcome": result.status if result else None,
            "stop_reason": progress.stop_reason,
            "cost_usd": float(run.budget.spent()),
        }

    def _iteration(self, number: int, round: Round) -> dict[str, Any]:
        assert round.assessment
        is_last = number == len(self._progress.rounds) and self._progress.stop_reason
        return {
            "batch_number": number,
            "subtask_ids": [subtask.id for subtask in round.subtasks],
            "gaps_identified": round.assessment.gaps,
            "criteria_validated": list(round.assessment.met),
            "decision": "sufficient" if is_last else "expand",
        }

    def _spawned(self) -> int:
        """A subagent that failed does not count."""
        return len(self._progress.subtasks) - sum(each.status == "failed" for each in self._progress.gathered)

    def _now(self) -> str:
        return self._run.project.now().isoformat(timespec="seconds")

    def _time_of(self, event: str) -> str:
        return self._run.journal.decide(f"time:{event}", str, self._now)

    def _write(self, name: str, text: str) -> None:
        if self._written.get(name) != text:
            write_file(self.folder / name, text)
            self._written[name] = text


def _examined(gathered: Gathered) -> list[dict[str, Any]]:
    spans: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for locator in gathered.examined:
        spans[locator.source].add((locator.start or 1, locator.end or 1))
    files = {each.id: each.locator.source for each in gathered.evidence}
    return [
        {
            "file": file,
            "lines": ", ".join(f"{start}-{end}" for start, end in sorted(lines)),
            "learned": [each.text for each in gathered.findings if each.text and file in map(files.get, each.cites)],
        }
        for file, lines in spans.items()
    ]
