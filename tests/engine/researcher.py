"""The real loop, ledger and model client, with Prefect left out so that a run takes a fraction of a second."""

import asyncio
import json
import re
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from nightdesk.code.request import code_options, code_request
from nightdesk.engine.request import Result
from nightdesk.flows.investigation import investigate
from nightdesk.library.follow_up import follow_up_request
from nightdesk.report.evidence_file import read_evidence
from nightdesk.settings.project import load_project
from nightdesk.tasks import steps
from nightdesk.web.request import web_options, web_request
from tests.support.shop import QUESTION, make_shop


@dataclass
class Outcome:
    result: Result
    root: Path

    @property
    def path(self):
        assert self.result.report, self.result.message
        return self.root / self.result.report

    @property
    def report(self):
        return self.path.read_text()

    @property
    def body(self):
        return re.split(r"\n## (?:Sources|Methodology|Research Methodology)", self.report)[0]

    @property
    def record(self):
        return read_evidence(self.path)

    @property
    def state(self):
        return json.loads(self.path.with_name("state.json").read_text())


class Researcher:
    def __init__(self, root):
        self._root = make_shop(root)

    def code(self, question=QUESTION, writer="claude", **settings):
        project = load_project(self._root)
        return self.run(code_request(project, question, code_options(project, question), writer=writer, **settings))

    def web(self, question, mode="standard", sources=("docs",), writer="claude", **settings):
        project = load_project(self._root)
        options = web_options(project, question, mode=mode, sources=sources)
        return self.run(web_request(project, question, options, writer=writer, **settings))

    def follow_up(self, parent, question, writer="claude"):
        return self.run(follow_up_request(load_project(self._root), parent.path, question, writer=writer))

    def run(self, request):
        return Outcome(asyncio.run(investigate(load_project(self._root), request)), self._root)


def leave_out_prefect(monkeypatch):
    async def nothing(*_, **__):
        pass

    for name in ("survey", "recall", "plan", "gather", "assess", "write", "verify", "publish"):
        monkeypatch.setattr(steps, name, getattr(steps, name).fn)
    for name in ("loop.show_markdown", "loop.ProgressBar.move", "investigation._show", "investigation.show_report"):
        monkeypatch.setattr(f"nightdesk.flows.{name}", nothing)
    monkeypatch.setattr("nightdesk.flows.investigation.slot", lambda _: nullcontext())
