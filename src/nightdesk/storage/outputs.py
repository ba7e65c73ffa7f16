"""The one rule for files that we hand to the user, such as reports and exports: their edits are never replaced.

A file may be replaced if it is missing, empty or just as we wrote it. Any other needs `--force`, and is then kept.
"""

import logging
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file, write_file
from nightdesk.text import digest

log = logging.getLogger(__name__)


class EditedFile(InputError):
    """A file holds something that we did not write, so it is left alone."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} was edited, or was not written by nightdesk, so it is left alone. "
            "Choose another name, or pass --force to replace it."
        )


def may_replace(project: Project, path: Path, *, force: bool = False, written_hash: str | None = None) -> bool:
    """Whether `write_output` would write there now. Ask before spending money on the content."""
    if not path.is_file():
        return not path.exists()
    return force or _is_ours(project, path.resolve(), path.read_bytes(), written_hash)


def write_output(
    project: Project, path: Path, content: str | bytes, *, force: bool = False, written_hash: str | None = None
) -> None:
    """Write a file for the user, or raise EditedFile.

    `written_hash` is `digest(text)` of what we wrote there before, if the caller has kept it, as a report's evidence
    file has. It also holds in another clone of the project, where our own notes of what we wrote are missing.
    """
    if path.is_dir():
        raise InputError(f"{project.relative(path)} is a folder. Give the name of a file.")
    path = path.resolve()
    new = content.encode(errors="replace") if isinstance(content, str) else content
    replaced = b""

    def replace(old: bytes) -> bytes:
        nonlocal replaced
        replaced = old
        if _plain(old) != _plain(new) and not _is_ours(project, path, old, written_hash):
            if not force:
                raise EditedFile(project.relative(path))
            _keep(project, path, old)
        with suppress(OSError):  # without the note the file counts as edited, which loses nothing
            (project.state_dir() / "written").mkdir(exist_ok=True)
            _note(project, path, new).touch()
        return new

    if not edit_file(project, path, replace, keep_previous=False) and not path.exists():
        write_file(path, new)  # an empty output is no change to a missing file
    if _plain(replaced) != _plain(new):
        with suppress(OSError):
            _note(project, path, replaced).unlink()


def _is_ours(project: Project, path: Path, data: bytes, written_hash: str | None) -> bool:
    if not data or digest(_plain(data).decode(errors="replace")) == written_hash:
        return True
    return _note(project, path, data).exists()


def _plain(data: bytes) -> bytes:
    """The content without a BOM or CRLF, which git and editors add without anyone meaning to change the text."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _note(project: Project, path: Path, data: bytes) -> Path:
    """An empty file whose existence says that we wrote this content to this path."""
    return project.root / ".nightdesk" / "written" / digest(project.relative(path), sha256(_plain(data)).hexdigest())


def _keep(project: Project, path: Path, data: bytes) -> None:
    """Each version gets a name of its own, so that no later run replaces it."""
    kept = project.state_dir() / "replaced" / f"{sha256(data).hexdigest()[:8]}-{path.name[-100:]}"
    write_file(kept, data)
    log.info("What %s held before is kept in %s.", project.relative(path), project.relative(kept))
