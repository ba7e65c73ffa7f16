"""A change: one commit, the difference between two, or what the working tree has gained since one."""

import hashlib
import re
from functools import cache, cached_property
from typing import NamedTuple

from nightdesk.code.history.diffs import FileDiff, Hunk
from nightdesk.code.history.log import History
from nightdesk.code.index.commentary import comment_above
from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.git import ask_git
from nightdesk.code.index.splitting import outline
from nightdesk.code.index.syntax import Definition, enclosing
from nightdesk.errors import InputError

WORKING_TREE = "worktree"
_REGULAR_FILES = ("100644", "100755", "000000")  # the last is the missing side of an added or deleted file


class ChangedFile(NamedTuple):
    path: str
    old_path: str
    status: str
    """added, deleted, renamed or changed."""
    is_regular: bool = True
    """Not a link or a submodule."""


def change_named(history: History, written: str) -> str:
    """The exact name (`HASH`, `HASH..HASH` or `HASH..worktree`) of the change that `--diff` asks for.

    One revision means all that has changed since this branch left it, committed or not. If nothing has, it means that
    revision's own change.
    """
    written = written.strip()
    if written.endswith("^!"):
        return history.resolve(written.removesuffix("^!"))
    if ".." in written:
        return range_named(history, written)
    revision, head = history.resolve(written), history.resolve("HEAD")
    base = _merge_base(history, revision, head)
    if base == head != revision:  # a branch that is ahead of this one
        return f"{head}..{revision}"
    since = f"{base}..{WORKING_TREE}"
    return since if Change(history, since).files else revision


def range_named(history: History, written: str) -> str:
    """The exact name of `A..B` or `A...B`. As in a pull request, it starts where B left A."""
    first, last = re.split(r"\.{2,3}", written, maxsplit=1)
    start = history.resolve(first or "HEAD")
    if last == WORKING_TREE:
        return f"{start}..{WORKING_TREE}"
    end = history.resolve(last or "HEAD")
    return f"{_merge_base(history, start, end)}..{end}"


def _merge_base(history: History, one: str, other: str) -> str:
    if found := ask_git(history.repository.root, "merge-base", one, other):
        return found.strip()
    raise InputError(f"{one[:8]} and {other[:8]} have no commit in common. {history.caution}".strip())


