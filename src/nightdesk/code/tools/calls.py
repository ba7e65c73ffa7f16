"""Tools that follow calls into and out of a definition."""

from pydantic import BaseModel, Field

from nightdesk.code.graph.calls import MAX_FILES, CallGraph, Edge
from nightdesk.code.graph.resolver import Symbol
from nightdesk.code.index.excerpts import SourceFiles
from nightdesk.code.index.index import CodeIndex, Snapshot
from nightdesk.code.tools.results import bounded, select, tool
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Passage, Reading, Tool
from nightdesk.text import one_line

_MAX_DEFINITIONS = 3
_MAX_EDGES = 40
_UNCERTAIN = "UNCERTAIN: matched by name, or through an interface"

_CALLERS = (
    "List the code and tests that call, use, extend or override a definition, with the citable lines. Namesakes, "
    "comments and strings are left out. Dynamic calls are missed, and one marked UNCERTAIN must be read to be sure."
)
_CALLEES = "Return a definition as citable passages, and list where each thing that it calls is defined."


class Named(BaseModel):
    name: str = Field(max_length=200, description="Such as `dispatch` or `Router.dispatch`.")
    path: str = Field("", max_length=500, description="The file that defines it, if the name is not enough.")


class CallTools:
    def __init__(self, index: CodeIndex) -> None:
        self._index = index

    def tools(self) -> list[Tool]:
        return [
            tool("callers", Named, lambda asked: self._index.use(lambda index: _callers(index, asked)), _CALLERS),
            tool("callees", Named, lambda asked: self._index.use(lambda index: _callees(index, asked)), _CALLEES),
        ]


def _callers(index: Snapshot, asked: Named) -> Reading:
    graph, files = CallGraph(index), SourceFiles(index.repository)
    symbols, notes = _meant(index, graph, asked)
    passages: list[Passage] = []
    for symbol in symbols:
        users = graph.users(symbol)
        edges = sorted(users.edges, key=lambda edge: not edge.is_certain)
        notes.append(f"Users of {_place(symbol)}:" if edges else f"No user of {_place(symbol)} was found.")
        for edge in edges[:_MAX_EDGES]:
            notes.append(f"- {edge.path}:{edge.line} {edge.user_name} {edge.verb} it{_doubt(edge)}")
            passages += files[edge.path].around([edge.line], 1)
        if len(edges) > _MAX_EDGES:
            notes.append(f"- and {len(edges) - _MAX_EDGES:,} more")
        if users.cut_short:
            notes.append(f"Only the first {MAX_FILES} files with that name were looked at.")
    return bounded(dict.fromkeys(passages), *notes)


def _callees(index: Snapshot, asked: Named) -> Reading:
    graph, files = CallGraph(index), SourceFiles(index.repository)
    symbols, notes = _meant(index, graph, asked)
    passages: list[Passage] = []
    for symbol in symbols:
        passages += files[symbol.path].passages(symbol.definition.start, symbol.definition.end)
        edges = graph.callees(symbol)[:_MAX_EDGES]
        notes.append(f"{_place(symbol)}:" if edges else f"{_place(symbol)} calls nothing that is defined here.")
        notes += [f"- line {edge.line} {edge.verb} {_place(edge.used)}{_doubt(edge)}" for edge in edges]
    return bounded(passages, *notes)


def _meant(index: Snapshot, graph: CallGraph, asked: Named) -> tuple[list[Symbol], list[str]]:
    """The first few definitions that a name may mean, and a note on any others."""
    paths = set(select(index.repository, asked.path))
    found = [each for each in graph.find(asked.name.strip("` ").removesuffix("()")) if each.path in paths]
    if not found:
        raise InputError(f"No definition of {one_line(asked.name)} was found. Try search or grep.")
    others = ", ".join(map(_place, found[_MAX_DEFINITIONS:20]))
    return found[:_MAX_DEFINITIONS], [f"Also of that name, and not followed: {others}."] if others else []


def _place(symbol: Symbol) -> str:
    return f"{symbol.name} ({symbol.path}:{symbol.definition.start}-{symbol.definition.end})"


def _doubt(edge: Edge) -> str:
    return "" if edge.is_certain else f" ({_UNCERTAIN})"
