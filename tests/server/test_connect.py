import asyncio
import base64
import json
import os
import subprocess
import sys
import threading

import httpx
import psutil
import pytest

from nightdesk.errors import SetupError
from nightdesk.server.api import Api, configured_api
from nightdesk.server.connect import own_api, reach_api, variables
from nightdesk.server.daemon import Daemon
from nightdesk.server.local import LocalServer
from tests.support.loopback import Loopback, Response
from tests.support.postgres import free_port
from tests.support.processes import wait_for

pytestmark = pytest.mark.usefixtures("no_api")


def prefect_version(_):
    return Response('"3.9.8"', headers={"content-type": "application/json"})


def test_the_active_profile_names_the_api_and_its_login(no_api, home):
    with Loopback(prefect_version) as server:
        profile = f'PREFECT_API_URL = "{server.url}/api"\nPREFECT_API_AUTH_STRING = "me:secret"'
        (no_api / "profiles.toml").write_text(f'active = "work"\n[profiles.other]\n[profiles.work]\n{profile}\n')
        assert reach_api(home).url == f"{server.url}/api"
    assert server.requests[0].headers["authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}"
    assert not home.exists()


def test_the_environment_beats_the_profile_and_chooses_it(no_api, monkeypatch):
    profiles = 'active = "a"\n[profiles.a]\nPREFECT_API_URL = "http://a"\n[profiles.b]\nPREFECT_API_URL = "http://b"\n'
    (no_api / "profiles.toml").write_text(profiles)
    monkeypatch.setenv("PREFECT_PROFILE", "b")
    assert configured_api().url == "http://b"
    monkeypatch.setenv("PREFECT_API_URL", "http://c")
    assert configured_api().url == "http://c"


def test_a_cloud_profile_is_pointed_out_with_a_way_round_it(no_api, home, caplog, monkeypatch):
    with Loopback(prefect_version) as cloud:
        profile = f'PREFECT_API_URL = "{cloud.url}/api/accounts/a/workspaces/w"'
        (no_api / "profiles.toml").write_text(f'active = "work"\n[profiles.work]\n{profile}\n')
        reach_api(home)
    assert "go to Prefect Cloud" in caplog.text and "PREFECT_PROFILE=ephemeral" in caplog.text
    monkeypatch.setenv("PREFECT_PROFILE", "ephemeral")
    assert own_api(home) is None


def test_a_cloud_plan_without_workers_is_named_as_the_cause():
    from prefect.client.orchestration import PrefectClient

    from nightdesk.deployments.pool import ensure_pool

    async def create_pool(url):
        async with PrefectClient(url) as client:
            await ensure_pool(client)

    def free_plan(request):
        if request.path.endswith("/work_pools/"):
            return Response({"detail": "Your plan does not support hybrid or push work pools"}, 403)
        return Response({}, 404) if "csrf" in request.path else prefect_version(request)

    with Loopback(free_plan) as cloud, pytest.raises(SetupError, match="Prefect Cloud plan allows no workers"):
        asyncio.run(create_pool(f"{cloud.url}/api/accounts/a/workspaces/w"))


def test_the_systems_proxy_is_kept_for_all_but_the_local_server(monkeypatch):
    """On macOS and Windows it comes from the system's settings, with no variable set."""
    with Loopback() as proxy:
        monkeypatch.setattr("nightdesk.server.connect.getproxies", lambda: {"http": proxy.url, "https": proxy.url})
        chosen = variables(Api({}))
    assert (chosen["no_proxy"], chosen["http_proxy"], chosen["https_proxy"]) == ("127.0.0.1", proxy.url, proxy.url)


def test_a_broken_profile_is_named(no_api):
    (no_api / "profiles.toml").write_text("active = ")
    with pytest.raises(SetupError, match=r"profiles\.toml"):
        configured_api()


def test_an_api_that_is_down_is_an_error_and_no_local_server_starts(home, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{free_port()}/api")
    with pytest.raises(SetupError, match="from PREFECT_API_URL, does not answer"):
        reach_api(home)
    assert not home.exists()


@pytest.mark.parametrize(
    ("response", "cause"), [(Response(status=401), "refuses the login"), (Response("<html>"), "ends in /api")]
)
def test_a_wrong_login_or_address_is_told_apart(home, monkeypatch, response, cause):
    with Loopback(lambda _: response) as server, pytest.raises(SetupError, match=cause):
        monkeypatch.setenv("PREFECT_API_URL", server.url)
        reach_api(home)


def test_the_exports_of_env_still_mean_the_local_server_once_it_has_stopped(home, monkeypatch):
    (home / "server").mkdir(parents=True)
    (home / "server" / "server.json").write_text(json.dumps({"port": 1234, "password": "secret"}))
    monkeypatch.setenv("PREFECT_API_URL", "http://127.0.0.1:1234/api")
    assert own_api(home) is None
    monkeypatch.setenv("PREFECT_API_URL", "http://127.0.0.1:4200/api")
    assert own_api(home) is not None


def test_env_does_not_print_the_users_own_login(cli, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", "http://127.0.0.1:4200/api")
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", "me:secret")
    ran = cli("env")
    assert "export PREFECT_API_URL=http://127.0.0.1:4200/api" in ran.out
    assert "secret" not in ran.out


def test_env_can_speak_powershell(cli, monkeypatch):
    with Loopback() as server:
        monkeypatch.setenv("PREFECT_API_URL", f"{server.url}/it's")
        assert f"$env:PREFECT_API_URL = '{server.url}/it''s'" in cli("env", "--shell", "powershell").out


def test_a_server_that_cannot_start_says_why(home):
    server = LocalServer(home)
    server.daemon = Daemon("nightdesk.no_such_module", server.folder)
    with pytest.raises(SetupError, match=r"did not start: .*No module named"):
        server.ensure()


def test_down_spares_a_stranger_that_has_the_old_process_id(cli, home):
    stranger = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    (home / "server").mkdir(parents=True)
    (home / "server" / "pid").write_text(str(stranger.pid))
    assert cli("down").out == "Nothing was running.\n"
    assert stranger.poll() is None
    stranger.communicate(b"\n")


def test_down_works_when_the_settings_are_broken(cli, root):
    (root / "nightdesk.yaml").write_text("budgt: [")
    assert cli("down").code == 0


def test_stopping_ends_a_stubborn_process_and_its_children(tmp_path):
    (tmp_path / "stubborn.py").write_text(
        "import signal, subprocess, sys, time\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(200)'], start_new_session=True)\n"
        "time.sleep(200)\n"
    )
    daemon = Daemon("stubborn", tmp_path)
    daemon.start(os.environ | {"PYTHONPATH": str(tmp_path)})
    [child] = wait_for(lambda: daemon.process().children())
    assert daemon.stop(patience=0.2)
    assert daemon.process() is None
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE


def test_the_server_stays_while_a_client_is_connected_and_exits_when_idle():
    from nightdesk.deployments.server import IdleServer

    async def slow_app(scope, receive, send):
        if scope["type"] == "http":
            server.idle_seconds = 0.2
            await asyncio.sleep(0.8)
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": str(server.last_busy > started).encode()})

    server = IdleServer(slow_app, port := free_port(), idle_seconds=600)
    started = server.last_busy
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_for(lambda: server.started)
    assert httpx.get(f"http://127.0.0.1:{port}", timeout=60).text == "True"
    thread.join(60)
    assert not thread.is_alive()
