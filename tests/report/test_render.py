import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nightdesk.evidence.claims import Calculation, Claim
from nightdesk.evidence.quotes import cite_search
from nightdesk.evidence.sources import Search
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


def test_the_answer_comes_first_and_marks_lead_to_a_list_of_locations():
    times = [Calculation(expression="10000 * 0.05 / 3", result="167")]
    report = markdown(
        Claim(kind="text", text="**It is closed.** Nothing drains it.", cites=[PAGE.id, CODE.id]),
        Claim(section="Why", text="There is no `__del__`.", cites=[SEARCH.id]),
        Claim(section="Why", text="Allow 167 s.", calculations=times, assumptions=["3 cores"]),
        Claim(section="Why", text="Read the body first.", cites=[CODE.id], inference=True),
    )
    assert report.partition("## Methodology")[0] == (
        "# What happens?\n\n"
        "**It is closed.** Nothing drains it. [pool.py:105, 1]\n\n"
        "## Why\n\n"
        "- There is no `__del__`. [2]\n"
        "- Allow 167 s.† [3]\n"
        "- Read the body first.† [pool.py:105]\n\n"
        "## Sources\n\n"
        "- [pool.py:105](../pool.py#L105), `close`\n"
        "- [1] [Pools](https://example.org/pools), example.org: "
        "[“A half-read connection is closed, and not reused, by the pool.”]"
        "(https://example.org/pools#:~:text=A%20half%2Dread%20connection%20is%20closed%2C%20and)\n"
        "- [2] Search: `__del__`, \\*.py. Matches: 0\n"
        "- [3] `10000 × 0.05 / 3 ≈ 167`; assumed: 3 cores\n\n"
        "† Holds the writer's own reasoning or advice.\n\n"
    )
    assert "SC1" not in report


def test_a_writer_may_place_a_mark_in_a_sentence_or_a_cell():
    report = markdown(
        Claim(kind="text", text=f"It closes [{CODE.id}]. It is not reused [{PAGE.id}]."),
        Claim(kind="columns", text="| | Sync | Async |"),
        Claim(kind="row", text=f"Close | at once [{CODE.id}] | later", cites=[PAGE.id]),
    )
    assert "It closes [pool.py:105]. It is not reused. [1]\n" in report
    assert "|  | Sync | Async |\n| --- | --- | --- |\n| Close | at once [pool.py:105] | later [1] |" in report


def test_code_is_shown_with_its_place_and_a_sketch_as_untested():
    report = markdown(
        Claim(kind="excerpt", text="The close.", cites=[CODE.id]),
        Claim(kind="sketch", text="response.read()", language="python"),
    )
    assert "The close. ([pool.py:105](../pool.py#L105))\n\n```python\nself.socket.close()\n```" in report
    assert "*Untested:*\n\n```python\nresponse.read()\n```" in report
    assert "## Sources" not in report


def test_a_quoted_passage_keeps_its_blocks_and_is_not_repeated_below():
    passage = quoted("Do this:\n- one <b>\n- two\n\n```\nx[1]\n```\n\nThen wait.", None)
    report = markdown(Claim(kind="excerpt", cites=[passage.id]), evidence=[passage])
    assert "> Do this:\n> - one &lt;b>\n> - two\n>\n> ```\n> x[1]\n> ```\n>\n> Then wait. [1]\n" in report
    assert "- [1] [Pools](https://example.org/pools#:~:text=Do%20this%3A), example.org\n" in report


def test_our_own_headings_are_in_the_writers_words_unless_those_carry_a_figure_or_a_link():
    words = Words(sources="Quellen", methodology="Vorgehen", partial="Siehe www.example.net", cost="Nur 5 Euro")
    report = markdown(Claim(text="Zu.", cites=[CODE.id]), words=words, shortfalls=["Es fehlt etwas."])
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
    assert not re.search("<img|<b>", html) and not references
    assert set(re.findall('<a href="([^"]*)', html)) <= {"../pool.py#L105", "a.evidence.json", "a.trace.json"}


def test_a_long_quote_is_linked_and_never_cut():
    text = "Pools are lazy and open nothing early. " * 5 + "The busy timeout is 5 seconds."
    page = quoted(text, text)
    report = markdown(Claim(text="Its timeout is 5 seconds.", cites=[page.id]), evidence=[page])
    [line] = [line for line in report.splitlines() if line.startswith("- [1]")]
    assert line.startswith("- [1] [Pools](https://example.org/pools#:~:text=Pools%20are%20lazy")
    assert line.endswith("), example.org")
