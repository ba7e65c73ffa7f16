"""A JSON Lines file that other tools write too. Only the lines that we change lose their bytes."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from nightdesk.decoding import Decoded, decode, read_bytes
from nightdesk.errors import InputError
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file

MAX_BYTES = 100 * 2**20
MAX_LINES = 200_000
MAX_LINE_BYTES = 2**20
_SPLITS_LINES = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_ARRAY_OR_INDENTED = re.compile(rb'\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n]+\s*"(?:[^{\r\n]|\r?\n[ \t]+)*[\r\n]+\})')

Answer = TypeVar("Answer")


@dataclass(slots=True)
class JsonLine:
    number: int
    raw: bytes
    """With its line end."""

    def read(self) -> dict[str, Any] | None:
        """None unless it is a JSON object. Each line is decoded alone, so a torn character spoils only its own."""
        try:
            value = json.loads(decode(self.raw).text, strict=False)
        except (ValueError, RecursionError, InputError):
            return None
        return value if isinstance(value, dict) else None


class JsonLines:
    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        self._wide: Decoded | None = None
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
            self._wide = decode(data, name)
            data = self._wide.text.encode()
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        data = data.removeprefix(self._bom)
        if b"\0" in data[:2] and b"{" in data[:2]:
            raise InputError(f"{name} is UTF-16 without a BOM. Save it as UTF-8.")
        if _ARRAY_OR_INDENTED.match(data[:4096]):
            raise InputError(
                f"{name} is a JSON array or indented JSON, but must hold one object a line. "
                "Convert it with `jq -c '.[]'` (an array) or `jq -c .` (indented objects)."
            )
        self._within_limits(max(data.count(b"\n"), data.count(b"\r")), len(data))
        self._lines = [JsonLine(number, raw) for number, raw in enumerate(data.splitlines(keepends=True), 1)]
        if long := next((line for line in self._lines if len(line.raw) > MAX_LINE_BYTES), None):
            raise InputError(f"{name}, line {long.number}: it is longer than the limit of 1 MB. Shorten or delete it.")
        first_line = self._lines[0].raw if self._lines else b""
        self._newline = _line_end(first_line) or b"\n"

    def __iter__(self) -> Iterator[JsonLine]:
        return (line for line in self._lines if line.raw.strip())

    def append(self, value: dict[str, Any]) -> JsonLine:
        if self._lines and not _line_end(self._lines[-1].raw):  # a torn last line must not swallow the new one
            self._lines[-1].raw += self._newline
        self._lines.append(JsonLine(len(self._lines) + 1, _encode(value) + self._newline))
        return self._lines[-1]

    def replace(self, line: JsonLine, value: dict[str, Any]) -> None:
        line.raw = _encode(value) + _line_end(line.raw)

    def __bytes__(self) -> bytes:
        data = b"".join(line.raw for line in self._lines)
        data = self._wide.encode(data.decode()) if self._wide else self._bom + data
        self._within_limits(len(self._lines), len(data))  # never write what could not be read back
        return data

    def _within_limits(self, lines: int, size: int) -> None:
        if lines > MAX_LINES or size > MAX_BYTES:
            limits = f"{MAX_LINES:,} lines and {MAX_BYTES // 2**20} MB"
            raise InputError(f"{self._name} may hold at most {limits}. Archive its old lines.")


def read_lines(project: Project, path: Path) -> JsonLines:
    data = read_bytes(path, MAX_BYTES, "Archive its old lines.") if path.exists() else b""
    return JsonLines(data, project.relative(path))


def edit_lines(project: Project, path: Path, change: Callable[[JsonLines], Answer]) -> Answer:
    """Apply `change` under the file's lock. It is called again if someone saves the file meanwhile."""
    answers: list[Answer] = []

    def apply(data: bytes) -> bytes:
        lines = JsonLines(data, project.relative(path))
        answers.append(change(lines))
        return bytes(lines)

    edit_file(project, path, apply)
    return answers[-1]


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _line_end(raw: bytes) -> bytes:
    return raw[len(raw.rstrip(b"\r\n")) :]


def _encode(value: dict[str, Any]) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _SPLITS_LINES.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()
