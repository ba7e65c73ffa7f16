"""The budget is a ceiling, and nothing is paid for twice."""

import signal
import subprocess
import sys
import threading
from datetime import timedelta
from decimal import Decimal

import pytest

from nightdesk.ledger.ledger import Ledger
from nightdesk.settings.project import Project, load_project
from tests.support import model as usual
from tests.support.forks import nightdesk
from tests.support.loopback import Response
from tests.support.model import KEY, Say, error
from tests.support.processes import wait_for
from tests.support.shop import QUESTION, make_shop, start


def spent(root):
    return Ledger(load_project(root)).spend().spent


def test_the_ledger_equals_the_servers_tally(research, model, root, cli):
    done = research()
    assert (done.code, done.result["status"], done.result["writer"]) == (0, "complete", "claude")
    assert spent(root) == model.bill > 0
    assert done.result["cost_usd"] == float(model.bill)
    shown = cli("budget", "--json").json()
    assert (shown["budget"], shown["spent"], shown["held"]) == (5, float(model.bill), 0)
    assert [run["question"] for run in shown["days"][0]["runs"]] == [QUESTION]


def test_cache_tokens_and_null_fields_cost_exactly(ask, model, root):
    usage = {"input_tokens": 7, "output_tokens": 11, "cache_read_input_tokens": 301, "cache_creation_input_tokens": 53}
    nulls = {"input_tokens": 9, "output_tokens": 3, "cache_read_input_tokens": None, "cache_creation": None}
    model.override = lambda call: Say(usual.usual_answer(call), usage=usage if call.step == "gather" else nulls)
    assert ask.code().result.exit_code == 0
    assert spent(root) == model.bill


def test_work_deferred_by_the_days_budget_goes_on_the_next_day(research, model, root, monkeypatch):
    model.bill_at_max_tokens = True
    (root / "nightdesk.yaml").write_text("budget: 0.09\n")
    first = research()
    assert (first.code, first.result["status"]) == (3, "deferred")
    assert "the project's daily budget of $0.09" in first.result["message"]
    assert "gather" in model.steps() and "write" not in model.steps()
    assert model.bill <= Decimal("0.09")

    today = Project.now
    monkeypatch.setattr(Project, "now", lambda self: today(self) + timedelta(days=1))
    second = research()
    assert second.result["status"] == "complete"
    assert model.repeats() == 0
    assert second.result["cost_usd"] == float(model.bill)
    assert len(list(root.glob("agents/sessions/*"))) == 1


def test_no_project_file_lifts_the_overall_cap(research, model, root, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "0.001")
    (root / ".env").write_text("NIGHTDESK_DAILY_BUDGET=40\n")
    done = research()
    assert done.code == 3 and "over all projects" in done.result["message"]
    assert model.calls == []


def test_an_outage_while_assessing_costs_only_the_assessment(research, model):
    model.override = lambda call: error(500, "Oops") if call.step == "assess" else None
    done = research()
    assert done.result["status"] == "complete" and "could not be assessed" in done.report


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(400, "Your credit balance is too low to access the Anthropic API."), "credit balance"),
        (error(400, "You have reached your specified API usage limits."), "usage limits"),
        (error(429, "No more this month", error_code="enforced_spend_limit_reached"), "No more this month"),
        (error(429, "Slow down", {"retry-after": 3600}), "3600 s"),
    ],
)
def test_no_credit_or_a_long_wait_defers_at_once(research, model, root, reply, cause):
    model.override = lambda call: reply
    done = research()
    assert (done.code, done.result["status"], len(model.calls)) == (3, "deferred", 1)
    assert cause in done.result["message"]
    assert spent(root) == 0


def test_passing_faults_are_retried_and_lasting_throttling_defers(research, model):
    faults = iter([error(529, "Overloaded"), error(500, "Oops"), error(429, "Slow down", {"retry-after": 0})])
    model.override = lambda call: next(faults, None) if call.step == "write" else None
    assert research().result["status"] == "complete"
    assert model.repeats() == 0
    model.override = lambda call: error(429, "Slow down")
    assert research().result["status"] == "deferred"


def test_a_cut_reply_stays_charged_to_the_day_but_not_to_the_run(research, model, root):
    cut = iter([Response(iter([b'{"id": "ms']), headers={"content-length": 999})])
    model.override = lambda call: next(cut, None)
    done = research()
    assert done.result["cost_usd"] == float(model.bill)
    assert done.result["unknown_usd"] == float(spent(root) - model.bill) > 0


def test_a_bad_key_fails_without_being_shown_or_stored(research, model, root, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "plain-wrong-key-123")
    done = research()
    assert (done.code, done.result["cause"]) == (1, "setup")
    assert "ANTHROPIC_API_KEY" in done.result["message"]
    stored = b"".join(path.read_bytes() for folder in (root, home) for path in folder.rglob("*") if path.is_file())
    assert b"plain-wrong-key" not in stored + done.err.encode() + str(done.result).encode()


