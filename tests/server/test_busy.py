import asyncio

import httpx
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from nightdesk.deployments import busy


def post_to_a_server_that_is_busy(times):
    bodies = []

    async def echo(request):
        bodies.append(await request.body())
        if len(bodies) <= times:
            raise BlockingIOError
        return Response(bodies[-1], 201)

    app = Starlette(
        routes=[Route("/", echo, methods=["POST"])], exception_handlers={Exception: lambda *_: Response("", 503)}
    )
    transport = httpx.ASGITransport(busy.RetryWhenBusy(app), raise_app_exceptions=False)
    response = asyncio.run(httpx.AsyncClient(transport=transport).post("http://127.0.0.1/", content=b"run"))
    return response.status_code, response.content, bodies


def test_a_request_that_meets_a_locked_database_is_tried_again_with_its_body():
    assert post_to_a_server_that_is_busy(2) == (201, b"run", [b"run"] * 3)


def test_a_server_that_stays_busy_says_so_in_the_end(monkeypatch):
    monkeypatch.setattr(busy, "PATIENCE_SECONDS", 0.1)
    assert post_to_a_server_that_is_busy(1000)[0] == 503
