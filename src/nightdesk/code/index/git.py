"""Runs git so that a repository's own configuration cannot make it run anything."""

import os
import subprocess
from pathlib import Path

from nightdesk.processes import DETACHED

_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    "safe.bareRepository=explicit",  # a bare repository, with its config, can be committed inside another
)
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def run_git(
    folder: Path, *arguments: str, seconds: float = 60, protocols: str = "none", stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run git with no terminal, so that it cannot prompt. Raises TimeoutExpired, or OSError if git is missing."""
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTING} | {
        "GIT_ALLOW_PROTOCOL": protocols,
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GCM_INTERACTIVE": "never",
        "GIT_LFS_SKIP_SMUDGE": "1",
    }
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    return subprocess.run(
        ["git", "-C", str(folder), "--no-pager", *settings, *arguments],
        env=environment,
        input=stdin,
        capture_output=True,
        timeout=seconds,
        check=False,
        **DETACHED,
    )


def ask_git(folder: Path, *arguments: str, seconds: float = 60) -> str | None:
    """What a local, read-only command prints, or None where git or the repository is missing."""
    try:
        result = run_git(folder, *arguments, seconds=seconds)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(result.stdout) if result.returncode == 0 else None
