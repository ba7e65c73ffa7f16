import json

import pytest

from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.fulltext.from_html import paper_from_html
from nightdesk.papers.metadata.paper import Paper
from tests.papers.fulltext.papers import LANTERN, TITLE, as_html
from tests.support.model import plan, use_tools

HERON = "Heron schedules garbage collection while the queue is idle, which shortens pauses for interactive workloads."


@pytest.fixture
def library(project, scholar, prefect_server):
    """One paper is held. Another was summarised before its text was kept."""
    blocks = [PaperBlock(text=HERON, headings=("2 Design",))]
    paper = Paper(title="Heron: Idle Collection", urls=["https://example.org/heron"])
    held.keep(project, Document(paper=paper, source=paper.url, origin=paper.url, blocks=blocks, coverage="pdf"))
    registry = project.root / project.config.registry_path
    registry.parent.mkdir(parents=True)
    record = {"id": "paper-lantern", "title": TITLE, "urls": [LANTERN.url], "status": "complete"}
    registry.write_text(json.dumps(record) + "\n")
    scholar.add(LANTERN, html=as_html())


def test_an_answer_quotes_the_full_text_of_a_paper_that_was_not_held_yet(library, cli, root):
    ran = cli("papers", "ask", "Which workloads can the forecast not follow?", "--json")
    assert (ran.code, ran.json()["status"]) == (0, "complete"), ran.err
    text = (root / ran.json()["report"]).read_text()
    assert "cannot follow workloads whose period is longer" in text.partition("\n## ")[0]
    assert "([§4])" in text
    assert "Heron" not in text


def test_offline_it_downloads_nothing_and_says_what_it_lacks(library, cli, scholar):
    ran = cli("papers", "ask", "When is garbage collection scheduled?", "--offline", "--json")
    assert ran.json()["status"] == "partial"
    assert f"{TITLE} (its text is not held" in ran.json()["message"]
    assert not scholar.requests


def test_a_question_that_no_paper_bears_on_gets_no_report(library, cli):
    ran = cli("papers", "ask", "How do volcanoes erupt?", "--json")
    assert (ran.code, ran.json()["status"], ran.json()["report"]) == (1, "no_evidence", None)


def test_claude_reads_across_papers_and_only_those_held(library, cli, model, project):
    held.keep(project, paper_from_html(as_html()).model_copy(update={"source": LANTERN.arxiv_id}))
    calls = [("read_section", {"paper": paper, "heading": "Forecasting"}) for paper in (LANTERN.arxiv_id, ".env")]
    model.override = lambda call: use_tools(*calls) if (call.step, call.turn) == ("gather", 1) else None
    result = cli("papers", "ask", "Which workloads do they handle?", "--json").json()
    assert (result["status"], result["writer"]) == ("complete", "claude")
    read = next(call.text for call in model.calls if call.turn == 2)
    assert HERON in read
    assert "running estimate" in read
    assert "No paper that is held has that id" in read


def test_every_paper_can_have_a_reader(project, cli, model, prefect_server):
    for number in range(7):
        blocks = [PaperBlock(text=f"{HERON} It is kind {number}.")]
        held.keep(
            project, Document(paper=Paper(title=f"P{number}"), source=f"p{number}", blocks=blocks, coverage="pdf")
        )
    model.override = lambda call: plan(call, 7) if call.step == "plan" else None
    assert cli("papers", "ask", "When does each paper collect garbage?").code == 0
    assert model.steps().count("gather") == 7


def test_a_follow_up_on_a_summary_asks_that_paper_first(library, cli, root):
    summary = cli("papers", "url", LANTERN.arxiv_id, "--fresh").out.strip()
    ran = cli("follow-up", summary, "What about workloads?", "--json")
    text = (root / ran.json()["report"]).read_text()
    assert ("cannot follow workloads" in text, "Heron" in text) == (True, False)


def test_with_no_papers_it_says_how_to_get_one(cli):
    ran = cli("papers", "ask", "Anything?")
    assert ran.code == 2
    assert "No papers are held yet" in ran.err
