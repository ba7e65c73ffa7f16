"""Parses a source file with tree-sitter, and finds its definitions."""

import math
import re
import time
from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from nightdesk.code.languages import Language

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

Captures = dict[str, list["Node"]]

TYPES = ("class", "type", "module")
"""The kinds of definition that have members."""
ROUTINES = ("function", "test")

_KINDS = {*TYPES, *ROUTINES, "impl", "declaration", "variable"}
_TYPE_ARGUMENTS = re.compile(r"<.*>|\[.*\]", re.DOTALL)
_QUALIFIED_NAME = re.compile(r"[#$~]?\w[$\w.~]{0,150}[?!=]?")
_JAVASCRIPT_SCOPES = re.compile(r"^(module\.)?exports(\.|$)|^this\.|prototype\.")
_MAX_DEPTH = 40  # of the syntax tree
_LONGEST_ERROR = 20_000  # tokens
_PARSE_SECONDS = 1  # of CPU, and as much again for each 256 KB: some ten times the usual


class Definition(NamedTuple):
    symbol: str
    """Qualified within its file, such as `Flask.run`."""
    kind: str
    """class, type, module, impl, function, declaration (a function with no body), variable, test (an `it` block) or
    section (of a document)."""
    start: int
    """From 1, with the comments and decorators above it."""
    line: int
    """The line that names it."""
    end: int

    @property
    def name(self) -> str:
        return self.symbol if self.kind in ("section", "test") else self.symbol.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """The symbol that it is a member of, or "" at the top level."""
        return self.symbol.removesuffix(self.name).removesuffix(".")


def enclosing(outline: list[Definition], line: int) -> Definition | None:
    """The outermost function around a line, or else the innermost definition."""
    around = [each for each in outline if each.start <= line <= each.end]
    for definition in around:
        if definition.kind in ROUTINES:
            return definition
    return around[-1] if around else None


def parse(language: Language, text: str) -> "Node":
    """Parse a file. Some broken input makes tree-sitter quadratic, so past its time the text seems to end."""
    from tree_sitter import Parser

    if language.macros:
        text = re.sub(language.macros, lambda macro: " " * len(macro[0]), text)
    parser, data = Parser(_grammar(language)), text.encode(errors="replace")
    deadline = time.thread_time() + _PARSE_SECONDS * (1 + len(data) / 2**18)
    tree = parser.parse(lambda at, _: data[at : at + 1024] if time.thread_time() < deadline else b"")
    deadline = math.inf  # nodes read their text through the same function
    return tree.root_node


def matches(language: Language, query: str, root: "Node") -> list[Captures]:
    """Each match of one of the language's queries. Those of earlier patterns come first."""
    from tree_sitter import QueryCursor

    if _is_mostly_garbage(root):
        return []
    cursor = QueryCursor(_compiled(language, query))
    cursor.set_max_start_depth(_MAX_DEPTH)
    return [captures for _, captures in sorted(cursor.matches(root), key=lambda match: match[0])]


def _is_mostly_garbage(root: "Node") -> bool:
    """Whether there are long runs of tokens that did not parse. A query's time grows with the square of each."""
    work, waiting = 0, [root] if root.has_error else []
    while waiting:
        node = waiting.pop()
        if node.is_error:
            work += node.child_count**2
        if work > _LONGEST_ERROR**2:
            return True
        waiting += [child for child in node.children if child.has_error]
    return False


@cache
def _grammar(language: Language) -> "tree_sitter.Language":
    import tree_sitter

    return tree_sitter.Language(resolve_name(language.grammar)())


@cache
def _compiled(language: Language, query: str) -> "tree_sitter.Query":
    from tree_sitter import Query

    return Query(_grammar(language), query)


class _Found(NamedTuple):
    node: "Node"
    kind: str
    name: "Node"
    owner: "Node | None"


def definitions(language: Language, text: str) -> list[Definition]:
    """In order of appearance, outer before inner. A function's local variables are left out."""
    lines = text.split("\n")
    lead_ins: dict[int, int] = {}  # from the last row of each comment or annotation to its first
    by_name: dict[int, _Found] = {}
    for captures in matches(language, language.definitions, parse(language, text)):
        if "name" in captures:
            (kind,) = _KINDS.intersection(captures)
            name, owner = captures["name"][0], captures["owner"][0] if "owner" in captures else None
            by_name.setdefault(name.start_byte, _Found(captures[kind][0], kind, name, owner))
            continue
        ((node,),) = captures.values()
        row, column = node.start_point
        if not lines[row][:column].strip():  # else it trails a line of code
            lead_ins[last_row(node)] = row
    return _nested(by_name.values(), lead_ins)


def _nested(found: Iterable[_Found], lead_ins: dict[int, int]) -> list[Definition]:
    """Qualify each name by the definitions around it, and take in the comments above it."""
    result: list[Definition] = []
    around: list[tuple[Node, Definition]] = []
    for each in sorted(found, key=lambda each: (each.node.start_byte, -each.node.end_byte, each.name.start_byte)):
        while around and (around[-1][0].end_byte <= each.node.start_byte or around[-1][0] == each.node):
            around.pop()
        outer = around[-1][1] if around else None
        is_local = outer is not None and outer.kind in ROUTINES and each.kind in ("variable", "declaration")
        symbol = None if is_local else _symbol(each, outer)
        if symbol is None:
            continue
        row = each.node.start_point[0]
        while row - 1 in lead_ins:
            row = lead_ins[row - 1]
        while each.kind == "function" and result and _is_overload_above(result[-1], symbol, row):
            row = result.pop().start - 1
        if outer:
            row = max(row, outer.start - 1)
        definition = Definition(symbol, each.kind, row + 1, each.name.start_point[0] + 1, last_row(each.node) + 1)
        result.append(definition)
        around.append((each.node, definition))
    return result


def _is_overload_above(above: Definition, symbol: str, row: int) -> bool:
    """Whether a definition is a signature that belongs to the function which starts on the next row."""
    return above.kind == "declaration" and above.symbol == symbol and above.end == row


def _symbol(found: _Found, outer: Definition | None) -> str | None:
    """The qualified name, or None if there is none or it only repeats the outer one, as in `typedef struct a {} a`."""
    if found.kind == "test":
        return text_of(found.name)[:120]
    name = _JAVASCRIPT_SCOPES.sub("", plain_name(found.name))
    is_repeat = outer and outer.kind != "class" and outer.name == name and outer.end == last_row(found.node) + 1
    if not name or is_repeat:
        return None
    if found.owner:
        return f"{plain_name(found.owner)}.{name}"
    return f"{outer.symbol}.{name}" if outer and outer.kind != "test" else name


def plain_name(node: "Node") -> str:
    """A name or a type with only dots between its parts: `*ns::Box<T>` is `ns.Box`."""
    written = _TYPE_ARGUMENTS.sub("", text_of(node)[:300])
    names = _QUALIFIED_NAME.findall(re.sub(r"::|->|\\", ".", written))
    return names[-1] if names else ""


def last_row(node: "Node") -> int:
    """From 0. A node that ends with its line's newline does not reach the next row."""
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
