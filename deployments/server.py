"""The process of the local Prefect server. `nightdesk.server.local` starts it, and gives it its settings."""

import asyncio
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any

import uvicorn
from prefect import get_client
from prefect.server.api.server import create_app

from nightdesk.deployments.busy import RetryWhenBusy
from nightdesk.deployments.pool import ensure_crash_rule, ensure_pool
from nightdesk.server.daemon import Daemon

IDLE_SECONDS = 3600


class IdleServer(uvicorn.Server):
    """Exits once nothing has been connected for `idle_seconds`. A worker or a running flow keeps it busy."""

    def __init__(self, app: Any, port: int, idle_seconds: float) -> None:
        super().__init__(uvicorn.Config(app, "127.0.0.1", port, log_level="warning", timeout_graceful_shutdown=3))
        self.idle_seconds, self.last_busy, self.requests_seen = idle_seconds, time.monotonic(), 0

    async def on_tick(self, counter: int) -> bool:
        state = self.server_state
        if state.connections or state.total_requests != self.requests_seen:
            self.last_busy, self.requests_seen = time.monotonic(), state.total_requests
        return await super().on_tick(counter) or time.monotonic() - self.last_busy > self.idle_seconds


class PrefectServer(IdleServer):
    def __init__(self, daemon: Daemon, port: int) -> None:
        super().__init__(RetryWhenBusy(create_app()), port, IDLE_SECONDS)
        self.daemon = daemon

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self.daemon.was_stopped()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.creating_pool = asyncio.create_task(_create_pool())


async def _create_pool() -> None:
    """Create the work pool and the crash rule, so that `prefect deploy --all` and lone commands need no `up`."""
    async with get_client() as client:
        await ensure_pool(client)
        await ensure_crash_rule(client)


if __name__ == "__main__":
    PrefectServer(Daemon(__spec__.name, Path(sys.argv[1])), int(os.environ["PREFECT_SERVER_API_PORT"])).run()
