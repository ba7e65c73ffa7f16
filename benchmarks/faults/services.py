"""The model, paid search and arXiv on loopback, failing as a trial's dice say."""

import json
import threading
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

from nightdesk.text import digest
from tests.support.batches import BatchServer
from tests.support.loopback import Response
from tests.support.model import Say, error
from tests.support.providers import ChatServer, ResponsesServer
from tests.support.scholar import Scholar
from tests.support.web import Web

FAULTS = ("429", "529", "cut")
PROVIDERS = {"Anthropic": BatchServer, "OpenAI": ResponsesServer, "a compatible server": ChatServer}
_PAID_PATHS = ("/messages", "/batches", "/responses", "/completions")


@dataclass(frozen=True)
class Weather:
    """How the services behave during one attempt. Model calls are numbered from 0."""

    share_failing: float = 0
    outage: str | None = None
    """One of FAULTS, for every model call from `call` on. Or `kill`: the command dies once that call is billed."""
    call: int = 0


class Services(ExitStack):
    def __init__(self, dice, provider):
        super().__init__()
        self.model, self.web, self.arxiv = map(self.enter_context, (PROVIDERS[provider](), Web(), Scholar()))
        self.model.override = _look_once_more
        self.struck = Counter()
        self._dice, self._lock = dice, threading.Lock()
        self.begin(Weather(), None)
        for name in ("model", "web", "arxiv"):
            self._make_unreliable(name, getattr(self, name))

    @property
    def variables(self):
        only_arxiv = {"NIGHTDESK_PAPER_SOURCES": "arxiv"}
        named = getattr(self.model, "model", None)
        models = {"NIGHTDESK_LEAD_MODEL": named, "NIGHTDESK_READER_MODEL": named} if named else {}
        return models | self.model.variables | self.web.variables("tavily") | self.arxiv.environment | only_arxiv

    @property
    def user_config(self):
        return getattr(self.model, "config", "")

    @property
    def bill(self):
        return self.model.bill + self.web.bill

    def begin(self, weather, kill):
        self._weather, self._kill, self._calls = weather, kill, 0

    def _make_unreliable(self, name, server):
        usual = server.respond

        def respond(request):
            fault = self._roll(request)
            if fault in ("429", "529"):
                return error(int(fault), "Busy", {"retry-after": "0"})
            response = usual(request)  # billed, though it may never arrive
            if fault == "kill":
                self._kill()
            return _cut(response) if fault == "cut" else response

        server.respond = respond

    def _roll(self, request):
        weather, fault = self._weather, None
        with self._lock:
            if self._dice.random() < weather.share_failing:
                fault = self._dice.choice(FAULTS)
            if request.method == "POST" and request.path.endswith(_PAID_PATHS):
                if weather.outage and self._calls >= weather.call:
                    fault = weather.outage
                self._calls += 1
            if fault in FAULTS:
                self.struck[f"replies: {fault}"] += 1
        return fault


def _cut(response):
    body = response.body if isinstance(response.body, str) else json.dumps(response.body)
    whole = body.encode()
    return Response(iter([whole[: len(whole) // 2]]), response.status, {"content-length": len(whole)})


def _look_once_more(call):
    """A gatherer that may search does so once, so that a run can also stop in the middle of a conversation."""
    tools = [tool.get("function", tool) for tool in call.body.get("tools", [])]
    for tool in tools if call.turn == 1 else []:
        if "query" in (tool.get("input_schema") or tool["parameters"])["properties"]:
            use = {"type": "tool_use", "id": f"toolu_{digest(call.fingerprint)}", "name": tool["name"]}
            return Say([use | {"input": {"query": "order notes"}}], "tool_use")
    return None
