"""Ten standard items, two at a time, beside the critical path of their model calls. Each call takes 3 s."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure
from nightdesk.server.local import LocalServer
from tests.support.model import ModelServer
from tests.support.web import Web

ITEMS, AT_ONCE, CALL_SECONDS = 10, 2, 3


def timed_run(folder, variables, questions):
    """The whole command's wall time, with the Prefect server already up."""
    project = Path(tempfile.mkdtemp(dir=folder))
    (project / "reports").mkdir()
    lines = "".join(f'- [ ] --standard "{question}"\n' for question in questions)
    (project / "reports" / "queue.md").write_text(f"budget: $50\n## Queued\n{lines}")
    command, started = [sys.executable, "-m", "nightdesk", "-C", project, "queue", "run"], time.monotonic()
    subprocess.run(command, env=variables, check=True, capture_output=True)
    return time.monotonic() - started


def run(data: Path) -> list[Figure]:
    questions = [f"How does SQLite handle concurrent writes in case {number}?" for number in range(ITEMS)]
    with tempfile.TemporaryDirectory() as folder, Web() as web, ModelServer() as model:
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "NIGHTDESK_"))
        }
        variables = inherited | web.variables() | model.variables
        variables |= {"NIGHTDESK_HOME": folder, "NIGHTDESK_STAGGER_SECONDS": "0"}
        try:
            timed_run(folder, variables, questions[:1])
            depth = len({(call.step, call.turn) for call in model.calls})  # subagents call side by side
            model.override = lambda call: time.sleep(CALL_SECONDS)
            seconds = timed_run(folder, variables, questions)
        finally:
            LocalServer(Path(folder)).stop()
    path = ITEMS / AT_ONCE * depth * CALL_SECONDS
    note = f"{seconds:.0f} s against {path:.0f} s; {depth} calls in a row an item"
    return [Figure("ten standard items / critical path", seconds / path, at_most=1.2, note=note)]
