"""What one source file imports, and which names its code uses. Comments and strings do not count."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Literal, NamedTuple

from nightdesk.code.index.syntax import ROUTINES, Captures, Definition, enclosing, matches, parse, plain_name, text_of
from nightdesk.code.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node

Verb = Literal["calls", "uses", "extends", "overrides"]

SELF = ("self", "this", "cls", "Self", "static")
SUPER = ("super", "parent", "base")
_DOTTED = re.compile(r"[$@]?\w+(?:(?:\.|::|->|\\)\w+)*")


class Import(NamedTuple):
    module: str
    name: str | None
    """As the module calls it; None for the module itself."""


class Reference(NamedTuple):
    name: str
    line: int
    verb: Verb
    receiver: str | None = None
    """The dotted name before it, such as `self.pool`. "" after any other expression, and None for a bare name."""


class Variable(NamedTuple):
    line: int
    type: str
    """As written, or the function whose result it holds. "" if unknown."""


class ParsedFile:
    def __init__(self, language: Language, path: str, text: str, outline: list[Definition]) -> None:
        self.language, self.path, self.outline = language, path, outline
        self.imports: dict[str, Import] = {}
        """By the name that this file uses."""
        self.included: list[str] = []
        """The modules whose names all come in, as by `#include` or `require`."""
        self._variables: defaultdict[str, list[Variable]] = defaultdict(list)
        found = matches(language, language.references, parse(language, text))
        for captures in found:
            if "module" in captures:
                self._add_import(captures)
            elif "variable" in captures:
                self._add_variable(captures)
        self.references = self._references(found)

    def enclosing(self, line: int) -> Definition | None:
        return enclosing(self.outline, line)

    def variable(self, name: str, line: int) -> Variable | None:
        """The local variable or field that a name stands for at a line, with a type if one is written."""
        own_field = _field_of_self(name)
        user = self.enclosing(line)
        local, fields = [], list(self._variables.get(f"self.{own_field or name}", []) if own_field else [])
        for variable in self._variables.get(own_field or name, []):
            holder = self.enclosing(variable.line)
            if holder is None or holder.kind not in ROUTINES:
                fields.append(variable)
            elif holder == user and not own_field:
                local.append(variable)
        candidates = local or fields
        types = {variable.type for variable in candidates} - {""}
        if len(types) > 1:
            return Variable(candidates[0].line, "")
        return max(candidates, key=lambda variable: variable.type, default=None)

    def is_local(self, name: str, line: int) -> bool:
        """Whether a bare name is a parameter or variable of the function that it stands in."""
        user = self.enclosing(line)
        if user is None or user.kind not in ROUTINES or user.name == name:
            return False
        return any(user.start <= variable.line <= user.end for variable in self._variables.get(name, []))

    def result_type(self, function: Definition) -> str:
        for variable in self._variables.get(function.name, []):
            if variable.line == function.line:
                return variable.type
        return ""

    def _add_import(self, captures: Captures) -> None:
        module = text_of(captures["module"][0])
        name = text_of(captures["imported"][0]) if "imported" in captures else None
        alias = text_of(captures["alias"][0]) if "alias" in captures else name
        if name and captures["module"][0].end_byte == captures["imported"][0].end_byte:  # both are one dotted name
            module = module.removesuffix(f".{name}")
        elif alias is None and self.language.scope == "folder":  # a Go package goes by its last segment
            alias = re.sub(r"/v\d+$", "", module).rpartition("/")[2]
        if alias:
            self.imports[alias] = Import(module, name)
        else:
            self.included.append(module)

    def _add_variable(self, captures: Captures) -> None:
        node = captures["variable"][0]
        name = _dotted(node)
        if own_field := _field_of_self(name):
            name = f"self.{own_field}"
        written = plain_name(captures["type"][0]) if "type" in captures else ""
        self._variables[name].append(Variable(node.start_point[0] + 1, written))

    def _references(self, found: list[Captures]) -> list[Reference]:
        """Each use of a name, in order. Names are told apart by the byte at which they end."""
        nodes: defaultdict[str, dict[int, Node]] = defaultdict(dict)
        receivers = {}
        for captures in found:
            for capture, (node, *_) in captures.items():
                nodes[capture][node.end_byte] = node
            if "member" in captures:
                receivers[captures["member"][0].end_byte] = _dotted(captures["receiver"][0])
        defined = {(each.name, each.line) for each in self.outline if each.kind != "impl"}
        import_rows = {node.start_point[0] for capture in ("module", "imported") for node in nodes[capture].values()}
        references = []
        for end, node in sorted((nodes["name"] | nodes["member"]).items()):
            name, row = text_of(node), node.start_point[0]
            is_definition = (name, row + 1) in defined and end not in receivers
            if is_definition or row in import_rows or end in nodes["label"] or end in nodes["variable"]:
                continue
            verb: Verb = "extends" if end in nodes["base"] else "calls" if end in nodes["callee"] else "uses"
            references.append(Reference(name, row + 1, verb, receivers.get(end)))
        return references


def _dotted(node: "Node") -> str:
    """An expression as a dotted name, such as `self.pool`, or "" if it is anything else."""
    written = text_of(node) if node.end_byte - node.start_byte < 200 else ""
    if written.startswith("super("):
        return "super"
    if not _DOTTED.fullmatch(written):
        return ""
    return re.sub(r"::|->|\\", ".", written).removeprefix("$").replace("@", "self.")


def _field_of_self(name: str) -> str:
    """`pool` for `self.pool`, and "" for any other name."""
    first, _, rest = name.partition(".")
    return rest if first in SELF else ""
