import socket
import stat

import httpx

from nightdesk.room.process import RoomProcess
from tests.room.samples import ANSWER


def test_open_serves_a_report_on_loopback_with_no_prefect_until_down(cli, root, home, report):
    process = RoomProcess.of(home, root)
    try:
        url = cli("open", "last").out.strip()
        assert ANSWER in httpx.get(url, follow_redirects=True).text
        first = process.daemon.process()
        assert {each.laddr.ip for each in first.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        assert stat.S_IMODE(process.folder.stat().st_mode) == 0o700
        assert not (home / "server").exists()
        assert cli("open", "--json").json()["url"] == process.address()
        assert process.daemon.process() == first
    finally:
        assert "Stopped 1 reading room" in cli("down").out
    assert not process.daemon.process()


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("open", "--port", port := taken.getsockname()[1])
    assert ran.code == 1
    assert f"port {port} is taken" in ran.err


def test_a_file_that_is_no_report_is_not_opened(cli, root, report):
    ran = cli("open", "shop/orders.py")
    assert ran.code == 2
    assert "is not a report" in ran.err
