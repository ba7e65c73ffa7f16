"""The brief on a change: what changed, what could break, what uses it and which tests cover it."""

from typing import NamedTuple

from nightdesk.code.extractive.brief import Brief, whole
from nightdesk.code.extractive.impact import add_users, no_test_found
from nightdesk.code.graph.calls import CallGraph
from nightdesk.code.graph.resolver import Symbol
from nightdesk.code.history.changes import Change
from nightdesk.code.history.passages import hunk_passages, message_passages
from nightdesk.code.index.commentary import signature
from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.excerpts import SourceFiles
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.syntax import ROUTINES, Definition
from nightdesk.code.tools.grep import grep, whole_word
from nightdesk.evidence.quotes import Evidence, cite_search
from nightdesk.text import count, digest

_RISKS = "What could break"
_DIFF = "The diff"
_VERBS = {"added": "adds", "deleted": "deletes", "renamed": "renames a file to", "changed": "changes"}
_MOST_FILES = 40
_MOST_DEFINITIONS = 15
_MOST_DIFF_LINES = 300
_MOST_PLACES = 5
_HOW_TO_READ = (
    "Users and tests are those in the working tree, traced through names, imports and written types. Dynamic calls are "
    "missing, and one that “may” happen was matched by name alone. Nothing was run."
)


class Edit(NamedTuple):
    """What a change did to one definition."""

    path: str
    old: Definition | None
    new: Definition | None
    has_new_signature: bool
    evidence: Evidence

    @property
    def definition(self) -> Definition:
        found = self.new or self.old
        assert found
        return found

    def __str__(self) -> str:
        verb = "adds" if not self.old else "removes" if not self.new else "changes"
        return f"{verb} {'the signature of ' if self.has_new_signature else ''}`{self.definition.symbol}`"


def change_brief(index: Snapshot, change: Change) -> Brief:
    brief, files = Brief(notes=[_HOW_TO_READ]), SourceFiles(index.repository)
    if ".." not in change.name:
        message = message_passages(change.history, change.history.commit(change.name))[0]
        brief.add("", "excerpt", "", whole(message))
    paths = _paths_with_hunks(brief, change)
    edits = [edit for path in paths for edit in _summarise_file(brief, change, path)]
    edits = [edit for edit in edits if edit.old and index.repository.role(edit.path) == "source"]
    if len(edits) > _MOST_DEFINITIONS:
        edits.sort(key=lambda edit: bool(edit.new) and not edit.has_new_signature)
        brief.shortfalls.append(f"It changes {len(edits):,} definitions; {_MOST_DEFINITIONS} were followed.")
    graph, changed = CallGraph(index), {}
    for edit in edits[:_MOST_DEFINITIONS]:
        current = [each for each in graph.find(edit.definition.symbol) if each.name == edit.definition.symbol]
        here = [each for each in current if each.path == edit.path]
        if edit.new and here:
            changed[here[0]] = edit
        elif not edit.new and not current:
            _add_removal(brief, index, files, edit)
    _add_impact(brief, graph, files, change, changed)
    _add_diff(brief, change, paths)
    return brief


def _paths_with_hunks(brief: Brief, change: Change) -> list[str]:
    paths, others = [], []
    for path in change.source_first()[:_MOST_FILES]:
        try:
            has_hunks = bool(change.diff(path).hunks)
        except NotRead as reason:
            others.append(f"{path} ({change.files[path].status}) was not read, as {reason}.")
        else:
            if has_hunks:
                paths.append(path)
            else:
                brief.notes.append(f"{path}: {change.describe(path)}.")
    if len(change.files) > _MOST_FILES:
        others.append(f"It changes {len(change.files):,} files; the first {_MOST_FILES} were read, source first.")
    brief.shortfalls += others if paths or others else [f"{change.title}: no line differs."]
    return paths


def _summarise_file(brief: Brief, change: Change, path: str) -> list[Edit]:
    """Add a line that says what happened in a file, and return its edits."""
    edits, status = _edits(change, path), change.files[path].status
    if status == "changed" and edits:
        more = ", and more" if len(edits) > _MOST_PLACES else ""
        text = f"In `{path}`, it {', '.join(map(str, edits[:_MOST_PLACES]))}{more}."
    else:
        text = f"It {_VERBS[status]} `{path}`."
    evidence = [edit.evidence for edit in edits[:_MOST_PLACES]] or [whole(hunk_passages(change, path)[0])]
    brief.add("", "bullet", text, *evidence)
    return edits


