"""One real Prefect server for a whole pytest process.

Set NIGHTDESK_TEST_SERVER_HOME to a folder to keep the server under it running from one test run to the next.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from nightdesk.server.connect import QUIET, use
from nightdesk.server.local import LocalServer


def pytest_configure(config):
    """Test modules may import Prefect as they are collected. Keep it away from the developer's own profile."""
    folder = tempfile.mkdtemp(prefix="nightdesk-prefect-")
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ |= QUIET | {"PREFECT_HOME": folder, "PREFECT_SERVER_EPHEMERAL_ENABLED": "false"}


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The server's `Api`. Flows in this process use it, and so do commands that inherit `os.environ`."""
    kept = os.environ.get("NIGHTDESK_TEST_SERVER_HOME")
    server = LocalServer(Path(kept).resolve() if kept else tmp_path_factory.mktemp("prefect"))
    try:
        api = server.ensure()
        use(api)
        yield api
    finally:
        if not kept:
            _flush_prefect()
            server.stop()


def _flush_prefect():
    """Prefect sends logs and events in the background, and would go on trying after the server has gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=20)
    EventsWorker.drain_all(timeout=20)
