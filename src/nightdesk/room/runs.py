"""Work that the room or the MCP server starts: our own commands in a child process, so just what a user gets."""

import json
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil
from pydantic import BaseModel, ValidationError

from nightdesk.errors import InputError
from nightdesk.processes import DETACHED
from nightdesk.storage.files import write_file

RUNS_KEPT = 100
MOST_AT_ONCE = 6
_STEPS_SHOWN = 40
DIED = "Its process ended before it had a result. Retry goes on from the last answered call."
_CANCELLED = "What was answered before is kept, so Retry does not pay for it again."


class RunOrder(BaseModel):
    title: str
    arguments: list[str]
    report: str | None = None
    """The report that it works on, as a path from the project."""
    pid: int = 0
    process_started: float = 0
    """Process ids are reused, so this tells ours from a later one."""


@dataclass(frozen=True)
class RoomRun:
    id: str
    order: RunOrder
    started: datetime
    status: str
    """running, cancelled, or the status of the command's result."""
    steps: list[str]
    result: dict[str, Any]

    @property
    def may_retry(self) -> bool:
        return self.status in ("failed", "deferred", "cancelled", "no_evidence")


class Runs:
    """They are kept under the home, where a cloned repository cannot plant a command for Retry."""

    def __init__(self, folder: Path, root: Path, most_at_once: int | None = MOST_AT_ONCE) -> None:
        self._folder, self._root, self._lock = folder, root, threading.Lock()
        self._most_at_once = most_at_once

    def start(self, order: RunOrder) -> str:
        """Returns the run's id. If the same command is running already, that run's."""
        with self._lock:
            running = self.running()
            for run in running:
                if run.order.arguments == order.arguments:
                    return run.id
            if self._most_at_once is not None and len(running) >= self._most_at_once:
                raise InputError(f"{self._most_at_once} runs are under way. Wait for one of them, or use the queue.")
            for old in self._ids()[RUNS_KEPT:]:
                shutil.rmtree(self._folder / old, ignore_errors=True)
            return self._spawn(order)

    def call(self, *arguments: str) -> Any:
        """The JSON of a command that takes only a moment. Raises InputError with what it said if it fails."""
        done = subprocess.run(
            self._command(list(arguments)), stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        if done.returncode:
            raise InputError(done.stderr.decode(errors="replace").strip().rpartition("Error: ")[2])
        return json.loads(done.stdout)

    def get(self, run_id: str) -> RoomRun | None:
        order = self._order(run_id)
        if order is None:
            return None
        folder = self._folder / run_id
        is_running = _process(order) is not None  # asked first, so that a result written meanwhile is not missed
        steps = (folder / "log.txt").read_text(encoding="utf-8", errors="replace").strip().splitlines()
        result = {} if is_running else _result(folder, steps)
        started = datetime.fromtimestamp(int(run_id) / 1e6, UTC)
        return RoomRun(run_id, order, started, result.get("status", "running"), steps[-_STEPS_SHOWN:], result)

    def running(self) -> list[RoomRun]:
        alive = [run_id for run_id in self._ids() if (order := self._order(run_id)) and _process(order)]
        return [run for run in map(self.get, alive) if run and run.status == "running"]

    def recent(self, most: int) -> list[RoomRun]:
        return [run for run in map(self.get, self._ids()[:most]) if run]

    def cancel(self, run: RoomRun) -> None:
        if process := _process(run.order):
            (self._folder / run.id / "cancelled").touch()
            with suppress(psutil.NoSuchProcess):
                process.terminate()

    def _spawn(self, order: RunOrder) -> str:
        run_id = str(time.time_ns() // 1000)
        folder = self._folder / run_id
        folder.mkdir(parents=True)
        with (folder / "log.txt").open("wb") as log, (folder / "result.json").open("wb") as result:
            child = psutil.Popen(
                self._command(order.arguments), stdin=subprocess.DEVNULL, stdout=result, stderr=log, **DETACHED
            )
        order = order.model_copy(update={"pid": child.pid, "process_started": child.create_time()})
        write_file(folder / "order.json", order.model_dump_json())
        threading.Thread(target=child.wait, daemon=True).start()  # or it would linger as a zombie
        return run_id

    def _command(self, arguments: list[str]) -> list[str]:
        safe = [argument.replace("\0", " ") for argument in arguments]
        return [sys.executable, "-P", "-m", "nightdesk", "-C", str(self._root), "--json", *safe]

    def _ids(self) -> list[str]:
        """Newest first."""
        return sorted((path.name for path in self._folder.glob("[0-9]*")), reverse=True)

    def _order(self, run_id: str) -> RunOrder | None:
        if not re.fullmatch(r"[0-9]{16}", run_id):
            return None
        try:
            return RunOrder.model_validate_json((self._folder / run_id / "order.json").read_bytes())
        except (OSError, ValidationError):
            return None


def _process(order: RunOrder) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(order.pid)
        if abs(process.create_time() - order.process_started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _result(folder: Path, steps: list[str]) -> dict[str, Any]:
    """What an ended command printed. It always has a `status`."""
    try:
        return {"status": "complete"} | dict(json.loads((folder / "result.json").read_bytes()))
    except (ValueError, TypeError):
        if (folder / "cancelled").exists():
            return {"status": "cancelled", "message": _CANCELLED}
        refusal = steps[-1].partition("Error: ")[2] if steps else ""
        return {"status": "failed", "message": refusal or DIED}
