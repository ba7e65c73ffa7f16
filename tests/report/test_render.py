import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nightdesk.evidence.claims import Calculation, Claim
from nightdesk.evidence.quotes import cite, cite_search
from nightdesk.evidence.sources import Passage, Search
from nightdesk.report.addresses import Links, outside_address
from nightdesk.report.content import Grid, ReportParts
from nightdesk.report.markdown import without_idle_labels
from nightdesk.report.words import Words
from tests.report.reports import quoted, rendered

ROOT = Path("/project")
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PAGE = quoted("Pools are lazy. A half-read connection is closed, and not reused, by the pool.", "A half-read ... pool.")
POOL = "def close(self):\n    self.socket.close()\n"
CODE = quoted(POOL, "self.socket.close()", kind="code", source="pool.py", title=None, start=104, symbol="close")
SEARCH = cite_search(Search(corpus="code", pattern="__del__", scope="*.py", count=0))


def markdown(*claims, evidence=(PAGE, CODE, SEARCH), **content):
    return rendered(ROOT, list(claims), evidence, **content).markdown


def test_the_answer_comes_first_and_each_mark_is_a_link_or_has_a_line_below():
    times = [Calculation(expression="10000 * 0.05 / 3", result="167")]
    report = markdown(
        Claim(kind="text", text="**It is closed.** Nothing drains it.", cites=[PAGE.id, CODE.id]),
        Claim(section="Why", text="There is no `__del__`.", cites=[SEARCH.id]),
        Claim(section="Why", text="Allow 167 s.", calculations=times, assumptions=["3 cores"]),
        Claim(section="Why", text="Read the body first.", cites=[CODE.id], inference=True),
    )
    assert report.partition("## Methodology")[0] == (
        "# What happens?\n\n"
        "**It is closed.** Nothing drains it. ([pool.py:105], [1])\n\n"
        "## Why\n\n"
        "- There is no `__del__`. [2]\n"
        "- Allow 167 s.\n"
        "- Read the body first. (cf. [pool.py:105])\n\n"
        "## Sources\n\n"
        "- [1] [Pools](https://example.org/pools#:~:text=A%20half%2Dread%20connection%20is%20closed%2C%20and), "
        "example.org: “A half-read connection is closed, and not reused, by the po…”\n"
        "- [2] Search: `__del__`, \\*.py. Matches: 0\n\n"
        "[pool.py:105]: ../pool.py#L105\n\n"
    )
    assert "- **Worked out:** `10000 × 0.05 / 3 ≈ 167`; assumed: 3 cores\n" in report
    legend = "- A section cites each place once. What its citations do not show, or has “cf.”, is the writer's own.\n"
    assert legend in report
    assert "SC1" not in report


def test_a_writer_may_place_a_mark_in_a_sentence_or_a_cell():
    report = markdown(
        Claim(kind="text", text=f"It closes [{CODE.id}]. It is not reused [{PAGE.id}]."),
        Claim(kind="text", text="See:", cites=[SEARCH.id]),
        Claim(kind="columns", text="| | Sync | Async |"),
        Claim(kind="row", text=f"Close | at once [{CODE.id}] | later", cites=[PAGE.id]),
    )
    assert "It closes ([pool.py:105]). It is not reused [1].\n" in report
    assert "|  | Sync | Async |\n| --- | --- | --- |\n| Close | at once ([pool.py:105]) | later |" in report


def test_a_writers_own_section_cites_a_place_once_but_keeps_the_mark_of_reasoning():
    claims = [Claim(kind="text", text=f"{word} [{CODE.id}].") for word in ("One", "Two")]
    claims.append(Claim(kind="text", text=f"Wait [{CODE.id}].", inference=True))
    claims.append(Claim(kind="text", text=f"Three [{CODE.id}].", section="More"))
    own = markdown(*claims, follows_template=False)
    assert "One ([pool.py:105]).\n\nTwo.\n\nWait (cf. [pool.py:105]).\n\n## More\n\nThree ([pool.py:105])." in own
    assert "Two ([pool.py:105])." in markdown(*claims)


