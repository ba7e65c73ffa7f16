"""Writes files so that nothing is ever half done and no one's edit is lost."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from nightdesk.errors import NightdeskError, SetupError
from nightdesk.settings.project import Project
from nightdesk.text import digest

_EDIT_TRIES = 50
_REPLACE_SECONDS = 2 if sys.platform == "win32" else 0
_STAGED_SUFFIX = ".nightdesk-tmp"


def write_file(path: Path, content: str | bytes) -> None:
    """Replace a file of our own, whole or not at all."""
    path = path.resolve()
    with _staged(path, content) as staged:
        _replace(staged, path)


def create_file(path: Path, content: str | bytes) -> bool:
    """Write a file only if there is none. Says whether it did."""
    with _staged(path, content) as staged:
        try:
            os.link(staged, path)
        except FileExistsError:
            return False
        except OSError:  # a file system without hard links
            if path.exists():
                return False
            staged.replace(path)
    return True


def edit_file(project: Project, path: Path, change: Callable[[bytes], bytes], *, keep_previous: bool = True) -> bool:
    """Apply `change` to a file that others edit too, and say whether anything changed.

    `change` gets the bytes as they now stand (none if the file is missing). An editor takes no lock, so it is
    called again if the file is saved meanwhile. The version before is kept in `.nightdesk/previous/`.
    """
    path = path.resolve()
    with locked(project, path):
        for _ in range(_EDIT_TRIES):
            before = _current(path)
            after = change(before)
            if after == before:
                return False
            if before and keep_previous:
                write_file(project.state_dir() / "previous" / _flat_name(project, path), before)
            with _staged(path, after) as staged:
                if _current(path) == before:
                    _replace(staged, path)
                    return True
    raise NightdeskError(f"{path} kept changing while it was being edited. Try again when it is at rest.")


@contextmanager
def locked(project: Project, path: Path) -> Iterator[None]:
    """The lock that all of our writers of `path` share. Not re-entrant."""
    name = _flat_name(project, path)
    if project.ledger_url.startswith("sqlite"):
        with FileLock(project.state_dir() / "locks" / f"{name}.lock"):
            yield
    else:  # a shared folder's own locks cannot be trusted across machines
        from nightdesk.storage.leases import Leases

        with Leases.of(project).lock(f"file:{project.root}:{name}"):
            yield


def _replace(staged: Path, path: Path) -> None:
    """Windows refuses to replace a file that another program has open, which a virus scanner does for moments."""
    deadline = time.monotonic() + _REPLACE_SECONDS
    while True:
        try:
            staged.replace(path)
            return
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.05)


def _flat_name(project: Project, path: Path) -> str:
    return f"{digest(project.relative(path), length=8)}-{path.name[-60:]}"


def _current(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


@cache
def _sweep(folder: Path) -> None:
    """Once a process, remove what a killed writer left half staged."""
    for leftover in folder.glob(f".*{_STAGED_SUFFIX}"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > 3600:
                leftover.unlink()


@contextmanager
def _staged(path: Path, content: str | bytes) -> Iterator[Path]:
    """The content, safely on disk beside `path` and with its permissions."""
    staged = path.with_name(f".{uuid.uuid4().hex[:12]}{_STAGED_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path.parent)
        with staged.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, staged)
        yield staged
    except OSError as error:
        advice = "check free space and permissions"
        if isinstance(error, PermissionError):
            advice = "check its permissions, and close any program that has it open"
        raise SetupError(f"Cannot write {path}: {error.strerror}. It is as it was; {advice}.") from None
    finally:
        with suppress(OSError):
            staged.unlink()
