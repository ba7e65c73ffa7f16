"""An investigation from request to result: its lease, its slot, its money, and how it ends."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from nightdesk.blocks.budget import Budget
from nightdesk.engine.delivery import hand_over, is_undelivered
from nightdesk.engine.request import NoReport, Request, Result
from nightdesk.engine.run import Run
from nightdesk.engine.trace import build_trace, models_used, summarise
from nightdesk.errors import BadReply, NightdeskError, SetupError
from nightdesk.flows.loop import Loop
from nightdesk.job_registry import create_job, most_it_can_cost
from nightdesk.ledger.investigations import DAY, UNFINISHED, Investigation, Investigations
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.ledger.spend_file import sync_spend_file
from nightdesk.money import dollars
from nightdesk.report.evidence_file import trace_path
from nightdesk.settings.project import Project, load_project
from nightdesk.storage.files import write_file
from nightdesk.storage.leases import Lease, Leases
from nightdesk.tasks.artifacts import best_effort, forward_log, show_report, show_table
from nightdesk.tasks.context import open_context
from nightdesk.tasks.retrying import scrubbed
from nightdesk.tasks.slot import slot

log = logging.getLogger(__name__)

Steps = Callable[[Run], Awaitable[Result]]


async def open_project(root: str) -> Project:
    """A flow's first step: the project's settings, under the Budget block's policy."""
    forward_log()
    return (await Budget.current()).applied_to(root)


@flow(name="investigation", flow_run_name="{request.job}: {request.question:.70}")
async def investigation(request: Request) -> State[Any]:
    """One item of a batch, as a run of its own."""
    return conclude(await investigate(load_project(request.project), request))


async def investigate(project: Project, request: Request) -> Result:
    """Research the request inside the current flow run. Whatever stops it comes back as a Result."""
    try:
        cap = most_it_can_cost(project, request)
    except NightdeskError as error:
        return _failure(project, request, error)
    return await carry_out(project, request, cap, _research)


async def carry_out(project: Project, request: Request, cap: Decimal, steps: Steps) -> Result:
    """Run the steps as an investigation: one at a time for each request, resumable, and costing at most `cap`."""
    try:
        records, asked_at = Investigations(project), time.time()
        with await _lease(records, request) as lease:
            if result := _finished_result(project, request, records, asked_at):
                if result.report:
                    await show_report(project, project.root / result.report)
                return result
            return await _with_lease(project, request, cap, steps, lease)
    except NightdeskError as error:
        return _failure(project, request, error)


def conclude(result: Result, fail_if_deferred: bool = False) -> State[Any]:
    """The state for a flow to return. Calling the flow then gives the Result, or raises NoReport with it."""
    if result.status in ("complete", "partial"):
        written = f"{result.report} ({dollars(result.cost_usd)})" if result.report else ""
        name = "Partial" if result.status == "partial" else "Completed"
        return Completed(name=name, message=f"{written} {result.message}".strip(), data=result)
    if result.status == "deferred" and not fail_if_deferred:
        return Completed(name="Deferred", message=result.message, data=result)
    return Failed(message=f"{result.status}: {result.message}", data=NoReport(result))


async def result_of(flow_run: Awaitable[Any]) -> Result:
    """The Result of a flow that ends in `conclude`, whatever its state."""
    try:
        result: Result = await flow_run
    except NoReport as failure:
        return failure.result
    return result


def _failure(project: Project, request: Request, error: NightdeskError) -> Result:
    """The result of a request that could not begin. It is recorded for the digest, unless that would hide another."""
    result = Result.of(error).model_copy(update={"writer": request.writer})
    with suppress(NightdeskError):  # the ledger may be what failed
        records = Investigations(project)
        key = request.key_in(records.folder)
        if records.latest(key) is None:
            records.end(
                records.begin(key, request.job, request.question), result.status, result.model_dump(mode="json")
            )
    return result


def _finished_result(project: Project, request: Request, records: Investigations, asked_at: float) -> Result | None:
    """The result of the same research, if we waited for it, or if its command was killed before it could print it."""
    latest = records.latest(request.key_in(records.folder))
    if not (latest and latest.result) or latest.state in UNFINISHED:
        return None
    result = Result.model_validate(latest.result)
    if latest.updated_at > asked_at:
        return result
    journal = Journal(Ledger(project).database, latest.id)
    if request.fresh or latest.updated_at < asked_at - DAY or not is_undelivered(journal):
        return None
    if not (result.report and (project.root / result.report).is_file()):
        return None
    log.info("This research had finished when its command was stopped, so here is its report.")
    hand_over(journal)
    return result