def test_a_row_under_a_cited_sentence_shows_only_the_marks_that_were_placed():
    claims = [Claim(kind="text", text=f"So [{CODE.id}]:"), Claim(kind="columns", text="A | B")]
    claims += [Claim(kind="row", text="1 | 2", cites=[PAGE.id]), Claim(kind="row", text=f"3 | 4 [{PAGE.id}]")]
    assert "| 1 | 2 |\n| 3 | 4 [1] |" in markdown(*claims, follows_template=False)


def test_in_a_writers_own_section_reasoning_shows_only_the_marks_that_were_placed():
    advice = Claim(kind="text", text="Wait.", cites=[CODE.id], inference=True)
    assert "\n\nWait.\n\n" in markdown(advice, follows_template=False)


def test_a_row_does_not_repeat_the_citation_above_it():
    rows = [
        Claim(kind="row", text=f"{name} | 1 [{each.id}]") for name, each in zip("abc", (PAGE, CODE, CODE), strict=True)
    ]
    report = markdown(Claim(kind="text", text="They are:", cites=[PAGE.id]), Claim(kind="columns", text="x | y"), *rows)
    assert "| a | 1 |\n| b | 1 ([pool.py:105]) |\n| c | 1 |\n" in report


def test_no_row_repeats_a_citation_of_the_sentence_before_its_table():
    rows = [Claim(kind="row", text=f"a | 1 [{each.id}]") for each in (PAGE, CODE, PAGE)]
    report = markdown(
        Claim(kind="text", text="So:", cites=[PAGE.id, CODE.id]), Claim(kind="columns", text="x | y"), *rows
    )
    assert "| a | 1 |\n" * 3 in report


def test_a_row_does_not_repeat_any_citation_of_the_paragraph_above_even_if_it_is_reasoning():
    more = Claim(kind="text", text="Then:", cites=[CODE.id], continues=True)
    row = Claim(kind="row", text=f"a | 1 [{PAGE.id}]", inference=True)
    report = markdown(Claim(kind="text", text="So.", cites=[PAGE.id]), more, Claim(kind="columns", text="x | y"), row)
    assert "| a | 1 |\n" in report


def test_code_is_shown_with_its_place_and_a_sketch_as_untested():
    report = markdown(
        Claim(kind="excerpt", text="The close.", cites=[CODE.id, PAGE.id]),
        Claim(kind="sketch", text="response.read()", language="python"),
    )
    assert "The close. ([pool.py:105](../pool.py#L105))\n\n```python\nself.socket.close()\n```" in report
    assert "```python untested\nresponse.read()\n```\n\nThe code samples are untested." in report
    assert "## Sources" not in report


def test_a_drawing_is_not_called_a_code_sample():
    report = markdown(Claim(text="So.", cites=[CODE.id]), Claim(kind="sketch", text="A---B", language="text"))
    assert "```text sketch\nA---B" in report and "untested" not in report


def test_a_quoted_passage_keeps_its_blocks():
    passage = quoted("Do this:\n- one <b>\n- two\n\n```\nx[1]\n```\n\nThen wait.", None, section="Steps")
    report = markdown(Claim(kind="excerpt", cites=[passage.id]), evidence=[passage], no_model=True)
    assert "> Do this:\n> - one &lt;b>\n> - two\n>\n> ```\n> x[1]\n> ```\n>\n> Then wait. [1]\n" in report
    assert "- [1] [Pools](https://example.org/pools#:~:text=Do%20this%3A), example.org, §Steps\n" in report


