"""The files of a repository that may be read. Everything else in this package reads through here."""

import os
import posixpath
import re
import stat
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from nightdesk.code.index.contents import NotRead, check_size, text_in
from nightdesk.code.index.forges import Forge, forge_of
from nightdesk.code.index.git import ask_git, run_git
from nightdesk.code.index.listing import GitListing, listed_by_git, walk
from nightdesk.code.index.roles import Role, role_of
from nightdesk.documents.paths import is_excluded, is_report
from nightdesk.errors import InputError

MAX_FILES = 200_000
_DOCUMENT = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|od[tsp]|epub)$", re.IGNORECASE)


class Repository:
    """Git's view of a working tree, or a plain folder. The list of files is taken once; their text is read afresh."""

    def __init__(self, root: Path, home: Path | None = None, name: str | None = None) -> None:
        """`home` is nightdesk's own, which is left out if it lies inside. `name` tells several repositories apart."""
        self.root, self.name = root.resolve(), name
        self._home = home.resolve() if home else None
        self._own_folder = f"{self._home}/" if self._home and self.root in self._home.parents else None
        self.permalink, self.commit_link = cache(self._permalink), cache(self._commit_link)

    @cached_property
    def commit(self) -> str | None:
        """HEAD, if this is a git repository with a commit."""
        head = self._listing.paths and ask_git(self.root, "rev-parse", "--verify", "--quiet", "HEAD")
        return head.strip() if head else None

    @cached_property
    def version(self) -> str:
        """The nearest tag, as `v4.1` or, after later commits, `v4.1+12`. "" if there is none."""
        described = self.commit and ask_git(self.root, "describe", "--tags", "--long")
        if not described:
            return ""
        tag, commits, _ = described.strip().rsplit("-", 2)
        return tag if commits == "0" else f"{tag}+{commits}"

    @cached_property
    def prefix(self) -> str:
        """The path from the top of git's working tree to the root, with a final "/". Usually ""."""
        return (ask_git(self.root, "rev-parse", "--show-prefix") or "").removesuffix("\n")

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
        """As `text`, or None if the file is missing or not read."""
        try:
            return self.text(path)
        except NotRead:
            return None

    def text(self, path: str, *, by_cell: bool = True) -> str:
        """A file's text with "\\n" line ends. Raises NotRead."""
        found = self.find(path)
        if found is None or not (self.root / found).is_file():
            raise NotRead("it is not among the files that may be read")
        try:
            check_size(found, (self.root / found).stat().st_size)
            return text_in(found, (self.root / found).read_bytes(), by_cell=by_cell)
        except OSError as error:
            raise NotRead(f"it cannot be opened ({error.strerror})") from None

    def text_at(self, commit: str, path: str) -> str:
        """A file's text in a commit. The caller checks `allowed_in_history`. Raises NotRead."""
        blob = f"{commit}:./{path}"
        size = ask_git(self.root, "cat-file", "-s", "--end-of-options", blob)
        if size is None:
            raise NotRead("it is not in that commit")
        check_size(path, int(size))
        return text_in(path, run_git(self.root, "cat-file", "blob", blob).stdout)

    def allowed_in_history(self, paths: set[str]) -> set[str]:
        """The paths whose past may be read. A file that git now ignores may have been committed by mistake."""
        allowed = {path for path in paths if not self._is_off_limits(path)}
        gone = "".join(f"./{path}\0" for path in allowed - self.stats.keys())
        check = ("--no-literal-pathspecs", "check-ignore", "--no-index", "--stdin", "-z")
        ignored = os.fsdecode(run_git(self.root, *check, stdin=os.fsencode(gone)).stdout) if gone else ""
        return allowed - {path.removeprefix("./") for path in ignored.split("\0")}

    def fetch_history(self) -> None:
        """Get the older commits, if this is a shallow clone that nightdesk made."""
        from nightdesk.code.index.clone import fetch_history  # its file lock is slow to import

        if self._home:
            fetch_history(self.root, self._home)

    def is_in_submodule(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{submodule}/") for submodule in self._listing.submodules)

    def role(self, path: str) -> Role:
        """The part that a file plays. `dist/`, and a file with a source map, are generated if there is a `src/`."""
        package, dist, _ = f"/{path}".partition("/dist/")
        if dist and package in self._packages_with_source:
            return "generated"
        if self._packages_with_source and f"{path}.map" in self.stats and "/src/" not in f"/{path}":
            return "generated"
        return role_of(path)

    @cached_property
    def stats(self) -> dict[str, os.stat_result]:
        """Each listed file's size and times. No link is listed: what it leads to is, if that may be read."""
        is_not_linked = cache(lambda folder: os.path.realpath(folder) == folder)
        found = {}
        for path in self._paths:
            if self._is_off_limits(path):
                continue
            full = f"{self.root}/{path}"
            try:
                status = os.lstat(full)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode) and is_not_linked(posixpath.dirname(full)):
                found[path] = status
        return dict(sorted(found.items()))

    def left_out(self) -> dict[str, str]:
        """What is in the repository but not listed, with the reason. Secrets and images go without saying."""
        reasons = {}
        for path in self._paths:
            if path in self.stats:
                continue
            if _DOCUMENT.search(path):
                reasons[path] = "it is a document, which `nightdesk web --source` reads"
            elif (self.root / path).is_dir() and not (self.root / path).is_symlink():
                reasons[f"{path}/"] = "it is a submodule that is not checked out"
        return reasons

    def _permalink(self, path: str) -> str | None:
        """A link to the file on its forge, with `{start}` and `{end}` for the lines. None if it differs there."""
        if not (self._forge and self.commit and self.commit_link(self.commit)):
            return None
        try:
            is_committed = self.text_at(self.commit, path) == self.text(path)
        except NotRead:
            return None
        link = self._forge.file(self.commit, self.prefix + path)
        if path.endswith(".ipynb"):
            link = link.partition("#")[0]
        return link if is_committed else None

    def _commit_link(self, commit: str) -> str | None:
        """A link to a commit on its forge, if it has been pushed."""
        if self._forge is None:
            return None
        pushed = ("refs/remotes/origin", "refs/remotes/pull")  # the last is a pull request in GitHub Actions
        is_pushed = ask_git(self.root, "for-each-ref", "--count=1", f"--contains={commit}", *pushed)
        return self._forge.commit(commit) if is_pushed else None

    @cached_property
    def _forge(self) -> Forge | None:
        return forge_of(ask_git(self.root, "config", "remote.origin.url") or "") if self.commit else None

    def _is_off_limits(self, path: str) -> bool:
        full = f"{self.root}/{path}"
        return is_excluded(path) or is_report(full) or bool(self._own_folder and full.startswith(self._own_folder))

    @cached_property
    def _packages_with_source(self) -> set[str]:
        return {f"/{path}".partition("/src/")[0] for path in self.stats if "/src/" in f"/{path}"}

    @cached_property
    def _paths(self) -> list[str]:
        if not self.root.is_dir():
            raise InputError(f"The repository {self.root} is not a folder. Check the path.")
        paths = self._listing.paths or list(islice(walk(self.root), MAX_FILES + 1))
        if len(paths) > MAX_FILES:
            raise InputError(f"{self.root} has more than {MAX_FILES:,} files. Give one of its folders as --repo.")
        return paths

    @cached_property
    def _listing(self) -> GitListing:
        return listed_by_git(self.root)
