"""Runs nightdesk's own commands for the MCP server, so that an agent gets just what a user would."""

import json
import re
from typing import Any

from nightdesk.errors import InputError
from nightdesk.room.runs import DIED, RunOrder, Runs
from nightdesk.settings.project import Project
from nightdesk.text import digest

_DIED = {"status": "failed", "message": "Its process died. Start the same research again, and it resumes."}


class Commands:
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._runs = Runs(project.home / "mcp" / digest(str(project.root), length=12), project.root, most_at_once=None)

    def run(self, *arguments: str) -> Any:
        """A command's JSON. Raises its error."""
        return self._runs.call(*arguments)

    def start(self, *arguments: str) -> str:
        """Start a command that outlives this server, and return an id for `status`."""
        return self._runs.start(RunOrder(title=arguments[0], arguments=list(arguments)))

    def status(self, run_id: str) -> dict[str, Any]:
        run = self._runs.get(run_id)
        if run is None:
            result = self._result_from_first_release(run_id)
        elif run.status == "running":
            result = {"status": "running", "progress": run.steps[-1] if run.steps else ""}
        else:
            result = _DIED if run.result.get("message") == DIED else run.result
        return result | {"run_id": run_id}

    def _result_from_first_release(self, run_id: str) -> dict[str, Any]:
        """That release kept each run's result in the project, under a shorter id."""
        path = self._root / ".nightdesk" / "mcp" / f"{run_id}.json"
        if not (re.fullmatch("[0-9a-f]{12}", run_id) and path.is_file()):
            raise InputError(f"No research has the id {run_id[:40]!r}. Use the one that start_research gave.")
        try:
            return dict(json.loads(path.read_bytes()))
        except ValueError:
            return _DIED
