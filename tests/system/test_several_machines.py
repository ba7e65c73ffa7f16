"""Three workers, each with a home of its own, share a project folder, a Prefect server and a ledger on PostgreSQL."""

import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack
from decimal import Decimal

import psutil
import pytest

from nightdesk.server.api import Api
from nightdesk.server.daemon import end
from nightdesk.server.slots import LIMIT_NAME
from tests.support.model import KEY
from tests.support.postgres import free_port
from tests.support.processes import fresh_environment, wait_for
from tests.system.machine import NO_SCHEDULES, Machine, services

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
QUESTIONS = [f"Why does sourdough bread rise in kitchen{number:02}?" for number in range(12)]
BUDGET = 3


class OwnServer:
    """`prefect server start`, set up as docs/several-machines.md says."""

    def __init__(self, programs, folder, database_url):
        self.command, self.folder = [programs / "prefect", "server", "start", "--no-ui"], folder
        port = free_port()
        self.api = Api({"PREFECT_API_URL": f"http://127.0.0.1:{port}/api", "PREFECT_API_AUTH_STRING": "team:secret"})
        self.environment = fresh_environment(
            folder / "server",
            PREFECT_SERVER_API_PORT=str(port),
            PREFECT_SERVER_API_AUTH_STRING=self.api.login,
            PREFECT_SERVER_DATABASE_CONNECTION_URL=database_url,
            PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE="prefect.server.concurrency.lease_storage.filesystem",
            PREFECT_SERVER_ANALYTICS_ENABLED="false",
        )

    def start(self):
        with (self.folder / "server.log").open("a") as log:
            self.process = psutil.Popen(self.command, cwd=self.folder, env=self.environment, stdout=log, stderr=log)
        wait_for(lambda: not self.api.problem(), 400)

    def stop(self):
        end(self.process, patience=0)


class Overlap:
    """Slows the model down, and notes the most questions that had a call in flight at once."""

    def __init__(self):
        self.flying, self.most, self.lock = Counter(), 0, threading.Lock()

    def __call__(self, call):
        question = next(question for question in QUESTIONS if question in call.text)
        with self.lock:
            self.flying[question] += 1
            self.most = max(self.most, len(+self.flying))
        time.sleep(0.3)
        with self.lock:
            self.flying[question] -= 1


def start_queue_on(machine, machines):
    """A frozen worker polls no more, so the run goes to the one that is left."""
    others = [other.worker.process() for other in machines if other is not machine]
    for worker in others:
        worker.suspend()
    try:
        run = machine.submit("run-queue")
        wait_for(lambda: machine.state(run)["type"] == "RUNNING", 400, pause=0.5)
    finally:
        for worker in others:
            worker.resume()
    return run


def test_each_item_is_done_once_through_a_kill_and_a_restart(programs, postgres, root, tmp_path):
    (root / "reports").mkdir()
    (root / "nightdesk.yaml").write_text(NO_SCHEDULES)
    queue, lines = root / "reports/queue.md", "".join(f'- [ ] --quick "{question}"\n' for question in QUESTIONS)
    queue.write_text(f"budget: ${BUDGET}\n\n## Queued\n{lines}\n## Completed\n\n## Failed\n")

    def finished():
        return queue.read_text().count("- [x]")

    with ExitStack() as stack:
        doubles, server = (
            stack.enter_context(services()),
            OwnServer(programs, tmp_path, postgres.new_database("asyncpg")),
        )
        stack.callback(server.stop)
        server.start()
        shared = server.api.settings | {"NIGHTDESK_LEDGER_URL": postgres.new_database()}
        machines = [Machine(programs, tmp_path / f"home{number}", root, doubles, **shared) for number in range(3)]
        model, overlap = doubles.model, Overlap()
        model.bill_at_max_tokens = True
        for machine in machines:
            stack.callback(machine.down)
            machine.up()
            assert not (machine.home / "server").exists()
        with doubles.holding("write") as held:
            runs = [start_queue_on(machines[0], machines)]
            wait_for(lambda: len(held) == 2, 400)
            runs += [start_queue_on(machine, machines) for machine in machines[1:]]
            assert len(held) == 2  # the first worker has both slots
            end(machines[0].worker.process(), patience=0)
        model.override = overlap

        wait_for(lambda: finished() >= 4, 900)
        server.stop()
        server.start()
        assert finished() < len(QUESTIONS)
        for run in runs[1:]:
            machines[1].reaches(run, "Completed")
        machines[1].reaches(runs[0], "Crashed")

        status = machines[1].nightdesk("queue", "status")
        assert (status["queued"], status["failed"]) == ([], [])
        assert sorted(item["query"] for item in status["completed"]) == QUESTIONS
        assert len(list(root.glob("reports/why_*.md"))) == len(QUESTIONS)
        assert overlap.most == 2
        assert model.repeats() == 0  # the killed worker's calls in flight were never answered
        ledger = Decimal(str(machines[1].nightdesk("budget")["spent"]))
        assert 0 < model.bill <= ledger + Decimal("1e-9") <= BUDGET
        wait_for(lambda: machines[1].ask("GET", f"/v2/concurrency_limits/{LIMIT_NAME}")["active_slots"] == 0)
        database = server.environment["PREFECT_SERVER_DATABASE_CONNECTION_URL"].replace("+asyncpg", "")
        dump = subprocess.check_output([postgres.programs / "pg_dump", database])
        assert b"kitchen11" in dump and KEY.encode() not in dump
