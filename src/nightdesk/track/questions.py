"""`reports/tracked.yaml`, the list of standing questions. People edit it too, so our edits keep every other line."""

import json
import re
import unicodedata
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, Field, ValidationError

from nightdesk.decoding import decode, read_bytes
from nightdesk.engine.request import LARGEST_CAP, LONGEST_QUESTION
from nightdesk.errors import InputError
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file
from nightdesk.text import digest, one_line

Interval = Literal["day", "week", "month"]

FILE = "reports/tracked.yaml"
MAX_BYTES = 2**17
_HEADER = """\
# Standing questions. `nightdesk track run` checks those that are due, and reports when an answer changes.
# Each has `question` and `every` (day, week or month), and may have `job` (web, code or papers), `writer` and `budget`.
# A web question may also have `mode` and `sources`, and a code question `repo`.
"""
_EXAMPLE = 'Write each as `- question: "..."`, with `  every: week` on the next line.'
_OTHER_SPELLINGS = {"daily": "day", "weekly": "week", "monthly": "month", "claude": "model", "paper": "papers"}
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")


class TrackedQuestion(BaseModel, frozen=True, extra="forbid"):
    question: str = Field(min_length=1, max_length=LONGEST_QUESTION)
    every: Interval
    job: Literal["web", "code", "papers"] = "web"
    mode: Literal["quick", "standard", "deep"] = "standard"
    sources: list[str] = []
    repo: str = "."
    writer: Literal["auto", "model", "extractive"] = "auto"
    budget: float | None = Field(None, gt=0, le=LARGEST_CAP)
    """The most that one new version may cost."""

    @property
    def id(self) -> str:
        """Names its history. It outlasts an edit of the interval, mode, writer or budget, or of the typography."""
        sources = sorted(map(_plain, self.sources))
        return digest(_plain(self.question).casefold(), self.job, _plain(self.repo), *sources, length=8)

    @property
    def literal_id(self) -> str:
        """The id with its typography as written, under which a history may be stored too."""
        return digest(self.question.casefold(), self.job, self.repo, *sorted(self.sources), length=8)


class _Entry(BaseModel):
    tracked: TrackedQuestion
    first_line: int
    last_line: int
    """Both from 0."""


def read_questions(project: Project) -> list[TrackedQuestion]:
    """Raises InputError, with the line and the fix, if the file is damaged."""
    path = _path(project)
    if not path.exists():
        return []
    return [entry.tracked for entry in _parse(decode(read_bytes(path, MAX_BYTES, "Remove some."), FILE).text)]


def add_question(project: Project, tracked: TrackedQuestion) -> None:
    def append(text: str, entries: list[_Entry]) -> tuple[str, list[TrackedQuestion]]:
        for entry in entries:
            if entry.tracked.id == tracked.id:
                raise InputError(f"That question is tracked already. To change it, edit {_at(entry.first_line)}.")
        newline = "\r\n" if "\r\n" in text else "\n"
        first_item = re.search(r"(?m)^( *)- ", text)
        indent = first_item[1] if first_item else ""
        lines = [f"{key}: {_as_yaml(value)}" for key, value in tracked.model_dump(exclude_defaults=True).items()]
        item = f"{indent}- " + f"{newline}{indent}  ".join(lines) + newline
        start = text or _HEADER
        return start + ("" if start.endswith("\n") else newline) + item, [*(each.tracked for each in entries), tracked]

    _edit(project, append)


def remove_question(project: Project, tracked: TrackedQuestion) -> None:
    def cut(text: str, entries: list[_Entry]) -> tuple[str, list[TrackedQuestion]]:
        lines = text.splitlines(keepends=True)
        for entry in entries:
            if entry.tracked.id == tracked.id:
                del lines[entry.first_line : entry.last_line + 1]
        return "".join(lines), [entry.tracked for entry in entries if entry.tracked.id != tracked.id]

    _edit(project, cut)


def find_question(questions: list[TrackedQuestion], written: str) -> TrackedQuestion:
    """The one with that number in the list, that id or those words."""
    wanted = _plain(one_line(written)).casefold()
    words = [_plain(each.question).casefold() for each in questions]
    found = [each for n, each in enumerate(questions) if wanted in (str(n + 1), each.id, words[n])]
    if not found and wanted and not wanted.isdecimal():
        found = [each for n, each in enumerate(questions) if wanted in words[n]]
    if len(found) != 1:
        problem = f"{len(found)} standing questions match" if found else "No standing question matches"
        raise InputError(f"{problem} “{one_line(written, 100)}”. Give its number from `nightdesk track list`.")
    return found[0]


