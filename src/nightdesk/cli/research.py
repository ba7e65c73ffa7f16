"""What the research commands share: their flags, running a flow with live progress, and showing its result."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, get_args

import click

from nightdesk.cli.output import Command, common_options, current_root, show, wants_json
from nightdesk.cli.progress import progress, spinner
from nightdesk.cli.stopping import Terminated, run_until_stopped
from nightdesk.engine.request import NoReport, Request, Result, run_cap
from nightdesk.errors import InputError
from nightdesk.money import dollars, parse_dollars
from nightdesk.server.connect import connecting
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice, WriterName
from nightdesk.text import count, printable


def _budget(_: click.Context, __: click.Parameter, written: str | None) -> float | None:
    try:
        budget = None if written is None else float(parse_dollars(written))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    run_cap(budget)
    return budget


writer_option = click.option(
    "--writer",
    type=click.Choice(get_args(WriterChoice), case_sensitive=False),
    default="auto",
    help="Who writes the report. With model (or claude), a model does. With extractive, it is made of quotes, for "
    "free. The default, auto, uses a model if one is set up.",
)


def budget_option(purpose: str = "The most that this run may cost, in dollars.") -> Callable[[Command], Command]:
    return click.option("--budget", metavar="USD", callback=_budget, help=purpose)


def research_options(command: Command) -> Command:
    """Passes `writer`, `budget` (a float or None, as flows take it), `fresh` and `dry_run`."""
    options = [
        writer_option,
        budget_option(),
        click.option(
            "--fresh", is_flag=True, help="Start afresh: resume no unfinished work, and reuse no earlier evidence."
        ),
        click.option("--dry-run", is_flag=True, help="Say what would run, and the most that it could cost."),
    ]
    for option in reversed(options):
        command = option(command)
    return common_options(command)


def run_flow(project: Project, name: str, **parameters: Any) -> Any:
    """Run the flow `module:function` of `nightdesk.flows` on the project, and return what it returns."""
    from pkgutil import resolve_name

    with progress("Starting"), connecting(project.home):
        from nightdesk.engine.delivery import awaiting_delivery, confirm_delivery

        flow = resolve_name(f"nightdesk.flows.{name}")
        if parameters.get("writer") == "claude":
            import_module("nightdesk.llm.client")  # the SDK is slow to load, and the server may still be starting

    async def run() -> Any:
        try:
            return await flow(project=str(project.root), **parameters)
        except NoReport as failure:
            return failure.result

    try:
        with spinner("Starting"), awaiting_delivery() as awaited:
            outcome = run_until_stopped(run())
    except Terminated:
        click.echo("Terminated. The same command goes on from here.", err=True)
        raise click.exceptions.Exit(128 + signal.SIGTERM) from None
    click.get_current_context().with_resource(_once_printed(lambda: confirm_delivery(awaited)))
    return outcome


@contextmanager
def _once_printed(confirm: Callable[[], None]) -> Iterator[None]:
    """Calls `confirm` if the command gets to its own end, but not after Ctrl-C, a closed pipe or an error."""
    try:
        yield
    except click.exceptions.Exit:
        confirm()
        raise
    confirm()


def finish(result: Result) -> NoReturn:
    """Print the report's path, after its answer on a terminal, or why there is none. Exit with the status's code."""
    if result.report and sys.stdout.isatty() and not wants_json():
        _print_answer(current_root() / result.report)
    claims = f"{count(result.claims.kept, 'claim')} kept, {result.claims.removed} removed, " if result.report else ""
    summary = f"{result.status.replace('_', ' ').capitalize()} ({claims}{dollars(result.cost_usd)})"
    click.echo(printable(f"{summary}: {result.message}" if result.message else f"{summary}."), err=True)
    show(result.model_dump(mode="json"), result.report or "")
    raise click.exceptions.Exit(result.exit_code)


def _print_answer(report: Path) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    from nightdesk.engine.opening import opening_answer
    from nightdesk.report.evidence_file import read_evidence

    with suppress(InputError):  # a report from before nightdesk has no evidence file
        answer = printable(opening_answer(read_evidence(report)))
        Console().print(Markdown(answer, hyperlinks=False), "", width=min(100, Console().width))


def writer_in_words(writer: WriterName) -> str:
    """Any model's writer is stored as "claude", the first release's name for it."""
    return "model" if writer == "claude" else writer


def show_dry_run(project: Project, request: Request, what: str) -> NoReturn:
    from nightdesk.job_registry import most_it_can_cost
    from nightdesk.ledger.ledger import Ledger

    most: Decimal = most_it_can_cost(project, request)
    data = {
        "dry_run": True,
        **request.model_dump(include={"job", "question", "writer", "options"}),
        "max_cost_usd": most,
    }
    cost = "It would cost nothing."
    if most:
        data["left_today_usd"] = left = Ledger(project).left()
        cost = f"It could cost at most {dollars(most)}; {dollars(left)} is left today."
    writer = writer_in_words(request.writer)
    show(data, f"Would research “{request.question}”: {what}, with the {writer} writer. {cost}")
    raise click.exceptions.Exit
