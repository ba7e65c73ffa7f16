"""The incremental index of a repository: one SQLite file of terms, spans and definitions. It holds no source text."""

import logging
import os
import posixpath
import sqlite3
import struct
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.roles import Role
from nightdesk.code.index.splitting import Span, lines_of, outline, spans
from nightdesk.code.index.syntax import Definition
from nightdesk.code.index.terms import count_terms
from nightdesk.errors import SetupError
from nightdesk.text import count, digest

log = logging.getLogger(__name__)
T = TypeVar("T")

VERSION = 6
"""Raise it with any change to the schema, to splitting or to terms."""
_SCHEMA = (
    "files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, role TEXT, stamp TEXT, hash TEXT, length INT, spans INT)",
    "unread (file INTEGER PRIMARY KEY, reason TEXT)",
    "file_terms (file INTEGER PRIMARY KEY, terms TEXT)",
    "spans (file INT, number INT, start INT, end INT, owner INT, PRIMARY KEY (file, number)) WITHOUT ROWID",
    "definitions (file INT, number INT, name TEXT, symbol TEXT, kind TEXT, start INT, line INT, end INT,"
    " PRIMARY KEY (file, number)) WITHOUT ROWID",
    "postings (term TEXT, file INT, counts BLOB, PRIMARY KEY (term, file)) WITHOUT ROWID",
)
_SIGILS = "#$?!="
_POSTING = struct.Struct("4I")
_WAIT_SECONDS = 900  # for another process that is building the same index
_SETTLED_SECONDS = 2  # the coarsest file clock: until then a file can change again and keep its stamp
_ABANDONED_SECONDS = 7 * 24 * 3600


class File(NamedTuple):
    id: int
    path: str
    role: Role
    hash: str
    length: int
    """The number of terms in it."""
    spans: int


class Posting(NamedTuple):
    """How often one span holds a term."""

    span: int
    in_text: int
    in_name: int
    span_length: int


