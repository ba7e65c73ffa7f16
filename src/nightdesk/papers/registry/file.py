"""The registry of papers: one JSON object a line, shared with whoever else reads or edits it."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority
from nightdesk.storage.jsonl import JsonLine, JsonLines, edit_lines, read_lines, timestamp
from nightdesk.text import slug

log = logging.getLogger(__name__)

RecordStatus = Literal["pending", "processing", "complete", "failed"]
STATUSES: tuple[RecordStatus, ...] = get_args(RecordStatus)
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
_WARNINGS_SHOWN = 10

T = TypeVar("T")


@dataclass(slots=True)
class Record:
    """Stored in camel case, without the fields that are None."""

    id: str
    title: str
    authors: str | None = None
    year: int | None = None
    urls: list[str] = field(default_factory=list)
    priority: Priority = "MEDIUM"
    status: RecordStatus = "pending"
    source_doc: str | None = None
    summary_path: str | None = None
    task_id: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    error: str | None = None
    arxiv_id: str | None = None
    doi: str | None = None
    writer: str | None = None
    coverage: str | None = None
    venue: str | None = None
    published_title: str | None = None
    """The paper's own title, where it was asked for under another."""
    file: str | None = None
    """The local file that it is read from."""
    attempts: int | None = None
    """Runs that started on it and then failed or died."""
    duplicate_of: str | None = None
    note: str | None = None

    def stored(self) -> dict[str, Any]:
        return {key: value for name, key in _KEYS.items() if (value := getattr(self, name)) is not None}


_KEYS = {each.name: re.sub("_(.)", lambda match: match[1].upper(), each.name) for each in fields(Record)}
_NAMES = {name.replace("_", ""): name for name in _KEYS} | {"url": "urls"}


class Registry:
    """The records as they stood when the file was read."""

    def __init__(self, lines: JsonLines) -> None:
        self.records: list[Record] = []
        self.problems: list[tuple[int, str]] = []
        self._lines = lines
        self._by_id: dict[str, tuple[Record, JsonLine]] = {}
        self._ids_given: Counter[str] = Counter()
        for line in lines:
            try:
                record = _record(line.read())
                if record.id in self._by_id:
                    raise ValueError(f"its id is also that of line {self._by_id[record.id][1].number}")
            except ValueError as error:
                self.problems.append((line.number, f"{error}. The line is kept but not used; mend or delete it."))
            else:
                self._keep(record, line)

    def get(self, record_id: str) -> Record | None:
        return self._by_id[record_id][0] if record_id in self._by_id else None

    def as_written(self, record: Record) -> dict[str, Any]:
        """The record as JSON, with the fields of other tools."""
        written = self._by_id[record.id][1].read() or {}
        return {key: value for key, value in written.items() if not _name(key)} | record.stored()

    def new_id(self, title: str, year: int | None) -> str:
        """An id that no record has, nor was given out before."""
        stem = "-".join(filter(None, ["paper", slug(title, 50), str(year or "")]))
        while True:
            self._ids_given[stem] += 1
            candidate = stem if self._ids_given[stem] == 1 else f"{stem}-{self._ids_given[stem]}"
            if candidate not in self._by_id and (candidate == stem or not self._ids_given[candidate]):
                return candidate

    def add(self, record: Record) -> None:
        record.created_at = record.updated_at = timestamp()
        self._keep(record, self._lines.append(record.stored()))

    def update(self, record: Record, **changes: Any) -> Record:
        """Set fields, or remove those given as None. Every other key of the line stays."""
        record, line = self._by_id[record.id]
        changes = {name: value for name, value in changes.items() if getattr(record, name) != value}
        if changes:
            written = line.read() or {}
            spelled = _KEYS.copy()  # a key that the line spells in its own way keeps that spelling
            for key in written:
                if key != "url" and (known := _name(key)):
                    spelled[known] = key
            for name, value in (changes | {"updated_at": timestamp()}).items():
                setattr(record, name, value)
                written[spelled[name]] = value
                if value is None:
                    del written[spelled[name]]
            self._lines.replace(line, written)
        return record

    def _keep(self, record: Record, line: JsonLine) -> None:
        self.records.append(record)
        self._by_id[record.id] = record, line


def registry_path(project: Project) -> Path:
    return project.root / project.config.registry_path


def read_registry(project: Project) -> Registry:
    registry = Registry(read_lines(project, registry_path(project)))
    for number, problem in registry.problems[:_WARNINGS_SHOWN]:
        log.warning("%s, line %d: %s", project.config.registry_path, number, problem)
    if (more := len(registry.problems) - _WARNINGS_SHOWN) > 0:
        log.warning(
            "%s: %d more lines cannot be used; `papers status --json` lists them.", project.config.registry_path, more
        )
    return registry


def edit_registry(project: Project, change: Callable[[Registry], T]) -> T:
    return edit_lines(project, registry_path(project), lambda lines: change(Registry(lines)))


def update_record(project: Project, record: Record, **changes: Any) -> Record:
    """Change one record. If the user has deleted it meanwhile, it stays deleted."""

    def change(registry: Registry) -> Record:
        return registry.update(record, **changes) if registry.get(record.id) else replace(record, **changes)

    return edit_registry(project, change)


@lru_cache(maxsize=1000)
def _name(key: str) -> str | None:
    return _NAMES.get(re.sub(r"[\s_-]", "", key).lower())


def _record(written: dict[str, Any] | None) -> Record:
    if written is None:
        raise ValueError("it is not a whole JSON object")
    values = {}
    for key, value in written.items():
        if (name := _name(key)) and value not in (None, ""):
            values[name] = _value(name, value)
    for name in ("id", "title", "status"):
        if name not in values:
            raise ValueError(f"it has no {name}")
    return Record(**values)


def _value(name: str, value: Any) -> Any:
    """A field's value, forgiving other letter case, a number in quotes, and a list for a string or the reverse."""
    if isinstance(value, list) and name in ("urls", "authors") and all(isinstance(each, str) for each in value):
        return value if name == "urls" else ", ".join(value)
    if isinstance(value, list | dict | bool):
        raise ValueError(f"its {_KEYS[name]} is not {'a list of strings' if name == 'urls' else 'a plain value'}")
    text = str(value).strip()
    if name in ("status", "priority"):
        choices = STATUSES if name == "status" else PRIORITIES
        text = text.lower() if name == "status" else text.upper()
        if text not in choices:
            raise ValueError(f"its {name} is {text[:30]!r}, not one of {', '.join(choices)}")
    if name in ("year", "attempts"):
        if not (number := re.fullmatch(r"([0-9]{1,4})(?:\.0+)?", text)):
            raise ValueError(f"its {name} is {text[:30]!r}, not a whole number")
        return int(number[1])
    return [text] if name == "urls" else text
