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
from nightdesk.engine.request import NoReport, Request, Result
from nightdesk.engine.run import Run
from nightdesk.engine.trace import build_trace, summarise
from nightdesk.errors import BadReply, NightdeskError, SetupError
from nightdesk.flows.loop import Loop
from nightdesk.job_registry import create_job, most_it_can_cost
from nightdesk.ledger.investigations import UNFINISHED, Investigation, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.ledger.spend_file import sync_spend_file
from nightdesk.money import dollars
from nightdesk.report.evidence_file import trace_path
from nightdesk.settings.project import Project, load_project
from nightdesk.storage.files import write_file
from nightdesk.storage.leases import Lease, Leases
from nightdesk.tasks.artifacts import best_effort, forward_log, show_markdown, show_table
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
        return _failure(error, request)
    return await carry_out(project, request, cap, _research)


async def carry_out(project: Project, request: Request, cap: Decimal, steps: Steps) -> Result:
    """Run the steps as an investigation: one at a time for each request, resumable, and costing at most `cap`."""
    try:
        records, asked_at = Investigations(project), time.time()
        with await _lease(records, request) as lease:
            latest = records.latest(request.key)
            if latest and latest.result and latest.state not in UNFINISHED and latest.updated_at > asked_at:
                return Result.model_validate(latest.result)  # the run that we waited for has the answer
            return await _with_lease(project, request, cap, steps, lease)
    except NightdeskError as error:
        return _failure(error, request)


def conclude(result: Result, fail_if_deferred: bool = False) -> State[Any]:
    """The state for a flow to return. Calling the flow then gives the Result, or raises NoReport with it."""
    if result.status in ("complete", "partial"):
        written = f"{result.report} ({dollars(result.cost_usd)})" if result.report else ""
        return Completed(message=f"{written} {result.message}".strip(), data=result)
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


def _failure(error: NightdeskError, request: Request) -> Result:
    return Result.of(error).model_copy(update={"writer": request.writer})


async def _lease(records: Investigations, request: Request) -> Lease:
    if not (lease := records.take_lease(request.key)):
        log.info("The same research is already running. Waiting for it.")
        while not (lease := records.take_lease(request.key)):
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
        record = records.begin(request.key, request.job, request.question, fresh=request.fresh)
        try:
            run = _open_run(project, request, cap, record, lease)
            result = await _result_of_steps(run, steps)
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
    if record.updated_at > record.started_at:
        log.info("Resuming. Calls that were answered before are not sent again.")
    run_budget = RunBudget(Ledger(project), record, lease, cap)
    run_budget.start_clock(request.seconds)
    return Run(record.id, request, project, datetime.fromtimestamp(record.started_at, project.now().tzinfo), run_budget)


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
    result = _with_bill(result, run.project, run.request, run.id)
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
    question = run.request.question
    if result.report:
        with best_effort("show the report"):
            await show_markdown("report", question, (run.project.root / result.report).read_text(encoding="utf-8"))
    if rows := summarise(run):
        await show_table("trace", question, rows)
    if paid:
        with best_effort("show today's spend"):
            await Budget.show_spend(run.project)
