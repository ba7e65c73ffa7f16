"""The callers and callees of a definition."""

from typing import NamedTuple

from nightdesk.code.graph.parsed import Reference, Verb
from nightdesk.code.graph.resolver import Resolution, Resolver, Symbol
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.references import files_mentioning
from nightdesk.code.index.terms import parts_of
from nightdesk.code.languages import language_of

MAX_FILES = 150
"""The most that are parsed to find the users of one name."""


class Edge(NamedTuple):
    """One use of a definition."""

    path: str
    line: int
    user: Symbol | None
    """None at the top level of a file."""
    verb: Verb
    used: Symbol
    is_certain: bool
    """False if it was matched by name alone, or goes through an interface or a base class."""

    @property
    def user_name(self) -> str:
        return self.user.name if self.user else self.path


class Users(NamedTuple):
    edges: list[Edge]
    """Source first, then tests and examples."""
    cut_short: bool


class CallGraph:
    def __init__(self, index: Snapshot) -> None:
        self._index, self._resolver = index, Resolver(index)

    def find(self, written: str) -> list[Symbol]:
        """The definitions that `name` or `Type.name` may mean. A declaration counts only if there is no other."""
        written = written.replace("::", ".").replace("#", ".").strip(".")
        named = self._resolver.named(written.rpartition(".")[2])
        found = [each for each in named if f".{each.name}".endswith(f".{written}")] or named
        return [each for each in found if each.definition.kind != "declaration"] or found

    def users(self, used: Symbol) -> Users:
        """Every line that calls, names, extends or overrides a definition."""
        name = used.definition.name
        paths = [file.path for file in files_mentioning(self._index, name) if language_of(file.path)]
        edges = self._overrides(used)
        for path in paths[:MAX_FILES]:
            file = self._resolver.file(path)
            names = {name, *(alias for alias, imported in file.imports.items() if imported.name == name)}
            for reference in file.references:
                if reference.name in names and (edge := self._edge_to(used, path, reference)):
                    edges.append(edge)
        order = {path: place for place, path in enumerate(paths)}
        edges.sort(key=lambda edge: (order.get(edge.path, len(order)), edge.line))
        return Users(list(dict.fromkeys(edges)), cut_short=len(paths) > MAX_FILES)

    def callees(self, user: Symbol) -> list[Edge]:
        """The first use of each definition that a definition uses, in order."""
        file = self._resolver.file(user.path)
        edges: dict[Symbol, Edge] = {}
        for reference in file.references:
            if user.definition.start <= reference.line <= user.definition.end:
                found = self._resolver.resolve(file, reference)
                used = _likely(reference, found)
                if used and used != user and (used not in edges or _is_first_call(reference, edges[used])):
                    edges[used] = Edge(user.path, reference.line, user, reference.verb, used, found.is_certain)
        return sorted(edges.values(), key=lambda edge: edge.line)

    def _edge_to(self, used: Symbol, path: str, reference: Reference) -> Edge | None:
        file = self._resolver.file(path)
        found = self._resolver.resolve(file, reference)
        is_named = any((each.path, each.name) == (used.path, used.name) for each in found.symbols)
        if not is_named and not any(self._may_dispatch(each, used) for each in found.symbols):
            return None
        around = file.enclosing(reference.line)
        user = Symbol(path, around) if around else None
        if user == used or (user and user.definition.owner == used.name and reference.verb == "uses"):
            return None  # itself, or a method that names its own type
        return Edge(path, reference.line, user, reference.verb, used, is_named and found.is_certain)

    def _may_dispatch(self, called: Symbol, method: Symbol) -> bool:
        """Whether a call of an interface's or a base class's method may end in this one."""
        if not (called.definition.owner and method.definition.owner):
            return False
        language = language_of(method.path)
        if language and language.implicit_interfaces and called.definition.kind == "declaration":
            return True
        return self._inherits(method, called)

    def _inherits(self, method: Symbol, original: Symbol) -> bool:
        heir, ancestor = self._resolver.owner(method), self._resolver.owner(original)
        return heir is not None and ancestor in self._resolver.lineage(heir)[1:]

    def _overrides(self, method: Symbol) -> list[Edge]:
        namesakes = self._resolver.named(method.definition.name)[:MAX_FILES] if method.definition.owner else []
        return [
            Edge(each.path, each.definition.line, each, "overrides", method, is_certain=True)
            for each in namesakes
            if each.definition.owner and self._inherits(each, method)
        ]


def _likely(reference: Reference, found: Resolution) -> Symbol | None:
    """The definition that is meant. A guess needs a name that only one has and that is unlike a library's `get`."""
    if found.is_certain:
        return max(found.symbols, key=lambda each: each.definition.end - each.definition.start)
    is_distinctive = len(parts_of(reference.name)) > 1 or reference.receiver is None
    if len(found.symbols) == 1 and reference.verb == "calls" and is_distinctive:
        return found.symbols[0]
    return None


def _is_first_call(reference: Reference, earlier: Edge) -> bool:
    return reference.verb == "calls" and earlier.verb == "uses"
