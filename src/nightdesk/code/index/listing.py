"""Lists the files of a git working tree, or of a plain folder."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nightdesk.code.index.contents import MAX_FILE_BYTES
from nightdesk.code.index.git import ask_git
from nightdesk.decoding import read_text
from nightdesk.documents.paths import THIRD_PARTY_FOLDERS, is_excluded
from nightdesk.errors import InputError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

log = logging.getLogger(__name__)

_MAX_WILDCARDS = 5  # pathspec matches by regex, which backtracks once for each
_NOT_SOURCE_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}


class GitListing(NamedTuple):
    paths: list[str]
    """A submodule that is not checked out is listed as its empty folder."""
    submodules: list[str]
    """Those that are checked out, and nested clones."""


def listed_by_git(root: Path) -> GitListing:
    """Tracked files, and untracked ones that are not ignored. Empty outside git, or in a folder that it ignores."""
    listing = GitListing([], [])
    if not any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        return listing
    skipped = [f"--exclude={name}/" for name in THIRD_PARTY_FOLDERS]
    entries = ask_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *skipped) or ""
    for entry in dict.fromkeys(entries.split("\0")):
        path = entry.rstrip("/")
        if path in ("", ".") or ".." in path.split("/"):
            continue
        if os.path.lexists(f"{root}/{path}/.git") and not (root / path).is_symlink():
            listing.submodules.append(path)
            listing.paths.extend(f"{path}/{inner}" for inner in listed_by_git(root / path).paths)
        else:
            listing.paths.append(path)
    return listing


def walk(root: Path) -> Iterator[str]:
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
