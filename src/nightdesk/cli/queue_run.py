"""`nightdesk queue run`."""

import logging
from decimal import Decimal
from typing import Any

import click

from nightdesk.cli.output import current_project, show
from nightdesk.cli.progress import progress
from nightdesk.cli.research import research_options, run_flow, writer_in_words
from nightdesk.engine.request import run_cap
from nightdesk.money import dollars
from nightdesk.queue.dispatch import current_position
from nightdesk.queue.start import nothing_to_run, plan_dry_run
from nightdesk.queue.summary import QueueFailed, QueueSummary
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice, WriterName
from nightdesk.text import count


@click.command()
@click.option("--once", is_flag=True, help="Run two items, and stop.")
@research_options
def run(once: bool, writer: WriterChoice, budget: float | None, fresh: bool, dry_run: bool) -> None:
    """Work through the queue within the day's budget."""
    project = current_project()
    if why := nothing_to_run(project, create=not dry_run):
        summary = QueueSummary(message=why)
    elif dry_run:
        return _show_dry_run(project, project.pick_writer(writer, batch=True), once, run_cap(budget), fresh)
    else:
        parameters = {"writer": project.pick_writer(writer, batch=True), "once": once, "budget": budget, "fresh": fresh}
        logging.getLogger("nightdesk").handlers[0].addFilter(_with_position)
        try:
            summary = run_flow(project, "queue:run_queue", **parameters)
        except QueueFailed as failure:
            summary = failure.summary
    reports = dict.fromkeys(item.report for item in summary.items if item.report)
    show(summary.model_dump(mode="json"), "\n".join([*reports, summary.message]))
    raise click.exceptions.Exit(summary.exit_code)


def _with_position(record: logging.LogRecord) -> bool:
    if position := current_position.get():
        record.msg = f"[{position}] {record.msg}"
    return True


def _show_dry_run(project: Project, writer: WriterName, once: bool, budget: Decimal | None, fresh: bool) -> None:
    with progress("Working out what would run"):
        plan = plan_dry_run(project, writer, once=once, budget=budget, fresh=fresh)
    items: list[dict[str, Any]] = [
        {"mode": work.item.mode, "query": work.item.question, "max_cost_usd": work.reserved, "outlook": forecast}
        for work, forecast in plan.items
    ]
    lines = [f"{forecast:<12}  {work.item.label} ({work.price})" for work, forecast in plan.items]
    lines.append(
        f"{count(len(items), 'item')} for the {writer_in_words(writer)} writer. "
        f"The run could cost at most {dollars(plan.max_cost)}; {dollars(plan.left_today)} is left today."
    )
    data = {
        "dry_run": True,
        "writer": writer,
        "items": items,
        "max_cost_usd": plan.max_cost,
        "left_today_usd": plan.left_today,
    }
    show(data, "\n".join(lines))
