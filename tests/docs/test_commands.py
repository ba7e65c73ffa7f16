"""Runs the commands of the README and the tutorial in a shell, as a reader would."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.manual import README, ROOT, TUTORIAL, code_blocks
from tests.papers.samples import publish

pytestmark = pytest.mark.slow

TIMESTAMP = re.compile(r"\d{4}-?\d\d-?\d\d_[\d_]+")


class Shell:
    """Runs scripts with the installed command on the path. A `cd` lasts, as it does in a terminal."""

    def __init__(self, folder):
        self.folder = folder
        self._note = folder.parent / "folder.txt"

    def run(self, script):
        """The exit code, and stdout and stderr together."""
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        ran = subprocess.run(
            ["sh", "-ec", f"{script}\npwd > '{self._note}'"],
            cwd=self.folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if ran.returncode == 0:
            self.folder = Path(self._note.read_text().strip())
        return ran.returncode, ran.stdout

    def succeed(self, script):
        code, output = self.run(script)
        assert code == 0, f"{script}\n{output}"
        return output


@pytest.fixture
def shell(root, prefect_server):
    shell = Shell(root)
    yield shell
    shell.succeed("nightdesk down --all")


def assert_shows(excerpt, text):
    """Each line of the excerpt is a line of the text, in the same order, but for the times in file names."""
    lines = iter(TIMESTAMP.sub("…", text).splitlines())
    for line in filter(None, TIMESTAMP.sub("…", excerpt).splitlines()):
        assert line in lines, f"The manual shows\n{line}\nbut it is not in\n{text}"


def newest_report(shell):
    (report,) = json.loads(shell.succeed("nightdesk reports -n 1 --json"))
    return (shell.folder / report["report"]).read_text()


def test_the_tutorial_shows_what_its_commands_give(shell):
    """An `sh` block is run, a `console` block is run and compared, and a `markdown` block is from the last report."""
    for language, text in code_blocks(TUTORIAL):
        if language == "sh":
            shell.succeed(text)
        elif language == "console":
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                command, _, shown = step.partition("\n")
                code, output = shell.run(command)
                assert_shows(shown, output)
                assert code == (1 if "  stale  " in shown else 0), f"{command}\n{output}"
        else:
            assert language == "markdown"
            assert_shows(text, newest_report(shell))


def test_the_readmes_first_command_finds_the_ledger(shell, root):
    shutil.copytree(ROOT / "src/nightdesk", root / "src/nightdesk", symlinks=True, ignore=lambda *_: ["__pycache__"])
    research, tests = code_blocks(README)[0][1].splitlines()

    shell.succeed(research.removeprefix("scripts/"))

    assert "def reserve(" in newest_report(shell)
    assert os.access(ROOT / research.split()[0], os.X_OK)
    assert os.access(ROOT / tests.split()[0], os.X_OK)


def test_the_readmes_other_commands_work_in_a_project(shell, root, scholar):
    publish(scholar, "Reflexion", "2303.11366")
    (root / "docs").mkdir()
    (root / "docs/promises.md").write_text("# Retries\n\nWe promise three retries of each failed payment.\n")
    (root / "retries.py").write_text("RETRY_LIMIT = 3\n")
    shell.succeed("git init -q && git add . && git -c user.name=A -c user.email=a@example.org commit -qm 'Add a limit'")

    for _, script in code_blocks(README)[1:]:
        for line in filter(None, script.splitlines()):
            shell.succeed(line)

    assert len(list(root.rglob("*.evidence.json"))) == 3
    assert "DuckDB" in (root / "reports/queue.md").read_text()
