"""The files of a repository that may be read. Everything else in this package reads through here."""

import logging
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nightdesk.code.index.git import ask_git
from nightdesk.code.index.roles import Role, role_of
from nightdesk.decoding import read_text
from nightdesk.documents.paths import THIRD_PARTY_FOLDERS, holds_private_key, is_excluded, is_report
from nightdesk.errors import InputError
from nightdesk.secrets import without_keys

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 2 * 2**20
MAX_FILES = 200_000
_MAX_WILDCARDS = 5  # pathspec matches by regex, which backtracks once for each
_NOT_SOURCE_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}


class Repository:
    """Git's view of a working tree, or a plain folder. The list of files is taken once; their text is read afresh."""

    def __init__(self, root: Path, home: Path | None = None) -> None:
        """`home` is nightdesk's own, which is left out if it lies inside."""
        self.root = root.resolve()
        self._home = home.resolve() if home and self.root in home.resolve().parents else None

    @cached_property
    def commit(self) -> str | None:
        """HEAD, if this is a git repository with a commit."""
        head = self._git_listing and ask_git(self.root, "rev-parse", "--verify", "--quiet", "HEAD")
        return head.strip() if head else None

    def files(self) -> list[str]:
        """The sorted paths of the files, from the root. `read` still refuses one that holds binary data or a key."""
        return list(self.stats)

    def find(self, written: str) -> str | None:
        """The listed file that a path leads to, however it is spelt, or None."""
        for spelling in (written, written.strip().replace("\\", "/")):
            try:
                path = (self.root / posixpath.normpath(spelling)).resolve().relative_to(self.root).as_posix()
            except (OSError, RuntimeError, ValueError):  # outside the root, a loop of links, or a NUL
                continue
            if path in self.stats:
                return path
        return None

    def read(self, path: str) -> str | None:
        """A file's text with "\\n" line ends, or None if it is missing, binary, too large or not allowed."""
        found = self.find(path)
        if found is None or not (self.root / found).is_file():
            return None
        try:
            text = read_text(self.root / found, MAX_FILE_BYTES)
        except InputError:
            return None
        return None if holds_private_key(text) else without_keys(text)

    def role(self, path: str) -> Role:
        """The part that a file plays. `dist/` counts as generated only if its `src/` is here too."""
        package, dist, _ = f"/{path}".partition("/dist/")
        if dist and package in self._packages_with_source:
            return "generated"
        return role_of(path)

    @cached_property
    def _packages_with_source(self) -> set[str]:
        return {f"/{path}".partition("/src/")[0] for path in self.stats if "/src/" in f"/{path}"}

    @cached_property
    def stats(self) -> dict[str, os.stat_result]:
        """Each listed file's size and times. No link is listed: what it leads to is, if that may be read."""
        if not self.root.is_dir():
            raise InputError(f"The repository {self.root} is not a folder. Check the path.")
        is_not_linked = cache(lambda folder: os.path.realpath(folder) == folder)
        found = {}
        for path in self._git_listing or _walk(self.root):
            full = f"{self.root}/{path}"
            if is_excluded(path) or self._is_in_home(full) or is_report(full):
                continue
            try:
                status = os.lstat(full)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode) and is_not_linked(posixpath.dirname(full)):
                found[path] = status
            if len(found) > MAX_FILES:
                raise InputError(f"{self.root} has more than {MAX_FILES:,} files. Give one of its folders as --repo.")
        return dict(sorted(found.items()))

    def _is_in_home(self, full_path: str) -> bool:
        return self._home is not None and full_path.startswith(f"{self._home}/")

    @cached_property
    def _git_listing(self) -> list[str]:
        """Empty for a plain folder, and for one that an enclosing repository ignores."""
        return _listed_by_git(self.root)


def _listed_by_git(root: Path) -> list[str]:
    if not any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        return []
    skipped = [f"--exclude={name}/" for name in THIRD_PARTY_FOLDERS]
    listing = ask_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *skipped) or ""
    paths = []
    for entry in dict.fromkeys(listing.split("\0")):
        path = entry.rstrip("/")
        if path in ("", ".") or ".." in path.split("/"):
            continue
        if os.path.lexists(f"{root}/{path}/.git") and not (root / path).is_symlink():  # a submodule or a nested clone
            paths += [f"{path}/{inner}" for inner in _listed_by_git(root / path)]
        else:
            paths.append(path)
    return paths


def _walk(root: Path) -> Iterator[str]:
    """A plain folder's files, without third-party folders and whatever its .gitignore files name."""
    pending: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    while pending:
        prefix, rules = pending.pop()
        try:
            with os.scandir(root / prefix) as scan:
                entries = {entry.name: entry for entry in scan if not entry.is_symlink()}
        except OSError as error:
            log.warning("Cannot list %s: %s. It is left out.", root / prefix, error.strerror)
            continue
        if prefix and not _NOT_SOURCE_MARKERS.isdisjoint(entries):
            continue
        if ".gitignore" in entries and entries[".gitignore"].is_file():
            rules = [(prefix, _ignore_rules(root / prefix / ".gitignore")), *rules]
        for name, entry in entries.items():
            path = prefix + name + ("/" if entry.is_dir() else "")
            if _is_ignored(path, rules):
                continue
            if not entry.is_dir():
                yield path
            elif name not in THIRD_PARTY_FOLDERS and not is_excluded(path):
                pending.append((path, rules))


def _is_ignored(path: str, rules: list[tuple[str, "GitIgnoreSpec"]]) -> bool:
    """Whether the nearest .gitignore that has a rule for a path ignores it."""
    for folder, spec in rules:
        ignored = spec.check_file(path.removeprefix(folder)).include
        if ignored is not None:
            return ignored
    return False


def _ignore_rules(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def usable(line: str) -> bool:
        try:
            return line.count("*") - line.count("**") <= _MAX_WILDCARDS and bool(GitIgnoreSpec.from_lines([line]))
        except (ValueError, re.error):  # git skips a malformed pattern too
            return False

    try:
        lines = read_text(path, MAX_FILE_BYTES).split("\n")
    except InputError as error:
        log.warning("%s", error)
        lines = []
    return GitIgnoreSpec.from_lines(filter(usable, lines))
