"""The brief on how code works: the passages that answer, best first, and then how they connect."""

from nightdesk.code.extractive.brief import Brief, whole
from nightdesk.code.extractive.impact import TESTS, add_users, no_test_found
from nightdesk.code.extractive.selection import Excerpt, answering, choose, constants_used
from nightdesk.code.graph.calls import CallGraph, Edge
from nightdesk.code.graph.resolver import Symbol
from nightdesk.code.index.commentary import summary_of
from nightdesk.code.index.excerpts import SourceFile, SourceFiles
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.query import CodeQuery, parse_query
from nightdesk.code.index.ranking import CodeHit
from nightdesk.code.index.relevance import Fit, fit_of, unknown_words
from nightdesk.code.index.roles import role_of
from nightdesk.code.index.terms import count_terms
from nightdesk.evidence.quotes import cite_lines
from nightdesk.text import one_line

_CONNECTIONS = "How they connect"
_CONSTANTS = "Constants that they use"
_MOST_CONSTANTS = 5
_MOST_EDGES = 12
_MOST_OTHERS = 3
_HOW_TO_READ = (
    "Captions are the code's own comments. Calls were traced through names, imports and written types, so dynamic ones "
    "are missing, and one that “may” happen was matched by name alone."
)


def passages_brief(index: Snapshot, question: str, style: str) -> Brief:
    query = parse_query(question)
    hits = answering(index, query)
    brief, fit = Brief(notes=[_HOW_TO_READ]), fit_of(index, query, hits)
    if fit is not Fit.GOOD:
        brief.shortfalls.append(_doubt(index, query, fit))
    if fit is Fit.NONE:
        return brief
    graph, files = CallGraph(index), SourceFiles(index.repository)
    named = _named_symbols(graph, query) if style == "context" else []
    if named:
        hits = [hit for hit in hits if hit.span.owner and Symbol(hit.file.path, hit.span.owner) in named] or hits
    excerpts = choose(index, query, hits)
    if style == "cookbook":
        excerpts = _with_guide(excerpts, hits, query)
    for excerpt in excerpts:
        show(brief, "", files[excerpt.path], excerpt)
    for excerpt in constants_used(index, excerpts)[:_MOST_CONSTANTS]:
        show(brief, _CONSTANTS, files[excerpt.path], excerpt)
    shown = [Symbol(each.path, each.definition) for each in excerpts if each.definition]
    shown = [each for each in dict.fromkeys(shown) if each.definition.kind != "section"]
    if style == "context":
        _add_users_and_tests(brief, graph, files, named or shown[:2])
    else:
        for edge in _connections(graph, shown):
            brief.add_edge(_CONNECTIONS, edge, files)
    return brief


def _add_users_and_tests(brief: Brief, graph: CallGraph, files: SourceFiles, symbols: list[Symbol]) -> None:
    untested = add_users(brief, graph, files, symbols)
    for symbol in untested:
        if symbol.definition.kind == "function":
            line = files[symbol.path].passage(symbol.definition.line, symbol.definition.line)
            brief.add(TESTS, "bullet", no_test_found(symbol), whole(line), is_certain=False)


def _with_guide(excerpts: list[Excerpt], hits: list[CodeHit], query: CodeQuery) -> list[Excerpt]:
    """For a question of how to do something, show second the best documentation that is headed by its words."""
    for file, (start, end, owner), _ in hits:
        if owner and owner.kind == "section" and query.weights.keys() & count_terms(owner.symbol).keys():
            others = [each for each in excerpts if (each.path, each.definition) != (file.path, owner)]
            return [*others[:1], Excerpt(file.path, start, end, owner), *others[1:]]
    return excerpts


def _named_symbols(graph: CallGraph, query: CodeQuery) -> list[Symbol]:
    """The definitions that a question names. In `Context.URLParam`, that is the method and not its type."""
    return [symbol for name in query.qualified_names for symbol in graph.find(name)[:3]]


def show(brief: Brief, section: str, file: SourceFile, excerpt: Excerpt) -> None:
    """Add an excerpt under a line that says what it is."""
    definition = excerpt.definition
    if definition is None:
        brief.add(section, "excerpt", "", whole(file.passage(excerpt.start, excerpt.end)))
        return
    if definition.kind in ("section", "test"):
        caption = f"{'The test' if definition.kind == 'test' else 'Under'} “{definition.symbol}”."
    else:
        name = f"`{definition.symbol}`" if excerpt.is_whole else f"Part of `{definition.symbol}`"
        summary = one_line(summary_of(file.lines, definition), 200)
        caption = f"{name}: {summary}" if summary else f"{name}."
    with_comment = file.passage(min(definition.start, excerpt.start), excerpt.end, definition.symbol)
    brief.add(section, "excerpt", caption, cite_lines(with_comment, excerpt.start, excerpt.end))


def _connections(graph: CallGraph, shown: list[Symbol]) -> list[Edge]:
    """The calls among the functions that are shown; then the other callers and callees of the best one."""
    functions = [each for each in shown if each.definition.kind == "function"]
    calls = [edge for each in functions for edge in graph.callees(each) if edge.verb == "calls"]
    edges = [edge for edge in calls if edge.used in shown]
    for best in functions[:1]:
        callers: dict[Symbol, Edge] = {}
        for edge in graph.users(best).edges:
            if edge.is_certain and edge.user and edge.user not in shown and role_of(edge.path) == "source":
                callers.setdefault(edge.user, edge)
        callees = [edge for edge in calls if edge.user == best and edge.is_certain and edge.used not in shown]
        edges += [*list(callers.values())[:_MOST_OTHERS], *callees[:_MOST_OTHERS]]
    return edges[:_MOST_EDGES]


def _doubt(index: Snapshot, query: CodeQuery, fit: Fit) -> str:
    name = index.repository.root.name
    doubt = f"Nothing in {name} matches the question." if fit is Fit.NONE else "These passages may not hold the answer."
    if unknown := ", ".join(f"“{word}”" for word in unknown_words(index, query)[:8]):
        return f"{doubt} The repository never uses these words of it: {unknown}."
    return f"{doubt} No passage has most of its words."
