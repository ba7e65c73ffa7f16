"""Finds the definitions in a source file, with tree-sitter."""

import math
import re
import time
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from nightdesk.code.index.roles import suffix_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LANGUAGES = {
    **dict.fromkeys(("py", "pyi", "pyw"), "python"),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
    "tsx": "tsx",
    "go": "go",
    "rs": "rust",
    "java": "java",
}
_NODE_TYPES = {
    "class": "class_definition class_declaration abstract_class_declaration class record_declaration struct_item "
    "union_item enum_item enum_declaration interface_declaration annotation_type_declaration trait_item",
    "type": "type_alias_declaration type_alias_statement type_spec type_alias type_item",
    "module": "mod_item internal_module module",
    "impl": "impl_item",
    "function": "function_definition function_declaration generator_function_declaration function_signature "
    "function_item function_signature_item macro_definition method_definition method_declaration "
    "abstract_method_signature constructor_declaration",
    "variable": "assignment assignment_expression variable_declarator public_field_definition field_definition "
    "const_spec var_spec const_item static_item pair",
}
_KINDS = {node_type: kind for kind, node_types in _NODE_TYPES.items() for node_type in node_types.split()}
_FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function", "func_literal"}
_WRAPPERS = {
    *("decorated_definition", "export_statement", "ambient_declaration", "expression_statement", "field_declaration"),
    *("lexical_declaration", "variable_declaration", "type_declaration", "const_declaration", "var_declaration"),
}
_BLOCKS = {
    *("block", "statement_block", "if_statement", "else_clause", "elif_clause", "try_statement", "except_clause"),
    *("enum_body_declarations", "var_spec_list", "ERROR"),
}
_LEAD_INS = {"comment", "line_comment", "block_comment", "attribute_item", "decorator"}
_TEST_CALL = re.compile(rb"""(?:it|test)(?:\.\w+)?\(\s*(['"`])(.{1,120}?)\1""")
_NAME = re.compile(r"[#$\w][$\w.]{0,150}")
_LONG = 60  # lines; in anything longer, inner functions are definitions too
_MAX_DEPTH = 40
_PARSE_SECONDS = 1  # of CPU, and as much again for each 256 KB: some ten times the usual


class Definition(NamedTuple):
    symbol: str
    """Qualified within its file, such as `Flask.run`."""
    kind: str
    """class, type, module, impl, function, variable, test (a JavaScript `it(...)`) or section (of a document)."""
    start: int
    """From 1, with the comments and decorators above it."""
    line: int
    """The line that names it."""
    end: int

    @property
    def name(self) -> str:
        return self.symbol if self.kind in ("section", "test") else self.symbol.rpartition(".")[2]


def language_of(path: str) -> str | None:
    return LANGUAGES.get(suffix_of(path)) if "." in path else None


def parse(language: str, text: str) -> "Node":
    """Some broken input makes tree-sitter quadratic. Past its time the text seems to end, and the tree is partial."""
    from tree_sitter import Parser

    parser, data = Parser(_grammar(language)), text.encode(errors="replace")
    deadline = time.thread_time() + _PARSE_SECONDS * (1 + len(data) / 2**18)
    tree = parser.parse(lambda at, _: data[at : at + 1024] if time.thread_time() < deadline else b"")
    deadline = math.inf  # nodes read their text through the same function
    return tree.root_node


@cache
def _grammar(language: str) -> "Language":
    from tree_sitter import Language

    if language in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(import_module(f"tree_sitter_{language}").language())


def definitions(language: str, text: str) -> list[Definition]:
    """In order of appearance, outer before inner."""
    return list(_within(parse(language, text), "", local=False, depth=0))


def _within(parent: "Node", scope: str, local: bool, depth: int, lead: int | None = None) -> Iterator[Definition]:
    """`lead` is the first row of the wrapper, such as `export`, that `parent` is."""
    if depth > _MAX_DEPTH:
        return
    previous_end = -2
    for node in parent.named_children:
        first, last = node.start_point[0], last_row(node)
        if lead is None or (previous_end >= 0 and first > previous_end + 1):
            lead = first
        trails = first == previous_end and lead == first
        previous_end = last
        if node.type in _LEAD_INS:
            lead = None if trails else lead
            continue
        long = last - first >= _LONG
        found = _definition(node, scope, lead, last)
        if found and not (local and found.kind == "variable"):
            yield found
            holds_members = found.kind in ("class", "module", "impl")
            if holds_members or long:
                body = node.child_by_field_name("body") or node
                yield from _within(body, found.symbol + ".", not holds_members, depth + 1, _comment_above(body))
        elif node.type in _WRAPPERS:
            yield from _within(node, scope, local, depth + 1, lead)
        elif node.type in _BLOCKS or long or (last > first and _may_hold_tests(node)):
            yield from _within(node, scope, local or node.type in _FUNCTION_VALUES, depth + 1)
        lead = None


def _comment_above(body: "Node") -> int | None:
    """Python's grammar puts the comment on a class's first member outside the class's body."""
    row, above = None, body.prev_sibling
    while body.type == "block" and above and above.type == "comment" and above.start_point[1] == body.start_point[1]:
        row, above = above.start_point[0], above.prev_sibling
    return row


def _may_hold_tests(node: "Node") -> bool:
    return node.type in ("call_expression", "arguments") or node.type in _FUNCTION_VALUES


def _definition(node: "Node", scope: str, lead: int, last: int) -> Definition | None:
    if node.type == "call_expression" and (test := _TEST_CALL.match(node.text or b"")):
        return Definition(test[2].decode(errors="replace"), "test", lead + 1, node.start_point[0] + 1, last + 1)
    kind = _KINDS.get(node.type)
    if kind is None:
        return None
    fields = ("type",) if kind == "impl" else ("name", "left", "property", "key")
    named = next(filter(None, map(node.child_by_field_name, fields)), None)
    if (
        named is None
        or not (name := _NAME.match(text_of(named).partition("<")[0].rpartition("::")[2]))
        or named.type in ("subscript", "pattern_list")
    ):
        return None
    symbol = name[0].replace(".prototype.", ".").removeprefix("module.").removeprefix("exports.")
    if kind == "variable":
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if value and value.type in _FUNCTION_VALUES:
            kind = "function"
        elif "." in symbol or node.type == "pair" or (value and (value.text or b"").startswith(b"require(")):
            return None
    elif kind == "module" and node.child_by_field_name("body") is None:
        return None
    elif receiver := node.child_by_field_name("receiver"):  # a Go method
        scope = "".join(f"{name}." for name in re.findall(r"\w+", text_of(receiver).partition("[")[0])[-1:])
    return Definition(scope + symbol, kind, lead + 1, named.start_point[0] + 1, last + 1)


def last_row(node: "Node") -> int:
    """From 0. A node that ends with its line's newline does not reach the next row."""
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