def _plain(text: str) -> str:
    """The same whether an editor curls its quotes and dashes, or writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", text).translate(_PLAIN_PUNCTUATION)


def _path(project: Project) -> Path:
    return project.root / FILE


def _at(line: int) -> str:
    return f"{FILE}, line {line + 1}"


def _as_yaml(value: object) -> str:
    is_plain_word = isinstance(value, str) and re.fullmatch("[a-z]+", value)
    return str(value) if is_plain_word else json.dumps(value, ensure_ascii=False)


def _edit(project: Project, change: Callable[[str, list[_Entry]], tuple[str, list[TrackedQuestion]]]) -> None:
    """Applies a change to the text, but only if the result reads back as the questions that it should hold."""

    def apply(data: bytes) -> bytes:
        decoded = decode(data, FILE)
        text, expected = change(decoded.text, _parse(decoded.text))
        try:
            new = decoded.encode(text)
            is_right = [entry.tracked for entry in _parse(text)] == expected
        except UnicodeEncodeError:
            raise InputError(
                f"{FILE} is in {decoded.encoding}, which lacks some of these letters. Save it as UTF-8."
            ) from None
        except InputError:
            is_right = False
        if not is_right or len(new) > MAX_BYTES:
            raise InputError(f"{FILE} is too large, or laid out in a way that only you can edit. {_EXAMPLE}")
        return new

    read_questions(project)  # which refuses a huge file before it is read whole
    edit_file(project, _path(project), apply)


def _parse(text: str) -> list[_Entry]:
    try:
        root = yaml.compose(text.replace("\u00a0", " "), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be read")
        advice = "Indent with spaces, and put the question in double quotes."
        if mark and text.startswith("```", mark.index):
            advice = "Remove the lines that start with ```."
        raise InputError(f"{_at(mark.line) if mark else FILE}: not valid YAML ({problem}). {advice}") from None
    if root is None or not root.value:
        return []
    if not isinstance(root, yaml.SequenceNode):
        raise InputError(f"{_at(root.start_mark.line)}: this is not a list of questions. {_EXAMPLE}")
    entries: dict[str, _Entry] = {}
    for node in root.value:
        entry = _entry(node, text)
        if earlier := entries.get(entry.tracked.id):
            raise InputError(f"{_at(entry.first_line)}: it repeats line {earlier.first_line + 1}. Remove one.")
        entries[entry.tracked.id] = entry
    return list(entries.values())


def _entry(node: yaml.Node, text: str) -> _Entry:
    first_line = last_line = node.start_mark.line
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{_at(first_line)}: this is not a question with an interval. {_EXAMPLE}")
    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for key_node, value_node in node.value:
        key, line = str(key_node.value).strip().lower(), key_node.start_mark.line
        key = "sources" if key == "source" else key
        scalars = value_node.value if key == "sources" and isinstance(value_node, yaml.SequenceNode) else [value_node]
        if key in values or not all(isinstance(each, yaml.ScalarNode) for each in scalars):
            raise InputError(f"{_at(line)}: give `{one_line(key, 40)}` once, with a plain value.")
        if not getattr(value_node, "style", None) and re.match(r" +#\S", text[value_node.end_mark.index :]):
            raise InputError(f"{_at(line)}: YAML takes all after the # for a comment. Put the value in double quotes.")
        values[key], lines[key] = _value(key, [one_line(each.value) for each in scalars]), line
        end = scalars[-1].end_mark if scalars and not getattr(value_node, "flow_style", False) else value_node.end_mark
        last_line = end.line if end.column else end.line - 1
    try:
        tracked = TrackedQuestion.model_validate(values)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: each["type"] == "extra_forbidden")  # a misspelt key comes first
        key = str(fault["loc"][0])
        explanation = _explain(key, values.get(key), fault["type"], fault["msg"])
        raise InputError(f"{_at(lines.get(key, first_line))}: {explanation}") from None
    for key, job in (("mode", "web"), ("sources", "web"), ("repo", "code")):
        if key in values and tracked.job != job:
            raise InputError(f"{_at(lines[key])}: `{key}` is only for `job: {job}`. Remove it, or change the job.")
    return _Entry(tracked=tracked, first_line=first_line, last_line=last_line)


def _value(key: str, written: list[str]) -> object:
    unquoted = [re.sub(r"^“([^“”]*)”$", r"\1", each) for each in written]  # as a word processor leaves them
    if key == "sources":
        return [source for source in unquoted if source]
    if key in ("question", "repo"):
        return unquoted[0]
    word = unicodedata.normalize("NFKC", unquoted[0]).lower().removeprefix("$").removesuffix(".")
    return _OTHER_SPELLINGS.get(word, word)


def _explain(key: str, value: object, kind: str, message: str) -> str:
    if kind == "missing":
        return f"`{key}` is missing. {_EXAMPLE}"
    if kind != "extra_forbidden":
        fault = f"cannot be “{one_line(str(value), 40)}”" if value else "is empty"
        return f"`{key}` {fault}. {message.replace('Input', 'It')}."
    known = list(TrackedQuestion.model_fields)
    close = get_close_matches(key[:100], known, n=1)
    advice = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(known)}."
    return f"`{one_line(key, 40)}` is not a key of a standing question. {advice}"