def _edits(change: Change, path: str) -> list[Edit]:
    diff, (old, new) = change.diff(path), change.outlines(path)
    edits: dict[str, Edit] = {}
    for hunk in diff.hunks:
        quote = whole(hunk_passages(change, path, [hunk])[0])
        for touched in change.touched(path, hunk):
            before, after = _named(old, touched), _named(new, touched)
            has_new_signature = False
            if before and after and touched.kind in ("function", "declaration"):
                has_new_signature = signature(diff.old, before) != signature(diff.new, after)
            edits.setdefault(touched.symbol, Edit(path, before, after, has_new_signature, _of(quote, touched)))
    return list(edits.values())


def _of(quote: Evidence, definition: Definition) -> Evidence:
    """A hunk as evidence on one of the definitions that it touches, whose name its lines may not hold."""
    locator = quote.locator.model_copy(update={"symbol": definition.symbol})
    return quote.model_copy(update={"id": "e" + digest(quote.id, definition.symbol, length=7), "locator": locator})


def _named(definitions: list[Definition], like: Definition) -> Definition | None:
    namesakes = [each for each in definitions if each.symbol == like.symbol]
    return min(namesakes, key=lambda each: (each.kind != like.kind, abs(each.line - like.line)), default=None)


def _add_removal(brief: Brief, index: Snapshot, files: SourceFiles, edit: Edit) -> None:
    """Say where the name of a definition that is gone is still written."""
    name = edit.definition.name
    if index.defined(name):  # then a search could not tell its users from its namesake's
        return
    found = grep(index.repository, whole_word(name))
    places = [(path, number) for path, numbers in found.lines.items() for number in numbers]
    if places:
        lines = [whole(each) for path, number in places[:_MOST_PLACES] for each in files[path].passages(number, number)]
        brief.add(
            _RISKS, "bullet", f"`{edit.definition.symbol}` is gone, but its name is still used.", *lines, edit.evidence
        )
    elif not found.search.cut_short:
        text = f"`{edit.definition.symbol}` is gone. Nothing here uses it any more, though code elsewhere may."
        brief.add(_RISKS, "bullet", text, cite_search(found.search), edit.evidence)


def _add_impact(
    brief: Brief, graph: CallGraph, files: SourceFiles, change: Change, changed: dict[Symbol, Edit]
) -> None:
    for symbol, edit in changed.items():
        if edit.has_new_signature:
            _add_unchanged_callers(brief, graph, files, change, symbol, edit)
    users = Brief()
    for symbol in add_users(users, graph, files, list(changed)):
        if symbol.definition.kind in ROUTINES:
            brief.add(_RISKS, "bullet", no_test_found(symbol), changed[symbol].evidence, is_certain=False)
    brief.extend(users)


def _add_unchanged_callers(
    brief: Brief, graph: CallGraph, files: SourceFiles, change: Change, symbol: Symbol, edit: Edit
) -> None:
    stale = [edge for edge in graph.users(symbol).edges if not _was_changed(change, edge.path, files, edge.line)]
    for is_certain in (True, False):
        edges = [edge for edge in stale if edge.is_certain == is_certain][:_MOST_PLACES]
        if edges:
            users = ", ".join(dict.fromkeys(f"`{edge.user_name}`" for edge in edges))
            verb = "use" if is_certain else "may use"
            text = f"The signature of `{symbol.name}` changed, but not these lines that {verb} it: {users}."
            lines = [whole(files[edge.path].passage(edge.line, edge.line)) for edge in edges]
            brief.add(_RISKS, "bullet", text, *lines, edit.evidence, is_certain=is_certain)


def _was_changed(change: Change, path: str, files: SourceFiles, line: int) -> bool:
    """Whether a line of the working tree is one that the change wrote. It goes by text, as lines may have moved."""
    return any(f"+{files[path].lines[line - 1]}" in hunk.lines for hunk in change.hunks_if_read(path))


def _add_diff(brief: Brief, change: Change, paths: list[str]) -> None:
    passages = [passage for path in paths for passage in hunk_passages(change, path)]
    lines = 0
    for shown, passage in enumerate(passages):
        lines += passage.text.count("\n") + 1
        if lines > _MOST_DIFF_LINES:
            brief.notes.append(f"The diff is shown in part: {count(len(passages) - shown, 'hunk')} more would follow.")
            break
        brief.add(_DIFF, "excerpt", "", whole(passage))
