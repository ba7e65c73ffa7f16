"""Tools that read the history: who changed what, when, and why."""

from itertools import groupby
from typing import Literal

from pydantic import BaseModel, Field

from nightdesk.code.history import searches
from nightdesk.code.history.changes import Change, range_named
from nightdesk.code.history.log import Commit, History
from nightdesk.code.history.passages import hunk_passages, message_passages, passages_changing
from nightdesk.code.history.searches import FoundCommits
from nightdesk.code.index.contents import NotRead
from nightdesk.code.tools.results import FilePath, bounded, open_file, relative, select, tool
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Passage, Reading, Tool, Unread
from nightdesk.text import count

_MAX_MESSAGES = 6
_MAX_FILES_SHOWN = 60
_MAX_FILES_A_COMMIT = 3
_MAX_CHARACTERS = 16_000
_FOLDER = "A file or a folder. Empty for the whole repository."

_GIT_LOG = (
    "Find every commit that changed a file, a folder, or a range of a file's lines such as one function. Returns the "
    'search, which you can cite to say "only these commits" or "never changed", and the first and latest messages.'
)
_GIT_SEARCH = (
    "Find every commit that added or removed a line holding some exact text, or whose message holds it. Use it for why "
    "or when something came or went. Returns the citable search, messages and matching hunks, the oldest first."
)
_GIT_BLAME = "Say which commit last changed each of a file's lines, and return those commits' citable messages."
_GIT_SHOW = "List the files that a commit or a range changed, and return its message and diff as citable passages."


class GitLog(BaseModel):
    path: str = Field("", max_length=500, description=_FOLDER)
    start: int | None = Field(None, description="With a file: the first of the lines to follow.")
    end: int | None = None


class GitSearch(BaseModel):
    text: str = Field(min_length=2, max_length=200, description="Part of one line, and not a pattern.")
    path: str = Field("", max_length=500, description=_FOLDER)
    where: Literal["changes", "messages"] = "changes"


class GitBlame(BaseModel):
    path: FilePath
    start: int
    end: int


class GitShow(BaseModel):
    revision: str = Field(max_length=200, description="A hash, tag or branch, or a range such as `v1.0..v1.1`.")
    path: str = Field("", max_length=500, description="Only this file's or folder's part of the diff.")


class HistoryTools:
    def __init__(self, history: History) -> None:
        self._history, self._repository = history, history.repository

    def tools(self) -> list[Tool]:
        return [
            tool("git_log", GitLog, self.log, _GIT_LOG),
            tool("git_search", GitSearch, self.search, _GIT_SEARCH),
            tool("git_blame", GitBlame, self.blame, _GIT_BLAME),
            tool("git_show", GitShow, self.show, _GIT_SHOW),
        ]

    def log(self, asked: GitLog) -> Reading:
        if asked.start is None:
            found = searches.by_path(self._history, self._path(asked.path))
        else:
            path = open_file(self._repository, asked.path).path
            found = searches.by_lines(self._history, path, asked.start, asked.end or asked.start)
        return self._reading(found, self._messages(_first_and_latest(found.commits)))

    def search(self, asked: GitSearch) -> Reading:
        found = searches.by_text(self._history, asked.text, self._path(asked.path), asked.where)
        passages = []
        for commit in _first_and_latest(found.commits):
            passages += self._messages([commit])
            change = Change(self._history, commit.hash)
            source_first = sorted(commit.paths, key=lambda path: self._repository.role(path) != "source")
            for path in source_first[:_MAX_FILES_A_COMMIT]:
                passages += passages_changing(change, path, asked.text)[:3]
        return self._reading(found, passages)

    def blame(self, asked: GitBlame) -> Reading:
        path = open_file(self._repository, asked.path).path
        lines = searches.committed_range(self._history, path, asked.start, asked.end)
        blamed = self._history.blame(path, *lines)
        notes = [f"{path} at HEAD, lines {_ranges(numbers)}: {commit}" for commit, numbers in blamed.items()]
        most_lines_first = sorted(blamed, key=lambda commit: -len(blamed[commit]))
        return bounded(self._messages(most_lines_first[:_MAX_MESSAGES]), self._history.caution, *notes[:60])

    def show(self, asked: GitShow) -> Reading:
        resolve = range_named if ".." in asked.revision else History.resolve
        change = Change(self._history, resolve(self._history, asked.revision))
        return show_change(change, relative(self._repository, asked.path))

    def _path(self, written: str) -> str:
        """A file or folder that is here now. Deleted ones are found by searching the whole repository."""
        paths = select(self._repository, written)
        path = self._repository.find(written) or relative(self._repository, written)
        if path and not f"{paths[0]}/".startswith(f"{path}/"):
            raise InputError(f"Give a file or a folder from the repository's root, such as {paths[0]}, not a glob.")
        if self._repository.is_in_submodule(path):
            raise InputError(f"{path} is in a submodule, whose history is not read.")
        return path

    def _messages(self, commits: list[Commit]) -> list[Passage]:
        return [message_passages(self._history, commit)[0] for commit in commits]

    def _reading(self, found: FoundCommits, passages: list[Passage]) -> Reading:
        note = "" if found.commits else "No commit matches."
        return bounded(passages, self._history.caution, note, limit=_MAX_CHARACTERS, search=found.search)


def _first_and_latest(commits: list[Commit]) -> list[Commit]:
    """The oldest commit, which usually says why, then the newest ones."""
    return [*commits[-1:], *commits[:-1][: _MAX_MESSAGES - 1]]


def show_change(change: Change, under: str = "", limit: int = _MAX_CHARACTERS) -> Reading:
    """A commit's message, the files that it touched, and as many of its hunks as fit."""
    passages = [] if ".." in change.name else message_passages(change.history, change.history.commit(change.name))
    try:
        paths = [path for path in change.source_first() if not under or f"{path}/".startswith(f"{under}/")]
    except InputError as error:  # at the end of a shallow clone, there is still the message
        return bounded(passages, f"Its diff is not here. {error}")
    notes = [f"{change.name} changes {count(len(paths), 'file')}{f' under {under}' if under else ''}."]
    unread = []
    for path in paths[:_MAX_FILES_SHOWN]:
        try:
            passages += hunk_passages(change, path)
        except NotRead as reason:
            notes.append(f"- {path}: {change.files[path].status}; not read, as {reason}")
            unread.append(Unread(source=path, reason=str(reason), might_answer=False))
        else:
            notes.append(f"- {path}: {change.describe(path)}")
    if len(paths) > _MAX_FILES_SHOWN:
        notes.append(f"- and {len(paths) - _MAX_FILES_SHOWN:,} more: give git_show a folder as its path")
    return bounded(passages, *notes, limit=limit).model_copy(update={"unread": unread})


def _ranges(numbers: list[int]) -> str:
    """`3-5, 9` for 3, 4, 5 and 9."""
    ranges = []
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ", ".join(ranges)
