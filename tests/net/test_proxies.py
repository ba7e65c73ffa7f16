"""Every server here is on loopback, and no name is really looked up."""

import asyncio
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager

import httpx
import pytest

from nightdesk.errors import SetupError
from nightdesk.net.client import send
from nightdesk.net.fetch import Fetcher, FetchError
from nightdesk.net.proxies import describe_proxies, proxy_for
from nightdesk.net.service import Service
from nightdesk.settings.schema import UserConfig
from tests.support.loopback import Loopback, Response


async def resolve(host):
    """As in an office: only inside names are known."""
    if host == "inside.test":
        return ["127.0.0.1"]
    raise socket.gaierror("Name or service not known")


def fetch(url, **settings):
    return asyncio.run(Fetcher(UserConfig(**settings), resolve=resolve).fetch(url))


def failure(url, **settings):
    with pytest.raises(FetchError) as caught:
        fetch(url, **settings)
    return str(caught.value)


@pytest.fixture
def proxy(monkeypatch):
    """An HTTP proxy that answers for every site itself, from its `pages`."""
    with Loopback(lambda request: server.pages.get(request.path, Response(status=404))) as server:
        server.pages = {"/page": Response("by proxy")}
        monkeypatch.setenv("HTTP_PROXY", server.url.replace("//", "//ann:hunter2@"))
        yield server


def test_a_page_and_its_robots_txt_are_asked_of_the_proxy_by_name(proxy):
    assert fetch("http://site.test/page").body == b"by proxy"
    assert [(request.headers["host"], request.path) for request in proxy.requests] == [
        ("site.test", "/robots.txt"),
        ("site.test", "/page"),
    ]
    assert proxy.requests[0].headers["proxy-authorization"].startswith("Basic ")


def test_a_scholarly_service_uses_the_proxy(proxy, project):
    assert Service(project, "Index", "http://index.test", 0).get("/page") == b"by proxy"


@pytest.mark.parametrize("exempt", ["127.0.0.1", "a.test, 127.0.0.0/8", "*"])
def test_no_proxy_is_obeyed(proxy, monkeypatch, exempt):
    monkeypatch.setenv("NO_PROXY", exempt)
    with Loopback(lambda request: Response("direct")) as site:
        assert fetch(f"{site.url}/page", allow_hosts=["127.0.0.1"]).body == b"direct"
    assert proxy.requests == []


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test", "localhost", "wiki", "build.internal"])
def test_a_redirect_to_a_private_host_is_refused_behind_a_proxy_too(proxy, host):
    proxy.pages["/hop"] = Response("", 302, {"location": f"http://{host}/page"})
    assert "NIGHTDESK_ALLOW_HOSTS" in failure("http://site.test/hop")
    assert {request.headers["host"] for request in proxy.requests} == {"site.test"}


@pytest.mark.parametrize(("status", "words"), [(403, "HTTP 403, through the proxy"), (407, "wants a login")])
def test_a_failure_names_the_proxy_but_not_its_password(proxy, status, words):
    proxy.pages["/page"] = Response(status=status)
    message = failure("http://site.test/page")
    assert words in message
    assert proxy.url in message
    assert "hunter2" not in message


class _Socks(socketserver.StreamRequestHandler):
    """Takes a SOCKS 5 connection to a name, and answers with that name as the page."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        name = self.rfile.read(self.rfile.read(5)[4] + 2)[:-2]
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + name)


@contextmanager
def socks_port():
    with socketserver.TCPServer(("127.0.0.1", 0), _Socks) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_all_proxy_may_name_a_socks_proxy(monkeypatch, scheme):
    with socks_port() as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
        assert fetch("http://site.test/").body == b"site.test"


def test_the_proxies_in_use_are_described(monkeypatch):
    assert describe_proxies() is None
    monkeypatch.setenv("https_proxy", "ann:hunter2@proxy.test:3128")
    monkeypatch.setenv("ALL_PROXY", "socks5://other.test:1080")
    monkeypatch.setenv("NO_PROXY", "localhost")
    assert (
        describe_proxies() == "http://proxy.test:3128 for https; socks5://other.test:1080 for http; not for localhost"
    )


@pytest.mark.parametrize("written", ["socks4://proxy.test:1", "http://ann:hunter2@proxy.test:port", "http://"])
def test_a_proxy_that_cannot_be_used_is_named(monkeypatch, written):
    monkeypatch.setenv("ALL_PROXY", written)
    with pytest.raises(SetupError, match="cannot be used") as caught:
        proxy_for("https://site.test/")
    assert "hunter2" not in str(caught.value)


def test_a_companys_own_certificate_is_trusted_once_it_is_named(monkeypatch, tmp_path):
    certificate, key = tmp_path / "root.pem", tmp_path / "key.pem"
    options = "req -x509 -nodes -newkey ed25519 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *options.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    site = Loopback(lambda request: Response("signed"))
    site.server.socket = context.wrap_socket(site.server.socket, server_side=True)
    url = site.url.replace("http:", "https:")
    with site:
        assert "SSL_CERT_FILE" in failure(url, allow_hosts=["127.0.0.1"])
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert fetch(url, allow_hosts=["127.0.0.1"]).body == b"signed"
        assert asyncio.run(send(httpx.Request("GET", url), max_bytes=99)).body == b"signed"
