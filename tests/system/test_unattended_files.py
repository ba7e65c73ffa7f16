"""The workflows, the systemd unit and the slash commands, checked by their own tools and run as they are written."""

import re
import shutil
import subprocess

import pytest

from tests.system.install import CHECKOUT, run
from tests.system.machine import Machine, services, write_sources
from tests.system.workflows import HOSTILE, WORKFLOWS, program, run_step

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture
def machine(programs, tmp_path, prefect_server):
    with services() as doubles:
        yield Machine(programs, tmp_path / "home", write_sources(tmp_path / "shop"), doubles, **prefect_server.settings)


def test_actionlint_accepts_the_workflows():
    run(program("actionlint"), *WORKFLOWS.glob("*.yml"))


def test_the_workflow_publishes_the_report_and_the_next_job_knows_the_days_spend(machine, tmp_path):
    def job(temp, question, budget):
        temp.mkdir()
        context = {
            "inputs.question": question,
            "inputs.job": "code",
            "inputs.writer": "claude",
            "secrets.ANTHROPIC_API_KEY": machine.environment["ANTHROPIC_API_KEY"],
            "vars.NIGHTDESK_DAILY_BUDGET": budget,
            "runner.temp": str(temp),
        }
        (temp / "nightdesk").mkdir()
        for saved in tmp_path.glob("first/nightdesk/ledger.db*"):  # what the cache steps carry over
            shutil.copy(saved, temp / "nightdesk")
        runner = {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(temp / "summary")}
        steps = ("Research", "Publish the report", "Stop the local server")
        return [run_step(machine, "research.yml", step, context, **runner) for step in steps], temp / "summary"

    machine.services.model.bill_at_max_tokens = True
    codes, summary = job(tmp_path / "first", HOSTILE, "")
    assert codes == [0, 0, 0] and "shop/routing.py#L" in summary.read_text()
    assert list(tmp_path.glob("first/report/*.evidence.json"))
    assert not list(tmp_path.rglob("pwned"))

    bill = machine.services.model.bill
    shutil.rmtree(machine.root / "reports", ignore_errors=True)  # a fresh checkout has no spend file
    codes, summary = job(tmp_path / "second", "How do retries work?", f"{bill:.4f}")
    assert codes == [3, 0, 0] and "deferred: $0.00" in summary.read_text()
    assert machine.services.model.bill == bill


def test_the_slash_commands_keep_the_question_out_of_the_shell(machine):
    machine.nightdesk("init", "--claude")
    (machine.root / ".nightdesk/question.txt").write_text(f"{HOSTILE}\n")
    for name in ("research.md", "research/queue.md"):
        [command] = re.findall(r"```sh\n(.*?)```", (machine.root / ".claude/commands" / name).read_text(), re.DOTALL)
        assert "$" not in command
        machine.run("bash", "-e", "-c", command)
    assert [item["query"] for item in machine.nightdesk("queue", "status")["queued"]] == [HOSTILE]
    assert len(list(machine.root.glob("agents/sessions/*/research/*/report.md"))) == 1
    assert not list(machine.root.rglob("pwned"))


def test_systemd_accepts_the_unit(programs, tmp_path):
    unit = (CHECKOUT / "deployments" / "nightdesk@.service").read_text().replace("%h/.local/bin", str(programs))
    (tmp_path / "nightdesk@srv-shop.service").write_text(unit)
    command = [program("systemd-analyze"), "verify", "--man=no", tmp_path / "nightdesk@srv-shop.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "nightdesk" not in done.stderr, done.stderr
