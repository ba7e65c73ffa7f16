"""One real Prefect server for a whole pytest process.

Flows send it their states and artifacts. Task runs and logs would be half of its work, so this process sends those
only in tests that ask for `prefect_records`. The system tests have servers of their own, which get everything.

Set NIGHTDESK_TEST_SERVER_HOME to a folder to keep the server under it running from one test run to the next.
"""

import os
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest

from nightdesk.server.connect import QUIET, use
from nightdesk.server.local import LocalServer
from nightdesk.server.slots import LIMIT_NAME
from tests.support.processes import wait_for

EMITS_EVENTS = "prefect.events.utilities.should_emit_events"  # task runs travel as events, which no setting turns off


def pytest_configure(config):
    """Test modules may import Prefect as they are collected. Keep it away from the developer's own profile."""
    folder = tempfile.mkdtemp(prefix="nightdesk-prefect-")
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ |= QUIET | {
        "PREFECT_HOME": folder,
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
        "PREFECT_LOGGING_TO_API_ENABLED": "false",
    }


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The server's `Api`. Flows in this process use it, and so do commands that inherit `os.environ`."""
    kept = os.environ.get("NIGHTDESK_TEST_SERVER_HOME")
    server = LocalServer(Path(kept).resolve() if kept else tmp_path_factory.mktemp("prefect"))
    try:
        api = server.ensure()
        use(api)
        with patch(EMITS_EVENTS, lambda: False):
            yield api
    finally:
        if not kept:
            server.stop()


@pytest.fixture(autouse=True)
def no_slot_is_left_taken(request):
    """A killed run's slot is freed through its ledger, which the next test does not share."""
    api = request.getfixturevalue("prefect_server") if "prefect_server" in request.fixturenames else None
    yield
    if api:
        with api.client() as http:
            path = f"/v2/concurrency_limits/{LIMIT_NAME}"
            if http.get(path).json().get("active_slots"):
                http.delete(path).raise_for_status()  # the next run creates it again


@pytest.fixture
def prefect_records(prefect_server):
    """Gives a function that returns all that the server holds of this test's flow runs, task runs and logs included."""
    from prefect.settings import PREFECT_LOGGING_TO_API_ENABLED, temporary_settings

    started = datetime.now(UTC).isoformat()

    def read(kind, **filters):
        with prefect_server.client() as http:
            return http.post(f"/{kind}/filter", json=filters).raise_for_status().json()

    def records():
        _flush_prefect()
        runs = read("flow_runs", flow_runs={"expected_start_time": {"after_": started}})
        of_these = {"flow_run_id": {"any_": [run["id"] for run in runs]}}

        def ended_tasks():
            tasks = read("task_runs", task_runs=of_these)
            return all(task["end_time"] for task in tasks) and tasks

        return [runs, wait_for(ended_tasks), read("artifacts", artifacts=of_these), read("logs", logs=of_these)]

    with patch(EMITS_EVENTS, lambda: True), temporary_settings({PREFECT_LOGGING_TO_API_ENABLED: True}):
        yield records
    _flush_prefect()


def _flush_prefect():
    """Prefect sends logs and events in the background. This waits until they have gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=20)
    EventsWorker.drain_all(timeout=20)
