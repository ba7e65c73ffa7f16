"""The index behind `find`: one SQLite file of passages, their terms and their vectors. It can always be built again."""

import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from nightdesk.errors import InputError, SetupError
from nightdesk.language.terms import terms
from nightdesk.library.find.sources import LibraryEntry, LibraryFile, entries_of
from nightdesk.text import count, digest

log = logging.getLogger(__name__)

FILE_NAME = "find-1.db"
"""Raise the number with any change to the schema or to the embedding model."""
_EDITION = 3
"""Raise it with any change to passages or to terms. Every file is then read again, but vectors are kept."""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, root TEXT, kind TEXT, stamp TEXT);
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, file INT, title TEXT, address TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, entry INT, section TEXT, line INT, page INT, text TEXT, hash TEXT);
CREATE TABLE IF NOT EXISTS vectors (hash TEXT PRIMARY KEY, vector BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, section, body, tokenize="ascii tokenchars '.#+'");
CREATE INDEX IF NOT EXISTS entries_by_file ON entries (file);
CREATE INDEX IF NOT EXISTS passages_by_entry ON passages (entry);
"""
JOINED = "passages p JOIN entries e ON e.id = p.entry JOIN files f ON f.id = e.file"
_WAIT_SECONDS = 600  # for another process that is indexing
_SETTLED_SECONDS = 2  # the coarsest file clock: until then a file can change again and keep its stamp


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the index, or makes it. A damaged one raises sqlite3.DatabaseError."""
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as db:
            db.executescript(_SCHEMA)
            yield db
    except sqlite3.OperationalError as error:
        raise SetupError(f"The index {path} cannot be used: {error}. Check free space and permissions.") from None


def update(db: sqlite3.Connection, sources: Sequence[LibraryFile]) -> None:
    """Reads only the files that are new or changed, and forgets those that are gone."""
    stamps = {_storable(source.path): _stamp(source) for source in sources}
    if all(stamps.values()) and stamps == dict(db.execute("SELECT path, stamp FROM files")):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        known = dict(db.execute("SELECT path, stamp FROM files"))
        current = {path for path, stamp in stamps.items() if stamp and known.get(path) == stamp}
        for path in known.keys() - current:
            _forget(db, path)
        changed = [source for source in sources if _storable(source.path) not in current]
        if len(changed) > 20:
            log.info("Indexing %s.", count(len(changed), "file"))
        for source in changed:
            row = (_storable(source.path), _storable(source.root), source.kind, stamps[_storable(source.path)])
            file = db.execute("INSERT INTO files (path, root, kind, stamp) VALUES (?, ?, ?, ?)", row).lastrowid
            try:
                for entry in entries_of(source):
                    _add(db, file, entry)
            except InputError as error:
                log.warning("%s It is not searched.", error)
        db.execute("DELETE FROM vectors WHERE hash NOT IN (SELECT hash FROM passages)")


def to_embed(title: str, section: str | None, text: str) -> str:
    return ". ".join(dict.fromkeys(filter(None, (title, section, text))))


def _storable(path: Path | str) -> str:
    """The text without lone surrogates, as SQLite takes only valid Unicode."""
    return str(path).encode(errors="replace").decode()


def _stamp(source: LibraryFile) -> str:
    """What tells that a file has changed. Empty if it changed so lately that it must be read again next time."""
    try:
        status = source.path.stat()
    except OSError:
        return ""
    settled = abs(time.time() - status.st_mtime) > _SETTLED_SECONDS
    return f"{_EDITION} {source.kind} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if settled else ""


def _forget(db: sqlite3.Connection, path: str) -> None:
    theirs = f"SELECT p.id FROM {JOINED} WHERE f.path = ?"
    db.execute(f"DELETE FROM words WHERE rowid IN ({theirs})", (path,))
    db.execute(f"DELETE FROM passages WHERE id IN ({theirs})", (path,))
    db.execute("DELETE FROM entries WHERE file IN (SELECT id FROM files WHERE path = ?)", (path,))
    db.execute("DELETE FROM files WHERE path = ?", (path,))


def _add(db: sqlite3.Connection, file: int | None, entry: LibraryEntry) -> None:
    title, address = _storable(entry.title), entry.address and _storable(entry.address)
    owner = db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?)", (file, title, address)).lastrowid
    for passage in entry.passages:
        place, text = passage.locator, _storable(passage.text)
        section = None if place.section == title else place.section
        row = (owner, section, place.start, place.page, text, digest(to_embed(title, section, text)))
        number = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
        columns = (" ".join(terms(part)) for part in (title, section or "", text))
        db.execute("INSERT INTO words (rowid, title, section, body) VALUES (?, ?, ?, ?)", (number, *columns))