def test_our_own_headings_are_in_the_writers_words_unless_those_carry_a_figure_or_a_link():
    words = Words(sources="Quellen", methodology="Vorgehen", partial="Siehe www.example.net", cost="Nur 5 Euro")
    report = markdown(Claim(text="Zu.", cites=[PAGE.id]), words=words, shortfalls=["Es fehlt etwas."])
    assert re.findall("(?m)^## (.*)", report) == ["Quellen", "Vorgehen"]
    assert "**Partial report.** Es fehlt etwas." in report and "**Cost:**" in report


def test_a_section_with_only_a_label_is_left_out():
    report = markdown(Claim(text="Yes.", cites=[CODE.id]), Claim(section="More", kind="heading", text="Detail"))
    assert "More" not in report and "Detail" not in report
    kinds = ["heading", "heading", "text", "columns", "bullet", "columns", "row", "heading"]
    kept = without_idle_labels([Claim(kind=kind) for kind in kinds])
    assert [claim.kind for claim in kept] == ["heading", "text", "bullet", "columns", "row"]


def test_a_numbered_heading_is_not_escaped():
    step = Claim(section="1. Set up", kind="heading", text="2) Set *retries*")
    report = markdown(step, Claim(section="1. Set up", text="Yes.", cites=[CODE.id]))
    assert "## 1. Set up\n\n### 2) Set \\*retries\\*\n" in report


def test_each_cell_of_a_grid_is_a_statement():
    grid = Grid("Table", ["Paper", "Size", "Cost"], [["A", Claim(kind="cell", text="a | b", cites=[PAGE.id]), "none"]])
    report = rendered(ROOT, [], [PAGE], parts=ReportParts(title="T", grid=grid))
    assert "| A | a \\| b [1] | none |" in report.markdown
    assert [claim.markdown for claim in report.recorded["claims"]] == ["a \\| b [1]"]


def test_a_cell_shows_the_page_of_its_quote():
    where = {"kind": "paper", "source": "2401.00001", "url": "https://arxiv.org/pdf/2401.00001", "page": 4}
    quote = quoted("It has six layers.", "six layers", **where)
    grid = Grid("Table", ["Paper", "Size"], [["A", Claim(kind="cell", text="Six layers", cites=[quote.id])]])
    report = rendered(ROOT, [], [quote], parts=ReportParts(title="T", grid=grid))
    assert "| A | Six layers [1] [p. 4](https://arxiv.org/pdf/2401.00001#page=4) |" in report.markdown


def test_the_answer_in_a_sentence_is_plain_and_says_more_than_no():
    claim = Claim(text=f"**No.** The `**pool` closes it, e.g. on exit [{CODE.id}]. Then it opens another.")
    assert rendered(ROOT, [claim], [CODE]).recorded["answer"] == "No. The `**pool` closes it, e.g. on exit."


@pytest.mark.parametrize(
    ("place", "label", "address"),
    [
        ({"permalink": "https://forge.test/a#L{start}-{end}"}, "pool.py:105", "https://forge.test/a#L105-105"),
        ({"repo": "../core"}, "core/pool.py:105", "../../core/pool.py#L105"),
        ({"repo": "https://forge.test/o/core.git"}, "core/pool.py:105", None),
        ({"place": "cell 3"}, "pool.py, cell 3", "../pool.py"),
        ({"kind": "commit", "source": "cd3e00de" + "a" * 32, "section": "a.rb"}, "commit cd3e00de, a.rb", None),
        ({"kind": "file", "source": "a b.pdf", "start": None, "page": 4}, "a b.pdf, p. 4", "../a%20b.pdf#page=4"),
    ],
)
def test_each_kind_of_place_has_a_label_and_an_address(place, label, address):
    evidence = CODE.model_copy(update={"locator": CODE.locator.model_copy(update=place)})
    assert evidence.locator.label == label
    assert Links(ROOT / "reports", ROOT).to_quote(evidence) == address


def test_a_link_to_a_row_keeps_the_pages_own_anchor():
    row = quoted("| Name | Top |\n| Large | 84.0 |", "Large | 84.0", source="https://example.org/a#t2")
    assert outside_address(row) == "https://example.org/a#t2:~:text=84.0"


