"""Polite HTTP for the scholarly services: turns, timeouts, `Retry-After`, size limits and a day's cache."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx

from nightdesk.errors import Deferred, NightdeskError, SetupError, Throttled, TransientError
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.storage.leases import Leases
from nightdesk.text import digest

SILENCE_SECONDS = 30.0
WHOLE_REPLY_SECONDS = 180.0
LONGEST_WAIT_SECONDS = 30.0
"""A longer `Retry-After` is not sat out: the work waits for a later run."""
MAX_REPLY_BYTES = 20 * 2**20
DAY = 86_400
_REDIRECTS = 4

Parameters = Mapping[str, str | int]


class Refused(NightdeskError):
    """The service will not answer this request, however often it is asked."""


class TooLarge(Refused):
    """The reply is past its limit."""


class Service:
    """One service. Its calls block, and never retry: that is for the caller's task."""

    def __init__(self, project: Project, name: str, url: str, gap_seconds: float) -> None:
        self.project, self.name, self.url, self.gap_seconds = project, name, url, gap_seconds
        contact = f"; mailto:{project.user.contact_email}" if project.user.contact_email else ""
        self.headers = {"user-agent": f"nightdesk/{version('nightdesk')} (research tool{contact})"}
        self.credentials: dict[str, str] = {}
        """Query parameters sent with every request."""
        self._cache = project.home / "cache" / "scholar"
        self._pause = project.home / "cache" / "pauses" / digest(name, url)

    def get(self, path: str, parameters: Parameters | None = None, limit: int = MAX_REPLY_BYTES) -> bytes | None:
        """The reply's body, or None if the service has no such thing."""
        url = httpx.URL(self.url + path).copy_merge_params({**(parameters or {}), **self.credentials})
        self._wait_turn()
        with self._client() as client:
            for _ in range(_REDIRECTS):
                with client.stream("GET", url) as reply:
                    if not reply.next_request:
                        return self._body(reply, limit) if self._is_found(reply) else None
                    if _site(reply.next_request.url) != _site(url):  # a key must not follow it
                        break
                    url = reply.next_request.url
        raise Refused(f"{self.name} redirects to another site, or without end. Check its address, {self.url}.")

    def json(self, path: str, parameters: Parameters | None = None) -> dict[str, Any]:
        """A JSON object, from the cache if it was fetched within a day. Empty if there is no such thing."""
        key = f"{path} {parameters}"
        kept = self.recall(key)
        body = kept or self.get(path, parameters)
        if body is None:
            return {}
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(body), dict):
                if not kept:
                    self.remember(key, body)
                return found
        raise TransientError(f"{self.name} answered with an error page instead of data.")

    def recall(self, key: str) -> bytes | None:
        path = self._cache / digest(self.url, key)
        with suppress(OSError):
            if time.time() - path.stat().st_mtime < DAY:
                return path.read_bytes()
        return None

    def remember(self, key: str, body: bytes) -> None:
        _prune(self._cache, int(time.time() // DAY))
        with suppress(SetupError):  # a cache that cannot be written costs only time
            write_file(self._cache / digest(self.url, key), body)

    def _wait_turn(self) -> None:
        """Sit out the service's pause, then the gap since anyone's last request, on any machine."""
        while True:
            if (wait := self._paused_until() - time.time()) > LONGEST_WAIT_SECONDS:
                raise Deferred(f"{self.name} is throttling requests, and its pause lasts another {_span(wait)}.")
            if wait <= 0 and self.gap_seconds:
                wait = Leases.of(self.project).try_turn(f"scholar:{self.url}", self.gap_seconds)
            if wait <= 0:
                return
            time.sleep(wait)

    def _paused_until(self) -> float:
        with suppress(OSError, ValueError):
            return float(self._pause.read_text())
        return 0

    def _pause_for(self, seconds: float) -> None:
        with suppress(SetupError):
            write_file(self._pause, str(time.time() + seconds))

    @contextmanager
    def _client(self) -> Iterator[httpx.Client]:
        try:
            with httpx.Client(headers=self.headers, timeout=SILENCE_SECONDS, verify=_certificates()) as client:
                yield client
        except httpx.TimeoutException:
            raise TransientError(f"{self.name} timed out: no answer in {SILENCE_SECONDS:g} s.") from None
        except httpx.HTTPError as error:
            raise TransientError(f"{self.name} could not be reached at {self.url}: {error}.") from None

    def _is_found(self, reply: httpx.Response) -> bool:
        status = reply.status_code
        if status in (406, 429, 503):  # arXiv throttles with each of these
            if wait := _retry_after(reply.headers.get("retry-after", "")):
                self._pause_for(wait)
            asked = f" and asks for a pause of {_span(wait)}" if wait else ""
            message = f"{self.name} is throttling requests (HTTP {status}){asked}."
            raise Deferred(message) if wait > LONGEST_WAIT_SECONDS else Throttled(message, wait)
        if status in (401, 403):
            raise TransientError(f"{self.name} denies access (HTTP {status}). If you set a key for it, check the key.")
        if status >= 500 or status == 408:
            raise TransientError(f"{self.name} has a fault (HTTP {status}).")
        if status not in (200, 404, 410):
            raise Refused(f"{self.name} refused the request (HTTP {status}).")
        with suppress(KeyError, ValueError, ZeroDivisionError):  # Crossref announces its limit
            interval = float(reply.headers["x-rate-limit-interval"].removesuffix("s"))
            if (gap := interval / int(reply.headers["x-rate-limit-limit"])) > self.gap_seconds:
                self._pause_for(min(gap, DAY))
        return status == 200

    def _body(self, reply: httpx.Response, limit: int) -> bytes:
        body, deadline = bytearray(), time.monotonic() + WHOLE_REPLY_SECONDS
        for chunk in reply.iter_bytes():
            body += chunk
            if len(body) > limit:
                raise TooLarge(f"{self.name}'s reply is larger than the limit of {limit / 2**20:g} MB.")
            if time.monotonic() > deadline:
                raise TransientError(f"{self.name} timed out: its reply took more than {WHOLE_REPLY_SECONDS:g} s.")
        return bytes(body)


_certificates = cache(httpx.create_ssl_context)


def _site(url: httpx.URL) -> tuple[str, list[str], int | None]:
    named = not url.host.replace(".", "").isdigit()
    return url.scheme, url.host.split(".")[-2:] if named else [url.host], url.port


def _retry_after(header: str) -> float:
    """Seconds, from a number or a date."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        seconds = float(header) if header[:1].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    return min(max(seconds, 0), DAY)


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"


@cache
def _prune(folder: Path, _day: int) -> None:
    """Drop what has expired, once a day in each process."""
    for path in folder.glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > DAY:
                path.unlink()
