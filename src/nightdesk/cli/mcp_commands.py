"""Runs nightdesk's own commands for the MCP server, so that an agent gets just what a user would."""

import json
import re
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from nightdesk.errors import InputError, NightdeskError
from nightdesk.processes import DETACHED
from nightdesk.settings.project import Project


class Commands:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._started: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, *arguments: str) -> Any:
        """A command's JSON. Raises its error."""
        done = subprocess.run(self._line(arguments), stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise NightdeskError(said.rpartition("Error: ")[2])
        return json.loads(done.stdout)

    def start(self, *arguments: str) -> str:
        """Start a command that outlives this server, and return an id for `status`."""
        run_id = uuid.uuid4().hex[:12]
        log, output = self._files(run_id)
        log.parent.mkdir(exist_ok=True)
        with log.open("wb") as errors, output.open("wb") as results:
            process = subprocess.Popen(
                self._line(arguments), stdin=subprocess.DEVNULL, stdout=results, stderr=errors, **DETACHED
            )
        log.with_suffix(".pid").write_text(str(process.pid))
        self._started[run_id] = process
        return run_id

    def status(self, run_id: str) -> dict[str, Any]:
        log, output = self._files(run_id)
        if not re.fullmatch("[0-9a-f]{12}", run_id) or not log.exists():
            raise InputError(f"No research has the id {run_id[:40]!r}. Use the one that start_research gave.")
        is_running = self._is_running(run_id, log.with_suffix(".pid"))
        progress = log.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
        try:
            result: dict[str, Any] = json.loads(output.read_bytes())
        except ValueError:
            died = {"status": "failed", "message": "Its process died. Start the same research again, and it resumes."}
            result = {"status": "running", "progress": progress} if is_running else died
        return result | {"run_id": run_id}

    def _is_running(self, run_id: str, pid_file: Path) -> bool:
        if process := self._started.get(run_id):
            return process.poll() is None
        import psutil

        try:
            return "nightdesk" in psutil.Process(int(pid_file.read_text())).cmdline()
        except (psutil.Error, OSError, ValueError):
            return False

    def _files(self, run_id: str) -> tuple[Path, Path]:
        folder = self._project.state_dir() / "mcp"
        return folder / f"{run_id}.log", folder / f"{run_id}.json"

    def _line(self, arguments: tuple[str, ...]) -> list[str]:
        safe = [argument.replace("\0", " ") for argument in arguments]
        return [sys.executable, "-P", "-m", "nightdesk", "-C", str(self._project.root), "--json", *safe]
