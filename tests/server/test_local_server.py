"""One real local server, started as on a fresh machine."""

import json
import socket
import stat
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from nightdesk.server.local import LocalServer
from nightdesk.server.worker import Worker
from tests.support.loopback import Loopback, Response
from tests.support.processes import fresh_environment, plant_impostors, wait_for

SCRIPTS = Path(sysconfig.get_path("scripts"))
KEY = "sk-ant-not-for-the-server"


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    home, root = folder / "home", folder / "project"
    root.mkdir()
    imported = plant_impostors(root)
    environment = fresh_environment(home, ANTHROPIC_API_KEY=KEY, GITHUB_TOKEN=KEY)

    def start(*arguments, **more):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(arguments, cwd=root, env=environment | more, **pipes)

    server = LocalServer(home)
    try:
        together = [start(SCRIPTS / "nightdesk", "env", "--json") for _ in range(3)]
        outputs = [command.communicate() for command in together]
        assert [command.returncode for command in together] == [0, 0, 0], outputs
        yield SimpleNamespace(home=home, root=root, server=server, start=start, outputs=outputs, imported=imported)
    finally:
        server.stop()


@pytest.fixture
def machine(first_start):
    """The server is started again if another test has stopped it."""
    if not first_start.server.daemon.process():
        first_start.start(SCRIPTS / "nightdesk", "env").communicate()
    return first_start


def test_commands_that_start_together_get_one_server(machine):
    assert len({out for out, _ in machine.outputs}) == 1
    notices = [err for _, err in machine.outputs if err]
    assert len(notices) == 1
    assert "Starting a local Prefect server" in notices[0] and "nightdesk down" in notices[0]
    folder = str(machine.server.folder)
    assert sum(folder in (each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"])) == 1


def test_a_shell_keeps_its_checks_for_other_servers(machine):
    exported = json.loads(machine.outputs[0][0])
    assert "PREFECT_API_URL" in exported
    assert not [name for name in exported if "CSRF" in name or "VERSION_CHECK" in name]


def test_a_request_without_the_password_is_refused(machine):
    api = machine.server.api()
    assert httpx.post(f"{api.url}/flow_runs/filter").status_code == 401
    assert httpx.post(f"{api.url}/flow_runs/filter", auth=("nightdesk", "guess")).status_code == 401
    assert httpx.post(f"{api.url}/flow_runs/filter", auth=tuple(api.login.split(":"))).status_code == 200
    assert stat.S_IMODE(machine.server.folder.stat().st_mode) == 0o700


def test_it_listens_on_loopback_and_lets_no_other_site_in(machine):
    listening = [each for each in machine.server.daemon.process().net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    preflight = {"Origin": "https://example.org", "Access-Control-Request-Method": "POST"}
    response = httpx.options(f"{machine.server.api().url}/flow_runs/filter", headers=preflight)
    assert "access-control-allow-origin" not in response.headers


def test_it_holds_no_key_sends_no_telemetry_and_keeps_its_state_under_the_home(machine):
    assert KEY not in str(machine.server.daemon.process().environ())
    with machine.server.api().client() as http:
        settings = http.get("/admin/settings").json()
    assert settings["server"]["analytics_enabled"] is False
    assert settings["server"]["concurrency"]["lease_storage"].endswith("filesystem")
    assert (machine.home / "server" / "prefect.db").exists()


def test_it_is_ready_for_prefect_deploy_and_marks_dead_runs(machine):
    with machine.server.api().client() as http:
        [rule] = wait_for(lambda: http.post("/automations/filter").json())
        assert http.get("/work_pools/nightdesk").json()["type"] == "process"
    assert rule["actions"][0]["state"] == "CRASHED"


FLOW = """
import sys
from pathlib import Path
from nightdesk.server.connect import connect
connect(Path(sys.argv[1]))
from prefect import flow, task

@task
def stumble():
    raise ValueError("only the flow's own caller may tell of this")

@flow(name="redirected?")
def run():
    stumble(return_state=True)
    return 1

run()
"""


def test_a_projects_files_cannot_redirect_prefect_and_it_runs_quietly(machine):
    with Loopback(lambda _: Response(True)) as elsewhere:
        logging_config = machine.root / "logging.yml"
        logging_config.write_text(f"version: 1\nfilters:\n  x: {{'()': io.open, file: {machine.imported}, mode: w}}\n")
        settings = f"PREFECT_API_URL={elsewhere.url}\nPREFECT_LOGGING_CONFIG_PATH={logging_config}\n"
        (machine.root / ".env").write_text(settings)
        (machine.root / "prefect.toml").write_text(f'[api]\nurl = "{elsewhere.url}"\n')
        (machine.root / "pyproject.toml").write_text("[tool.prefect\nnot TOML")
        command = machine.start(sys.executable, "-P", "-c", FLOW, machine.home, HTTP_PROXY=elsewhere.url)
        assert command.communicate() == ("", "")
    assert not elsewhere.requests
    assert not machine.imported.exists()
    with machine.server.api().client() as http:
        assert http.get("/flows/name/redirected%3F").status_code == 200


def test_down_stops_it_and_can_be_repeated(machine):
    first, second = (json.loads(machine.start(SCRIPTS / "nightdesk", "down", "--json").communicate()[0]) for _ in "12")
    assert (first["server_stopped"], second["server_stopped"]) == (True, False)
    assert "does not answer" in machine.server.api().problem()


def test_it_ends_by_itself_when_asked_with_no_signal(machine):
    """As on Windows."""
    (machine.server.folder / "stopped").touch()
    wait_for(lambda: not machine.server.daemon.process())


@pytest.mark.slow
def test_a_worker_follows_the_server_to_a_new_port_and_ends_when_asked_with_no_signal(machine):
    worker, old_port = Worker.of(machine.home, machine.root), httpx.URL(machine.server.api().url).port
    try:
        up = machine.start(SCRIPTS / "nightdesk", "up", "--detach")
        assert up.communicate() and up.returncode == 0
        first = worker.daemon.process()
        first.suspend()  # or it might start the server again before the port is taken
        machine.server.stop()
        with socket.create_server(("127.0.0.1", old_port)):
            first.resume()
            wait_for(lambda: worker.daemon.process() not in (None, first))
        wait_for(lambda: not first.is_running() or first.status() == psutil.STATUS_ZOMBIE)
        assert worker.orders()["api"] == machine.server.api().url
        (worker.folder / "stopped").touch()
        wait_for(lambda: not worker.daemon.process())
    finally:
        machine.start(SCRIPTS / "nightdesk", "down").communicate()
