"""What uses some definitions, and which tests cover them."""

from nightdesk.code.extractive.brief import Brief, whole
from nightdesk.code.graph.calls import MAX_FILES, CallGraph, Edge
from nightdesk.code.graph.resolver import Symbol
from nightdesk.code.index.excerpts import SourceFiles
from nightdesk.code.index.roles import role_of
from nightdesk.text import count

USERS = "What uses it"
TESTS = "Tests that cover it"
_MOST_LISTED = 10  # for each definition, under each heading
_MOST_GO_BETWEENS = 5


def add_users(brief: Brief, graph: CallGraph, files: SourceFiles, symbols: list[Symbol]) -> list[Symbol]:
    """List the code and then the tests that use some definitions. Returns those for which no test was found."""
    users = {symbol: _users(brief, graph, symbol) for symbol in symbols}
    for symbol, edges in users.items():
        in_code = [edge for edge in edges if not _is_test(edge) and edge.user not in symbols]
        for edge in _first_few(brief, in_code, "user", symbol):
            brief.add_edge(USERS, edge, files)
    untested = []
    for symbol, edges in users.items():
        direct = list(filter(_is_test, edges))
        for edge in _first_few(brief, direct, "test", symbol):
            brief.add_edge(TESTS, edge, files)
        if not direct and not _add_indirect_tests(brief, graph, files, edges):
            untested.append(symbol)
    return untested


def no_test_found(symbol: Symbol) -> str:
    return f"No test was found that calls `{symbol.name}` or one of its callers."


def _users(brief: Brief, graph: CallGraph, symbol: Symbol) -> list[Edge]:
    """One edge for each user, the certain ones first."""
    found = graph.users(symbol)
    if found.cut_short:
        brief.shortfalls.append(
            f"Only the first {MAX_FILES} files that name {symbol.name} were searched for its users."
        )
    edges: dict[object, Edge] = {}
    for edge in sorted(found.edges, key=lambda edge: not edge.is_certain):
        edges.setdefault(edge.user or edge.path, edge)
    return list(edges.values())


def _first_few(brief: Brief, edges: list[Edge], noun: str, symbol: Symbol) -> list[Edge]:
    if len(edges) > _MOST_LISTED:
        brief.notes.append(f"{symbol.name} has {count(len(edges), noun)}; the first {_MOST_LISTED} are listed.")
    return edges[:_MOST_LISTED]


def _add_indirect_tests(brief: Brief, graph: CallGraph, files: SourceFiles, edges: list[Edge]) -> bool:
    """List a test of each caller, as it may reach the definition too. Returns whether there is any."""
    is_tested = False
    for edge in [edge for edge in edges if edge.is_certain and edge.user][:_MOST_GO_BETWEENS]:
        assert edge.user
        tests = [each for each in graph.users(edge.user).edges if _is_test(each) and each.is_certain]
        if tests:
            test, is_tested = tests[0], True
            text = f"`{test.user_name}` may reach `{edge.used.name}` through `{edge.user.name}`."
            lines = [whole(files[each.path].passage(each.line, each.line)) for each in (test, edge)]
            brief.add(TESTS, "bullet", text, *lines, is_certain=False)
    return is_tested


def _is_test(edge: Edge) -> bool:
    return role_of(edge.path) == "test" or bool(edge.user and edge.user.name.startswith("tests."))  # as Rust has them
