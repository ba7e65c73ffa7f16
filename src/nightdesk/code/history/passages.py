"""Makes citable passages of commits' messages and of the hunks of a change."""

import re

from nightdesk.code.history.changes import Change
from nightdesk.code.history.diffs import Hunk
from nightdesk.code.history.log import Commit, History
from nightdesk.code.index.splitting import lines_of, pieces
from nightdesk.documents.paths import holds_private_key
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.text import digest, one_line

_CHANGE_NAME = re.compile(r"[0-9a-f]{40,64}(\.\.([0-9a-f]{40,64}|worktree))?")
_MESSAGE = "--format=%cs%ncommit %H%nDate: %as%nAuthor: %an%n%n%B"
_TAG = "--format=%(refname:short), of %(creatordate:short)"
_MOST_SYMBOLS = 3
_ABOVE, _BELOW = 4, 20  # lines around a match, which often opens a block


def message_text(history: History, commit: str) -> str:
    """A commit's hash, dates, author, first tag and message. A change may be written long before it is released."""
    shown = history.git("log", "-1", "--no-notes", "--no-color", "--encoding=UTF-8", _MESSAGE, commit, "--")
    committed, _, shown = shown.replace("\r", "").partition("\n")
    header, _, message = shown.partition("\n\n")
    if f"Date: {committed}" not in header:
        header += f"\nCommitted: {committed}"
    if tags := history.git("tag", "--no-column", "--contains", commit, "--sort=creatordate", _TAG).splitlines():
        header = f"First tag with it: {tags[0]}\n{header}"  # above the rest, so that a later tag breaks no quote
    if holds_private_key(message):
        message = "[The message holds a private key, and is not read.]"
    return f"{header}\n\n{message.strip()}"


def cited_text(history: History, locator: Locator) -> str:
    """The whole message, or the whole diff of one file, that a locator points into. Empty if the commit is gone."""
    if not _CHANGE_NAME.fullmatch(locator.source):
        return ""
    is_shallow = history.is_shallow
    try:
        for commit in re.findall(r"[0-9a-f]{40,}", locator.source):
            history.resolve(commit)
    except InputError:
        if is_shallow:  # it may only be missing here
            raise
        return ""
    if locator.section is None:
        return message_text(history, locator.source)
    change = Change(history, locator.source)
    return change.diff(locator.section).text if locator.section in change.files else ""


def message_passages(history: History, commit: Commit) -> list[Passage]:
    """Usually one. The first has the header."""
    text = message_text(history, commit.hash)
    locator, lines = _locator(history, commit.hash, commit.subject, text), lines_of(text)
    return [_passage(locator, lines, start, end) for start, end in pieces(lines, 1, len(lines))]


def hunk_passages(change: Change, path: str, hunks: list[Hunk] | None = None) -> list[Passage]:
    """Some or all of what a change did to a file. Raises NotRead."""
    passages = []
    for hunk in change.diff(path).hunks if hunks is None else hunks:
        locator = _hunk_locator(change, path, hunk)
        passages += [_passage(locator, hunk.lines, *piece) for piece in pieces(hunk.lines, 1, len(hunk.lines))]
    return passages


def passages_changing(change: Change, path: str, text: str) -> list[Passage]:
    """The parts of a file's hunks in which a line with this text was added or removed. Empty if it is not read."""
    passages = []
    for hunk in change.hunks_if_read(path):
        found = [at for at, line in enumerate(hunk.lines, 1) if line.startswith(("+", "-")) and text in line]
        if found:
            start = max(1, found[0] - _ABOVE)
            end = min(len(hunk.lines), found[-1] + _BELOW)
            first_piece = next(pieces(hunk.lines, start, end))
            passages.append(_passage(_hunk_locator(change, path, hunk), hunk.lines, *first_piece))
    return passages


def _hunk_locator(change: Change, path: str, hunk: Hunk) -> Locator:
    locator = _locator(change.history, change.name, change.title, change.diff(path).text)
    symbols = dict.fromkeys(each.symbol for each in change.touched(path, hunk))
    symbol = ", ".join(list(symbols)[:_MOST_SYMBOLS]) or None
    return locator.model_copy(update={"section": path, "symbol": symbol, "date": change.date})


def _locator(history: History, name: str, title: str, text: str) -> Locator:
    repository = history.repository
    is_one_commit = ".." not in name
    return Locator(
        kind="commit",
        source=name,
        title=one_line(title) or None,
        content_hash=digest(text),
        repo=repository.name,
        permalink=repository.commit_link(name) if is_one_commit else None,
    )


def _passage(locator: Locator, lines: list[str], start: int, end: int) -> Passage:
    return Passage(locator=locator, text="\n".join(lines[start - 1 : end]))
