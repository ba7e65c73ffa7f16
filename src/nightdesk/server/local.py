"""The Prefect server that nightdesk starts for itself: one for each home, on loopback, behind a password."""

import json
import logging
import os
import re
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from nightdesk.errors import SetupError
from nightdesk.server.api import Api
from nightdesk.server.daemon import Daemon
from nightdesk.storage.files import write_file

log = logging.getLogger(__name__)

START_SECONDS = 300
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
_SLOWER_LOOPS = {  # Prefect's run every 5 to 20 s, which costs a laptop more than our few runs gain
    "PREFECT_SERVER_EVENTS_PROACTIVE_GRANULARITY": "PT15S",
    **{
        f"PREFECT_SERVER_SERVICES_{service}_LOOP_SECONDS": "60"
        for service in ("LATE_RUNS", "PAUSE_EXPIRATIONS", "CLEANUP_RECONCILER", "CANCELLATION_CLEANUP", "FOREMAN")
    },
    "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "15",
}
_NOT_FOR_THE_SERVER = re.compile(r"^(PREFECT|NIGHTDESK|ANTHROPIC)_|KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)


class LocalServer:
    """Its port and password outlast a restart, so that workers, browsers and `nightdesk env` stay valid."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "server"
        self.daemon = Daemon("nightdesk.deployments.server", self.folder)
        self._record = self.folder / "server.json"

    def api(self) -> Api | None:
        """Where it is, or last was."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads(self._record.read_text())
            return self._api_at(int(record["port"]), record["password"])
        return None

    def ensure(self) -> Api:
        """Start it unless it is running, and wait until it answers."""
        with self.starting() as api:
            return api

    @contextmanager
    def starting(self) -> Iterator[Api]:
        """Start it unless it is running. The block runs meanwhile, and ends once the server answers."""
        api = self.api()
        if api and self.daemon.process() and not api.problem():
            yield api
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o700)
        except OSError as error:
            raise SetupError(f"Cannot write {self.folder}: {error.strerror}. Set NIGHTDESK_HOME elsewhere.") from None
        with self._lock():
            api = self.api()
            if api and self.daemon.process() and self._answers(api):
                yield api
                return
            self.daemon.stop()
            api = self._start()
            yield api
            if not self._answers(api):
                raise SetupError(f"The local Prefect server did not start: {self.daemon.last_log_line()}.")

    def stop(self) -> bool:
        """Says whether it was running."""
        if not self.folder.is_dir():
            return False
        with self._lock():
            return self.daemon.stop()

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "start.lock")

    def _start(self) -> Api:
        log.info("Starting a local Prefect server. It stops after an idle hour, or with `nightdesk down`.")
        last = self.api()
        port = _free_port(urlsplit(last.url).port if last else None)
        password = last.login.partition(":")[2] if last else secrets.token_urlsafe(24)
        write_file(self._record, json.dumps({"version": 1, "port": port, "password": password}))
        self._record.chmod(0o600)
        api = self._api_at(port, password)
        self.daemon.start(self._environment(api))
        return api

    def _answers(self, api: Api) -> bool:
        """Wait for it to answer. False if it exits instead."""
        deadline = time.monotonic() + START_SECONDS
        while problem := api.problem():
            if not self.daemon.process():
                return False
            if time.monotonic() > deadline:
                raise SetupError(f"The local Prefect server {problem}. Run `nightdesk down --all` and try again.")
            time.sleep(0.1)
        return True

    def _api_at(self, port: int, password: str) -> Api:
        return Api(
            {
                "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
                "PREFECT_API_AUTH_STRING": f"nightdesk:{password}",
                "PREFECT_HOME": str(self.folder),
            }
        )

    def _environment(self, api: Api) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not _NOT_FOR_THE_SERVER.search(name)}
        return {
            **inherited,
            **NO_TELEMETRY,
            **_SLOWER_LOOPS,
            **api.settings,
            "PREFECT_SERVER_API_PORT": str(urlsplit(api.url).port),
            "PREFECT_SERVER_API_AUTH_STRING": api.login,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": api.ui_url,
            # Leases held in memory would leak their slots at every restart.
            "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
            "PREFECT_SERVER_CONCURRENCY_MAXIMUM_CONCURRENCY_SLOT_WAIT_SECONDS": "3",
            "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
            "PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT": "60",
            "PREFECT_SERVER_UI_API_URL": "/api",  # so that the UI also works as localhost, and through a tunnel
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(self.folder / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        }


def _free_port(preferred: int | None) -> int:
    try:
        probe = socket.create_server(("127.0.0.1", preferred or 0))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return int(probe.getsockname()[1])
