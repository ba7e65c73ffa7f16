"""The process behind `nightdesk up`: a Prefect worker that outlasts its server's outages, and the file watch."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.utilities.processutils import command_to_string
from prefect.workers.process import ProcessJobConfiguration, ProcessWorker

from nightdesk.deployments.entrypoints import load
from nightdesk.secrets import scrub
from nightdesk.server.catalog import DEPLOYMENTS, POOL
from nightdesk.server.connect import own_api, variables
from nightdesk.server.local import LocalServer
from nightdesk.server.watch import Watched, stamp_of, watched
from nightdesk.server.worker import Worker
from nightdesk.settings.project import load_project

log = logging.getLogger("nightdesk.worker")

SETTINGS_FILES = ("nightdesk.yaml", ".env", ".openagents/project.json")
MAX_RUNS = 6
"""Each run is a process. The global limit, not this, bounds what is paid for at once."""


class DirectRun(ProcessJobConfiguration):
    """Starts a run's engine at once. With no command, Prefect first loads itself in another process to fetch code."""

    def prepare_for_flow_run(self, *args: Any, **kwargs: Any) -> None:
        self.command = self.command or command_to_string([sys.executable, "-m", "nightdesk.launch", "prefect.engine"])
        super().prepare_for_flow_run(*args, **kwargs)


class WorkerProcess:
    def __init__(self, worker: Worker) -> None:
        self.worker, orders = worker, worker.orders()
        self.root, self.name, self.url = Path(orders["project"]), orders["name"], orders["api"]
        self.server = None if own_api(worker.home) else LocalServer(worker.home)
        self.project, self.settings_stamp = load_project(self.root), ""
        self.watched: list[Watched] = []
        self.must_stop = False

    async def run(self) -> None:
        """Work until a signal or `nightdesk down` says to stop."""
        for name in (signal.SIGTERM, signal.SIGINT):
            signal.signal(name, self._note_signal)  # asyncio's own signal handlers do not exist on Windows
        duties = asyncio.gather(_repeat(self.take_runs, 5), _repeat(self.maintain, 10), _repeat(self.watch_files, 2))
        while not (self.must_stop or self.worker.daemon.was_stopped()):
            await asyncio.sleep(0.25)
        duties.cancel()
        with suppress(asyncio.CancelledError):
            await duties

    def _note_signal(self, *_: object) -> None:
        self.must_stop = True

    async def take_runs(self) -> None:
        name = f"{socket.gethostname()}-{self.name}-{os.getpid()}"
        worker = ProcessWorker(POOL, work_queues=[self.name], name=name, limit=MAX_RUNS, create_pool_if_not_found=False)
        worker.job_configuration = DirectRun
        await worker.start(printer=lambda *_: self.worker.ready.touch())

    async def maintain(self) -> None:
        self.worker.daemon.trim_log()
        if self.server and (api := await asyncio.to_thread(self.server.ensure)).url != self.url:
            log.warning("The local server has moved to %s. Starting again.", api.url)
            self.worker.move_to(api)
            self.worker.daemon.start(os.environ | variables(api))
            self.must_stop = True

    async def watch_files(self) -> None:
        if (stamp := stamp_of(self.root / name for name in SETTINGS_FILES)) != self.settings_stamp:
            self.project, self.settings_stamp = load_project(self.root), stamp
        project = self.project
        if not project.config.watch:
            self.watched = []
        elif not self.watched:
            self.watched = await asyncio.to_thread(watched, project)
            log.info("Watching the queue file and the analysis documents.")
        for each in self.watched:
            if await asyncio.to_thread(each.has_new_work, project):
                await self.start_run(each)
                await asyncio.to_thread(each.take_note, project)

    async def start_run(self, change: Watched) -> None:
        flow = load(next(deployment for deployment in DEPLOYMENTS if deployment.schedule == change.schedule))
        async with get_client() as client:
            deployment = await client.read_deployment_by_name(f"{flow.name}/{self.name}")
            # Workers on other machines see the same change, and the key makes one run of it.
            await client.create_flow_run_from_deployment(deployment.id, idempotency_key=change.stamp, tags=["watch"])
        log.info("New work was saved, so %s starts.", flow.name)


async def _repeat(duty: Callable[[], Awaitable[None]], pause: float) -> None:
    """Run a duty for ever. Nobody is here to start it again, so no failure may end it."""
    last_fault = ""
    while True:
        try:
            await duty()
            last_fault = ""
        except Exception as error:
            if (fault := scrub(f"{type(error).__name__}: {error}")) != last_fault:
                log.warning("%s. Trying again every %d s.", fault.rstrip("."), pause)
            last_fault = fault
        await asyncio.sleep(pause)


if __name__ == "__main__":
    logging.getLogger("nightdesk").setLevel(logging.INFO)
    asyncio.run(WorkerProcess(Worker(Path(sys.argv[1]))).run())
