"""A small HTTP server on loopback, for the doubles of outside services."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """`body` is text, bytes, JSON data, or a generator of bytes to stream."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Loopback:
    """Subclass it and write `respond`, or pass a function. Use it as a context manager."""

    def __init__(self, respond=None):
        if respond:
            self.respond = respond
        self.requests = []
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.double = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, length = urlsplit(self.path), int(self.headers.get("content-length", 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, self.rfile.read(length))
        if len(request.body) < length:  # the client was killed while sending
            return
        self.server.double.requests.append(request)
        with suppress(ConnectionError):
            self.send(self.server.double.respond(request))

    def do_POST(self):
        self.do_GET()

    def do_PATCH(self):
        self.do_GET()

    def send(self, response):
        body, headers = response.body, {"content-type": "text/html; charset=utf-8"}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"content-type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        if isinstance(body, bytes):
            headers["content-length"] = len(body)
        self.send_response(response.status)
        for name, value in (headers | {name.lower(): value for name, value in response.headers.items()}).items():
            self.send_header(name, str(value))
        self.end_headers()
        chunks: Iterable[bytes] = [body] if isinstance(body, bytes) else body
        for chunk in chunks:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
