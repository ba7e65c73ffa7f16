"""Finds commits: by revision, by the lines or text that they changed, and by their messages."""

import re
import subprocess
from functools import cached_property
from typing import NamedTuple

from nightdesk.code.index.git import ask_git, run_git
from nightdesk.code.index.repository import Repository
from nightdesk.errors import InputError
from nightdesk.secrets import without_keys
from nightdesk.text import one_line

SECONDS = 60
_LOG = ("log", "--no-ext-diff", "--no-textconv", "--no-color", "--no-notes", "--encoding=UTF-8", "--relative")
_FORMAT = "--format=%x01%H %as %s"


class Commit(NamedTuple):
    hash: str
    date: str
    subject: str
    paths: tuple[str, ...] = ()
    """The files in which it matched, after a search of changes."""

    def __str__(self) -> str:
        return f"{self.hash[:8]} {self.date} {self.subject}"


class History:
    """The commits that lead to HEAD. Its methods raise InputError where git cannot answer."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    @cached_property
    def is_shallow(self) -> bool:
        """Whether older commits are missing. A clone of a URL gets them when this is first asked."""
        if self.repository.commit is None:
            raise InputError(f"{self.repository.root.name} has no history: it is not in git, or has no commit yet.")
        self.repository.fetch_history()
        return ask_git(self.repository.root, "rev-parse", "--is-shallow-repository") == "true\n"

    @property
    def caution(self) -> str:
        """What anyone who reads a result must know."""
        if not self.is_shallow:
            return ""
        return "This is a shallow clone, so older commits are missing. `git fetch --unshallow` gets them."

    def git(self, *arguments: str) -> str:
        """What a read-only command prints, once the history is here."""
        caution = self.caution
        try:
            result = run_git(self.repository.root, "-c", "core.quotePath=false", *arguments, seconds=SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"git took more than {SECONDS} s. Ask about one file or folder.") from None
        if result.returncode:
            said = one_line(result.stderr.decode(errors="replace").removeprefix("fatal: "), 200)
            raise InputError(f"git failed: {said} {caution}".strip())
        return without_keys(result.stdout.decode(errors="replace"))

    def resolve(self, revision: str) -> str:
        """The full hash of a commit, branch or tag."""
        caution = self.caution
        name = f"{revision}^{{commit}}"
        is_plain = revision.isprintable() and not revision.startswith("^")
        found = is_plain and ask_git(self.repository.root, "rev-parse", "--verify", "-q", "--end-of-options", name)
        if not found:
            advice = caution or "Give a commit, branch or tag that `git log` knows."
            raise InputError(f"There is no revision {one_line(revision, 80)} in {self.repository.root.name}. {advice}")
        return found.strip()

    def commit(self, revision: str) -> Commit:
        return self._log("--no-walk", self.resolve(revision), "--")[0]

    def touching(self, path: str) -> list[Commit]:
        """The commits that changed a file or folder, newest first."""
        return self._log(*self._limited_to(path))

    def touching_lines(self, path: str, start: int, end: int) -> list[Commit]:
        """The commits that made some of HEAD's lines what they are, newest first."""
        return self._log("--no-patch", f"-L{start},{end}:{path}")

    def blame(self, path: str, start: int, end: int) -> dict[Commit, list[int]]:
        """Some of HEAD's lines, by the commit that last changed each."""
        listing = self.git("blame", "--porcelain", "--no-textconv", f"-L{start},{end}", "HEAD", "--", path)
        lines: dict[str, list[int]] = {}
        for commit, number in re.findall(r"^([0-9a-f]{40,}) \d+ (\d+)", listing, re.MULTILINE):
            lines.setdefault(commit, []).append(int(number))
        return {commit: lines[commit.hash] for commit in self._log("--no-walk", *lines, "--")}

    def changing(self, text: str, path: str = "") -> list[Commit]:
        """The commits that added or removed a line with this text, in a file that may be read. Newest first."""
        pattern = re.sub(r"[][\\.*^$+?(){}|]", r"\\\g<0>", text)
        commits = self._log(f"-G{pattern}", "-M", "--name-only", *self._limited_to(path))
        allowed = self.repository.allowed_in_history({path for commit in commits for path in commit.paths})
        found = []
        for commit in commits:
            if paths := tuple(path for path in commit.paths if path in allowed):
                found.append(commit._replace(paths=paths))
        return found

    def saying(self, text: str, path: str = "") -> list[Commit]:
        """The commits whose message holds this text, in any case. Newest first."""
        return self._log("--fixed-strings", "--regexp-ignore-case", f"--grep={text}", *self._limited_to(path))

    def _limited_to(self, path: str) -> list[str]:
        follow = ["--follow"] if path in self.repository.stats else []
        is_everything = not path and not self.repository.prefix
        return [*follow, "HEAD", "--", *([] if is_everything else [path or "."])]

    def _log(self, *arguments: str) -> list[Commit]:
        commits = []
        for entry in f"\n{self.git(*_LOG, _FORMAT, *arguments)}".split("\n\x01")[1:]:
            heading, *paths = entry.split("\n")
            full_hash, date, subject = heading.split(" ", 2)
            commits.append(Commit(full_hash, date, one_line(subject, 160), tuple(filter(None, paths))))
        return commits
