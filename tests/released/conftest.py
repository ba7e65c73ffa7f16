import json
from pathlib import Path

import pytest

from tests.released import archive, scenario

FIRST = Path(__file__).with_name("v1")
RELEASED = json.loads((FIRST / "interface.json").read_text(encoding="utf-8"))


@pytest.fixture
def stored(root, tmp_path, model, web, scholar):
    """The project and the home as the release left them, with the services that it used."""
    scenario.add_papers(scholar)
    archive.unpack(FIRST, tmp_path, {"{web}": web.url, "{scholar}": scholar.url})
    return root