class Change:
    def __init__(self, history: History, name: str) -> None:
        self.history, self.name, self._repository = history, name, history.repository
        self.end = name.rpartition("..")[2]
        self.diff, self.outlines = cache(self._diff), cache(self._outlines)

    @cached_property
    def start(self) -> str | None:
        """None for a repository's first commit."""
        if ".." in self.name:
            return self.name.partition("..")[0]
        header = self.history.git("cat-file", "commit", self.name).partition("\n\n")[0]
        parent = re.search(r"^parent (\w+)", header, re.MULTILINE)
        return self.history.resolve(parent[1]) if parent else None

    @cached_property
    def files(self) -> dict[str, ChangedFile]:
        found = self._in_working_tree() if self.end == WORKING_TREE else self._in_commits()
        return {file.path: file for file in sorted(found)}

    @cached_property
    def title(self) -> str:
        if ".." not in self.name:
            return self.history.commit(self.name).subject
        end = "the working tree" if self.end == WORKING_TREE else self.end[:8]
        return f"The changes from {self.name[:8]} to {end}"

    @cached_property
    def date(self) -> str | None:
        return None if ".." in self.name else self.history.commit(self.name).date

    def source_first(self) -> list[str]:
        """The paths of the changed files: source, then tests, then the rest."""
        role = self._repository.role
        return sorted(self.files, key=lambda path: (role(path) != "source", role(path) != "test"))

    def describe(self, path: str) -> str:
        """Such as "changed, +3 -1". Raises NotRead."""
        file, hunks = self.files[path], self.diff(path).hunks
        status = f"renamed from {file.old_path}" if file.status == "renamed" else file.status
        return f"{status}, +{sum(len(hunk.added) for hunk in hunks)} -{sum(len(hunk.removed) for hunk in hunks)}"

    def hunks_if_read(self, path: str) -> list[Hunk]:
        """Empty for a file that it leaves alone or that is not read, and at the end of a shallow clone."""
        try:
            return self.diff(path).hunks if path in self.files else []
        except InputError:
            return []

    def touched(self, path: str, hunk: Hunk) -> list[Definition]:
        """The definitions whose code a hunk changes, in the old version and then in the new."""
        diff, (old, new) = self.diff(path), self.outlines(path)
        return [*_holding(old, diff.old, hunk.removed), *_holding(new, diff.new, hunk.added)]

    def _outlines(self, path: str) -> list[list[Definition]]:
        """The definitions in the old version of a file, and those in the new."""
        diff = self.diff(path)
        return [
            [each for each in outline(path, text) if each.kind not in ("section", "impl")]
            for text in (diff.old_text, diff.new_text)
        ]

    def _diff(self, path: str) -> FileDiff:
        """Raises NotRead for a secret, a binary file and the like."""
        file = self.files[path]
        if not file.is_regular:
            raise NotRead("it is a link or a submodule")
        if not {file.path, file.old_path} <= self._allowed:
            raise NotRead("its name marks it as a secret, a binary or an ignored file")
        return self._compare(file)

    def _compare(self, file: ChangedFile) -> FileDiff:
        old = new = ""
        if self.start and file.status != "added":
            old = self._repository.text_at(self.start, file.old_path)
        if file.status != "deleted":
            is_current = self.end == WORKING_TREE
            new = self._repository.text(file.path) if is_current else self._repository.text_at(self.end, file.path)
        return FileDiff(old, new)

    @cached_property
    def _allowed(self) -> set[str]:
        return self._repository.allowed_in_history({path for file in self.files.values() for path in file[:2]})

    def _in_commits(self) -> list[ChangedFile]:
        revisions = [self.start, self.end] if self.start else ["--root", "--no-commit-id", self.end]
        fields = iter(self.history.git("diff-tree", "-r", "-z", "-M", "--relative", *revisions).split("\0")[:-1])
        files = []
        for entry in fields:
            old_mode, new_mode, _, _, letter = entry.removeprefix(":").split()
            old_path = next(fields)
            path = next(fields) if letter.startswith("R") else old_path
            status = {"A": "added", "D": "deleted", "R": "renamed"}.get(letter[0], "changed")
            files.append(ChangedFile(path, old_path, status, old_mode in _REGULAR_FILES and new_mode in _REGULAR_FILES))
        return files

    def _in_working_tree(self) -> list[ChangedFile]:
        """Compared here, since `git diff` and `git status` would run the repository's own filters."""
        assert self.start
        files, committed, submodules = [], set(), []
        for entry in self.history.git("ls-tree", "-r", "-z", self.start).split("\0")[:-1]:
            details, _, path = entry.partition("\t")
            mode, kind, blob = details.split()
            committed.add(path)
            if kind == "commit":
                submodules.append(f"{path}/")
            elif mode in _REGULAR_FILES and (file := self._changed_since(path, blob)):
                files.append(file)
        for path in self._repository.stats.keys() - committed:
            if not path.startswith(tuple(submodules)):
                files.append(ChangedFile(path, path, "added"))
        return files

    def _changed_since(self, path: str, blob: str) -> ChangedFile | None:
        file = self._repository.root / path
        if file.is_symlink() or not file.is_file():
            return ChangedFile(path, path, "deleted")
        digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % file.stat().st_size)
        with file.open("rb") as stream:
            if hashlib.file_digest(stream, lambda: digest).hexdigest() == blob:
                return None
        changed = ChangedFile(path, path, "changed")
        try:
            is_same_text = path in self._repository.stats and not self._compare(changed).hunks  # other line ends
        except NotRead:
            return changed
        return None if is_same_text else changed


def _holding(definitions: list[Definition], lines: list[str], numbers: list[int]) -> list[Definition]:
    """The definitions that some lines are code of. Blank lines and a definition's opening comment do not count."""
    found = []
    for number in numbers:
        holder = enclosing(definitions, number) if lines[number - 1].strip() else None
        if holder and holder not in found and number >= holder.start + len(comment_above(lines, holder)):
            found.append(holder)
    return found
