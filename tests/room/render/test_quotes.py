from hypothesis import given
from hypothesis import strategies as st

from nightdesk.room.render.code import highlighted_lines, lexer_named
from nightdesk.room.render.quotes import quote_in_surroundings
from tests.report.reports import quoted
from tests.room.samples import parsed, words


def test_a_quoted_row_is_shown_under_its_header():
    table = "| Model | Score |\n| --- | --- |\n| Small | 61.0 |\n| Large | 91.0 |"
    shown = parsed(str(quote_in_surroundings(quoted(table, "Large | 91.0"))))
    assert [[words(cell) for cell in row] for row in shown.xpath("//tr")] == [["Model", "Score"], ["Large", "91.0"]]
    assert [words(each) for each in shown.xpath("//mark")] == ["Large", "91.0"]


@given(st.text("a<>&\"'#\n \t(", max_size=60), st.sampled_from(["python", "html", "no-such-language"]))
def test_highlighting_changes_no_character_and_no_line(code, language):
    lines = highlighted_lines(code, lexer_named(language))
    assert [parsed(f"<pre>.{line}</pre>").text_content()[1:] for line in lines] == code.split("\n")
