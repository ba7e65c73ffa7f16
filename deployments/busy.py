"""Spares clients the long back-off that follows a moment's contention in the local server's SQLite database.

A Prefect transaction that reads and then writes fails at once if another writes meanwhile. The server answers 503,
and the client sleeps 2, 4, 8... seconds before sending the same request again. Here it is tried again within moments.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, MutableMapping
from http import HTTPStatus
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
ASGIApp = Callable[[Scope, Receive, Send], Awaitable[None]]

PATIENCE_SECONDS = 15
PAUSE_SECONDS = 0.03


class RetryWhenBusy:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        body: list[Message] = []
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if await self._answered(scope, _replaying(body, receive), send):
                return None
            await asyncio.sleep(PAUSE_SECONDS)
        return await self._app(scope, _replaying(body, receive), send)

    async def _answered(self, scope: Scope, receive: Receive, send: Send) -> bool:
        busy = False

        async def unless_busy(message: Message) -> None:
            nonlocal busy
            busy = busy or message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
            if not busy:
                await send(message)

        try:
            await self._app(dict(scope), receive, unless_busy)
        except Exception:  # Starlette answers first, and then raises what it answered to
            if not busy:
                raise
        return not busy


def _replaying(body: list[Message], receive: Receive) -> Receive:
    """Gives what earlier attempts have read, and then reads on."""
    earlier = iter(list(body))

    async def replay() -> Message:
        if (message := next(earlier, None)) is None:
            body.append(message := await receive())
        return message

    return replay
