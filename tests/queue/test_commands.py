"""The commands that need no Prefect."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest

from tests.queuefile.files import questions, queue_text, save, waiting


def answer(project, question, days_ago=0, job="web"):
    name = f"reports/{job}_{days_ago}"
    created_at = (project.now() - timedelta(days=days_ago)).isoformat()
    head = {"question": question, "job": job, "created_at": created_at, "status": "complete", "writer": "claude"}
    (project.root / f"{name}.evidence.json").write_text(json.dumps(head | {"cost_usd": 0}))
    (project.root / f"{name}.md").touch()


@pytest.mark.parametrize(
    "question", ['"a" or “b”', "$(touch x) `y`", "a  →\u00a0b", "<!-- c", "👩\u200d🔬?", "量子计算"]
)
def test_a_question_comes_back_as_it_was_added(cli, question):
    assert cli("queue", "add", "--deep", question).code == 0
    assert cli("queue", "add", "-", stdin="and\nthen this\n").code == 0
    status = cli("queue", "status", "--json").json()
    assert [(item["mode"], item["query"]) for item in status["queued"]] == [
        ("deep", question),
        ("standard", "and then this"),
    ]
    assert (status["budget"], status["warnings"]) == (5, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([" "], "only whitespace"), (["x" * 501], "501 characters"), (["--quick", "--deep", "q"], "only one")],
)
def test_a_bad_question_adds_nothing(cli, project, arguments, cause):
    ran = cli("queue", "add", *arguments)
    assert (ran.code, project.queue_path.exists()) == (2, False)
    assert cause in ran.err


def test_a_waiting_question_is_not_added_twice(cli, root):
    assert [cli("queue", "add", "q", "--json").json()["added"] for _ in range(2)] == [True, False]
    assert questions(root) == ["q"]


def test_adding_to_a_file_with_no_budget_warns_and_the_other_commands_stop(cli, root):
    save(root, "# Mine")
    assert "has no budget" in cli("queue", "add", "q").err
    assert (questions(root), cli("queue", "status").code, cli("queue", "run").code) == (["q"], 2, 2)


def test_status_lists_each_section_and_each_skipped_line(cli, root):
    done, failed = '- [x] --quick "b" → reports/b.md ($0.04)', '- [!] --deep "c" → why ($0.31)'
    save(root, queue_text(waiting("a"), "- oops", completed=[done], failed=[failed]))
    status, ran = cli("queue", "status", "--json").json(), cli("queue", "status")
    assert status["queued"] == [{"mode": "quick", "query": "a", "line": 6, "job": "web"}]
    assert (status["completed"][0]["report"], status["failed"][0]["reason"]) == ("reports/b.md", "why")
    assert [warning["line"] for warning in status["warnings"]] == [7]
    assert "reports/queue.md, line 7: Skipped: it has no checkbox" in ran.err
    assert "→ reports/b.md ($0.04)" in ran.out
    assert cli("queue", "retry").out == "Moved 1 line back to Queued.\n"
    assert cli("queue", "archive").out == "Moved 1 line to reports/queue-archive.md.\n"
    assert (questions(root), questions(root, "Completed")) == (["a", "c"], [])


def test_the_first_run_creates_the_file_and_says_how_to_add(cli, project):
    for said in ("Created reports/queue.md", "The queue is empty"):
        ran = cli("queue", "run")
        assert (ran.code, ran.out.startswith(said), "nightdesk queue add" in ran.out) == (0, True, True)
    assert "midnight" in project.queue_path.read_text()


def test_with_no_key_a_run_uses_nothing_up(cli, root):
    save(root, queue_text(waiting("a")))
    ran = cli("queue", "run")
    assert (ran.code, questions(root)) == (1, ["a"])
    assert "--writer extractive" in ran.err


def test_a_dry_run_says_what_would_run_and_the_most_it_could_cost(cli, root, model):
    lines = [waiting("a", "standard"), waiting("b", "deep"), waiting("c", "standard"), waiting("d")]
    before = save(root, queue_text(*lines, budget="$0.70")).read_bytes()
    plan = cli("queue", "run", "--dry-run", "--json").json()
    assert [item["outlook"] for item in plan["items"]] == ["runs", "does not fit", "may run", "runs"]
    assert (plan["max_cost_usd"], model.requests, (root / "reports/queue.md").read_bytes()) == (0.7, [], before)


def test_a_question_that_was_just_answered_gets_a_warning(cli, project):
    save(project.root, queue_text(waiting("Old?"), waiting("Is C# fast?"), waiting("code: Is C++ fast?")))
    answer(project, "Is C++ fast?", days_ago=1)
    answer(project, "Old?", days_ago=8)
    for command in (["add", "is  c++ FAST"], ["status"], ["run"]):
        [warning] = [line for line in cli("queue", *command).err.splitlines() if "was answered" in line]
        assert "line 9: This was answered on" in warning
        assert "reports/web_1.md" in warning


@pytest.mark.parametrize(
    ("commands", "unwanted"),
    [
        (["queue add q", "queue status", "queue retry", "queue archive"], {"prefect", "sqlalchemy"}),
        (["digest"], {"prefect"}),
    ],
)
def test_commands_that_run_nothing_load_nothing_heavy(root, commands, unwanted):
    script = f"""
import sys
from nightdesk.cli.main import main
for command in {commands}:
    assert not main(["-C", {str(root)!r}, *command.split()], standalone_mode=False)
assert not {unwanted} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