class Snapshot:
    """The index at one moment."""

    def __init__(self, db: sqlite3.Connection, repository: Repository) -> None:
        self._db, self.repository = db, repository
        self._lines: dict[str, list[str]] = {}

    @cached_property
    def files(self) -> dict[int, File]:
        """The files that have something to rank, by id."""
        rows = self._db.execute("SELECT id, path, role, hash, length, spans FROM files WHERE spans ORDER BY path")
        return {row[0]: File(*row) for row in rows}

    @cached_property
    def by_path(self) -> dict[str, File]:
        return {file.path: file for file in self.files.values()}

    @cached_property
    def by_path_term(self) -> dict[str, list[File]]:
        """The files whose path, without its extension, holds each term."""
        holding = defaultdict(list)
        for file in self.files.values():
            for term in count_terms(posixpath.splitext(file.path)[0]):
                holding[term].append(file)
        return dict(holding)

    def postings(self, term: str) -> Iterator[tuple[File, list[Posting]]]:
        """Each file that holds a term, with the spans that do."""
        for file, packed in self._db.execute("SELECT file, counts FROM postings WHERE term = ?", (term,)):
            yield self.files[file], list(map(Posting._make, _POSTING.iter_unpack(packed)))

    def files_holding(self, term: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM postings WHERE term = ?", (term,)).fetchone()[0])

    def spans_holding(self, term: str) -> int:
        return sum(len(postings) for _, postings in self.postings(term))

    def span(self, file: File, number: int) -> Span:
        start, end, *owner = self._db.execute(
            "SELECT s.start, s.end, symbol, kind, d.start, line, d.end FROM spans s LEFT JOIN definitions d"
            " ON d.file = s.file AND d.number = s.owner WHERE s.file = ? AND s.number = ?",
            (file.id, number),
        ).fetchone()
        return Span(start, end, None if owner[0] is None else Definition(*owner))

    def span_at(self, file: File, line: int) -> Span | None:
        query = "SELECT number FROM spans WHERE file = ? AND ? BETWEEN start AND end"
        row = self._db.execute(query, (file.id, line)).fetchone()
        return self.span(file, row[0]) if row else None

    def defined(self, name: str) -> list[tuple[File, Definition]]:
        """Every definition of an unqualified name, by path. `save` also finds Ruby's `save!`."""
        query = "SELECT file, symbol, kind, start, line, end FROM definitions WHERE name = ?"
        rows = self._db.execute(query, (name.strip(_SIGILS),))
        found = [(self.files[file], Definition(*rest)) for file, *rest in rows if file in self.files]
        return sorted(found, key=lambda pair: (pair[0].path, pair[1].line))

    def outline(self, file: File) -> list[Definition]:
        query = "SELECT symbol, kind, start, line, end FROM definitions WHERE file = ? ORDER BY number"
        return [Definition(*row) for row in self._db.execute(query, (file.id,))]

    def unread(self) -> dict[str, str]:
        """The files and submodules that are not read, with the reasons."""
        rows = self._db.execute("SELECT path, reason FROM unread JOIN files ON id = file")
        return dict(sorted((self.repository.left_out() | dict(rows)).items()))

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = lines_of(self.repository.read(path) or "")
        return self._lines[path]


class CodeIndex:
    """A repository's index, brought up to date on first use. Threads and processes may share it."""

    def __init__(self, repository: Repository, home: Path) -> None:
        self.repository, self._home = repository, home
        self._lock = threading.Lock()
        self._current = False

    def use(self, work: Callable[[Snapshot], T]) -> T:
        """Run `work` on the index. One that is damaged is built again."""
        try:
            return self._use(work)
        except sqlite3.DatabaseError as error:
            log.info("Building the code index again (%s).", error)
        try:
            with self._lock:
                self._current = False
                self.path.unlink(missing_ok=True)
                del self.path  # its folder may be gone too
            return self._use(work)
        except (OSError, sqlite3.DatabaseError) as error:
            raise SetupError(f"Cannot write {self.path}: {error}. Check free space and permissions.") from None

    @cached_property
    def path(self) -> Path:
        """The index file. Its name depends on its folder's path and inode, so one that was committed is not opened."""
        root = self.repository.root
        folder = root / ".nightdesk"
        if not _make_cache_folder(folder):
            folder = self._home / "indexes" / digest(str(root))
            if not _make_cache_folder(folder):
                raise SetupError(f"Cannot write an index in {root} or {folder}. Point NIGHTDESK_HOME elsewhere.")
        path = folder / f"code-{digest(str(VERSION), str(root), str(folder.stat().st_ino))}.db"
        for other in folder.glob("code-*.db*"):
            with suppress(OSError):
                if other.is_symlink() or (other != path and other.stat().st_mtime < time.time() - _ABANDONED_SECONDS):
                    other.unlink()
        return path

    def _use(self, work: Callable[[Snapshot], T]) -> T:
        with self._lock:
            stats = self.repository.stats
            if not self._current:
                with closing(self._connect()) as db:
                    _update(db, self.repository, stats)
                self._current = True
        with closing(self._connect()) as db:
            db.execute("BEGIN")
            return work(Snapshot(db, self.repository))

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
        db.execute("PRAGMA cache_size = -65536")
        return db


def _make_cache_folder(folder: Path) -> bool:
    """Make a folder that ignores itself in git. Says whether we can write in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if folder.is_symlink() or not os.access(folder, os.W_OK):
            return False
        with suppress(FileExistsError), (folder / ".gitignore").open("x") as file:
            file.write("*\n")
    except OSError:
        return False
    return True


class _Indexed(NamedTuple):
    """What the index knows of a file, to tell whether it has changed."""

    id: int
    stamp: str
    hash: str
    role: Role


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _update(db: sqlite3.Connection, repository: Repository, stats: dict[str, os.stat_result]) -> None:
    db.execute("BEGIN IMMEDIATE")
    for table in _SCHEMA:
        db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    db.execute("CREATE INDEX IF NOT EXISTS names ON definitions (name)")
    known = {path: _Indexed(*rest) for path, *rest in db.execute("SELECT path, id, stamp, hash, role FROM files")}
    for path in known.keys() - stats.keys():
        _remove(db, known[path].id)
    changed = []
    for path, status in stats.items():
        before = known.get(path)
        if before is None or before.stamp != _stamp(status) or before.role != repository.role(path):
            changed.append(path)
    if len(changed) > 2_000:
        log.info("Indexing %s.", count(len(changed), "file"))
    for path in changed:
        _update_file(db, repository, path, known.get(path))
    db.execute("COMMIT")


def _update_file(db: sqlite3.Connection, repository: Repository, path: str, before: _Indexed | None) -> None:
    role, status = repository.role(path), repository.stats[path]
    stamp = _stamp(status) if time.time() - status.st_mtime > _SETTLED_SECONDS else ""
    try:
        text, reason = "" if role == "generated" else repository.text(path), ""
    except NotRead as refusal:
        text, reason = "", str(refusal)
    if text and before and before.hash == digest(text) and before.role == role:
        db.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, path))
        return
    if before:
        _remove(db, before.id)
    _add(db, path, role, stamp, text)
    if reason:
        db.execute("INSERT INTO unread SELECT id, ? FROM files WHERE path = ?", (reason, path))


def _add(db: sqlite3.Connection, path: str, role: Role, stamp: str, text: str) -> None:
    lines, found = lines_of(text), outline(path, text)
    cut = spans(lines, found)
    postings: defaultdict[str, bytearray] = defaultdict(bytearray)
    total = 0
    for number, (start, end, owner) in enumerate(cut):
        in_text = count_terms("\n".join(lines[start - 1 : end]))
        in_name = count_terms(owner.symbol if owner else "")
        length = in_text.total()
        total += length
        for term in in_text.keys() | in_name.keys():
            postings[term] += _POSTING.pack(number, in_text.get(term, 0), in_name.get(term, 0), length)
    file = db.execute(
        "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)", (path, role, stamp, digest(text), total, len(cut))
    ).lastrowid
    numbers: dict[Definition | None, int] = {definition: number for number, definition in enumerate(found)}
    db.execute("INSERT INTO file_terms VALUES (?, ?)", (file, " ".join(postings)))
    db.executemany(
        "INSERT INTO spans VALUES (?, ?, ?, ?, ?)",
        [(file, number, start, end, numbers.get(owner)) for number, (start, end, owner) in enumerate(cut)],
    )
    db.executemany(
        "INSERT INTO definitions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(file, number, definition.name.strip(_SIGILS), *definition) for number, definition in enumerate(found)],
    )
    db.executemany("INSERT INTO postings VALUES (?, ?, ?)", [(term, file, packed) for term, packed in postings.items()])


def _remove(db: sqlite3.Connection, file: int) -> None:
    (terms,) = db.execute("SELECT terms FROM file_terms WHERE file = ?", (file,)).fetchone()
    db.executemany("DELETE FROM postings WHERE term = ? AND file = ?", [(term, file) for term in terms.split()])
    for table in ("unread", "file_terms", "spans", "definitions"):
        db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
    db.execute("DELETE FROM files WHERE id = ?", (file,))
