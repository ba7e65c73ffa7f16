"""Searches of documents and papers are run again, and slides and notebook cells are followed when they move."""

import asyncio

import pytest

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite, cite_search
from nightdesk.evidence.sources import Locator, Search
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.fulltext.held_search import PhraseQuery, search_phrases
from nightdesk.papers.metadata.paper import Paper
from nightdesk.report.evidence_file import ReportLink
from nightdesk.web.sources.reread import passages_again, search_again
from tests.library.verify.test_verify_and_refresh import verdicts
from tests.report.reports import publish
from tests.support.office import make_notebook, make_pptx

NOTICE = "The notice period is 30 days for every plan."


def publish_absence(root, search):
    evidence = cite_search(search)
    assert search.count == 0
    return publish(root, [Claim(text="It never mentions a refund.", cites=[evidence.id])], [evidence])


def search_documents(project, source):
    arguments = {"pattern": "refund", "sources": [source]}
    wanted = Search(corpus="web", pattern="refund", scope=source, count=0, arguments=arguments)
    return asyncio.run(search_again(project, wanted, online=True))


def test_a_search_of_a_folder_is_stale_once_a_new_file_matches(root, project, cli):
    (root / "terms").mkdir()
    (root / "terms/notice.md").write_text(NOTICE)
    publish_absence(root, search_documents(project, "terms"))
    (root / "terms/delivery.md").write_text("Delivery takes 3 days.")
    assert verdicts(cli) == (0, {"ok": 1})
    (root / "terms/returns.md").write_text("A refund is paid to the same card.")
    assert verdicts(cli) == (1, {"stale": 1})
    assert "it now finds 1 match, not 0" in cli("verify").out


def test_a_search_of_a_page_is_run_again_only_online(web, root, project, cli):
    web.pages["/terms"] = f"<html><body><p>{NOTICE}</p></body></html>"
    publish_absence(root, search_documents(project, f"{web.url}/terms"))
    assert verdicts(cli, "--online") == (0, {"ok": 1})
    web.pages["/terms"] = f"<html><body><p>{NOTICE} A refund is paid to the same card.</p></body></html>"
    assert verdicts(cli) == (0, {"unchecked": 1})
    assert verdicts(cli, "--online") == (1, {"stale": 1})


def test_a_search_of_a_paper_is_run_again_on_the_text_that_is_held(root, project, cli):
    def keep(text):
        blocks = [PaperBlock(text=text)]
        held.keep(project, Document(paper=Paper(title="Terms"), source="terms", blocks=blocks, coverage="pdf"))

    keep(NOTICE)
    [search] = search_phrases(root, PhraseQuery(phrases=["refund"], sources=["terms"])).searches
    publish_absence(root, search)
    assert verdicts(cli) == (0, {"ok": 1})
    keep(f"{NOTICE} Refunds are paid to the same card.")
    assert verdicts(cli) == (1, {"stale": 1})
    (root / ".nightdesk").rename(root / "elsewhere")
    assert verdicts(cli) == (0, {"unchecked": 1})


@pytest.mark.parametrize(
    ("name", "make", "kind", "part"),
    [("terms.pptx", make_pptx, "Terms", "slide"), ("terms.ipynb", make_notebook, "markdown", "cell")],
)
def test_a_slide_or_cell_is_followed_when_it_moves(root, project, cli, name, make, kind, part):
    def save(*texts):
        (root / name).write_bytes(make(*((kind, text) for text in texts)))

    save("Welcome to the shop.", NOTICE)
    passages = asyncio.run(passages_again(project, Locator(kind="file", source=name, content_hash="")))
    evidence = next(cite(passage, NOTICE) for passage in passages if NOTICE in passage.text)
    report = publish(root, [Claim(text="Notice takes 30 days.", cites=[evidence.id])], [evidence])
    assert f"{part} 2" in report.read_text()

    save("Welcome to the shop.", "Delivery is free.", NOTICE)
    assert verdicts(cli)[1]["moved"] == 1
    assert cli("refresh", report, "--json").json()["moved"] == 1
    assert f"{part} 3" in report.read_text() and f"{part} 2" not in report.read_text()
    assert verdicts(cli) == (0, {"ok": 1})


def test_a_standing_questions_earlier_version_is_left_out_but_a_follow_ups_parent_is_not(root, cli):
    def version(name, question, parent=None):
        link = ReportLink(report=f"reports/{parent}", question="Is it free?") if parent else None
        publish(root, [], [], name, question, parent=link)

    version("first.md", "Is it free?")
    version("second.md", "Is it free?", parent="first.md")
    version("why.md", "Why?", parent="second.md")
    checked = {each["report"] for each in cli("verify", "--json").json()["reports"]}
    assert checked == {"reports/second.md", "reports/why.md"}
    assert cli("verify", "reports/first.md").code == 0
