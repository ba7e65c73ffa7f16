import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.shop import QUESTION, make_shop


@dataclass
class Research:
    code: int
    err: str
    result: dict
    root: Path

    @property
    def report(self):
        return (self.root / self.result["report"]).read_text()

    @property
    def folder(self):
        return max(self.root.glob("agents/sessions/*/research/*"), key=lambda path: path.stat().st_mtime_ns)

    def file(self, name):
        return json.loads((self.folder / name).read_text())


@pytest.fixture
def research(cli, root, prefect_server):
    """Runs `nightdesk code` on the shop."""
    make_shop(root)

    def run(*flags, question=QUESTION):
        ran = cli("code", question, "--json", *flags)
        return Research(ran.code, ran.err, ran.json(), root)

    return run
