"""What a reader may do in a repository. Each tool only reads, and is bounded in time and output."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

import regex
from pydantic import BaseModel, Field

from nightdesk.code.index.excerpts import SourceFile, passages_of
from nightdesk.code.index.git import ask_git
from nightdesk.code.index.index import CodeIndex, Snapshot
from nightdesk.code.index.ranking import rank
from nightdesk.code.index.references import mentions
from nightdesk.code.index.repository import MAX_FILE_BYTES
from nightdesk.code.index.roles import role_of
from nightdesk.code.index.splitting import MAX_LINE
from nightdesk.code.index.tree import tree
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Passage, Reading, Tool
from nightdesk.text import count, one_line

MAX_CHARACTERS = 12_000
"""Of passages in one result."""
GREP_SECONDS = 10
_MAX_MATCHES = 30
_MAX_MATCHES_A_FILE = 6
_MAX_LINES = 200
_MAX_ENTRIES = 150
_MAX_REPEATS = 10_000  # the regex module unrolls counted repeats in memory
_WHERE = "A file, a folder or a glob such as `src/*.py`, relative to the repository's root. Empty for everywhere."
_FILE = "A file's path relative to the repository's root, as other results show it."


class Search(BaseModel):
    query: str = Field(max_length=1_000, description="Words or identifiers that the code would contain.")


class Grep(BaseModel):
    pattern: str = Field(min_length=1, max_length=300, description="A Python regular expression for one line.")
    path: str = Field("", max_length=500, description=_WHERE)
    ignore_case: bool = False


class List(BaseModel):
    path: str = Field("", max_length=500, description=_WHERE)


class Outline(BaseModel):
    path: str = Field(max_length=500, description=_FILE)


class ReadLines(BaseModel):
    path: str = Field(max_length=500, description=_FILE)
    start: int = Field(1, description="The first line, from 1.")
    end: int | None = Field(None, description=f"The last line, inclusive. At most {_MAX_LINES} lines are returned.")


class FindReferences(BaseModel):
    name: str = Field(max_length=200, description="One identifier in its exact case, such as `add_url_rule`.")


class GitLog(BaseModel):
    path: str = Field("", max_length=500, description="A file or a folder. Empty for the whole repository.")


class Toolbox:
    def __init__(self, index: CodeIndex) -> None:
        self._index, self._repository = index, index.repository

    def tools(self) -> list[Tool]:
        return [
            _tool("search", Search, self.search, _SEARCH),
            _tool("grep", Grep, self.grep, _GREP),
            _tool("list", List, self.list_files, _LIST),
            _tool("outline", Outline, self.outline, _OUTLINE),
            _tool("read_lines", ReadLines, self.read_lines, _READ_LINES),
            _tool("find_references", FindReferences, self.find_references, _FIND_REFERENCES),
            _tool("git_log", GitLog, self.git_log, _GIT_LOG),
        ]

    def search(self, asked: Search) -> Reading:
        hits = self._index.use(lambda index: rank(index, asked.query, 8))
        return bounded(
            passages_of(self._repository, hits), "" if hits else "Nothing matches. Try other words, or grep."
        )

    def grep(self, asked: Grep) -> Reading:
        pattern, deadline = _compile(asked), time.monotonic() + GREP_SECONDS
        passages: list[Passage] = []
        notes, unshown, shown = [], {}, 0
        for path in sorted(self._select(asked.path), key=lambda path: role_of(path) != "source"):
            source = SourceFile(self._repository, path, self._repository.read(path) or "")
            try:
                numbers = _matching_lines(pattern, source, deadline)
            except TimeoutError:
                notes.append(f"Stopped after {GREP_SECONDS} s, at {path}. Use a simpler pattern or a narrower path.")
                break
            quotable = (number for number in numbers if len(source.lines[number - 1]) <= MAX_LINE)
            room = _MAX_MATCHES if path == self._repository.find(asked.path) else _MAX_MATCHES_A_FILE
            taken = list(islice(quotable, min(room, _MAX_MATCHES - shown)))
            passages += source.around(taken, 1)
            shown += len(taken)
            if len(numbers) > len(taken):
                unshown[path] = len(numbers) - len(taken)
        return bounded(passages, *notes, _unshown(unshown), "" if shown or unshown else "No line matches.")

    def list_files(self, asked: List) -> Reading:
        paths = self._select(asked.path)
        if len(paths) <= _MAX_ENTRIES:
            return Reading(note="\n".join(paths))
        folder = self._relative(asked.path) + "/"
        return Reading(note=tree(paths, folder if paths[0].startswith(folder) else "", _MAX_ENTRIES))

    def outline(self, asked: Outline) -> Reading:
        source = self._source(asked.path)
        found = source.outline
        if len(found) > _MAX_ENTRIES:
            found = [entry for entry in found if entry.kind != "variable"]
        lines = [f"{entry.start}-{entry.end} {entry.kind} {entry.symbol}" for entry in found[:_MAX_ENTRIES]]
        if len(found) > _MAX_ENTRIES:
            lines.append(f"and {len(found) - _MAX_ENTRIES:,} more from line {found[_MAX_ENTRIES].start}: use grep.")
        heading = f"{source.path} has {count(len(source.lines), 'line')}."
        return Reading(
            note="\n".join([heading, *(lines or ["No definitions or headings were found: use read_lines."])])
        )

    def read_lines(self, asked: ReadLines) -> Reading:
        source, start = self._source(asked.path), max(asked.start, 1)
        size = f"{source.path} has {count(len(source.lines), 'line')}."
        end = min(len(source.lines), start + _MAX_LINES - 1, len(source.lines) if asked.end is None else asked.end)
        if start > end:
            raise InputError(f"{size} Give a start within it, and an end no smaller than the start.")
        too_long = any(len(line) > MAX_LINE for line in source.lines[start - 1 : end])
        skipped = f"Lines longer than {MAX_LINE:,} characters are left out." if too_long else ""
        return bounded(source.passages(start, end), size, skipped)

    def find_references(self, asked: FindReferences) -> Reading:
        name = regex.split(r"\.|::", asked.name.strip("` ").removesuffix("()"))[-1]
        if not regex.fullmatch(r"[#$]?\w{2,}", name):
            raise InputError("Give one identifier of two or more characters. For any other text, use grep.")
        return self._index.use(lambda index: self._references(index, name))

    def _references(self, index: Snapshot, name: str) -> Reading:
        defined = [f"{file.path}:{found.start}-{found.end} ({found.symbol})" for file, found in index.defined(name)]
        lines = defaultdict(list)
        for mention in islice(mentions(index, name), 2_000):
            lines[mention.file.path].append(mention.line)
        passages: list[Passage] = []
        unshown, shown = {}, 0
        for path, numbers in lines.items():
            if taken := numbers[: min(_MAX_MATCHES_A_FILE, _MAX_MATCHES - shown)]:
                passages += SourceFile(self._repository, path, self._repository.read(path) or "").around(taken, 1)
                shown += len(taken)
            if len(numbers) > len(taken):
                unshown[path] = len(numbers) - len(taken)
        where = f"Defined at: {', '.join(defined[:10])}." if defined else "No definition has that name."
        return bounded(passages, where, _unshown(unshown), "" if lines else "It is written nowhere.")

    def git_log(self, asked: GitLog) -> Reading:
        if self._repository.commit is None:
            return Reading(note="There is no git history here.")
        self._select(asked.path)
        path = self._repository.find(asked.path) or self._relative(asked.path) or "."
        options = ("-n20", "--no-patch", "--no-notes", "--date=short", "--format=%h %ad %s")
        history = ask_git(self._repository.root, "log", *options, "--", path, seconds=GREP_SECONDS) or ""
        return Reading(note="\n".join(one_line(line, 160) for line in history.splitlines()[:20]) or "No commits found.")

    def _source(self, written: str) -> SourceFile:
        path = self._repository.find(written)
        if path is None:
            raise self._unknown(written)
        if (text := self._repository.read(path)) is None:
            raise InputError(f"{path} is not read: it is binary, a key, or over {MAX_FILE_BYTES // 2**20} MB.")
        return SourceFile(self._repository, path, text)

    def _relative(self, written: str) -> str:
        path = written.strip().replace("\\", "/").removeprefix(str(self._repository.root))
        return "/".join(part for part in path.split("/") if part not in ("", "."))

    def _select(self, written: str) -> list[str]:
        """The listed files that a file, folder or glob stands for."""
        if file := self._repository.find(written):
            return [file]
        wanted, paths = self._relative(written), self._repository.files()
        if not wanted:
            return paths
        globs = (wanted.replace("**/", "*"), f"*/{wanted}")
        chosen = [path for path in paths if path.startswith(wanted + "/")]
        if chosen := chosen or [path for path in paths if any(fnmatchcase(path, glob) for glob in globs)]:
            return chosen
        raise self._unknown(written)

    def _unknown(self, written: str) -> InputError:
        name = self._relative(written).rpartition("/")[2]
        alike = [path for path in self._repository.files() if path.rpartition("/")[2] == name][:5]
        advice = f"Did you mean {' or '.join(alike)}?" if alike else "Use list to see what there is."
        return InputError(f"{one_line(written)!r} is not among the files that may be read. {advice}")


_SEARCH = (
    "Rank the repository's definitions and document sections by keywords, and return the best as citable passages. "
    "Identifiers are split and stemmed, so `url rule` finds `add_url_rule`; synonyms are not matched."
)
_GREP = (
    f"Find lines by regular expression. Returns up to {_MAX_MATCHES} matches as citable passages with one line either "
    "side, and counts the rest by file. Use it for exact text, such as an error message or a setting's name."
)
_LIST = "List the files under a folder, or those matching a glob. A large folder is shown as sub-folders with counts."
_OUTLINE = (
    "List a file's classes, functions and variables, or a document's headings, each with its line range. "
    "An outline cannot be cited: pass a range to read_lines."
)
_READ_LINES = f"Read up to {_MAX_LINES} lines of a file, as citable passages."
_FIND_REFERENCES = (
    "Say where an identifier is defined, and return the lines that use it (callers, imports, tests) as citable "
    "passages. It goes by name, so unrelated things of the same name are included."
)
_GIT_LOG = "List the last 20 commits that touched a path: hash, date and subject. For orientation; it cannot be cited."


def _tool(name: str, arguments: type[BaseModel], work: Callable[[Any], Reading], description: str) -> Tool:
    async def run(asked: BaseModel) -> Reading:
        return await asyncio.to_thread(work, asked)

    return Tool(name, description, arguments, run)


def bounded(passages: Iterable[Passage], *notes: str, limit: int = MAX_CHARACTERS) -> Reading:
    """The passages that fit, in order. The note names those that do not."""
    kept, left_out, size = [], [], 0
    for passage in passages:
        size += len(passage.text)
        if size <= limit:
            kept.append(passage)
        else:
            left_out.append(passage.locator.label)
    rest = f"Not shown, for length: {', '.join(left_out[:20])}." if left_out else ""
    return Reading(passages=kept, note="\n".join(filter(None, (*notes, rest))))


def _compile(asked: Grep) -> "regex.Pattern[str]":
    repeats = 1
    for number in regex.findall(r"\{\s*(\d+)", asked.pattern):
        repeats *= max(int(number), 1)
    if repeats > _MAX_REPEATS:
        raise InputError("The pattern's counted repeats are too large. Use * or + instead.")
    try:
        return regex.compile(asked.pattern, regex.MULTILINE | (regex.IGNORECASE if asked.ignore_case else 0))
    except (regex.error, RecursionError) as error:
        raise InputError(
            f"The pattern is not a regular expression: {error}. Escape ( [ . * with a backslash."
        ) from None


def _matching_lines(pattern: "regex.Pattern[str]", source: SourceFile, deadline: float) -> list[int]:
    numbers, position, number = [], 0, 1
    while position < len(source.text):
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        if not (match := pattern.search(source.text, position, timeout=seconds, concurrent=True)):
            break
        number += source.text.count("\n", position, match.start())
        if number <= len(source.lines):
            numbers.append(number)
        position, number = source.text.find("\n", match.start()) + 1 or len(source.text), number + 1
    return numbers


def _unshown(matches: dict[str, int]) -> str:
    listed = ", ".join(f"{path} ({number:,})" for path, number in islice(matches.items(), 25))
    return f"More matching lines, not shown, in {count(len(matches), 'file')}: {listed}." if matches else ""
