"""Whole reviews, through the command."""

import asyncio
import csv
import io
import os
import subprocess
import sys
import threading

import pytest
from prefect import get_client, tags
from prefect.client.schemas.filters import DeploymentFilter

from nightdesk.flows.review import review_papers
from tests.papers.fulltext.papers import LANTERN, as_html
from tests.papers.fulltext.test_file import MANUSCRIPTS
from tests.papers.review.scripted import cell, columns_of
from tests.papers.samples import full_text, made_up, publish
from tests.support.loopback import Response
from tests.support.model import Say
from tests.support.processes import wait_for

QUESTION = "How do agents keep notes?"
ROW = "| Lantern | 71.2 | 56.4 |"


@pytest.fixture
def review(cli, root, scholar, prefect_server):
    def run(*arguments, papers=(), columns=()):
        options = [*(f"--paper={paper}" for paper in papers), *(f"--column={column}" for column in columns)]
        ran = cli("papers", "review", QUESTION, *options, *arguments, "--json")
        ran.result = ran.json()
        ran.text = (root / ran.result["report"]).read_text() if ran.result["report"] else ""
        return ran

    return run


def series(scholar, number):
    return [publish(scholar, f"Study{n}: Notes of Kind {n}", f"2302.{n:05}").arxiv_id for n in range(1, number + 1)]


