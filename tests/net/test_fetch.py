import asyncio
import gzip
import itertools
import threading
import time
import tracemalloc

import httpx
import pytest

from nightdesk.net.addresses import is_public
from nightdesk.net.fetch import Fetcher, FetchError, FetchLimits
from nightdesk.settings.schema import UserConfig
from tests.support.loopback import Loopback, Response

LOOPBACK_ALLOWED = UserConfig(allow_hosts=["127.0.0.1"])
PUBLIC = "93.184.216.34"


def site(pages):
    return Loopback(lambda request: pages.get(request.path, Response(status=404)))


def fetch(url, user=LOOPBACK_ALLOWED, **limits):
    return asyncio.run(Fetcher(user, FetchLimits(**limits)).fetch(url))


def failure(url, user=LOOPBACK_ALLOWED, **limits):
    with pytest.raises(FetchError) as caught:
        fetch(url, user, **limits)
    return caught.value


class Mock:
    """A transport and a resolver that open no socket."""

    def __init__(self, respond, names):
        self.respond, self.names, self.requests = respond, names, []

    def fetch(self, url):
        return asyncio.run(Fetcher(UserConfig(), None, httpx.MockTransport(self.handle), self.resolve).fetch(url))

    def handle(self, request):
        self.requests.append(request)
        return httpx.Response(404) if request.url.path == "/robots.txt" else self.respond(request)

    async def resolve(self, host):
        return next(self.names[host])


def test_a_page_comes_with_its_type_charset_and_final_address():
    page = Response(
        gzip.compress(b"caf\xe9"), 200, {"content-type": "Text/Plain; charset=latin-1", "content-encoding": "gzip"}
    )
    with site({"/old": Response("", 301, {"location": "new#part"}), "/new": page}) as server:
        got = fetch(f"{server.url}/old")
    assert (got.url, got.body, got.media_type, got.charset) == (
        f"{server.url}/new",
        b"caf\xe9",
        "text/plain",
        "latin-1",
    )
    assert server.requests[0].headers["user-agent"].startswith("nightdesk/")


@pytest.mark.parametrize(
    ("status", "gone", "transient"), [(404, True, False), (410, True, False), (403, False, False), (503, False, True)]
)
def test_gone_is_told_from_could_not_look(status, gone, transient):
    with site({"/page": Response(status=status)}) as server:
        error = failure(f"{server.url}/page")
    assert (error.gone, error.transient) == (gone, transient)
    assert str(error) == f"{server.url}/page: HTTP {status}"


def test_a_refused_connection_is_not_gone():
    def refuse(request):
        raise httpx.ConnectError("refused")

    with pytest.raises(FetchError) as caught:
        Mock(refuse, {}).fetch(f"http://{PUBLIC}/")
    assert (caught.value.gone, caught.value.transient) == (False, True)


def test_loopback_is_refused_unless_that_host_or_port_is_allowed():
    with site({"/": Response("hello")}) as server:
        assert "NIGHTDESK_ALLOW_HOSTS" in str(failure(server.url, UserConfig()))
        assert "refused" in str(failure(server.url, UserConfig(allow_hosts=["127.0.0.1:1"])))
        assert server.requests == []
        assert fetch(server.url, UserConfig(allow_hosts=[server.url.removeprefix("http://")])).body == b"hello"


@pytest.mark.parametrize(
    "address",
    "10.1.2.3 127.8.8.8 169.254.7.7 192.168.0.9 100.64.0.1 0.0.0.0 224.0.0.9 ::1 :: fe80::1 fd00::1 fec0::1 "  # noqa: SIM905
    "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::".split(),
)
def test_private_addresses_in_any_form_are_not_public(address):
    assert not is_public(address)


def test_public_addresses_are():
    assert all(map(is_public, [PUBLIC, "2606:2800:220:1::1", f"64:ff9b::{PUBLIC}"]))


@pytest.mark.parametrize("target", ["http://10.1.2.3/", "http://inside.test/", "http://[::1]/", "file:///notes.txt"])
def test_a_redirect_cannot_lead_inside(target):
    names = {"site.test": itertools.repeat([PUBLIC]), "inside.test": itertools.repeat([PUBLIC, "10.1.2.3"])}
    mock = Mock(lambda _: httpx.Response(302, headers={"location": target}), names)
    with pytest.raises(FetchError, match=r"refused|not a valid"):
        mock.fetch("http://site.test/")
    assert {(request.url.host, request.headers["host"]) for request in mock.requests} == {(PUBLIC, "site.test")}


