"""What every command shares: the project, `--json`, `--debug`, and the two output streams.

Results go to stdout through `show`. Progress and warnings are logged, anywhere under the `nightdesk` logger,
and go to stderr.
"""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from nightdesk.decoding import decode
from nightdesk.errors import Deferred, NightdeskError
from nightdesk.secrets import scrub
from nightdesk.settings.places import find_root
from nightdesk.text import printable

if TYPE_CHECKING:
    from nightdesk.settings.project import Project

DIRECTORY, JSON, DEBUG = "nightdesk.directory", "nightdesk.json", "nightdesk.debug"
Command = TypeVar("Command", bound=Callable[..., Any])


def common_options(command: Command) -> Command:
    """Adds `--json` and `--debug`, which may stand before or after the subcommand."""
    for flag, key, purpose in (("--debug", DEBUG, "Show tracebacks."), ("--json", JSON, "Put JSON alone on stdout.")):

        def note(ctx: click.Context, _: click.Parameter, given: bool, key: str = key) -> None:
            ctx.meta[key] = given or ctx.meta.get(key, False)

        command = click.option(flag, is_flag=True, expose_value=False, callback=note, help=purpose)(command)
    return command


def current_project() -> "Project":
    from nightdesk.settings.project import load_project

    return load_project(current_root())


def current_root() -> Path:
    return click.get_current_context().meta.get(DIRECTORY) or find_root(Path.cwd())


def given_question(words: Sequence[str]) -> str:
    """A question from the command line, or from stdin for `-`, so that it need not pass through a shell."""
    question = decode(sys.stdin.buffer.read(2**20), "Standard input").text if list(words) == ["-"] else " ".join(words)
    return printable(" ".join(question.replace("\0", " ").split()))


def given_path(written: str) -> Path:
    """A path from the command line: as git does, relative to `-C DIR`, unless it exists only from here."""
    path, directory = Path(written).expanduser(), click.get_current_context().meta.get(DIRECTORY)
    if directory and ((directory / path).exists() or not path.exists()):
        path = directory / path
    return path.resolve()


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get(JSON))


def can_ask() -> bool:
    """Whether someone is at a terminal to answer a question."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def show(data: object, text: str) -> None:
    """Print a result: `data` under `--json`, else `text`."""
    if wants_json():
        click.echo(json.dumps(data, default=_jsonable))
    elif text:
        click.echo(printable(text))


def _jsonable(value: Any) -> object:
    if isinstance(value, Decimal):
        return float(value)
    return value.model_dump() if hasattr(value, "model_dump") else str(value)


def columns(rows: Sequence[Sequence[object]]) -> str:
    """Rows as aligned text."""
    widths = [max(len(str(value)) for value in column) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows)


def explain(error: Exception) -> int:
    """Tell the user what went wrong, and give the exit code."""
    if isinstance(error, NightdeskError):
        message, code = str(error), error.exit_code
    else:
        message, code = scrub(f"{type(error).__name__}: {error}. Run it with --debug to see where."), 1
    status = "deferred" if isinstance(error, Deferred) else "failed"
    click.echo(printable(f"{'Deferred' if status == 'deferred' else 'Error'}: {message}"), err=True)
    show({"status": status, "message": message}, "")
    return code


class _Stderr(logging.Handler):
    def __init__(self, ctx: click.Context) -> None:
        super().__init__()
        self.flags = ctx.meta
        self.warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.INFO and not self.flags.get(DEBUG):
            return
        message = printable(scrub(self.format(record) if self.flags.get(DEBUG) else record.getMessage()))
        if record.levelno >= logging.WARNING:
            if message in self.warned:  # settings are read more than once in a run
                return
            self.warned.add(message)
            message = f"Warning: {message}"
        print(message, file=sys.stderr, flush=True)


@contextmanager
def show_log(ctx: click.Context) -> Iterator[None]:
    logger, handler = logging.getLogger("nightdesk"), _Stderr(ctx)
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False  # Prefect gives the root logger a handler of its own
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
