"""The queue: each item is a run of its own, and several run side by side."""

import asyncio
import logging
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from pydantic import Field

from nightdesk.engine.request import Request, Result, run_cap
from nightdesk.errors import NightdeskError, SetupError
from nightdesk.flows.investigation import investigation, open_project, result_of
from nightdesk.flows.paper_steps import SummaryOptions, summarise_named
from nightdesk.flows.parameters import DOLLARS, FailIfDeferred, Fresh, ProjectRoot, Writer
from nightdesk.ledger.spend_file import sync_spend_file
from nightdesk.money import dollars
from nightdesk.queue.dispatch import Dispatcher, RunningItem, current_position
from nightdesk.queue.start import nothing_to_run
from nightdesk.queue.summary import QueueFailed, QueueSummary
from nightdesk.settings.project import Project
from nightdesk.tasks.artifacts import link_to_report, show_markdown
from nightdesk.tasks.retrying import scrubbed
from nightdesk.tasks.slot import concurrency_limit
from nightdesk.text import cell

log = logging.getLogger(__name__)

LOOK_AGAIN_SECONDS = 0.5
"""For lines that were added, and for slots and money that other runs gave back."""

BatchCap = Annotated[
    float | None,
    Field(description="The most for all items, in dollars. Empty for the day's budget.", json_schema_extra=DOLLARS),
]


@flow(name="run-queue", flow_run_name="queue")
async def run_queue(
    project: ProjectRoot,
    writer: Writer = "auto",
    once: Annotated[bool, Field(description="Run two items, and stop.")] = False,
    budget: BatchCap = None,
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
    try:
        await _drain(dispatcher)
    except BaseException:
        await _show_table(settings, summary := dispatcher.summary())
        log.info("Stopped early. %s", summary.message)
        raise
    await _show_table(settings, summary := dispatcher.summary())
    return _conclude(summary, fail_if_deferred)


async def _drain(dispatcher: Dispatcher) -> None:
    """Run items until none is left. A TaskGroup would wrap a cancel in a group, which Prefect takes for a crash."""
    tasks: dict[asyncio.Task[Result], RunningItem] = {}
    try:
        while True:
            while running := dispatcher.start_next():
                tasks[asyncio.create_task(_run(dispatcher, running))] = running
            if dispatcher.is_over():
                return
            if not tasks:
                await asyncio.sleep(LOOK_AGAIN_SECONDS)
                continue
            ended, _ = await asyncio.wait(tasks, timeout=LOOK_AGAIN_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                result = task.result()
                dispatcher.finish(tasks.pop(task), result)
    finally:
        for task in tasks:
            if not task.cancelling():  # a second cancel would keep its run from reporting the first
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for running in tasks.values():
            dispatcher.interrupt(running)


async def _run(dispatcher: Dispatcher, running: RunningItem) -> Result:
    current_position.set(running.position)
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


async def _show_table(project: Project, summary: QueueSummary) -> None:
    if not summary.items:
        return
    lines = [cell(summary.message), "", "| Question | Mode | Result | Cost |", "|---|---|---|---|"]
    for item in summary.items:
        question = cell(item.query)
        if item.report:
            question = (await link_to_report(project, project.root / item.report, item.query)).replace("|", "\\|")
        lines.append(f"| {question} | {item.mode} | {cell(item.in_words())} | {dollars(item.cost_usd)} |")
    await show_markdown("queue", project.root.name, "\n".join(lines))


def _conclude(summary: QueueSummary, fail_if_deferred: bool) -> State[Any]:
    if summary.status == "complete":
        return Completed(message=summary.message, data=summary)
    if summary.status == "deferred" and not fail_if_deferred:
        return Completed(name="Deferred", message=summary.message, data=summary)
    return Failed(message=summary.message, data=QueueFailed(summary))
