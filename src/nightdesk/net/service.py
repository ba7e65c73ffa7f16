"""Polite HTTP for the scholarly services: a gap between requests, the pauses that they ask for, and a day's cache."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import httpx

from nightdesk.errors import Deferred, NightdeskError, SetupError, Throttled, TransientError
from nightdesk.net.client import BodyTooLarge, HttpReply, RequestError, TimedOut, send
from nightdesk.net.headers import retry_after, user_agent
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
    """One service. Its calls block, so make them outside the event loop. Retrying is for the caller's task."""

    def __init__(self, project: Project, name: str, url: str, gap_seconds: float) -> None:
        self.project, self.name, self.url, self.gap_seconds = project, name, url, gap_seconds
        self.headers = {"user-agent": user_agent(project.user)}
        self.credentials: dict[str, str] = {}
        """Query parameters sent with every request."""
        self.throttle_statuses = {406, 429, 503}
        """arXiv throttles with each of these. A client may add its service's own."""
        self._cache = project.home / "cache" / "scholar"
        self._pause = project.home / "cache" / "pauses" / digest(name, url)

    def get(self, path: str, parameters: Parameters | None = None, limit: int = MAX_REPLY_BYTES) -> bytes | None:
        """The reply's body, or None if the service has no such thing."""
        url = httpx.URL(self.url + path).copy_merge_params({**(parameters or {}), **self.credentials})
        self._wait_for_rate_limit()
        for _ in range(_REDIRECTS):
            reply = self._send(url, limit)
            if not reply.redirect:
                self._raise_for_status(reply)
                self._obey_announced_limit(reply)
                return reply.body if reply.status == 200 else None
            if _site(reply.redirect) != _site(url):  # a key must not follow it
                break
            url = reply.redirect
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
        """What was stored under this key within a day."""
        path = self._cache / digest(self.url, key)
        with suppress(OSError):
            if time.time() - path.stat().st_mtime < DAY:
                return path.read_bytes()
        return None

    def remember(self, key: str, body: bytes) -> None:
        _prune(self._cache, int(time.time() // DAY))
        with suppress(SetupError):  # a cache that cannot be written costs only time
            write_file(self._cache / digest(self.url, key), body)

    def _wait_for_rate_limit(self) -> None:
        """Sit out the service's pause, then the gap since anyone's last request, on any machine."""
        while True:
            wait = self._paused_until() - time.time()
            if wait > LONGEST_WAIT_SECONDS:
                raise Deferred(f"{self.name} is throttling requests, and its pause lasts another {_span(wait)}.")
            if wait <= 0 and self.gap_seconds:
                wait = Leases.of(self.project).try_pace(f"scholar:{self.url}", self.gap_seconds)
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

    def _send(self, url: httpx.URL, limit: int) -> HttpReply:
        timeout = httpx.Timeout(SILENCE_SECONDS).as_dict()
        request = httpx.Request("GET", url, headers=self.headers, extensions={"timeout": timeout})
        try:
            return asyncio.run(send(request, max_bytes=limit, seconds=WHOLE_REPLY_SECONDS))
        except BodyTooLarge as error:
            raise TooLarge(f"{self.name}'s reply is {error}.") from None
        except TimedOut as error:
            raise TransientError(f"{self.name} {error}: no whole answer came.") from None
        except RequestError as error:
            raise TransientError(f"{self.name} could not be reached at {self.url}: {error}.") from None

    def _raise_for_status(self, reply: HttpReply) -> None:
        """Lets through only a reply that has the thing, or says that there is none."""
        status = reply.status
        if status in self.throttle_statuses:
            wait = retry_after(reply.headers)
            if wait:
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

    def _obey_announced_limit(self, reply: HttpReply) -> None:
        """Crossref says in each reply how many requests it takes in an interval."""
        with suppress(KeyError, ValueError, ZeroDivisionError):
            interval = float(reply.headers["x-rate-limit-interval"].removesuffix("s"))
            gap = interval / int(reply.headers["x-rate-limit-limit"])
            if gap > self.gap_seconds:
                self._pause_for(min(gap, DAY))


def _site(url: httpx.URL) -> tuple[str, list[str], int | None]:
    """What two addresses of one site share. Subdomains may differ."""
    is_ip_address = url.host.replace(".", "").isdigit()
    return url.scheme, [url.host] if is_ip_address else url.host.split(".")[-2:], url.port


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"


@cache
def _prune(folder: Path, _day: int) -> None:
    """Drop what has expired, once a day in each process."""
    for path in folder.glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > DAY:
                path.unlink()
