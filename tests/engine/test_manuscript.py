"""The lead's Markdown is cut into statements, and none of its words is lost."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.engine.manuscript import read_manuscript

A, B = "e1111111", "e2222222"


def shapes(markdown, outline=()):
    return [
        ("more" if each.shape.continues else each.shape.kind, each.wording.text)
        for each in read_manuscript(markdown, outline)
    ]


def wordings(markdown):
    return [each.wording for each in read_manuscript(markdown)]


@pytest.mark.parametrize(
    "pieces",
    [
        [f"One. Two [{A}].", "So wait."],
        [f"One [{A}], then two [{B}].", f"Three [{A}]."],
        [f"One. [{A}]", "So wait."],
        [f"**One [{A}]. Two.**", "So wait."],
        [f"It is [{A}] version 3.11 of `a. b`.", "So wait."],
        [f"`items[{A}]` is code. So is this [{B}]."],
        [f"One [{A}].[{B}] Two."],
    ],
)
def test_a_statement_ends_with_the_sentence_that_holds_its_mark(pieces):
    assert [text for _, text in shapes(" ".join(pieces))] == [re.sub(r"\.\[", ". [", piece) for piece in pieces]


def test_a_script_without_spaces_is_cut_too():
    assert shapes(f"三回試す[{A}]。だから待つ。") == [("text", f"三回試す [{A}]。"), ("more", "だから待つ。")]


@pytest.mark.parametrize("mark", [f"[{A}, {B}]", f"[{A} {B}]", f"[{A}; {B}]"])
def test_only_the_first_id_of_a_mark_is_shown(mark):
    [wording] = wordings(f"It is so {mark}.")
    assert (wording.text, wording.cites, wording.inference) == (f"It is so [{A}].", [A, B], False)


@pytest.mark.parametrize("gap", ["", " "])
def test_marks_side_by_side_show_two_at_most(gap):
    [wording] = wordings(f"It is so [{A}, q1]{gap}[{B}]{gap}[q2].")
    assert (wording.text, wording.cites) == (f"It is so [{A}, {B}].", [A, "q1", B, "q2"])


def test_a_quiet_mark_beside_another_stays_hidden():
    [wording] = wordings(f"It is so [{A}] [+{B}] [+pool.py:3].")
    assert (wording.text, wording.cites) == (f"It is so [{A}].", [A, B, "pool.py:3"])


@pytest.mark.parametrize("marks", [f"[+{A}] [excerpt {B}]", f"[{A}], as here [excerpt {B}]"])
def test_an_excerpt_shows_its_own_text_whatever_else_its_caption_cites(marks):
    [wording] = wordings(f"It loops {marks}.")
    assert wording.cites == [B, A]


def test_an_excerpt_breaks_neither_a_sentence_nor_a_list():
    assert [kind for kind, _ in shapes(f"It is [{A}] one thing: this. So [excerpt {B}].")] == ["excerpt"]
    assert shapes(f"- One [{A}]. Two [excerpt {B}].\n- Three [excerpt {B}].") == [
        ("bullet", f"One [{A}]."),
        ("more", f"Two [{B}]."),
        ("bullet", f"Three [{B}]."),
    ]


def test_a_place_is_shown_before_a_search():
    assert [each.text for each in wordings(f"None [s1234567, {A}]. None [s1234567].")] == [
        f"None [{A}].",
        "None [s1234567].",
    ]


def test_a_quiet_mark_joins_its_sentences_to_the_fact_before():
    fact, advice = wordings(f"One [{A}]. Two. Three [+{B}]. So wait.")
    assert (fact.text, fact.cites, advice.text) == (f"One [{A}]. Two. Three.", [A, B], "So wait.")


def test_a_quiet_mark_with_no_fact_before_it_is_shown_where_it_stands():
    [fact] = wordings(f"One [+{A}]. Two [+{B}].")
    assert (fact.text, fact.cites) == (f"One [{A}]. Two.", [A, B])


def test_a_quiet_mark_does_not_hide_a_fact_in_reasoning():
    _, fact = wordings(f"I think so [inference]. It is so [+{A}].")
    assert (fact.cites, fact.inference) == ([A], False)


def test_reasoning_is_what_is_marked_so_or_cites_nothing():
    found = wordings(f"I think so [inference]. It is so [{A}]. Then [inference, {B}]. So wait.")
    assert [(each.text, each.inference) for each in found] == [
        ("I think so.", True),
        (f"It is so [{A}].", False),
        (f"Then [{B}].", True),
        ("So wait.", True),
    ]


def test_sums_and_assumptions_leave_the_text():
    fact, advice = wordings(f"That is 62.5 s [calc 500 / 8 = 62.5] [{A}]. Try 64 [assume 64 workers] [{A}].")
    assert (fact.text, fact.inference) == (f"That is 62.5 s [{A}].", False)
    assert [(each.expression, each.result) for each in fact.calculations] == [("500 / 8", "62.5")]
    assert (advice.text, advice.assumptions, advice.inference) == (f"Try 64 [{A}].", ["64 workers"], True)


def test_rows_rest_on_the_paragraph_above_unless_they_are_reasoning():
    table = f"| a | b |\n|---|---|\n| 1 | `x\\|y` |\n| 2 | z [{B}] |\n| | w [inference] |"
    _, header, *rows = wordings(f"The cases [{A}]:\n\n{table}")
    assert (header.text, header.cites) == ("a | b", [])
    assert [(each.text, each.cites, each.inference) for each in rows] == [
        ("1 | `x|y`", [A], False),
        (f"2 | z [{B}]", [B, A], False),
        ("|  | w |", [], True),
    ]


def test_a_bar_in_code_does_not_end_its_cell():
    assert shapes("| a | b |\n|---|---|\n| `x | y` | either |")[-1] == ("row", "`x | y` | either")


@pytest.mark.parametrize("margin", ["", "> "])
def test_a_row_wider_than_its_header_keeps_its_cells_and_their_marks(margin):
    lines = ["| Part | Job |", "|---|---|", f"| Orders | Takes them | First [{A}] |"]
    _, row = wordings("\r\n".join(margin + line for line in lines))
    assert (row.text, row.cites) == (f"Orders | Takes them | First [{A}]", [A])


def test_a_list_that_starts_at_one_is_a_sequence_of_its_own():
    steps = read_manuscript("1. Stop.\n\n```\nstop\n```\n\n2. Wait.\n\nOr else:\n\n1. Kill it.")
    first, second, other = [each.shape.sequence for each in steps if each.shape.kind == "step"]
    assert first == second != other


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (f"It is slow [{A}].", f"“It is slow.” [{A}]"),
        (f'"It is slow" [{A}].', f'"It is slow" [{A}].'),
        (f"**Note:** it is slow [{A}].", f"**Note:** it is slow [{A}]."),
    ],
)
def test_a_block_quote_stays_a_quotation(written, text):
    assert shapes(f"> {written}") == [("text", text)]


def test_rows_take_nothing_from_another_section():
    assert wordings(f"It is so [{A}].\n\n## More\n\n| a |\n|---|\n| 1 |")[-1].cites == []


def test_lists_code_excerpts_and_diagrams():
    markdown = (
        f"1. First [{A}]. Then wait.\n\n   ```sh\n   make [{A}]\n   ```\n2. Second\n   - inner\n\n"
        f"It decides [excerpt {A}]:\n\n```diagram\na -> b: calls [{B}]\n```\n\n```diagram\n+--+\n```"
    )
    assert shapes(markdown) == [
        ("step", f"First [{A}]."),
        ("more", "Then wait."),
        ("sketch", f"make [{A}]"),
        ("step", "Second"),
        ("bullet", "inner"),
        ("excerpt", f"It decides [{A}]:"),
        ("edge", f"a -> b: calls [{B}]"),
        ("sketch", "+--+"),
    ]


@pytest.mark.parametrize(
    ("markdown", "outline", "sections"),
    [
        ("# Title\n\nYes.\n\n## Why\n\n### How\n\nSo.", (), ["", "Why", "Why"]),
        ("Yes.\n\n### Why\n\nSo.\n\n### How\n\nSo.", (), ["", "Why", "How"]),
        ("# Results\n\nSo.\n\n### Value\n\nSo.", ("Results", "Value"), ["Results", "Value"]),
    ],
)
def test_the_highest_headings_start_sections(markdown, outline, sections):
    assert [each.shape.section for each in read_manuscript(markdown, outline)] == sections


OPENINGS = ["", "- ", "1. ", "> ", "### ", "    ", "<div> ", "[a]: ", "  - ", "**", "`"]
ENDINGS = ["", ".", f" [{A}].", f". [{A}]", " [inference]:", f" [+{B}].", " [calc 1 + 1 = 2]", " [", "**", "`", " |"]
BREAKS = [" ", "\n", "\n\n", "\r\n", "\n\n---\n\n", "\n```\n", "\n\n| h |\n|---|\n", " | "]


@given(st.lists(st.tuples(*map(st.sampled_from, (OPENINGS, ENDINGS, BREAKS))), max_size=12))
def test_every_word_is_in_a_statement_or_its_section_once_and_in_order(lines):
    markdown = "".join(f"{opening}word{n}x{ending}{gap}" for n, (opening, ending, gap) in enumerate(lines))
    found = read_manuscript(f"## Top\n\nSo.\n\n{markdown}\n\nEnd.")
    text = " ".join(f"{each.shape.section} {each.wording.text}" for each in found)
    assert list(dict.fromkeys(re.findall(r"word(\d+)x", text))) == [str(n) for n in range(len(lines))]
