from markdown_it import MarkdownIt

from nightdesk.report.listing import evidence_path
from nightdesk.room.render.artifact import standalone_markdown
from tests.room.samples import ANSWER, parsed, words


def test_an_artifact_holds_the_quotes_and_links_only_to_the_web(project, report):
    report.write_text(report.read_text() + "\n`f[0](x)` and [my notes](notes.md)\n\n```\ng[1](y)\n```\n")
    page = parsed(MarkdownIt().render(standalone_markdown(project, report)))
    assert {href.partition("#")[0] for href in page.xpath("//@href")} == {"https://example.org/pools"}
    assert "f[0](x) and my notes g[1](y)" in words(page)
    quotes = words(page).partition("Quotes")[2]
    assert "shop/orders.py:11-12 reserve_stock(basket)" in quotes
    assert "A bank answers within 2 seconds." in quotes


def test_with_a_damaged_evidence_file_it_is_still_the_report(project, report):
    evidence_path(report).write_text("{")
    markdown = standalone_markdown(project, report)
    assert ANSWER in markdown
    assert "The quotes cannot be shown." in markdown
