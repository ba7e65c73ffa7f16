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

from nightdesk.errors import NightdeskError
from nightdesk.net.addresses import Resolver, addresses_of, is_allowed, is_public, look_up
from nightdesk.net.client import BadBody, HttpReply, NotConnected, RequestError, _read_body, send, tls_context
from nightdesk.net.headers import PRODUCT, user_agent
from nightdesk.settings.schema import UserConfig
from nightdesk.text import one_line

Result = TypeVar("Result")

read_body = _read_body
__all__ = ["FetchError", "FetchLimits", "Fetched", "Fetcher", "read_body", "tls_context", "user_agent"]

_ACCEPT = "text/html,application/xhtml+xml,application/pdf,text/markdown,text/plain;q=0.9,*/*;q=0.1"
_ROBOTS_BYTES = 500 * 1024  # what RFC 9309 asks a crawler to read


class FetchError(NightdeskError):
    """A page could not be had. Unless it is `gone`, that says nothing about the page: we could not look."""

    def __init__(self, url: str, reason: str, *, status: int | None = None, transient: bool = False) -> None:
        super().__init__(f"{one_line(url, 300)}: {reason}")
        self.reason, self.status = reason, status
        self.gone = status in (404, 410)
        self.transient = transient
        """Whether trying again later might help."""
        self.passing = transient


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
            raise FetchError(url, f"no whole answer within {self._limits.seconds:g} s", transient=True) from None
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
            addresses = await time_left.run(self._checked_addresses(url))
            if obey_robots and not (await self._rules(url, time_left)).can_fetch(str(url), PRODUCT):
                raise FetchError(str(url), "the site's robots.txt forbids fetching it")
            async with self._host_slots[url.host]:
                reply = await time_left.run(self._get(url, addresses))
            if not reply.redirect:
                return _page(url, reply)
            url = _parse(str(url.join(reply.headers["location"])))
        raise FetchError(str(url), f"more than {self._limits.redirects} redirects")

    async def _checked_addresses(self, url: httpx.URL) -> list[str]:
        addresses = await addresses_of(url.raw_host.decode(), self._resolve)
        if not is_allowed(url, self._user.allow_hosts) and not all(map(is_public, addresses)):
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
        headers = {"Host": url.netloc.decode(), "User-Agent": user_agent(self._user), "Accept": _ACCEPT}
        extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": self._limits.seconds / 3}}
        request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
        transport = self._transport or httpx.AsyncHTTPTransport(verify=tls_context())
        return await send(request, max_bytes=self._limits.size, transport=transport)


def _page(url: httpx.URL, reply: HttpReply) -> Fetched:
    status = reply.status
    if not httpx.codes.is_success(status):
        raise FetchError(str(url), f"HTTP {status}", status=status, transient=status >= 500 or status in (408, 429))
    return Fetched(str(url), reply.body, reply.media_type, reply.charset)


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
