"""The queue: each item is a run of its own, and several run side by side."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from pydantic import Field

from nightdesk.engine.request import Request, Result, run_cap
from nightdesk.errors import NightdeskError, SetupError
from nightdesk.flows.investigation import investigation, open_project, result_of
from nightdesk.flows.paper_steps import SummaryOptions, summarise_named
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, Writer
from nightdesk.ledger.spend_file import sync_spend_file
from nightdesk.queue.dispatch import Dispatcher, RunningItem, current_position
from nightdesk.queue.start import nothing_to_run
from nightdesk.queue.summary import QueueFailed, QueueSummary
from nightdesk.tasks.artifacts import show_table
from nightdesk.tasks.retrying import scrubbed
from nightdesk.tasks.slot import concurrency_limit

LOOK_AGAIN_SECONDS = 0.5
"""For lines that were added, and for slots and money that other runs gave back."""


@flow(name="run-queue")
async def run_queue(
    project: ProjectRoot,
    writer: Writer = "auto",
    once: Annotated[bool, Field(description="Run one batch of two items, and stop.")] = False,
    budget: Annotated[float | None, Field(description="The most that this run may spend on all its items.")] = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Work through reports/queue.md from the top, within the day's budget."""
    settings = await open_project(project)
    if why := nothing_to_run(settings):
        return Completed(message=why, data=QueueSummary(message=why))
    dispatcher = Dispatcher(
        settings,
        settings.pick_writer(writer, batch=True),
        concurrency=await concurrency_limit(),
        once=once,
        budget=run_cap(budget),
        fresh=fresh,
    )
    sync_spend_file(settings)
    await _drain(dispatcher)
    summary = dispatcher.summary()
    if summary.items:
        await show_table("queue", settings.root.name, summary.table())
    return _conclude(summary, fail_if_deferred)


async def _drain(dispatcher: Dispatcher) -> None:
    one_ended = asyncio.Event()

    async def run_and_record(running: RunningItem) -> None:
        current_position.set(running.position)
        with running.held:
            dispatcher.finish(running, await _run(dispatcher, running))
        one_ended.set()

    async with asyncio.TaskGroup() as tasks:
        while True:
            one_ended.clear()
            while running := dispatcher.start_next():
                tasks.create_task(run_and_record(running))
            if dispatcher.is_over():
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(one_ended.wait(), LOOK_AGAIN_SECONDS)


async def _run(dispatcher: Dispatcher, running: RunningItem) -> Result:
    try:
        if running.work.item.job == "paper":
            return await _run_paper(dispatcher, running)
        return await result_of(investigation(running.work.request))
    except NightdeskError as error:
        return Result.of(error)
    except Exception as error:  # an item's own faults come back as results, so this is Prefect or the machine
        return Result.of(SetupError(f"{scrubbed(error)}. Run `nightdesk doctor`."))


async def _run_paper(dispatcher: Dispatcher, running: RunningItem) -> Result:
    """The paper is looked up first. Its summary, if one is needed, then takes over the item's reservation."""
    stand_in = running.work.request

    async def summarise(request: Request) -> Result:
        dispatcher.hand_over(running, request)
        return await result_of(investigation(request.model_copy(update={"stagger": True, "seconds": stand_in.seconds})))

    options = SummaryOptions(writer=stand_in.writer, fresh=stand_in.fresh, in_batch=True)
    source = dispatcher.project.relative(dispatcher.project.queue_path)
    return await summarise_named(dispatcher.project, stand_in.question, options, source=source, run=summarise)


def _conclude(summary: QueueSummary, fail_if_deferred: bool) -> State[Any]:
    if summary.exit_code == 0:
        return Completed(message=summary.message, data=summary)
    if summary.exit_code == 3 and not fail_if_deferred:
        return Completed(name="Deferred", message=summary.message, data=summary)
    return Failed(message=summary.message, data=QueueFailed(summary))