async def _lease(records: Investigations, request: Request) -> Lease:
    if not (lease := records.take_lease(request.key_in(records.folder))):
        log.info("The same research is already running. Waiting for it.")
        while not (lease := records.take_lease(request.key_in(records.folder))):
            await asyncio.sleep(0.5)
    return lease


async def _with_lease(project: Project, request: Request, cap: Decimal, steps: Steps, lease: Lease) -> Result:
    records, paid = Investigations(project), cap > 0
    async with AsyncExitStack() as stack:
        if paid or request.in_batch:
            await stack.enter_async_context(slot(project))
        if paid:
            sync_spend_file(project)
            stack.callback(_show_spend_to_others, project)
            if request.stagger:
                await Leases.of(project).pace("paid start", project.config.stagger_seconds)
        record = records.begin(request.key_in(records.folder), request.job, request.question, fresh=request.fresh)
        try:
            run = _open_run(project, request, cap, record, lease)
            result = await _result_of_steps(run, steps)
            if paid and result.report and not request.in_batch:
                hand_over(run.journal)
            records.end(record, result.status, result.model_dump(mode="json"))
        except BaseException as error:
            with suppress(SetupError):
                records.end(record, "interrupted")
            if isinstance(error, SetupError):  # such as a full disk, which does not make what was spent free
                return _with_bill(Result.of(error), project, request, record.id)
            raise
    await _show(run, result, paid)
    return result


def _show_spend_to_others(project: Project) -> None:
    """Failing here would hide a finished report, and asking again would pay for it twice."""
    try:
        sync_spend_file(project)
    except NightdeskError as error:
        log.warning("daily_spend.json is not up to date. %s", error)


def _with_bill(result: Result, project: Project, request: Request, run_id: str) -> Result:
    ledger = Ledger(project)
    costs = {"cost_usd": ledger.cost(run_id), "unknown_usd": ledger.cost(run_id, "unknown")}
    return result.model_copy(update={"id": run_id, "writer": request.writer, **costs})


def _open_run(project: Project, request: Request, cap: Decimal, record: Investigation, lease: Lease) -> Run:
    resumed = record.updated_at > record.started_at
    if resumed:
        log.info("Resuming. Calls that were answered before are not sent again.")
    run_budget = RunBudget(Ledger(project), record, lease, cap)
    run_budget.start_clock(request.seconds)
    return Run(
        record.id,
        request,
        project,
        datetime.fromtimestamp(record.started_at, project.now().tzinfo),
        run_budget,
        resumed,
    )


async def _research(run: Run) -> Result:
    job = create_job(run)
    try:
        async with open_context(job) as context:
            result = await Loop(job, context.writer).research()
    except Exception as error:
        result = _stopped_by(error, run)
    job.observer.on_end(result)
    return result


async def _result_of_steps(run: Run, steps: Steps) -> Result:
    """The steps' result with its bill. A paid run that leaves no report leaves its trace."""
    try:
        result = await steps(run)
    except Exception as error:
        result = _stopped_by(error, run)
    result = _with_bill(result, run.project, run.request, run.id).model_copy(update={"models": models_used(run)})
    if result.status in ("failed", "no_evidence") and result.cost_usd:
        kept = trace_path(run.project.state_dir() / "traces" / run.id)
        write_file(kept, build_trace(run, f"{result.status}: {result.message}", {}))
        log.info("The trace is in %s", run.project.relative(kept))
    return result


def _stopped_by(error: Exception, run: Run) -> Result:
    if isinstance(error, BadReply):
        run.journal.forget(error.retry_keys)
    log.debug("The investigation stopped here.", exc_info=error)
    return Result.of(error if isinstance(error, NightdeskError) else scrubbed(error))


async def _show(run: Run, result: Result, paid: bool) -> None:
    if result.report:
        await show_report(run.project, run.project.root / result.report)
    if rows := summarise(run):
        await show_table("trace", run.request.subject, rows)
    if paid:
        with best_effort("show today's spend"):
            await Budget.show_spend(run.project)
