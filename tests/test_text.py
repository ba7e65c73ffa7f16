"""Text stays text, and JSON files keep their bytes."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nightdesk.storage.json_text import append_to_member
from nightdesk.text import cell, code_span, fenced, inline, link, one_line, slug

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"<>[]()!*_`\\#|-+~=&;:. \n\x1b", "a", "1", "``", "<b>", "&lt;", "](x)", "![a](x)", "<!--", "1. ", "~~"]
markup = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


def tags(markdown):
    return set(re.findall(r"<(\w+|!)", MARKDOWN.render(markdown)))


@given(markup, markup)
def test_escaped_text_renders_as_nothing_but_text_and_code(first, second):
    assert tags(f"{inline(first)} {inline(second)}") <= {"p", "code"}
    assert tags(f"- {inline(first)}") <= {"ul", "li", "code"}
    assert tags(f"a {code_span(first)}") == {"p", "code"}
    assert tags(fenced(first)) == {"pre", "code"}
    assert tags(link(first, f"javascript:{second}")) <= {"p", "code"}
    table = MARKDOWN.render(f"| a | b |\n| - | - |\n| {cell(first)} | last |")
    assert "<td>last</td>" in table and "<b>" not in table


@given(markup.filter(lambda text: "`" not in text))
def test_escaped_text_reads_the_same(text):
    shown = [child.content for token in MARKDOWN.parse(inline(text)) for child in token.children or []]
    assert "".join(shown) == one_line(text).strip()


@given(st.text(), st.integers(1, 300))
def test_a_slug_is_a_safe_file_name(text, limit):
    name = slug(text, limit)
    assert name and len(name.encode()) <= 150 and all(each.isalnum() or each == "-" for each in name)


@given(
    st.dictionaries(st.text(max_size=4), values, max_size=3),
    st.none() | st.lists(values, max_size=2),
    st.sampled_from([None, 2, "\t"]),
)
def test_appending_to_json_only_inserts(members, entries, indent):
    document = members | ({} if entries is None else {"list": entries})
    before = json.dumps(document, indent=indent, sort_keys=True)
    after = append_to_member(before, "list", {"new": 1})
    assert json.loads(after) == document | {"list": [*(entries or []), {"new": 1}]}
    remaining = iter(after)
    assert all(character in remaining for character in before)
