"""`nightdesk queue`. Only `run` imports Prefect or opens the ledger."""

import logging
from dataclasses import asdict
from typing import Any

import click

from nightdesk.cli.output import common_options, current_project, given_question, show
from nightdesk.errors import InputError
from nightdesk.ledger.spend_file import spent_today
from nightdesk.money import dollars
from nightdesk.queue.answered import answered_notices
from nightdesk.queuefile.archive import archive_completed, archive_path
from nightdesk.queuefile.file import (
    add_item,
    ensure_queue,
    how_to_add,
    project_cap,
    read_queue,
    require_budget,
    retry_failed,
    warn_of_lines,
)
from nightdesk.queuefile.lines import MODES, NotAnItem, QueueItem, clean_question
from nightdesk.queuefile.parser import COMPLETED, FAILED, QUEUED, Queue
from nightdesk.text import count

log = logging.getLogger(__name__)

FINISHED_SHOWN = 10


class QueueCommands(click.Group):
    """`run` needs the engine, which the others should not wait for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["add", "run", "status", "retry", "archive"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name != "run":
            return super().get_command(ctx, cmd_name)
        from nightdesk.cli.queue_run import run

        return run


@click.group(cls=QueueCommands)
@common_options
def queue() -> None:
    """Add to, run and inspect the questions in reports/queue.md."""


@queue.command()
@click.argument("question", nargs=-1, required=True)
@click.option("--quick", is_flag=True, help="A short answer, for about $0.12.")
@click.option("--standard", is_flag=True, help="A full report, for about $0.35. The default.")
@click.option("--deep", is_flag=True, help="More sources and rounds, for about $0.85.")
@common_options
def add(question: tuple[str, ...], **modes: bool) -> None:
    """Add QUESTION to the end of the queue.

    Start it with `code:` to ask about the project's code, or with `paper:` to have a paper summarised.
    `-` reads it from stdin.
    """
    chosen = [name for name in MODES if modes[name]]
    if len(chosen) > 1:
        raise click.UsageError("Give only one of --quick, --standard and --deep.")
    mode = chosen[0] if chosen else "standard"
    try:
        item = QueueItem(mode, clean_question(given_question(question) if question == ("-",) else " ".join(question)))
    except NotAnItem as reason:
        raise InputError(f"Nothing was added: {reason}.") from None
    project = current_project()
    name = project.relative(project.queue_path)
    if ensure_queue(project):
        log.info("Created %s, with a daily budget of %s.", name, dollars(require_budget(project)))
    added, file = add_item(project, item), read_queue(project)
    item = file.find(item) or item
    try:
        require_budget(project)
    except InputError as fault:
        log.warning("%s", fault)
    warn_of_lines(project, answered_notices(project, [item]))
    text = f"{'Added' if added else 'Already queued'}: {item.label} ({name}, line {item.line})."
    show({"added": added, **_described(item)}, text)


@queue.command()
@common_options
def status() -> None:
    """Show what waits, what is done, and what is skipped."""
    project = current_project()
    if project.queue_path.exists():
        require_budget(project)
    (budget, where), file = project_cap(project), read_queue(project)
    notices, spent = sorted([*file.warnings, *answered_notices(project, file.items())]), spent_today(project)
    warn_of_lines(project, notices)
    data = {name.lower(): list(map(_described, file.items(name))) for name in (QUEUED, COMPLETED, FAILED)}
    heading = f"Budget: {dollars(budget)} a day" + ("." if spent is None else f", of which {dollars(spent)} is spent.")
    if file.budget is not None and budget < file.budget:
        heading += f" It is set by {where}, which is lower than the file's {dollars(file.budget)}."
    empty = [] if file.items() else [f"The queue is empty. {how_to_add(project)}"]
    listings = [_listing(file, name) for name in (QUEUED, COMPLETED, FAILED) if file.items(name)]
    show(
        {"budget": budget, "spent": spent, **data, "warnings": list(map(asdict, notices))},
        "\n\n".join([heading, *empty, *listings]),
    )


@queue.command()
@common_options
def retry() -> None:
    """Move the Failed lines back to Queued."""
    moved = retry_failed(current_project())
    text = f"Moved {count(len(moved), 'line')} back to Queued." if moved else "No line has failed."
    show({"retried": [{"mode": item.mode, "query": item.question} for item in moved]}, text)


@queue.command()
@common_options
def archive() -> None:
    """Move the Completed lines to queue-archive.md."""
    project = current_project()
    moved, name = archive_completed(project), project.relative(archive_path(project))
    text = f"Moved {count(len(moved), 'line')} to {name}." if moved else "No line is completed."
    show({"archived": len(moved), "archive": name}, text)


def _described(item: QueueItem) -> dict[str, Any]:
    described = {"mode": item.mode, "query": item.question, "line": item.line, "job": item.job}
    if item.marker == " ":
        return described
    return described | {"reason" if item.marker == "!" else "report": item.outcome, "cost_usd": item.cost}


def _listing(file: Queue, section: str) -> str:
    items = file.items(section)
    shown = items if section == QUEUED else items[-FINISHED_SHOWN:]
    cut_short = f", the last {len(shown)} shown" if len(shown) < len(items) else ""
    lines = [f"{section} ({len(items):,}{cut_short})"]
    for item in shown:
        lines.append(f"  {item.mode:<8}  {item.question}")
        if item.outcome:
            lines.append(f"{'':<12}→ {item.outcome}" + ("" if item.cost is None else f" ({dollars(item.cost)})"))
    return "\n".join(lines)
