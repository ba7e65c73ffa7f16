"""The fault run: each job under `kill -9`, 429, 529, cut replies and a full disk, and rerun until it is done.

The trials take turns over the jobs, and over SQLite and PostgreSQL, and Anthropic's API and two others.

`python -m benchmarks.faults --help` runs chosen trials, and shows what each attempt printed.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.figures import Figure

_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
"""A mount namespace needs no privileges, and takes the small file system with it however the run ends."""


def run(data: Path) -> list[Figure]:
    command = [sys.executable, "-m", __name__]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, check=True)
    return [Figure(**figure) for figure in json.loads(done.stdout)]


def with_own_mounts(command: list[str], folder: str) -> list[str] | None:
    """The command in a mount namespace of its own, if a tmpfs can be mounted there."""
    probe = [*_OWN_MOUNTS, "mount", "-t", "tmpfs", "none", folder]
    if shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0:
        return [*_OWN_MOUNTS, *command]
    return None
