"""`reports/queue.md`, which people and other programs edit while we work through it."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path

from nightdesk.decoding import Decoded, decode, read_bytes
from nightdesk.errors import InputError
from nightdesk.money import CENT, dollars
from nightdesk.queuefile.budget import MAX_BUDGET
from nightdesk.queuefile.edits import edited
from nightdesk.queuefile.lines import EXAMPLE, QueueItem
from nightdesk.queuefile.markdown import Notice
from nightdesk.queuefile.parser import COMPLETED, FAILED, QUEUED, Queue, parse_queue
from nightdesk.settings.project import Project
from nightdesk.storage.files import create_file, edit_file
from nightdesk.text import count

log = logging.getLogger(__name__)

MAX_BYTES = 2**20
SAVE_SECONDS = 1.0
"""How long an editor may take over a save, during which the file can be empty or missing."""

_WARNINGS_SHOWN = 50
_NEW_FILE = """\
# Research Queue

<!--
Write one question a line under Queued, then run `nightdesk queue run`:
  - [ ] --standard "How do SQLite and DuckDB differ on concurrent writes?"
  - [ ] --quick "code: Where are retries configured?"
  - [ ] --standard "paper: Attention Is All You Need"

States: [ ] waits, [x] is completed and names its report, [!] failed and says why.
Modes and estimates: --quick about $0.12, --standard about $0.35, --deep about $0.85.
Order: top to bottom. An item that does not fit what is left of today's budget waits, and the next is tried.
The budget is a daily cap on all of this project's research. It resets at midnight.
Today's spend is in reports/meta/daily_spend.json. You may edit this file while the queue runs.
-->

budget: {budget}

## Queued

## Completed

## Failed
"""

_had_budget: set[Path] = set()


def ensure_queue(project: Project) -> bool:
    """Create the queue file if there is none, and say whether it did."""
    return not _settled_bytes(project) and create_file(project.queue_path, _new_file(project))


def _new_file(project: Project) -> bytes:
    return _NEW_FILE.format(budget=dollars(min(max(project.config.budget, CENT), MAX_BUDGET))).encode()


def read_budget(project: Project) -> Decimal | None:
    """The file's daily cap. None if there is no file or no budget line; InputError if the line is invalid."""
    queue = read_queue(project)
    if fault := queue.budget_line.fault:
        raise InputError(f"{project.relative(project.queue_path)}, line {fault.line}: {fault.message}")
    return queue.budget


def project_cap(project: Project) -> tuple[Decimal, str]:
    """The project's daily cap, and where to change it. A lower cap that does not count gets a warning."""
    name, written = project.relative(project.queue_path), read_budget(project)
    setting = project.config.budget
    for notice in read_queue(project).budget_line.warnings[:_WARNINGS_SHOWN]:
        _warn_once(project.root, f"{name}, line {notice.line}: {notice.message}")
    if written is None and project.queue_path.exists():
        _warn_once(project.root, f"{name} has no `budget:` line, so the daily budget is {dollars(setting)}.")
    if "budget" in project.from_variables and (written is None or setting < written):
        return setting, "NIGHTDESK_BUDGET"
    if written is None:
        return setting, "`budget` in nightdesk.yaml"
    if "budget" in project.config.model_fields_set and setting < written:
        ignored = f"The settings' `budget` of {dollars(setting)} is not used, because {name} says {dollars(written)}."
        _warn_once(project.root, f"{ignored} Change it there.")
    return written, f"`budget:` in {name}"


@cache
def _warn_once(root: Path, message: str) -> None:
    """The cap is read for every paid call, and each project is warned once."""
    log.warning("%s", message)


def require_budget(project: Project) -> Decimal:
    if (budget := read_budget(project)) is None:
        name = project.relative(project.queue_path)
        raise InputError(f"{name} has no budget. Add a line such as `budget: $5.00` above its sections.")
    return budget


def read_queue(project: Project) -> Queue:
    """The file as it now stands. A missing one reads as empty."""
    return _parse(_settled_bytes(project), project.queue_path)[1]


def warn_of_lines(project: Project, notices: list[Notice]) -> None:
    name = project.relative(project.queue_path)
    for notice in notices[:_WARNINGS_SHOWN]:
        log.warning("%s, line %d: %s", name, notice.line, notice.message)
    if (more := len(notices) - _WARNINGS_SHOWN) > 0:
        log.warning("%s has %s; `nightdesk queue status --json` lists them.", name, count(more, "more warning"))


def how_to_add(project: Project) -> str:
    name = project.relative(project.queue_path)
    return f'Add a question with `nightdesk queue add "..."`, or write {EXAMPLE} under ## Queued in {name}.'


def _settled_bytes(project: Project) -> bytes:
    """Read the file, waiting out a save in progress, so that half a file never lifts the cap to the default."""
    path, deadline = project.queue_path, time.monotonic() + SAVE_SECONDS
    while True:
        data = _bytes_now(path)
        if _parse(data or b"", path)[1].budget is not None:
            _had_budget.add(path)
            return data or b""
        if time.monotonic() > deadline or not (data == b"" or path in _had_budget):
            _had_budget.discard(path)
            return data or b""
        time.sleep(0.02)


def _bytes_now(path: Path) -> bytes | None:
    try:
        return read_bytes(path, MAX_BYTES, "Run `nightdesk queue archive` to move its completed lines out.")
    except InputError:
        if path.exists():
            raise
        return None


@lru_cache(maxsize=2)
def _parse(data: bytes, path: Path) -> tuple[Decoded, Queue]:
    file = decode(data, path)
    return file, parse_queue(file)


def edit_queue(project: Project, change: Callable[[Decoded, Queue], bytes]) -> None:
    def on_bytes(data: bytes) -> bytes:
        data = data or _settled_bytes(project) or _new_file(project)
        return change(*_parse(data, project.queue_path))

    edit_file(project, project.queue_path, on_bytes)


def add_item(project: Project, item: QueueItem) -> bool:
    """Append an item to Queued, unless the same one is waiting there. Says whether it did."""
    added = False

    def append(file: Decoded, queue: Queue) -> bytes:
        nonlocal added
        added = queue.find(item) is None
        return edited(file, queue, add=[item] if added else [], to=QUEUED)

    read_queue(project)  # refuses a file that is too large
    edit_queue(project, append)
    return added


def record_result(project: Project, result: QueueItem) -> None:
    """Move an item to Completed or Failed. If the user has deleted or reworded it, the result is still recorded."""

    def move(file: Decoded, queue: Queue) -> bytes:
        waiting = queue.find(result)
        line = replace(result, note=waiting.note) if waiting else result
        section = COMPLETED if result.marker == "x" else FAILED
        return edited(file, queue, remove=[waiting] if waiting else [], add=[line], to=section)

    edit_queue(project, move)


def retry_failed(project: Project) -> list[QueueItem]:
    """Move the Failed lines back to Queued, each question once, and return them."""
    failed: list[QueueItem] = []

    def move(file: Decoded, queue: Queue) -> bytes:
        failed[:] = queue.items(FAILED)
        waiting = {item.identity for item in queue.items()}
        again = {item.identity: item.queued() for item in failed if item.identity not in waiting}
        return edited(file, queue, remove=failed, add=list(again.values()), to=QUEUED)

    if read_queue(project).items(FAILED):
        edit_queue(project, move)
    return failed