def test_a_name_that_changes_its_address_is_reached_only_where_it_was_checked():
    names = {"site.test": itertools.chain([[PUBLIC]], itertools.repeat(["10.1.2.3"]))}
    mock = Mock(lambda _: httpx.Response(200, text="hello"), names)
    assert mock.fetch("https://site.test/page").body == b"hello"
    assert {(r.url.host, r.extensions["sni_hostname"]) for r in mock.requests} == {(PUBLIC, "site.test")}


def test_a_redirect_loop_ends():
    with site({"/": Response("", 302, {"location": "/"})}) as server:
        assert "more than 5 redirects" in str(failure(server.url))


def test_robots_txt_is_obeyed_at_every_hop_and_read_once():
    rules = "\ufeffUser-agent: *\nDisallow: /*.secret$\nDisallow: /private\nAllow: /private/open\n"
    pages = {"/robots.txt": Response(rules), "/private/open": Response("open")}
    pages["/hop"] = Response("", 302, {"location": "/private/x"})

    async def fetch_all(url):
        fetcher = Fetcher(LOOPBACK_ALLOWED)
        paths = ["/private/open", "/a.secret", "/hop"]
        return await asyncio.gather(*(fetcher.fetch(url + path) for path in paths), return_exceptions=True)

    with site(pages) as server:
        allowed, *forbidden = asyncio.run(fetch_all(server.url))
    assert allowed.body == b"open"
    assert all("robots.txt forbids" in str(error) and not error.gone for error in forbidden)
    assert sorted(request.path for request in server.requests) == ["/hop", "/private/open", "/robots.txt"]


def test_a_robots_txt_that_fails_keeps_us_out_for_now():
    with site({"/robots.txt": Response(status=500), "/": Response("hello")}) as server:
        assert failure(server.url).transient


def test_at_most_two_requests_reach_a_host_at_once():
    meeting, inside, most = threading.Barrier(2, timeout=30), [], []

    def respond(request):
        if request.path != "/robots.txt":
            inside.append(request)
            meeting.wait()
            most.append(len(inside))
            meeting.wait()
            inside.remove(request)
        return Response("hello")

    async def fetch_all(url):
        fetcher = Fetcher(LOOPBACK_ALLOWED)
        await asyncio.gather(*(fetcher.fetch(f"{url}/{number}") for number in range(8)))

    with Loopback(respond) as server:
        asyncio.run(fetch_all(server.url))
    assert most == [2] * 8


def test_an_endless_body_is_cut_off():
    with site({"/": Response(b"x" * 65536 for _ in itertools.count())}) as server:
        assert "larger than the limit of 1 MB" in str(failure(server.url, size=2**20))


def test_a_body_that_drips_runs_out_of_time():
    with site({"/": Response(time.sleep(0.05) or b"x" for _ in itertools.count())}) as server:
        error = failure(server.url, seconds=0.5)
    assert error.transient
    assert not error.gone


def test_a_compression_bomb_is_never_inflated():
    bomb = Response(gzip.compress(bytes(60 * 2**20)), 200, {"content-encoding": "gzip"})
    with site({"/": bomb, "/warm": Response("")}) as server:
        fetch(f"{server.url}/warm")
        tracemalloc.start()
        error = failure(server.url, size=2**20)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert "larger than the limit" in str(error)
    assert peak < 10 * 2**20


@pytest.mark.parametrize("body", [b"not gzip", gzip.compress(b"hello" * 99, mtime=0)[:-12]])
def test_a_damaged_compressed_body_is_an_error(body):
    with site({"/": Response(body, 200, {"content-encoding": "gzip"})}) as server:
        assert not failure(server.url).gone


@pytest.mark.parametrize(
    "url", ["", "ftp://site.test/", "http://", "http://[bad", "http://a.test:99999/", "http://a\0b/"]
)
def test_a_malformed_address_is_an_error(url):
    with pytest.raises(FetchError, match="not a valid"):
        Mock(None, {}).fetch(url)


def test_wikipedias_refusal_asks_for_a_contact_address():
    mock = Mock(lambda _: httpx.Response(403), {"en.wikipedia.org": itertools.repeat([PUBLIC])})
    with pytest.raises(FetchError, match="NIGHTDESK_CONTACT_EMAIL"):
        mock.fetch("https://en.wikipedia.org/wiki/Owl")
