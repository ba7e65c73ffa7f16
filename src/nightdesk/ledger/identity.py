"""The names under which the ledger knows a project, which stay the same when its folder is renamed or moved.

A folder's name is the path at which the ledger first saw it. The first release used the path itself, so its ledgers
and keys need no rewriting. A random token in `.nightdesk/id` tells us that a folder at a new path is one we know.
"""

import json
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import sqlalchemy as sa

from nightdesk.errors import SetupError
from nightdesk.settings.project import Project
from nightdesk.storage.database import Database, charges, investigations, journal, meta, write_meta
from nightdesk.storage.files import create_file, write_file
from nightdesk.text import digest

_PREFIX = "folder:"


@dataclass(frozen=True)
class ProjectIdentity:
    folder: str
    """Names this folder's investigations. Each worktree has its own, since it has its own code and reports."""
    account: str
    """Names the project's spend. All worktrees of a repository share it, and so share one daily cap."""


@dataclass(frozen=True)
class _KnownFolder:
    name: str
    path: str
    token: str | None
    account: str


def identify(project: Project) -> ProjectIdentity:
    """Find the project in the ledger, and note there if it is new or has moved."""
    database = Database.at(project.ledger_url)
    main = _in_main_worktree(project.root)
    account = _recognise(database, main, None).name if main else None
    known = _recognise(database, project.root, account)
    return ProjectIdentity(known.name, known.account)


def _recognise(database: Database, root: Path, account: str | None) -> _KnownFolder:
    """`account` is None for a folder that has its own."""
    token = _token(root)
    with database.reading() as connection:
        for known in _known_folders(connection):
            if known == _KnownFolder(known.name, str(root), token, account or known.name):
                return known
    with database.writing() as connection:
        return _register(connection, database.id, root, account)


def _register(connection: sa.Connection, ledger_id: str, root: Path, account: str | None) -> _KnownFolder:
    folders, token = _known_folders(connection), _token(root)
    before = next((known for known in folders if token and known.token == token), None)
    if before and _is_copy(root, Path(before.path), token):
        before, token = None, uuid.uuid4().hex
        write_file(_token_path(root), token)
    before = before or next((known for known in folders if known.path == str(root)), None)
    if before:
        name, old_path = before.name, before.path
    else:
        taken = {known.name for known in folders}
        old_path = _path_in_first_release(connection, ledger_id, root, taken) or str(root)
        name = f"{old_path}#{uuid.uuid4().hex[:8]}" if old_path in taken else old_path

    known = _KnownFolder(name, str(root), token, account or name)
    for replaced in folders:  # a folder that once stood at this path, and has since been deleted or moved
        if replaced.path == known.path and replaced.name != name:
            _save(connection, _KnownFolder(replaced.name, "", replaced.token, replaced.account))
    _save(connection, known)
    if old_path and old_path != known.path:
        _move_journalled_paths(connection, name, Path(old_path), root)
    if account:  # the first release gave each worktree an account of its own
        connection.execute(charges.update().where(charges.c.project == name).values(project=account))
    return known


def _known_folders(connection: sa.Connection) -> list[_KnownFolder]:
    values = connection.scalars(sa.select(meta.c.value).where(meta.c.key.startswith(_PREFIX)))
    return [_KnownFolder(**json.loads(value)) for value in values]


def _save(connection: sa.Connection, known: _KnownFolder) -> None:
    write_meta(connection, _PREFIX + known.name, json.dumps(asdict(known)))


def _token_path(root: Path) -> Path:
    return root / ".nightdesk" / "id"


def _read_token(root: Path) -> str | None:
    try:
        return _token_path(root).read_text(encoding="ascii", errors="replace").strip()
    except OSError:
        return None


def _token(root: Path) -> str | None:
    """The folder's token. One that we have never written to gets none, so that looking at it leaves no trace."""
    if _read_token(root) is None and _token_path(root).parent.is_dir():
        with suppress(SetupError):  # on a read-only disk, the path alone names the folder
            create_file(_token_path(root), uuid.uuid4().hex)
    return _read_token(root)


def _is_copy(root: Path, known_path: Path, token: str | None) -> bool:
    """Whether the folder that this token belongs to is still where it was."""
    return known_path.is_absolute() and _read_token(known_path) == token and not known_path.samefile(root)


def _path_in_first_release(connection: sa.Connection, ledger_id: str, root: Path, taken: set[str]) -> str | None:
    """Where the first release knew a folder that was moved before it got a token.

    That release stamped `daily_spend.json` with the ledger's id and a hash of the path.
    """
    try:
        stamp = json.loads((root / "reports" / "meta" / "daily_spend.json").read_bytes())["nightdesk"]["ledger"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None
    paths: list[str] = list(connection.scalars(sa.select(investigations.c.project).distinct()))
    for path in paths:
        if stamp == f"{ledger_id}-{digest(path, length=8)}" and path not in taken and not Path(path).exists():
            return path
    return None


def _move_journalled_paths(connection: sa.Connection, name: str, old_root: Path, new_root: Path) -> None:
    """Point the journal's paths, such as where a report is to go, into the folder's new place."""
    own = sa.select(investigations.c.id).where(investigations.c.project == name)
    as_json = json.dumps(str(old_root)).removesuffix('"')
    paths = journal.select().where(
        journal.c.investigation.in_(own), journal.c.value.startswith(as_json, autoescape=True)
    )
    for row in connection.execute(paths).all():
        path = Path(json.loads(row.value))
        if path.is_relative_to(old_root):
            entry = (journal.c.investigation == row.investigation) & (journal.c.key == row.key)
            moved = json.dumps(str(new_root / path.relative_to(old_root)))
            connection.execute(journal.update().where(entry).values(value=moved))


def _in_main_worktree(root: Path) -> Path | None:
    """The same folder in the repository's main worktree, if `root` lies in one that `git worktree add` made."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if top is None:
        return None
    try:
        own_git_dir = top / (top / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        shared_git_dir = (own_git_dir / (own_git_dir / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except (OSError, ValueError):  # in the main worktree `.git` is a folder, and a submodule has no `commondir`
        return None
    main = shared_git_dir.parent if shared_git_dir.name == ".git" else shared_git_dir  # else the repository is bare
    return main / root.relative_to(top)
