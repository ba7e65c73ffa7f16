"""The tools over held papers, and the answer that needs no model."""

import asyncio

import pytest

from nightdesk.errors import NightdeskError
from nightdesk.papers.extractive.answer import quote_answer
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.from_html import paper_from_html
from nightdesk.papers.fulltext.held_corpus import HeldPapers
from nightdesk.papers.fulltext.held_search import search_again
from tests.papers.fulltext.papers import CAPTION, as_html


def lantern(**changes):
    return paper_from_html(as_html(**changes)).model_copy(update={"source": "lantern"})


def use(project, name, **arguments):
    tool = next(tool for tool in HeldPapers(project).tools() if tool.name == name)
    return asyncio.run(tool.run(tool.arguments(**arguments)))


def test_a_table_is_read_by_its_name(project):
    held.keep(project, lantern())
    [table] = use(project, "read_section", paper="lantern", heading="table 1").passages
    assert table.text.startswith(f"{CAPTION}\n| Policy |")


def test_a_count_of_phrases_can_be_made_again_and_shows_a_change(project):
    held.keep(project, lantern())
    [absent] = use(project, "count_phrases", phrases=["ablat", "error bar"]).searches
    assert (absent.count, use(project, "count_phrases", phrases=["Training-Data"]).searches[0].count) == (0, 1)
    assert asyncio.run(search_again(project, absent)) == absent
    held.keep(project, lantern(results="An ablation with error bars follows."))
    assert asyncio.run(search_again(project, absent)).count == 2
    held.path_of(project.root, "lantern").unlink()
    with pytest.raises(NightdeskError, match="no longer held"):
        asyncio.run(search_again(project, absent))


@pytest.mark.parametrize("name", ["2401.00007", "Beacon"])
def test_a_query_that_names_one_paper_gets_its_passages_first(project, name):
    paper = lantern().paper.model_copy(update={"title": "Beacon: Another Cache"})
    held.keep(project, lantern().model_copy(update={"source": "2401.00007", "paper": paper}))
    held.keep(project, lantern())
    hits = asyncio.run(HeldPapers(project).search(f"{name} forecast hit rate workloads cache")).passages
    sources = [hit.locator.source for hit in hits]
    assert set(sources[:-3]) == {"2401.00007"}
    assert sources[-3:] == ["lantern"] * 3


def test_a_damaged_paper_is_named_and_the_rest_are_read(project):
    held.keep(project, lantern())
    (held.folder(project.root) / "torn.json").write_text("{")
    corpus = HeldPapers(project)
    assert list(corpus.papers) == ["lantern"]
    assert [each.source for each in corpus.damaged] == [".nightdesk/papers/torn.json"]


@pytest.mark.parametrize(
    ("question", "has_quotes", "answers"),
    [
        ("Which workloads can the forecast not follow?", True, True),
        ("Which workloads can the Follow Me forecast not follow?", True, False),
        ("Does the forecast follow encrypted workloads?", True, False),
        ("What does the last commit change?", False, False),
        ("Quels sont les horaires de la piscine ?", False, False),
    ],
)
def test_it_knows_when_the_papers_hold_no_answer(question, has_quotes, answers):
    brief = quote_answer(question, [lantern()])
    assert (bool(brief.claims), brief.answers) == (has_quotes, answers)
