"""A project's worker, as seen from the commands that start and stop it."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock

from nightdesk.errors import SetupError
from nightdesk.server.api import Api
from nightdesk.server.connect import QUIET, variables
from nightdesk.server.daemon import Daemon
from nightdesk.storage.files import write_file
from nightdesk.text import digest

START_SECONDS = 300


class Worker:
    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder.parents[1]
        self.daemon = Daemon("nightdesk.deployments.worker", folder)
        self.ready = folder / "ready"

    @classmethod
    def of(cls, home: Path, root: Path) -> Self:
        return cls(home / "workers" / digest(str(root), length=12))

    @classmethod
    def running(cls, home: Path) -> list[Self]:
        workers = (cls(folder) for folder in sorted((home / "workers").glob("*")))
        return [worker for worker in workers if worker.daemon.process()]

    def orders(self) -> dict[str, str]:
        """Its `project`, the `name` of its work queue, and its `api`."""
        with suppress(OSError, ValueError):
            return dict(json.loads((self.folder / "worker.json").read_text()))
        return {}

    def start(self, root: Path, name: str, api: Api) -> bool:
        """Wait until it takes runs. Says whether it had to be started."""
        orders = {"version": "1", "project": str(root), "name": name, "api": api.url}
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder / "start.lock"):
            if self.daemon.process() and self.orders() == orders:
                return False
            self.daemon.stop()
            self.ready.unlink(missing_ok=True)
            write_file(self.folder / "worker.json", json.dumps(orders))
            self.daemon.start(self._environment(api))
            try:
                self._wait_until_ready()
            except BaseException:
                self.daemon.stop()
                raise
        return True

    def move_to(self, api: Api) -> None:
        write_file(self.folder / "worker.json", json.dumps(self.orders() | {"api": api.url}))

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.ready.exists():
            if not self.daemon.process() or time.monotonic() > deadline:
                raise SetupError(f"The worker did not start: {self.daemon.last_log_line()}.")
            time.sleep(0.1)

    def _environment(self, api: Api) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if QUIET.get(name) != value}
        return {"PREFECT_WORKER_QUERY_SECONDS": "3", **inherited, **variables(api), "NIGHTDESK_HOME": str(self.home)}
