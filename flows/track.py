"""Standing questions: look for changes in the sources, and research again only if the answer has changed."""

import logging
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field

from nightdesk.batch import BatchBudget, batch_status
from nightdesk.engine.request import Request, Result, run_cap
from nightdesk.engine.run import Run
from nightdesk.errors import Deferred, NightdeskError
from nightdesk.flows.investigation import carry_out, conclude, investigation, open_project, result_of
from nightdesk.flows.parameters import FailIfDeferred, ProjectRoot, RunCap, Writer
from nightdesk.job_registry import most_it_can_cost
from nightdesk.ledger.investigations import Investigations
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.money import ZERO, dollars
from nightdesk.report.evidence_file import read_evidence
from nightdesk.report.listing import evidence_path
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice
from nightdesk.tasks import track as steps
from nightdesk.tasks.artifacts import link_to_report, show_markdown
from nightdesk.text import cell, count, digest, one_line
from nightdesk.track.look import watch
from nightdesk.track.opening import what_changed
from nightdesk.track.questions import TrackedQuestion, read_questions
from nightdesk.track.request import look_request, research_request, writer_for
from nightdesk.track.state import Check, SourceSnapshot, TrackState, changed_first, is_due, read_state, write_state

log = logging.getLogger(__name__)


@flow(name="track-questions", flow_run_name="standing questions")
async def track_questions(
    project: ProjectRoot,
    check_all: Annotated[bool, Field(title="All", description="Also check those that are not due.")] = False,
    writer: Writer = "auto",
    budget: RunCap = None,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Check the standing questions that are due, and write a new version of each whose answer has changed."""
    settings = await open_project(project)
    batch_budget, checks = BatchBudget(run_cap(budget)), []
    for tracked in read_questions(settings):
        if check_all or is_due(settings, tracked):
            log.info("Checking “%s”", one_line(tracked.question, 100))
            checks.append(await _check(settings, tracked, writer, batch_budget))
    checks = changed_first(checks)
    if checks:
        await _show(settings, checks)
    return conclude(_summed(checks), fail_if_deferred)


async def _check(project: Project, tracked: TrackedQuestion, writer: WriterChoice, budget: BatchBudget) -> Check:
    """Checks one question, and records the result. Whatever stops it comes back as the result."""
    made = partial(Check, question=tracked.question, at=project.now())
    records = Investigations(project)
    if not (lease := records.take_lease(f"track:{digest(records.folder, tracked.id)}")):
        return made(status="deferred", message="Another run is checking it.")
    with lease:
        try:
            state = read_state(project, tracked)
        except NightdeskError as error:
            return made(status="failed", message=str(error))
        try:
            request = research_request(project, tracked, writer_for(project, tracked, writer))
            budget.check(most_it_can_cost(project, request), "a new version")
            check = await _update(project, tracked, state, request)
        except NightdeskError as error:
            status = "deferred" if isinstance(error, Deferred) else "failed"
            check = made(status=status, report=state.report, message=str(error))
        budget.settle(ZERO, check.cost_usd)
        state.checks.append(check)
        write_state(project, tracked, state)
        return check


async def _update(project: Project, tracked: TrackedQuestion, state: TrackState, request: Request) -> Check:
    """Looks for changes, unless an earlier run found some, and then researches if need be. It updates `state`."""
    cap, looked = most_it_can_cost(project, request), Result(status="complete")
    if state.pending is None:
        looked = await carry_out(project, look_request(request), cap, partial(_look, tracked, state, request))
    check = Check(
        question=tracked.question,
        at=project.now(),
        status="unchecked" if looked.message else "unchanged",
        report=state.report,
        cost_usd=looked.cost_usd,
        message=looked.message,
    )
    if looked.status in ("failed", "deferred"):
        return check.model_copy(update={"status": looked.status})
    if state.pending is None:
        return check
    if looked.cost_usd:  # the look and the new version share one cap
        request = request.model_copy(update={"budget": cap - looked.cost_usd})
    return await _write_version(project, state, request, check)


async def _write_version(project: Project, state: TrackState, request: Request, looked: Check) -> Check:
    """Researches the question again, as a follow-up that opens with the pending changes. It updates `state`."""
    changes, previous = state.pending or [], state.report
    has_parent = previous and (project.root / previous).is_file() and evidence_path(project.root / previous).is_file()
    request = request.model_copy(update={"parent": previous if has_parent else None, "opening": what_changed(changes)})
    result = await result_of(investigation(request))
    message = " ".join(filter(None, [looked.message, result.message]))
    check = looked.model_copy(update={"cost_usd": looked.cost_usd + result.cost_usd, "message": message})

    sources_are_gone = bool(changes) and result.cause == "input"  # so trying again would not help
    if result.status in ("failed", "deferred") and not sources_are_gone:
        return check.model_copy(update={"status": result.status, "changes": changes})
    state.pending = None
    if result.report:
        record = read_evidence(project.root / result.report)
        state.snapshot = await watch(Checker(project, online=True), record, state.snapshot or SourceSnapshot())
        state.report = result.report
        check = check.model_copy(update={"report": result.report, "previous": previous})
    if not previous and all(earlier.changed is None for earlier in state.checks):
        return check.model_copy(update={"status": "first"})
    if state.report is None:  # there was no answer, and there still is none
        return check
    return check.model_copy(update={"status": "changed", "changes": changes})


async def _look(tracked: TrackedQuestion, state: TrackState, request: Request, run: Run) -> Result:
    """Sets `state.pending` if a new version is needed. The result's message names what could not be reached."""
    steps.current_run.set(replace(run, request=request))
    found = await steps.find_differences(state.snapshot or SourceSnapshot())
    if state.snapshot is None:
        state.pending = []
    elif found.gone or found.new:
        state.pending = await steps.find_changes(found, state.report) or None
    state.snapshot = found.snapshot
    write_state(run.project, tracked, state)
    sentences = [f"Could not look at {name}: {reason.rstrip('.')}." for name, reason in found.unreachable.items()]
    return Result(status="complete", message=one_line(" ".join(sentences), 1_000))


async def _show(project: Project, checks: list[Check]) -> None:
    lines = ["| Question | Result | Cost |", "| --- | --- | --- |"]
    for check in checks:
        question = cell(check.question)
        if check.report and (project.root / check.report).is_file():
            question = await link_to_report(project, project.root / check.report, check.question.replace("|", "/"))
        lines.append(f"| {question} | {cell(check.headline)} | {dollars(check.cost_usd)} |")
    await show_markdown("standing-questions", str(project.root), "\n".join(lines))


def _summed(checks: list[Check]) -> Result:
    statuses = [check.status for check in checks]
    failed, waiting = statuses.count("failed"), statuses.count("deferred") + statuses.count("unchecked")
    words = {"first": "asked for the first time", "unchecked": "not checked"}
    tally = ", ".join(f"{statuses.count(status)} {words.get(status, status)}" for status in dict.fromkeys(statuses))
    return Result(
        status=batch_status(done=len(checks) - failed - waiting, failed=failed, waiting=waiting > 0),
        cost_usd=sum((check.cost_usd for check in checks), ZERO),
        message=f"{count(len(checks), 'standing question')}: {tally}." if checks else "No standing question is due.",
        extra={"questions": [check.model_dump(mode="json") for check in checks]},
    )
