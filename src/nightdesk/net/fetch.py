"""Fetches pages politely, within limits, and from public addresses only."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import httpx
from protego import Protego

from nightdesk.errors import NightdeskError, SetupError
from nightdesk.net.addresses import Resolver, addresses_of, is_allowed, is_local_name, is_public, look_up
from nightdesk.net.client import BadBody, HttpReply, NotConnected, RequestError, send, through
from nightdesk.net.headers import PRODUCT, user_agent
from nightdesk.net.proxies import proxy_for, tls_context
from nightdesk.settings.schema import UserConfig
from nightdesk.text import one_line

Result = TypeVar("Result")

_ACCEPT = "text/html,application/xhtml+xml,application/pdf,text/markdown,text/plain;q=0.9,*/*;q=0.1"
_WIKIMEDIA = (".wikipedia.org", ".wikimedia.org", ".wiktionary.org", ".wikidata.org", ".wikibooks.org")
_ROBOTS_BYTES = 500 * 1024  # what RFC 9309 asks a crawler to read


class FetchError(NightdeskError):
    """A page could not be had. Unless it is `gone`, that says nothing about the page: we could not look."""

    def __init__(self, url: str, reason: str, *, status: int | None = None, transient: bool = False) -> None:
        super().__init__(f"{one_line(url, 300)}: {reason}")
        self.reason, self.status = reason, status
        self.gone = status in (404, 410)
        self.transient = transient
        """Whether trying again later might help."""


@dataclass(frozen=True)
class Fetched:
    url: str
    """After redirects."""
    body: bytes
    media_type: str = ""
    charset: str | None = None


@dataclass(frozen=True)
class FetchLimits:
    seconds: float = 30
    """For one page in all: robots.txt, every redirect and the body, but not the wait for a free slot."""
    redirects: int = 5
    size: int = 30 * 2**20
    """Bytes, both as sent and after decompression."""
    per_host: int = 2
    at_once: int = 8


class Fetcher:
    """Holds no connection between pages, so it needs no closing. Use it within one event loop."""

    def __init__(
        self,
        user: UserConfig,
        limits: FetchLimits | None = None,
        transport: httpx.AsyncBaseTransport | None = None,
        resolve: Resolver = look_up,
    ) -> None:
        self._user, self._limits, self._transport, self._resolve = user, limits or FetchLimits(), transport, resolve
        self._headers = {"User-Agent": user_agent(user), "Accept": _ACCEPT}
        self._slots = asyncio.Semaphore(self._limits.at_once)
        self._host_slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(self._limits.per_host))
        self._robots_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._robots: dict[str, Protego] = {}

    async def fetch(self, url: str) -> Fetched:
        """The page at this address, after redirects. Raises FetchError, and nothing else."""
        try:
            async with self._slots:
                return await self._follow(_parse(url), _TimeLeft(self._limits.seconds), obey_robots=True)
        except FetchError as error:
            raise FetchError(url, error.reason, status=error.status, transient=error.transient) from None
        except TimeoutError:
            reason = f"no whole answer within {self._limits.seconds:g} s{through(proxy_for(url))}"
            raise FetchError(url, reason, transient=True) from None
        except SetupError as error:
            raise FetchError(url, str(error).rstrip("."), transient=True) from None
        except (httpx.InvalidURL, ValueError) as error:
            raise FetchError(url, f"not a valid address ({one_line(str(error), 100)})") from None
        except RequestError as error:
            reason = f"could not be reached ({error})" if error.transient else str(error)
            raise FetchError(url, reason, transient=error.transient) from None
        except OSError as error:  # its name could not be looked up
            cause = one_line(str(error), 100) or type(error).__name__
            raise FetchError(url, f"could not be reached ({cause})", transient=True) from None

    async def _follow(self, url: httpx.URL, time_left: "_TimeLeft", *, obey_robots: bool) -> Fetched:
        for _ in range(self._limits.redirects + 1):
            proxy = proxy_for(str(url))
            addresses = await time_left.run(self._checked_addresses(url, proxy))
            if obey_robots and not (await self._rules(url, time_left)).can_fetch(str(url), PRODUCT):
                raise FetchError(str(url), "the site's robots.txt forbids fetching it")
            async with self._host_slots[url.host]:
                reply = await time_left.run(self._get_by_proxy(url) if proxy else self._get(url, addresses))
            if not reply.redirect:
                return self._page(url, reply, proxy)
            url = _parse(str(url.join(reply.headers["location"])))
        raise FetchError(str(url), f"more than {self._limits.redirects} redirects")

    async def _checked_addresses(self, url: httpx.URL, proxy: str | None) -> list[str]:
        """The host's addresses, if we may fetch from it.

        Behind a proxy, often only the proxy can look names up. Then the name itself is all that we can judge.
        """
        try:
            addresses = await addresses_of(url.raw_host.decode(), self._resolve)
        except OSError:
            if not proxy:
                raise
            addresses = []
        is_private = not all(map(is_public, addresses)) if addresses else is_local_name(url.host)
        if is_private and not is_allowed(url, self._user.allow_hosts):
            advice = f"To allow it, add {url.host} to NIGHTDESK_ALLOW_HOSTS"
            raise FetchError(str(url), f"refused, as {url.host} is a private or loopback address. {advice}")
        return addresses

    async def _rules(self, url: httpx.URL, time_left: "_TimeLeft") -> Protego:
        """The site's robots.txt, read once. By RFC 9309 a missing one allows everything, and a 5xx nothing."""
        robots = url.copy_with(raw_path=b"/robots.txt")
        lock = self._robots_locks[str(robots)]
        await time_left.run(lock.acquire())
        try:
            if str(robots) not in self._robots:
                self._robots[str(robots)] = Protego.parse(await self._robots_text(robots, time_left))
        finally:
            lock.release()
        return self._robots[str(robots)]

    async def _robots_text(self, robots: httpx.URL, time_left: "_TimeLeft") -> str:
        try:
            fetched = await self._follow(robots, time_left, obey_robots=False)
        except FetchError as error:
            if error.transient:
                raise FetchError(str(robots), f"{error.reason} for robots.txt", transient=True) from None
            return ""
        except BadBody:
            return ""
        return fetched.body[:_ROBOTS_BYTES].decode("utf-8-sig", errors="replace")

    async def _get(self, url: httpx.URL, addresses: list[str]) -> HttpReply:
        """The reply of the first of the host's addresses that takes the connection."""
        for address in addresses[:-1]:
            with suppress(NotConnected):
                return await self._get_from(url, address)
        return await self._get_from(url, addresses[-1])

    async def _get_from(self, url: httpx.URL, address: str) -> HttpReply:
        """Connects to the address that was checked, not to the name, which a second look-up could point elsewhere."""
        headers = {"Host": url.netloc.decode(), **self._headers}
        extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": self._limits.seconds / 3}}
        request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
        transport = self._transport or httpx.AsyncHTTPTransport(verify=tls_context())
        return await send(request, max_bytes=self._limits.size, transport=transport)

    async def _get_by_proxy(self, url: httpx.URL) -> HttpReply:
        """The proxy is given the name, as its rules go by names. It looks the address up again itself."""
        request = httpx.Request("GET", url, headers=self._headers)
        return await send(request, max_bytes=self._limits.size, transport=self._transport)

    def _page(self, url: httpx.URL, reply: HttpReply, proxy: str | None) -> Fetched:
        status = reply.status
        if httpx.codes.is_success(status):
            return Fetched(str(url), reply.body, reply.media_type, reply.charset)
        reason = f"HTTP {status}{through(proxy)}"
        if status in (403, 429) and f".{url.host}".endswith(_WIKIMEDIA) and not self._user.contact_email:
            reason += ". This site wants to know who is asking: set NIGHTDESK_CONTACT_EMAIL"
        raise FetchError(str(url), reason, status=status, transient=status >= 500 or status in (408, 429))


def _parse(written: str) -> httpx.URL:
    url = httpx.URL(written.strip())
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host or (url.port or 0) > 65535:
        raise FetchError(written, "not a valid http:// or https:// address")
    return url.copy_with(fragment=None, userinfo=b"")


class _TimeLeft:
    """A page's time limit, which runs only while the page is being worked on."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds

    async def run(self, work: Awaitable[Result]) -> Result:
        started = time.monotonic()
        try:
            return await asyncio.wait_for(work, self._left)
        finally:
            self._left -= time.monotonic() - started
