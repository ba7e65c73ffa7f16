"""Lets only its owner's browser into the room, which shows private code and can spend money."""

import secrets
from collections.abc import Callable
from http import HTTPStatus

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
COOKIE_SECONDS = 90 * 86_400
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache, private",
}


class Guard(BaseHTTPMiddleware):
    """Checks the Host, the token and, for a change, the Origin. `locked_page` is what a stranger sees."""

    def __init__(self, app: ASGIApp, token: str, cookie: str, locked_page: Callable[[], Response]) -> None:
        super().__init__(app)
        self._token, self._cookie, self._locked_page = token, cookie, locked_page

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._intercept(request) or await call_next(request)
        response.headers.update(HEADERS)
        return response

    def _intercept(self, request: Request) -> Response | None:
        """The answer to a request that may not go on to its page."""
        host = request.headers.get("host", "")
        # A site can point its own name at 127.0.0.1. Any port will do, so that an SSH tunnel works.
        if host.partition(":")[0] not in LOOPBACK_NAMES:
            return PlainTextResponse("The reading room answers only at 127.0.0.1 or localhost.", HTTPStatus.FORBIDDEN)
        if request.method not in ("GET", "HEAD") and request.headers.get("origin") != f"http://{host}":
            return PlainTextResponse("Only the reading room's own pages may change anything.", HTTPStatus.FORBIDDEN)
        if request.url.path.startswith("/static/"):
            return None
        if request.method == "GET" and self._is_token(request.query_params.get("token", "")):
            return self._sign_in(request)
        if not self._is_token(request.cookies.get(self._cookie, "")):
            return self._locked_page()
        return None

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self._token.encode())

    def _sign_in(self, request: Request) -> Response:
        """Moves the token from the address, which people copy, into a cookie."""
        response = RedirectResponse(request.url.remove_query_params("token"), HTTPStatus.SEE_OTHER)
        response.set_cookie(self._cookie, self._token, COOKIE_SECONDS, httponly=True, samesite="lax")
        return response
