"""Cuts code into statements by its syntax, so that wrapping, quotes and type annotations play no part."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nightdesk.code.index import syntax
from nightdesk.code.languages import Language, language_of
from nightdesk.evidence.sources import Locator
from nightdesk.text import digest
from nightdesk.track.statements import CodeParts, SourceStatement

if TYPE_CHECKING:
    from tree_sitter import Node

# Kinds of node, as the grammars name them.
_STATEMENT = re.compile(r".*(?:statement|definition|declaration|_item|decorator)|(?:elif|else|except)_clause")
_BLOCK = re.compile(r"block|.*body|body_statement|statement_list|then|else|module|program|source_file|.*_unit")
_SETTING = re.compile(
    r"pair|keyword_argument|keyed_element|field_initializer|(?:typed_)?default_parameter|optional_parameter|const_spec"
)
_IMPORT = re.compile(r"(?:future_)?import_.*|use_declaration|using_directive|preproc_include")
_STRING = re.compile(r"string_(?:content|fragment)|.*string_literal_content|regex_pattern|char(?:acter)?_literal")
_LAYOUT = {*"()[]{},;:.'\"`", "->", "=", ":=", "string_start", "string_end", "line_continuation"}
_NUMBER = re.compile(r"-?\.?\d.*")
_TRUTH_VALUES = ("true", "false")
_CLASS_NAME = re.compile(r"(?:\w+\.)*_?[A-Z]+[a-z]\w*")
_LONGEST_LIST = 16
"""In a longer one, each item is a statement."""
_LONGEST_TEXT = 2_000


def is_parsed(locator: Locator) -> bool:
    """Whether it is a file in a language whose grammar we have."""
    return locator.kind == "code" and language_of(locator.source) is not None


def split_code(text: str, locator: Locator) -> list[SourceStatement]:
    """A parsed file's statements. An entry of a mapping, a named argument and a default each count as one."""
    language = language_of(locator.source)
    assert language
    root, lines = syntax.parse(language, text), text.split("\n")
    outline = syntax.definitions(language, text)
    variables = _local_variables(language, root, outline)
    statements = []
    repeats: Counter[str] = Counter()
    for piece in _pieces(root, is_python=language.family == "python"):
        first, last = piece.leaves[0].start_point[0] + 1, piece.last_row + 1
        definition = syntax.enclosing(outline, first)
        symbol = definition.symbol if definition else None
        parts = _parts(piece, variables)
        identity = digest(symbol or "", *parts.tokens)
        repeats[identity] += 1
        parts.fingerprint = digest(identity, str(repeats[identity]), length=7)
        place = Locator(
            kind="code", source=locator.source, repo=locator.repo, content_hash="", start=first, end=last, symbol=symbol
        )
        statements.append(SourceStatement(text=_dedented(lines[first - 1 : last]), locator=place, code=parts))
    return statements


@dataclass
class _Piece:
    """A statement's own tokens, without those of the statements inside it."""

    is_comment: bool = False
    part_of: "_Piece | None" = None
    """The statement that a setting stands in."""
    leaves: list["Node"] = field(default_factory=list)
    last_row: int = 0


def _pieces(root: "Node", *, is_python: bool) -> list[_Piece]:
    pieces = [_Piece()]
    waiting = [(child, root, pieces[0]) for child in reversed(root.children)]
    while waiting:
        node, parent, piece = waiting.pop()
        kind, is_in_block = node.type, bool(_BLOCK.fullmatch(parent.type))
        if _IMPORT.fullmatch(kind) or kind == "type_annotation" or (is_python and _is_python_type(node, parent)):
            continue
        if "comment" in kind or _is_docstring(node):
            pieces.append(_Piece(is_comment=True, leaves=[node], last_row=syntax.last_row(node)))
            continue
        if node.is_named and (is_in_block or _STATEMENT.fullmatch(kind)):
            piece = _Piece()
            pieces.append(piece)
        elif node.is_named and (_SETTING.fullmatch(kind) or parent.named_child_count > _LONGEST_LIST):
            piece = _Piece(part_of=piece)
            pieces.append(piece)
        if node.child_count and not _STRING.fullmatch(kind):
            waiting += [(child, node, piece) for child in reversed(node.children)]
            continue
        if kind not in _LAYOUT and node.end_byte > node.start_byte:
            piece.leaves.append(node)
        if not (is_in_block and kind == "}"):
            piece.last_row = syntax.last_row(node)
    return [piece for piece in pieces if piece.leaves]


def _is_python_type(node: "Node", parent: "Node") -> bool:
    """Whether it is an annotation, or an argument of a generic class, as `int` is in `Queue[int]`."""
    if parent.type == "subscript" and node != parent.children[0]:
        return bool(_CLASS_NAME.fullmatch(syntax.text_of(parent.children[0])))
    return node.type == "type"


def _is_docstring(node: "Node") -> bool:
    return node.type == "expression_statement" and [child.type for child in node.children] == ["string"]


def _local_variables(language: Language, root: "Node", outline: list[syntax.Definition]) -> set[int]:
    """Where each use of a parameter or of a function's own variable starts."""
    routines = [
        each for each in outline if each.kind in syntax.ROUTINES and syntax.enclosing(outline, each.line) == each
    ]
    starts = [each.start for each in routines]
    captured: dict[str, list[tuple[int, str, int]]] = {"variable": [], "name": [], "member": [], "label": []}
    for captures in syntax.matches(language, language.references, root):
        for role in captured.keys() & captures.keys():
            node = captures[role][0]
            number = bisect_right(starts, node.start_point[0] + 1) - 1
            if number >= 0 and node.start_point[0] < routines[number].end:
                captured[role].append((number, syntax.text_of(node), node.start_byte))
    declared = {(number, name) for number, name, _ in captured["variable"]}
    not_variables = {start for _, _, start in captured["member"] + captured["label"]}
    return {start for number, name, start in captured["name"] if (number, name) in declared} - not_variables


def _parts(piece: _Piece, variables: set[int]) -> CodeParts:
    if piece.is_comment:
        return CodeParts(tokens=re.findall(r"\w+", syntax.text_of(piece.leaves[0])) or ["#"], is_comment=True)
    parts = CodeParts(tokens=[], names=_names(piece.leaves), within=_names(_leaves_around(piece)))
    for leaf in piece.leaves:
        token = syntax.text_of(leaf)[:_LONGEST_TEXT]
        if _STRING.fullmatch(leaf.type) or token.lower() in _TRUTH_VALUES:
            parts.values.append(token)
        elif _NUMBER.fullmatch(token):
            token = token.replace("_", "")
            parts.values.append(token)
        elif leaf.start_byte not in variables and token != "return":
            parts.logic.append(token.strip("_") or token)
        parts.tokens.append(token)
    return parts


def _leaves_around(piece: _Piece) -> list["Node"]:
    """The beginnings of the statements that a setting stands in."""
    leaves = []
    while piece.part_of:
        piece = piece.part_of
        leaves += piece.leaves[:4]
    return leaves


def _names(leaves: list["Node"]) -> str:
    """Without keywords, which a question's "tried" or "returned" does not ask for."""
    return " ".join(syntax.text_of(leaf) for leaf in leaves if leaf.is_named)[:_LONGEST_TEXT]


def _dedented(lines: list[str]) -> str:
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    return "\n".join(line.removeprefix(indent) for line in lines)[:_LONGEST_TEXT].rstrip()
