"""The reading room as a web application: its routes, and what it says when a page cannot be shown."""

import logging
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from nightdesk.errors import InputError, NightdeskError
from nightdesk.room.guard import Guard
from nightdesk.room.pages import ask, library, papers, progress, queue, report, today, tracked
from nightdesk.room.render.html import render_page
from nightdesk.room.report_index import ReportIndex
from nightdesk.room.runs import Runs
from nightdesk.room.visit import Visit
from nightdesk.settings.project import load_project

log = logging.getLogger(__name__)

MAX_FORM_BYTES = 100_000
Handler = Callable[[Visit], Response]
ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/", today.show),
    ("GET", "/library", library.show),
    ("GET", "/reports/{name}", report.show),
    ("GET", "/reports/{name}/source/{evidence}", report.show_source),
    ("GET", "/reports/{name}/export", report.download),
    ("GET", "/reports/{name}/table", report.download_table),
    ("POST", "/reports/{name}/check", report.check_online),
    ("POST", "/reports/{name}/refresh", report.refresh),
    ("POST", "/reports/{name}/follow-up", report.follow_up),
    ("GET", "/papers", papers.show),
    ("POST", "/papers/run", papers.run),
    ("GET", "/review", papers.show_review),
    ("POST", "/review", papers.review),
    ("GET", "/queue", queue.show),
    ("POST", "/queue/run", queue.run),
    ("POST", "/queue/retry", queue.retry),
    ("GET", "/tracked", tracked.show),
    ("POST", "/tracked", tracked.add),
    ("POST", "/tracked/run", tracked.run),
    ("POST", "/tracked/remove", tracked.remove),
    ("GET", "/ask", ask.show),
    ("POST", "/ask", ask.submit),
    ("GET", "/runs/{id}", progress.show),
    ("POST", "/runs/{id}/cancel", progress.cancel),
    ("POST", "/runs/{id}/retry", progress.retry),
]


def create_app(root: Path, folder: Path, token: str) -> Starlette:
    """The room of the project at `root`. It keeps its own files in `folder`."""
    pages = _Pages(root, folder)
    static = Mount("/static", StaticFiles(packages=[("nightdesk.room", "static")]))
    cookie = f"nightdesk-{folder.name}"  # browsers share cookies among ports, so each project's has its own name
    return Starlette(
        routes=[*(pages.route(*each) for each in ROUTES), static],
        middleware=[Middleware(Guard, token=token, cookie=cookie, locked_page=_locked_page)],
        exception_handlers={HTTPException: pages.refusal},
    )


class _Pages:
    """Calls each page's handler in a thread, with the project's settings as they now are."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._log = root, folder / "log.txt"
        self._index, self._runs = ReportIndex(), Runs(folder / "runs", root)
        with suppress(NightdeskError):  # the first page will say what is wrong with the settings
            self._index.current(load_project(root))

    def route(self, method: str, path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            fields = await _form(request) if method == "POST" else request.query_params
            return await run_in_threadpool(self._answer, handler, fields, request)

        return Route(path, endpoint, methods=[method])

    def refusal(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        phrase = HTTPStatus(error.status_code).phrase
        message = "There is no page at this address." if error.detail == phrase else error.detail
        return self._error_page(error.status_code, phrase.capitalize(), message)

    def _answer(self, handler: Handler, fields: QueryParams, request: Request) -> Response:
        try:
            return handler(Visit(load_project(self._root), self._index, self._runs, fields, request.path_params))
        except HTTPException:
            raise
        except NightdeskError as error:
            status = HTTPStatus.BAD_REQUEST if isinstance(error, InputError) else HTTPStatus.SERVICE_UNAVAILABLE
            return self._error_page(status, "That did not work", str(error))
        except Exception:
            log.exception("%s could not be shown.", request.url.path)
            message = f"This is a fault in nightdesk. The details are in `{self._log}`."
            return self._error_page(HTTPStatus.INTERNAL_SERVER_ERROR, "This page could not be shown", message)

    def _error_page(self, status: int, heading: str, message: str) -> Response:
        page = render_page("error.html", project_name=self._root.name, heading=heading, message=message)
        return HTMLResponse(page, status)


def _locked_page() -> Response:
    return HTMLResponse(render_page("locked.html"), HTTPStatus.UNAUTHORIZED)


async def _form(request: Request) -> QueryParams:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "That is too much text. Go back and shorten it.")
    return QueryParams(body)