def test_a_key_in_the_code_never_reaches_a_file(ask, model, root):
    (root / "shop/orders.py").write_text(f'def place_order():\n    """Placing an order needs {KEY} to work."""\n')
    folder = ask.code().path.parent
    assert KEY not in "".join(path.read_text() for path in folder.rglob("*.*"))


def test_a_model_with_no_price_is_refused_until_the_user_gives_one(research, model, root, home):
    (root / "nightdesk.yaml").write_text("reader_model: claude-new\n")
    assert "No price is known" in research().result["message"]
    assert model.calls == []
    (home / "config.yaml").write_text("prices:\n  claude-new: {input: 1, output: 2}\n")
    assert "does not know claude-new" in research().result["message"]


def test_an_unreadable_ledger_stops_spending(research, model, home):
    home.mkdir()
    (home / "ledger.db").write_text("not a database" * 100)
    done = research()
    assert done.code == 1 and "nothing is spent" in done.result["message"]
    assert model.calls == []


@pytest.mark.slow
def test_after_kill_9_only_unanswered_calls_are_made(research, fork, model, root):
    (root / "shop/more.py").write_text("ORDER = 1\n")
    question, stuck, release = (
        "How does placing an order work across the shop?",
        threading.Semaphore(0),
        threading.Event(),
    )

    def hold_two_of_five(call):
        if call.step == "gather" and ("Part D" in call.text or "Part E" in call.text):
            stuck.release()
            release.wait(120)
            return error(500, "too late")
        return None

    model.override = hold_two_of_five
    process = fork(nightdesk, root, "code", question)
    assert stuck.acquire(timeout=120) and stuck.acquire(timeout=120)
    wait_for(lambda: process.err.count(" made ") == 3)
    process.kill()
    release.set()

    before, model.override = len(model.calls), lambda call: None
    resumed = research(question=question)
    assert resumed.result["status"] == "complete"
    assert model.steps()[before:] == ["gather", "gather", "assess", "write", "edit", "judge"]
    assert model.repeats() == 0
    assert resumed.result["cost_usd"] == float(model.bill) < spent(root)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("command", [["code", QUESTION], ["queue", "run"]])
def test_a_command_that_is_told_to_stop_says_so_and_goes_on_later(command, stop, model, root, cli, prefect_server):
    make_shop(root)
    cli("queue", "add", f"code: {QUESTION}")
    asked, release = threading.Event(), threading.Event()

    def hold_the_writing(call):
        if call.step == "write":
            asked.set()
            release.wait(120)
            return error(500, "too late")
        return None

    model.override = hold_the_writing
    # A shell's background job ignores SIGINT, and would hand that down.
    process = start(root, *command, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    assert asked.wait(120)
    process.send_signal(stop)
    _, said = process.communicate()
    release.set()
    assert (process.returncode, "goes on from here" in said, "Traceback" in said) == (128 + stop, True, False), said

    before, model.override = len(model.calls), lambda call: None
    assert cli(*command).code == 0
    assert model.steps()[before:] == ["write", "edit", "judge"]


@pytest.mark.slow
def test_a_command_that_is_told_to_stop_twice_in_the_middle_of_a_step_says_so_too(model, root, prefect_server):
    program = """
import os, signal, time
from nightdesk.cli.main import main
from nightdesk.engine.writing import Author

def stop(*given, affordable=Author._affordable):
    for _ in range(2):
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.2)
    return affordable(*given)

Author._affordable = stop
main()
"""
    command = [sys.executable, "-c", program, "-C", make_shop(root), "code", QUESTION]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "goes on from here" in done.stderr) == (143, True), done.stderr


@pytest.mark.slow
def test_four_racing_processes_never_pass_the_cap(fork, model, root):
    model.bill_at_max_tokens = True
    (make_shop(root) / "nightdesk.yaml").write_text("budget: 0.35\n")
    processes = [fork(nightdesk, root, "code", f"{QUESTION} Take {name}.", "--json") for name in "ABCD"]
    statuses = [process.json()["status"] for process in processes]
    assert "deferred" in statuses and set(statuses) <= {"complete", "deferred"}
    assert Decimal("0.2") < model.bill == spent(root) <= Decimal("0.35")


@pytest.mark.slow
def test_asking_for_running_research_waits_for_its_answer(fork, model, root):
    make_shop(root)
    asked, release = threading.Event(), threading.Event()
    model.override = lambda call: asked.set() or (release.wait(120) and None)
    first = fork(nightdesk, root, "code", QUESTION, "--json")
    assert asked.wait(120)
    second = fork(nightdesk, root, "code", QUESTION, "--json")
    wait_for(lambda: "already running" in second.err)
    release.set()
    assert first.json()["report"] == second.json()["report"]
    assert model.steps().count("plan") == 1
