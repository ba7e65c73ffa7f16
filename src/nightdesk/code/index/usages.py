"""What a source file imports, and which names its code uses. Comments and strings do not count."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from nightdesk.code.index.excerpts import SourceFile
from nightdesk.code.index.splitting import MAX_LINE
from nightdesk.code.index.syntax import Definition, language_of, parse

if TYPE_CHECKING:
    from tree_sitter import Node

_FROM = r"""\s*['"](?P<module>[^'"\n]{1,200})['"]"""
_SCRIPT_IMPORTS = (
    rf"^(?:import|export) (?:type )?(?P<names>[\w$ ,*]{{0,200}}(?:\{{[^{{}}]{{0,3000}}\}} ?)?)from{_FROM}",
    rf"^(?:const|let|var) (?P<names>[\w$]{{1,80}}|\{{[^{{}}]{{0,3000}}\}}) ?= ?require\({_FROM}",
)
_IMPORTS = {
    "python": (
        r"^[ \t]{0,40}from (?P<module>[\w.]+) import (?P<names>\([^()]{0,3000}\)|[\w, *]+)",
        r"^[ \t]{0,40}import (?P<module>[\w.]+)(?: as (?P<alias>\w+))?",
    ),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _SCRIPT_IMPORTS),
    "go": (r'^(?:import |\t)(?:(?P<alias>\w+) )?"(?P<module>[\w./-]+)"$',),
    "java": (r"^import (?:static )?(?P<module>[\w.]+)\.(?P<names>\w+);",),
    "rust": (r"^ {0,40}(?:pub(?:\(\w+\))? )?use (?P<module>[\w:]+)::(?P<names>\w+(?: as \w+)?|\{[^;]{0,3000}\});",),
}
_IMPORTED_NAME = re.compile(r"([\w$]+|\*)(?: as ([\w$]+))?")
_NAME = re.compile(r"(?<![\w$#])[#$]?[^\W\d][\w$]*")
_RECEIVER = re.compile(r"(\w*)(?:\(\))?[?!]?(?:\.|::)$")
_CALL = re.compile(r"(?:<[^()]{0,80}>)?!?\(")
_KEY = re.compile(r" ?=(?![=>])|\??:(?!:)")


class Import(NamedTuple):
    module: str
    name: str | None
    """As the module calls it; None for the module itself."""
    line: int


class Use(NamedTuple):
    name: str
    receiver: str | None
    """The word before its dot: None with no dot, and "" after any other expression."""
    line: int
    is_call: bool


class Program(SourceFile):
    """A source file, parsed when first needed."""

    @cached_property
    def imports(self) -> dict[str, Import]:
        """By the name that this file uses."""
        found: dict[str, Import] = {}
        for pattern in _IMPORTS.get(language_of(self.path) or "", ()):
            line, position = 1, 0
            for match in re.finditer(pattern, self.text, re.MULTILINE):
                line, position = line + self.text.count("\n", position, match.start()), match.start()
                if self.path.endswith(".go") or self._is_code(line, len(match[0]) - len(match[0].lstrip())):
                    found = dict(self._imported(match, line)) | found
        return found

    @cached_property
    def by_symbol(self) -> dict[str, list[Definition]]:
        """A symbol has several definitions if it is overloaded, or is a Rust type with `impl` blocks."""
        found: dict[str, list[Definition]] = {}
        for definition in self.outline:
            found.setdefault(definition.symbol, []).append(definition)
        return found

    @cached_property
    def by_owner(self) -> dict[str, list[Definition]]:
        """The members of each symbol."""
        found: dict[str, list[Definition]] = {}
        for symbol, (first, *_) in self.by_symbol.items():
            found.setdefault(symbol.rpartition(".")[0], []).append(first)
        return found

    @cached_property
    def import_lines(self) -> set[int]:
        return {each.line for each in self.imports.values()}

    def uses(self, start: int, end: int) -> Iterator[Use]:
        """The names that are read or called between two lines, in order."""
        for number, line in enumerate(self.lines[start - 1 : end], start):
            for match in _NAME.finditer(line if len(line) <= MAX_LINE else ""):
                if (match[0], number) in self._defined or not self._is_code(number, match.start()):
                    continue
                receiver = _RECEIVER.search(line[max(0, match.start() - 80) : match.start()])
                is_call = bool(_CALL.match(line, match.end()))
                if receiver or is_call or not _KEY.match(line, match.end()) or line.endswith(f"{match[0]}:"):
                    yield Use(match[0], receiver[1] if receiver else None, number, is_call)

    def enclosing(self, line: int) -> Definition | None:
        """The outermost function around a line, or else the innermost definition."""
        around = [found for found in self.outline if found.start <= line <= found.end]
        return next((found for found in around if found.kind in ("function", "test")), around[-1] if around else None)

    def _imported(self, match: re.Match[str], line: int) -> Iterator[tuple[str, Import]]:
        module, written = match["module"], match.groupdict()
        if written.get("names") is None:
            own_name = module.rpartition("/")[2] if self.path.endswith(".go") else module.partition(".")[0]
            yield written.get("alias") or own_name, Import(module, None, line)
        for offset, row in enumerate((written.get("names") or "").split("\n")):
            for name, alias in _IMPORTED_NAME.findall(re.split("#|//", row)[0]):
                if name not in ("type", "self"):
                    yield alias or name, Import(module, None if name == "*" else name, line + offset)

    @cached_property
    def _defined(self) -> set[tuple[str, int]]:
        return {(found.name, found.line) for found in self.outline}

    @cached_property
    def _root(self) -> "Node | None":
        language = language_of(self.path)
        return parse(language, self.text) if language else None

    def _is_code(self, line: int, column: int) -> bool:
        at = len(self.lines[line - 1][:column].encode(errors="replace"))
        node = self._root and self._root.descendant_for_point_range((line - 1, at), (line - 1, at + 1))
        return node is not None and not node.child_count and not re.search("string|comment|regex|_text", node.type)
