"""A project and a home that the first release wrote open whole, verify and resume."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from nightdesk.cli.main import main
from nightdesk.flows.code import research_code
from tests.released import scenario


def runs(cli):
    """Every paid run in the ledger, as `nightdesk budget` lists it."""
    return [run for day in cli("budget", "--days", 36_500, "--json").json()["days"] for run in day["runs"]]


def test_the_ledger_keeps_every_charge(cli, stored, home):
    with closing(sqlite3.connect(home / "ledger.db")) as ledger:
        [picodollars] = ledger.execute("SELECT sum(amount) FROM nightdesk_charges").fetchone()
    assert sum(run["cost_usd"] for run in runs(cli)) == pytest.approx(picodollars / 10**12)
    assert {run["job"] for run in runs(cli)} == {"code", "web", "paper"}


def test_reports_of_all_three_jobs_are_listed(cli, stored):
    reports = cli("reports", "--json").json()
    assert sorted(report["job"] for report in reports) == ["code", "code", "paper", "web"]


def test_every_report_verifies(cli, stored):
    ran = cli("verify", "--online", "--json")
    assert (ran.code, ran.json()["edited"], len(ran.json()["reports"])) == (0, 0, 4)
    for report in ran.json()["reports"]:
        assert report["ok"] == report["checked"] > 0


def test_a_report_whose_code_has_moved_is_mended(cli, stored, prefect_server):
    orders = stored / "shop/orders.py"
    orders.write_text("\n" + orders.read_text())
    [report] = scenario.arguments("{code_report}", stored)
    assert cli("refresh", report, "--json").json()["moved"] > 0
    checked = cli("verify", report, "--json").json()
    assert checked["ok"] == checked["checked"] > 0


def test_the_queue_opens(cli, stored):
    queue = cli("queue", "status", "--json").json()
    assert [item["query"] for item in queue["queued"]] == ["How does DuckDB handle concurrent writes?"]
    assert [item["query"] for item in queue["failed"]] == ["量子计算"]
    [done] = queue["completed"]
    assert (stored / done["report"]).is_file()
    assert (queue["budget"], queue["warnings"]) == (5, [])


def test_the_registry_opens(cli, stored):
    statuses = {record["arxivId"]: record["status"] for record in cli("papers", "list", "--json").json()}
    assert statuses == {"2401.00001": "complete", "2401.00002": "processing", "2401.00003": "pending"}


@pytest.mark.parametrize("name", scenario.INTERRUPTED)
def test_an_interrupted_paid_run_goes_on_from_its_finished_steps(cli, stored, model, prefect_server, name):
    command, _, _, finished_steps = scenario.INTERRUPTED[name]
    before = runs(cli)
    ran = cli(*scenario.arguments(command, stored), "--json")
    assert ran.code == 0, ran.err
    [result] = ran.json().get("items", [ran.json()])
    assert cli("verify", result["report"]).code == 0

    assert model.steps()
    assert set(model.steps()).isdisjoint(finished_steps)
    assert {run["id"] for run in runs(cli)} == {run["id"] for run in before}
    paid_now = sum(run["cost_usd"] for run in runs(cli)) - sum(run["cost_usd"] for run in before)
    assert paid_now == pytest.approx(float(model.bill))


@pytest.mark.parametrize("opened_before", [False, True])
def test_an_interrupted_run_resumes_after_its_folder_is_renamed(cli, stored, model, prefect_server, opened_before):
    command, _, _, finished_steps = scenario.INTERRUPTED["code killed while judging"]
    if opened_before:
        cli("budget")
    renamed = stored.rename(stored.with_name("renamed"))
    ran = CliRunner().invoke(main, ["-C", str(renamed), *scenario.arguments(command, renamed)])
    assert ran.exit_code == 0, ran.output
    assert set(model.steps()).isdisjoint(finished_steps)
    assert (renamed / ran.stdout.strip()).is_file()
    assert not stored.exists()


def test_a_program_resumes_a_run_through_the_flow(stored, model, prefect_server):
    question = "How is the total of an order computed?"
    result = asyncio.run(research_code(question, project=str(stored), writer="claude"))
    assert (stored / result.report).is_file()
    assert result.cost_usd > model.bill
    assert "plan" not in model.steps()


@pytest.mark.parametrize("job", ["code", "web", "paper"])
def test_a_report_can_be_followed_up(cli, stored, model, prefect_server, job):
    parent = next(each for each in cli("reports", "--json").json() if (each["job"], each["writer"]) == (job, "claude"))
    ran = cli("follow-up", parent["report"], f"In more detail: {parent['question']}", "--json")
    assert ran.code == 0, ran.err
    assert f"Asked: {parent['question']}" in model.calls[0].text
    assert "**Reused:**" in (stored / ran.json()["report"]).read_text()
    assert "In more detail" in (stored / parent["report"]).read_text()
    assert cli("verify", "--online").code == 0
