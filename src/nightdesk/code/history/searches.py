"""Searches of the history, each with a record that can be cited and run again."""

import shlex
from typing import Any, Literal, NamedTuple

from nightdesk.code.history.diffs import FileDiff
from nightdesk.code.history.log import Commit, History
from nightdesk.code.index.contents import NotRead
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Search

_MAX_RECORDED = 20


class FoundCommits(NamedTuple):
    commits: list[Commit]
    """Newest first."""
    search: Search


def by_path(history: History, path: str) -> FoundCommits:
    command = f"git log -- {shlex.quote(path)}" if path else "git log"
    return _recorded(history, history.touching(path), command, path, {"tool": "log", "path": path})


def by_text(history: History, text: str, path: str, where: Literal["changes", "messages"]) -> FoundCommits:
    if "\n" in text or "\0" in text:
        raise InputError("Give text from one line.")
    commits = history.changing(text, path) if where == "changes" else history.saying(text, path)
    arguments = {"tool": "text", "text": text, "path": path, "where": where}
    scope = "the lines added or removed" if where == "changes" else "the messages"
    return _recorded(history, commits, text, path, arguments, f"{scope} in ")


def by_lines(history: History, path: str, start: int, end: int) -> FoundCommits:
    """The commits that changed some of the working tree's lines."""
    return _by_committed_lines(history, path, *committed_range(history, path, start, end))


def run_again(history: History, arguments: dict[str, Any]) -> FoundCommits:
    if arguments["tool"] == "log":
        return by_path(history, arguments["path"])
    if arguments["tool"] == "text":
        return by_text(history, arguments["text"], arguments["path"], arguments["where"])
    path, repository = arguments["path"], history.repository
    then = repository.text_at(history.resolve(arguments["commit"]), path)
    lines = FileDiff(then, repository.text_at("HEAD", path)).new_range(arguments["start"], arguments["end"])
    if lines is None:
        raise InputError(f"Those lines of {path} are gone.")
    return _by_committed_lines(history, path, *lines)


def committed_range(history: History, path: str, start: int, end: int) -> tuple[int, int]:
    """Where some of the working tree's lines are in HEAD, which is all that git's history knows."""
    repository = history.repository
    try:
        lines = FileDiff(repository.text_at(history.resolve("HEAD"), path), repository.text(path)).old_range(start, end)
    except NotRead as reason:
        raise InputError(f"The history of {path} is not read: {reason}.") from None
    if lines is None or path.endswith(".ipynb"):
        raise InputError(f"Lines {start}-{end} of {path} are in no commit. Ask about the whole file.")
    return lines


def _by_committed_lines(history: History, path: str, start: int, end: int) -> FoundCommits:
    arguments = {"tool": "lines", "path": path, "start": start, "end": end, "commit": history.repository.commit}
    command = f"git log -L{start},{end}:{shlex.quote(path)}"
    return _recorded(history, history.touching_lines(path, start, end), command, f"{path}:{start}-{end}", arguments)


def _recorded(
    history: History, commits: list[Commit], pattern: str, place: str, arguments: dict[str, Any], part: str = ""
) -> FoundCommits:
    recorded = commits if len(commits) <= _MAX_RECORDED else [*commits[: _MAX_RECORDED - 1], commits[-1]]
    search = Search(
        corpus="code",
        pattern=pattern,
        scope=f"{part}the history of {place or 'the repository'}",
        count=len(commits),
        cut_short=history.is_shallow,
        matches=[str(commit) for commit in recorded],
        arguments=arguments,
        repo=history.repository.name,
    )
    return FoundCommits(commits, search)