PIECES = [*"<>[]()!*_`\\#|-:. \n", "a", "**", "<b>", "(x)", "![a](x)", ": x", "```", f"[{CODE.id}]", "\ue002", " -> "]


@given(
    st.sampled_from(["text", "bullet", "row", "edge", "excerpt", "sketch", "heading"]),
    st.lists(st.sampled_from(PIECES), max_size=10).map("".join),
)
def test_a_models_words_never_become_html_an_image_or_a_link(kind, text):
    claim = Claim(kind=kind, text=text, cites=[CODE.id], language=text, assumptions=[text])
    report = markdown(claim, Claim(text="Yes.", cites=[CODE.id]))
    references = {}
    html = MARKDOWN.render(report, references)
    assert not re.search("<img|<b>", html) and list(references["references"]) == ["POOL.PY:105"]
    assert set(re.findall('<a href="([^"]*)', html)) <= {"../pool.py#L105", "a.evidence.json", "a.trace.json"}


def test_a_statement_may_go_on_in_the_paragraph_or_item_before_it():
    more = Claim(kind="text", text="So read it.", inference=True, continues=True)
    starts = [Claim(kind=kind, text="It closes.", cites=[PAGE.id]) for kind in ("text", "bullet", "step")]
    html = MARKDOWN.render(markdown(*(claim for start in starts for claim in (start, more))))
    assert html.count("<p>It closes. [1]\nSo read it.</p>") == 1
    assert html.count("<li>It closes. [1]\nSo read it.</li>") == 2


def test_a_file_has_only_the_folders_that_tell_it_from_its_namesake():
    places = [("src/pool.py", 1), ("src/a/_x.py", 1), ("src/b/_x.py", 1), ("_x.py", 9)]
    quotes = [quoted("x = 1000", None, kind="code", source=source, start=start) for source, start in places]
    html = MARKDOWN.render(markdown(Claim(text="Yes.", cites=[each.id for each in quotes]), evidence=quotes))
    labels = re.findall(r'<a href="../([\w/.]+)#L\d">([^<]+)', html)
    assert [label for _, label in labels] == ["pool.py:1", "a/_x.py:1", "b/_x.py:1", "_x.py:9"]
    assert [path for path, _ in labels] == [source for source, _ in places]


def from_paper(text, quote=None, title="Locks: Kinder Ones", source="2401.00001", **place):
    return quoted(text, quote, kind="paper", source=source, title=title, url=f"https://example.org/{source}", **place)


@pytest.mark.parametrize(
    ("quote", "label"),
    [
        (from_paper("It is quick.", section="4.2 Speed", page=3), "§4.2, p. 3"),
        (from_paper("It is quick.", section="Results [x] <b>"), "§Results x b"),
        (from_paper("Table 2: Speed.\n| Name | Top |\n| Ours | 84.0 |", "Ours | 84.0", page=5), "Table 2, p. 5"),
        (from_paper("Figure 4: It grows.", section="5 Scale", page=9), "Figure 4, p. 9"),
    ],
)
def test_a_paper_is_cited_in_place_and_listed_once(quote, label):
    report = markdown(Claim(text="Quick.", cites=[quote.id]), evidence=[quote])
    assert re.search(
        f'Quick. \\(<a href="https://example.org/2401.00001#[^"]+">{label}</a>\\)', MARKDOWN.render(report)
    )
    assert "## Sources\n\n- [Locks: Kinder Ones](https://example.org/2401.00001), 2401.00001\n\n" in report


@pytest.mark.parametrize(
    ("title", "marks"),
    [("Latches", "([Locks, p. 1]; [Latches, p. 1])"), ("Locks: More", "([2401.00001, p. 1]; [2401.00002, p. 1])")],
)
def test_several_papers_are_told_apart_by_name(title, marks):
    quotes = [from_paper("It is quick.", page=1), from_paper("It is slow.", title=title, source="2401.00002", page=1)]
    assert marks in markdown(Claim(text="They differ.", cites=[each.id for each in quotes]), evidence=quotes)


