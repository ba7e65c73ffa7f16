"""How the MCP server words a run's state."""

import json
import sys
from pathlib import Path

import pytest

from nightdesk.cli.mcp_commands import Commands
from nightdesk.errors import InputError
from nightdesk.room.runs import Runs
from tests.support.processes import wait_for


def test_a_run_whose_process_died_says_how_to_resume_even_to_a_later_server(project, monkeypatch):
    waits_then_dies = "import pathlib, time\nwhile not pathlib.Path('end').exists(): time.sleep(0.02)"
    monkeypatch.setattr(Runs, "_command", lambda *_: [sys.executable, "-c", waits_then_dies])
    run_id = Commands(project).start("code")
    try:
        assert Commands(project).status(run_id) == {"status": "running", "progress": "", "run_id": run_id}
    finally:
        Path("end").touch()
    wait_for(lambda: Commands(project).status(run_id)["status"] == "failed", pause=0.05)
    assert "Start the same research again" in Commands(project).status(run_id)["message"]


def test_an_id_from_the_first_release_still_gives_its_result(project):
    (project.state_dir() / "mcp").mkdir()
    (project.state_dir() / "mcp/0123456789ab.json").write_text(json.dumps({"status": "complete"}))
    assert Commands(project).status("0123456789ab") == {"status": "complete", "run_id": "0123456789ab"}
    for unknown in ("0123456789ac", "../mcp/0123456789ab"):
        with pytest.raises(InputError, match="No research has the id"):
            Commands(project).status(unknown)
