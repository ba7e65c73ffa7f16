"""Fetches pages politely, within limits, and from public addresses only."""

import asyncio
import ssl
import time
import zlib
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TypeVar

import httpx
from protego import Protego

from nightdesk.errors import NightdeskError
from nightdesk.net.addresses import Resolver, addresses_of, is_allowed, is_public, look_up
from nightdesk.settings.schema import UserConfig
from nightdesk.text import one_line

Result = TypeVar("Result")

AGENT = "nightdesk"
_ACCEPT = "text/html,application/xhtml+xml,application/pdf,text/markdown,text/plain;q=0.9,*/*;q=0.1"
_ROBOTS_BYTES = 500 * 1024  # what RFC 9309 asks a crawler to read


class FetchError(NightdeskError):
    """A page could not be had. Unless it is `gone`, that says nothing about the page: we could not look."""

    def __init__(self, url: str, reason: str, *, status: int | None = None, passing: bool = False) -> None:
        super().__init__(f"{one_line(url, 300)}: {reason}")
        self.reason, self.status = reason, status
        self.gone = status in (404, 410)
        self.passing = passing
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
    """For one page in all: robots.txt, every redirect and the body, but not the wait for its turn."""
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
        self._turns = asyncio.Semaphore(self._limits.at_once)
        self._host_turns: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(self._limits.per_host))
        self._robots_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._robots: dict[str, Protego] = {}

    async def fetch(self, url: str) -> Fetched:
        """Raises FetchError, and nothing else."""
        try:
            async with self._turns:
                return await self._follow(_parse(url), _Clock(self._limits.seconds), obey_robots=True)
        except FetchError as error:
            raise FetchError(url, error.reason, status=error.status, passing=error.passing) from None
        except TimeoutError:
            raise FetchError(url, f"no whole answer within {self._limits.seconds:g} s", passing=True) from None
        except (httpx.InvalidURL, ValueError) as error:
            raise FetchError(url, f"not a valid address ({one_line(str(error), 100)})") from None
        except (httpx.HTTPError, OSError) as error:
            cause = one_line(str(error), 100) or type(error).__name__
            raise FetchError(url, f"could not be reached ({cause})", passing=True) from None

    async def _follow(self, url: httpx.URL, clock: "_Clock", *, obey_robots: bool) -> Fetched:
        for _ in range(self._limits.redirects + 1):
            addresses = await clock.run(self._checked_addresses(url))
            if obey_robots and not (await self._rules(url, clock)).can_fetch(str(url), AGENT):
                raise FetchError(str(url), "the site's robots.txt forbids fetching it")
            async with self._host_turns[url.host]:
                answer = await clock.run(self._get(url, addresses))
            if isinstance(answer, Fetched):
                return answer
            url = _parse(str(url.join(answer)))
        raise FetchError(str(url), f"more than {self._limits.redirects} redirects")

    async def _checked_addresses(self, url: httpx.URL) -> list[str]:
        addresses = await addresses_of(url.raw_host.decode(), self._resolve)
        if not is_allowed(url, self._user.allow_hosts) and not all(map(is_public, addresses)):
            advice = f"To allow it, add {url.host} to NIGHTDESK_ALLOW_HOSTS"
            raise FetchError(str(url), f"refused, as {url.host} is a private or loopback address. {advice}")
        return addresses

    async def _rules(self, url: httpx.URL, clock: "_Clock") -> Protego:
        """As RFC 9309 has it: no robots.txt allows everything, and one that the server fails to give allows nothing."""
        robots = url.copy_with(raw_path=b"/robots.txt")
        lock = self._robots_locks[str(robots)]
        await clock.run(lock.acquire())
        try:
            if str(robots) not in self._robots:
                self._robots[str(robots)] = Protego.parse(await self._robots_text(robots, clock))
        finally:
            lock.release()
        return self._robots[str(robots)]

    async def _robots_text(self, robots: httpx.URL, clock: "_Clock") -> str:
        try:
            fetched = await self._follow(robots, clock, obey_robots=False)
        except FetchError as error:
            if error.passing:
                raise FetchError(str(robots), f"{error.reason} for robots.txt", passing=True) from None
            return ""
        return fetched.body[:_ROBOTS_BYTES].decode("utf-8-sig", errors="replace")

    async def _get(self, url: httpx.URL, addresses: list[str]) -> Fetched | str:
        """The page, or where it redirects to."""
        for address in addresses[:-1]:
            try:
                return await self._get_from(url, address)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await self._get_from(url, addresses[-1])

    async def _get_from(self, url: httpx.URL, address: str) -> Fetched | str:
        """Connects to the address that was checked, not to the name, which a second look-up could point elsewhere."""
        headers = {
            "Host": url.netloc.decode(),
            "User-Agent": user_agent(self._user),
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip",
        }
        extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": self._limits.seconds / 3}}
        request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
        async with self._transport or httpx.AsyncHTTPTransport(verify=tls_context()) as transport:
            response = await transport.handle_async_request(request)
            try:
                return await self._read(url, response)
            finally:
                await response.aclose()

    async def _read(self, url: httpx.URL, response: httpx.Response) -> Fetched | str:
        if response.has_redirect_location:
            return response.headers["location"]
        if not response.is_success:
            status = response.status_code
            raise FetchError(str(url), f"HTTP {status}", status=status, passing=status >= 500 or status in (408, 429))
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        return Fetched(str(url), await read_body(response, self._limits.size), media_type, response.charset_encoding)


async def read_body(response: httpx.Response, limit: int) -> bytes:
    """Decompresses by hand, as httpx would inflate a whole chunk, however large it grows."""
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding in ("br", "zstd", "compress"):
        raise FetchError("The reply", f"sent as {encoding}, which was not asked for")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    body, sent = bytearray(), 0
    assert isinstance(response.stream, httpx.AsyncByteStream)
    async for chunk in response.stream:
        sent += len(chunk)
        try:
            body += inflater.decompress(chunk, limit + 1 - len(body)) if inflater else chunk
        except zlib.error:
            raise FetchError("The reply", "its compressed body is corrupt") from None
        if max(sent, len(body)) > limit:
            raise FetchError("The reply", f"larger than the limit of {limit / 2**20:g} MB")
    if inflater and sent and not inflater.eof:
        raise FetchError("The reply", "its body was cut short", passing=True)
    return bytes(body)


def user_agent(user: UserConfig) -> str:
    contact = f"; {one_line(user.contact_email).encode('ascii', 'ignore').decode()}" if user.contact_email else ""
    return f"{_product()} (research assistant{contact})"


@cache
def _product() -> str:
    return f"{AGENT}/{version('nightdesk')}"


@cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _parse(written: str) -> httpx.URL:
    url = httpx.URL(written.strip())
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host or (url.port or 0) > 65535:
        raise FetchError(written, "not a valid http:// or https:// address")
    return url.copy_with(fragment=None, userinfo=b"")


class _Clock:
    """A page's time limit, which runs only while the page is being worked on."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds

    async def run(self, work: Awaitable[Result]) -> Result:
        started = time.monotonic()
        try:
            return await asyncio.wait_for(work, self._left)
        finally:
            self._left -= time.monotonic() - started