def test_a_figure_that_the_text_names_just_before_its_mark_is_named_once():
    quote = from_paper("Figure 4: It grows.", page=9)
    claims = [Claim(text=f"It grows (Figure {number}) [{quote.id}].") for number in (4, 40)]
    report = markdown(*claims, evidence=[quote])
    assert "- It grows ([Figure 4, p. 9]).\n- It grows (Figure 40) ([Figure 4, p. 9])." in report


@pytest.mark.parametrize(("words", "label"), [("It is quick", "p. 3"), ("and small.", "p. 4"), (None, "p. 3-4")])
def test_a_quote_over_a_page_break_names_both_pages(words, label):
    whole = from_paper("It is quick and small.", page=3)
    quote = cite(Passage(locator=whole.locator, text=whole.quote, page_starts=((12, 4),)), words)
    assert f"([{label}])" in markdown(Claim(text="So.", cites=[quote.id]), evidence=[quote])


def from_manual(section, source="manual/git-clone.html", title="git-clone(1)", **place):
    return quoted("It is so.", None, kind="file", source=source, title=title, section=section, **place)


@pytest.mark.parametrize(
    ("quote", "label"),
    [
        (quoted("It is so.", None, source="https://www.example.org/a", section="2.1. Pools"), "example.org, §2.1"),
        (from_manual("-d <depth>, --depth <depth>"), "git-clone, §--depth"),
        (from_manual("lock_timeout (integer)"), "git-clone, §lock_timeout"),
        (from_manual("I want to *ignore* [it]"), "git-clone, §I want to ignore it"),
        (from_manual("13.2.1. Read Committed", title="13.2. Isolation"), "§13.2.1"),
        (from_manual("13.20. Other", title="13.2. Isolation"), "git-clone, §13.20"),
        (from_manual(None, source="guide.pdf", page=4), "guide, p. 4"),
    ],
)
def test_a_page_or_document_is_cited_in_place_and_listed_once(quote, label):
    report = markdown(Claim(text="So.", cites=[quote.id]), evidence=[quote])
    assert re.search(f'So. \\(<a href="[^"]+">{re.escape(label)}</a>\\)', MARKDOWN.render(report))
    assert report.partition("## Sources\n\n")[2].partition("\n\n")[0].count(f"- [{quote.locator.title}](") == 1


@pytest.mark.parametrize(
    ("title", "marks"), [("Locks", "([Pools, §Use]; [Locks, §Use])"), ("Pools", "They differ. [1, 2]")]
)
def test_pages_of_one_site_are_told_apart_by_title_or_else_by_number(title, marks):
    other = quoted("It is not.", None, source="https://example.org/other", title=title, section="Use")
    quotes = [quoted("It is so.", None, section="Use"), other]
    assert marks in markdown(Claim(text="They differ.", cites=[each.id for each in quotes]), evidence=quotes)


def test_two_manuals_with_the_same_section_number_keep_their_own_links():
    quotes = [from_manual("1.1. Use", source=f"{name}.html", title="1. Start") for name in ("one", "two")]
    report = markdown(Claim(text="They differ.", cites=[each.id for each in quotes]), evidence=quotes)
    assert "([§1.1], [1])" in report and "[§1.1]: ../one.html" in report and "(../two.html)" in report


def test_each_sequence_of_steps_is_numbered_from_one():
    def step(text, sequence):
        return Claim(kind="step", text=text, inference=True, sequence=sequence)

    between = Claim(kind="text", text="Then:", inference=True)
    report = markdown(step("Stop.", 1), between, step("Wait.", 1), between, step("Kill it.", 2))
    assert re.findall(r"(?m)^\d\. .*", report) == ["1. Stop.", "2. Wait.", "1. Kill it."]
