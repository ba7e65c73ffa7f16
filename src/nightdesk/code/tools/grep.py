"""Tools that find every line with a pattern or a name. Each result is a recorded search, which can be cited."""

import time
from itertools import islice
from typing import NamedTuple

import regex
from pydantic import BaseModel, Field

from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.excerpts import SourceFile
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.splitting import MAX_LINE
from nightdesk.code.tools.results import Scope, bounded, relative, select, tool
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Passage, Reading, Search, Tool
from nightdesk.text import count

SECONDS = 10
_MAX_SHOWN = 30
_MAX_SHOWN_A_FILE = 6
_MAX_RECORDED = 20
_MAX_REPEATS = 10_000  # the regex module unrolls counted repeats in memory

_GREP = (
    f"Find lines by regular expression. Returns up to {_MAX_SHOWN} matches as citable passages, and the search itself "
    'with its exact count: cite that to say "there is no ..." or "only these".'
)
_FIND_REFERENCES = (
    "Say where an identifier is defined, and find every line that holds it as a whole word, as grep does. "
    "Unrelated things of the same name are included: callers tells them apart."
)


class Grep(BaseModel):
    pattern: str = Field(min_length=1, max_length=300, description="A Python regular expression for one line.")
    path: Scope = ""
    ignore_case: bool = False


class FindReferences(BaseModel):
    name: str = Field(max_length=200, description="One identifier in its exact case, such as `add_url_rule`.")


class Matches(NamedTuple):
    lines: dict[str, list[int]]
    """By path, source first."""
    search: Search


class GrepTools:
    def __init__(self, index: CodeIndex) -> None:
        self._index, self._repository = index, index.repository

    def tools(self) -> list[Tool]:
        return [
            tool("grep", Grep, self.grep, _GREP),
            tool("find_references", FindReferences, self.find_references, _FIND_REFERENCES),
        ]

    def grep(self, asked: Grep) -> Reading:
        return self._reading(grep(self._repository, asked))

    def find_references(self, asked: FindReferences) -> Reading:
        name = regex.split(r"\.|::", asked.name.strip("` ").removesuffix("()"))[-1]
        if not regex.fullmatch(r"[#$]?\w{2,}[?!]?", name):
            raise InputError("Give one identifier of two or more characters. For any other text, use grep.")
        defined = self._index.use(lambda index: index.defined(name))
        places = [f"{file.path}:{found.start}-{found.end} ({found.symbol})" for file, found in defined[:10]]
        note = f"Defined at: {', '.join(places)}." if places else "No definition has that name."
        return self._reading(grep(self._repository, whole_word(name)), note)

    def _reading(self, matches: Matches, *notes: str) -> Reading:
        passages: list[Passage] = []
        unshown, room = {}, _MAX_SHOWN
        for path, numbers in matches.lines.items():
            taken: list[int] = []
            if room:
                source = SourceFile(self._repository, path, self._repository.read(path) or "")
                quotable = [number for number in numbers if len("".join(source.lines[number - 1 : number])) <= MAX_LINE]
                taken = quotable[: room if len(matches.lines) == 1 else min(room, _MAX_SHOWN_A_FILE)]
                passages += source.around(taken, 1)
                room -= len(taken)
            if len(numbers) > len(taken):
                unshown[path] = len(numbers) - len(taken)
        if matches.search.cut_short:
            notes += (f"Stopped after {SECONDS} s. Use a simpler pattern or a narrower path.",)
        elif not matches.lines:
            notes += ("No line matches.",)
        return bounded(passages, *notes, _unshown(unshown), search=matches.search)


def whole_word(name: str) -> Grep:
    start = r"\b" if regex.match(r"\w", name) else ""
    end = r"\b" if regex.match(r"\w", name[-1]) else ""
    return Grep(pattern=start + regex.escape(name, special_only=True) + end)


def grep(repository: Repository, asked: Grep) -> Matches:
    pattern, deadline = _compile(asked), time.monotonic() + SECONDS
    paths = sorted(select(repository, asked.path), key=lambda path: repository.role(path) != "source")
    lines, unread, cut_short = {}, 0, False
    for path in paths:
        try:
            numbers = _matching_lines(pattern, repository.text(path), deadline)
        except NotRead:
            unread += 1
        except TimeoutError:
            cut_short = True
            break
        else:
            if numbers:
                lines[path] = numbers
    scope = repository.find(asked.path) or relative(repository, asked.path) or "the whole repository"
    if unread:
        scope += f", but for {count(unread, 'binary, secret or very large file')}"
    places = (f"{path}:{number}" for path, numbers in lines.items() for number in numbers)
    search = Search(
        corpus="code",
        pattern=f"(?i){asked.pattern}" if asked.ignore_case else asked.pattern,
        scope=scope,
        count=sum(map(len, lines.values())),
        cut_short=cut_short,
        matches=list(islice(places, _MAX_RECORDED)),
        arguments={"tool": "grep", **asked.model_dump()},
        repo=repository.name,
    )
    return Matches(lines, search)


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


def _matching_lines(pattern: "regex.Pattern[str]", text: str, deadline: float) -> list[int]:
    """The numbers of the lines on which a match starts. Raises TimeoutError."""
    numbers, position, number = [], 0, 1
    while position < len(text):
        seconds = deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        match = pattern.search(text, position, timeout=seconds, concurrent=True)
        if match is None or (match.start() == len(text) and text.endswith("\n")):
            break
        number += text.count("\n", position, match.start())
        numbers.append(number)
        line_end = text.find("\n", match.start())
        position = len(text) if line_end < 0 else line_end + 1
        number += 1
    return numbers


def _unshown(matches: dict[str, int]) -> str:
    listed = ", ".join(f"{path} ({number:,})" for path, number in islice(matches.items(), 25))
    return f"More matching lines, not shown, in {count(len(matches), 'file')}: {listed}." if matches else ""
