"""What a review selects, refuses and may cost. None of this needs Prefect."""

import json

import pytest

from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.from_html import paper_from_html
from tests.papers.samples import full_text, made_up

QUESTION = "How do agents keep notes?"


@pytest.fixture
def library(project, files):
    """Two papers are held, of which one is in the registry. A third is pending."""
    for title, arxiv_id in (("Notebook: Short Notes", "2301.00001"), ("Slate: Wiped Notes", "2301.00002")):
        paper = made_up(title, arxiv_id)
        document = paper_from_html(full_text(paper).encode())
        held.keep(project, document.model_copy(update={"paper": paper, "source": arxiv_id}))
    records = [
        {"id": "paper-a", "title": "Notebook: Short Notes", "status": "complete", "priority": "HIGH"},
        {"id": "paper-b", "title": "Diary: Long Notes", "status": "pending", "priority": "LOW"},
    ]
    files.write(files.registry, "".join(json.dumps(record) + "\n" for record in records))
    files.write("pdfs/one.pdf", b"%PDF-")
    files.write("pdfs/two.docx", b"PK")
    files.write("pdfs/data.zip", b"PK")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--all"], ["Notebook: Short Notes", "Slate: Wiped Notes"]),
        (["--all", "--priority", "high"], ["Notebook: Short Notes"]),
        (["--matching", "diary", "--paper", "2301.00002"], ["2301.00002", "Diary: Long Notes"]),
        (
            ["--paper", "paper-a", "--paper", "Notebook", "--paper", "arxiv.org/abs/2301.00001"],
            ["Notebook: Short Notes"],
        ),
        (["--paper", "pdfs"], ["pdfs/one.pdf", "pdfs/two.docx"]),
    ],
)
def test_each_chosen_paper_is_selected_once(library, cli, scholar, arguments, expected):
    assert cli("papers", "review", QUESTION, *arguments, "--dry-run", "--json").json()["papers"] == expected
    assert not scholar.requests


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Say which papers"),
        (["--matching", "volcano"], "No paper is selected"),
        (["--paper", "gone.pdf"], "There is no file gone.pdf"),
        (["--paper", ""], "Name a paper"),
        (["--all", *(f"--column=C{n}" for n in range(100))], "100 columns are past the limit of 20"),
        (["--all", "--column", "Data", "--column", "data: which"], "Two columns are named"),
        (["--all", "--column", " "], "A column has no name"),
        (["--search", "101"], "up to 100 papers"),
        (["--search", "5", "--offline"], "needs the network"),
    ],
)
def test_bad_input_is_refused_before_anything_is_spent(library, cli, model, files, arguments, cause):
    before = files.snapshot()
    ran = cli("papers", "review", QUESTION, *arguments)
    assert ran.code == 2
    assert cause in ran.err
    assert (model.calls, files.snapshot()) == ([], before)


def test_the_stated_cap_grows_with_the_table(library, cli, model):
    def most(*arguments):
        return cli("papers", "review", QUESTION, *arguments, "--dry-run", "--json").json()["max_cost_usd"]

    assert 0 < most("--all") < most("--search", "50") < 5
    assert (most("--all", "--budget", "0.05"), most("--all", "--writer", "extractive")) == (0.05, 0)