def table_of(text):
    lines = text.partition("## The papers side by side")[2].partition("\n## ")[0].split("\n")
    return [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")][2:]


def spreadsheet_of(root, ran):
    return list(csv.DictReader(io.StringIO((root / ran.result["extra"]["csv"]).read_text("utf-8-sig"))))


def asked_for(model):
    return [list(columns_of(call).values()) for call in model.calls if call.step == "cells"]


def test_every_paper_keeps_its_row_and_a_figure_comes_from_its_own_column(review, scholar, model, files, cli):
    def answer(call):
        if call.step != "cells" or "Lantern" not in call.text:
            return None
        is_repair = "first try" in call.text
        given = {
            "Web": ("71.2" if is_repair else "56.4", ROW, ["Hit rate / Web"]),
            "Storage": ("Reaches 51.0", ROW, ["Hit rate / Storage"]),
            "Funding": ("",),
        }
        return {"cells": [cell(call, number, *given[name]) for number, name in columns_of(call).items()]}

    model.override = answer
    scholar.add(LANTERN, html=as_html())
    scholar.add(made_up("=Gone: Taken Back", "2301.00009", comment="This paper has been withdrawn"))
    files.write("torn.pdf", b"%PDF-1.7 and then nothing")
    ran = review(papers=[LANTERN.arxiv_id, "2301.00009", "torn.pdf"], columns=["Web", "Storage", "Funding"])

    assert (ran.result["status"], ran.result["cost_usd"]) == ("partial", float(model.bill)), ran.err
    assert ran.err.index("It can cost at most $") < ran.err.index("Planning")
    lantern, gone, torn = table_of(ran.text)
    assert lantern[1].startswith("71.2 [")
    assert lantern[2:] == ["*failed the checks*", "*not reported*"]
    assert "**retracted or withdrawn** *abstract only*" in gone[0]
    assert torn[1].startswith("*not read:* torn.pdf is corrupt")
    assert "- Zoë Field, Omar van Dijk (2024). [Lantern" in ran.text.partition("## Bibliography")[2]

    first, second, _ = spreadsheet_of(files.root, ran)
    assert (first["Web"], first["Web (place)"]) == ("71.2", "§3 Experiments")
    assert first["Web (quote)"].endswith(f"| Policy | Hit rate / Web | Hit rate / Storage | {ROW}")
    assert second["Paper"] == "'=Gone: Taken Back"
    counts = cli("verify", "--json").json()
    assert (counts["ok"], counts["stale"], counts["unchecked"], counts["edited"]) == (2, 0, 0, 0)
    files.write(ran.result["report"], ran.text.replace("| 71.2 [", "| 56.9 ["))
    assert cli("verify").code == 1


@pytest.mark.parametrize("name", ["a.docx", "a.epub"])
def test_a_word_or_epub_paper_is_reviewed_and_can_be_verified(review, files, cli, name):
    files.write(name, MANUSCRIPTS[name])
    ran = review("--offline", "--writer=extractive", papers=[name], columns=["Results"])
    (row,) = spreadsheet_of(files.root, ran)
    assert (row["Authors"], row["Results (place)"]) == ("Zoë Field; Omar van Dijk", "§Abstract")
    assert "improves the hit rate by 6.5%" in row["Results (quote)"]
    counts = cli("verify", "--json").json()
    assert (counts["ok"], counts["stale"], counts["unchecked"]) == (1, 0, 0)


def test_a_new_paper_or_column_pays_only_for_its_own_cells(review, scholar, model):
    one, two = series(scholar, 2)
    assert review(papers=[one]).result["extra"]["columns"] == ["Method", "Result"]
    model.calls.clear()
    ran = review(papers=[one, two], columns=["Method: how it works", "Data"])
    assert sorted(asked_for(model)) == [["Data"], ["Method", "Data"]]
    assert (ran.result["status"], "**Reused:** 1 cell" in ran.text) == ("complete", True)
    model.calls.clear()
    review("--fresh", papers=[one], columns=["Data"])
    assert asked_for(model) == [["Data"]]


def test_a_search_screens_the_indexes_and_the_citation_graph(review, scholar, model):
    cited = publish(scholar, "Margins: Where to Write", "2201.00001")
    found = made_up("Notebook: Agent Notes", "2301.00001")
    scholar.add(found, html=full_text(found), references=[cited])
    publish(scholar, "A Survey of Agent Notes", "2301.00002")
    scholar.interfere = lambda request: Response("", 429) if request.path.startswith("/crossref") else None
    ran = review("--search", "2")
    assert sorted(row[0][1:8] for row in table_of(ran.text)) == ["Margins", "Noteboo"]
    screened = ran.text.partition("## What was found and screened out")[2].partition("\n## ")[0]
    assert "[A Survey of Agent Notes](https://arxiv.org/abs/2301.00002) (2023): It is about" in screened
    assert "Crossref is throttling" in screened


def test_with_no_model_the_cells_are_quotations_and_say_so(review, scholar):
    ran = review(papers=series(scholar, 1), columns=["Limitations", "Funding"])
    [[_, limitations, funding]] = table_of(ran.text)
    assert limitations.startswith("“A limitation of our method")
    assert (funding, ran.result["cost_usd"]) == ("*no matching passage*", 0)
    assert "best-matching quotation" in ran.text


@pytest.mark.slow
def test_the_table_is_published_even_if_the_synthesis_fails(review, scholar, model):
    model.override = lambda call: Say([], "refusal") if call.step == "write" else None
    ran = review(papers=series(scholar, 1), columns=["Method"])
    assert (ran.result["status"], len(table_of(ran.text))) == ("partial", 1)
    assert "The table has no synthesis" in ran.result["message"]


@pytest.mark.slow
def test_a_synthesis_dearer_than_a_whole_day_names_the_cap_and_the_table_is_published(review, scholar, model, files):
    papers = series(scholar, 1)
    files.write("nightdesk.yaml", "budget: 0.01")
    ran = review(papers=papers, columns=["Method"])
    assert (ran.result["status"], len(table_of(ran.text))) == ("partial", 1)
    assert "the project's daily budget of $0.01 is too small" in ran.result["message"]
    assert "raise `budget` in nightdesk.yaml" in ran.result["message"]

    files.write("nightdesk.yaml", "budget: 5")
    assert review(papers=papers, columns=["Method"]).result["status"] == "complete"
    assert len(asked_for(model)) == 1


@pytest.mark.slow
def test_out_of_budget_it_schedules_itself_and_goes_on_from_there(review, scholar, model, files):
    papers = series(scholar, 16)  # their cells alone cost more than the day allows
    files.write("nightdesk.yaml", "budget: 0.006")
    with get_client(sync_client=True) as client:
        flow_id, parameters = client.create_flow_from_name("review-papers"), {"project": str(files.root)}
        deployment = client.create_deployment(flow_id, files.root.parent.name, parameters=parameters)
        for _ in range(2):
            ran = review(papers=papers, columns=["Method"])
            assert (ran.code, "goes on by itself" in ran.result["message"]) == (3, True)
        [tomorrow] = client.read_flow_runs(deployment_filter=DeploymentFilter(id={"any_": [deployment]}))
        client.delete_deployment(deployment)
    assert (tomorrow.parameters["papers"], tomorrow.state.is_scheduled()) == (papers, True)
    assert 0 < len(model.answered) < 2 * len(papers)
    files.write("nightdesk.yaml", "budget: 5")
    assert len(table_of(review(papers=papers, columns=["Method"]).text)) == len(papers)
    calls = len(model.calls)
    with tags(*tomorrow.tags):
        assert "finished meanwhile" in asyncio.run(review_papers(**tomorrow.parameters)).message
    assert (model.repeats(), len(model.calls)) == (0, calls)


@pytest.mark.slow
def test_killed_midway_no_cell_is_paid_for_again(review, scholar, model, root):
    papers, killed = series(scholar, 3), threading.Event()

    def hang(call):
        return killed.wait() and Response("", 500) if call.step == "judge" and "Study3" in call.text else None

    model.override = hang
    options = [*(f"--paper={paper}" for paper in papers), "--column=Method"]
    command = [sys.executable, "-m", "nightdesk", "-C", root, "papers", "review", QUESTION, *options]
    with subprocess.Popen(command, env=os.environ) as run:
        stored = lambda: list((root / ".nightdesk").glob("reviews/*/cells-*"))  # noqa: E731
        wait_for(lambda: (len(stored()) == 2 and model.steps().count("judge") == 3) or run.poll() is not None)
        run.kill()
    model.override = lambda call: None
    killed.set()
    assert review(papers=papers, columns=["Method"]).result["status"] == "complete"
    assert (len(asked_for(model)), model.repeats()) == (3, 0)
