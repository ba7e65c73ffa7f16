"""The command, and the files that it leaves in agents/sessions."""

import json
import re
import subprocess

import pytest

from nightdesk.code.request import infer_style
from nightdesk.code.sessions import new_research_folder
from tests.support import model as usual
from tests.support.shop import QUESTION, make_shop

ATTACH = ("--session", "work", "--phase", "plan", "--triggered-by", "Need to know")


def parent_session(root, data):
    path = root / "agents/sessions/work/state.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("question", "style"),
    [
        ("How do I add an endpoint?", "cookbook"),
        ("What’s the pattern for retries?", "cookbook"),
        ("Show me how to add a block", "cookbook"),
        ("How does routing work?", "understanding"),
        ("Explain how I would be logged in", "understanding"),
        ("Sessions", "understanding"),
        ("What would be affected if I renamed it?", "context"),
        ("Before I implement caching, how do I start?", "context"),
    ],
)
def test_the_style_is_inferred_from_the_wording(question, style):
    assert infer_style(question) == style


def test_a_standalone_session_has_every_state_file(research, model, root):
    plans_seen = []
    model.override = lambda call: plans_seen.extend(root.rglob("research-plan.md") if call.step == "gather" else [])
    done = research()
    session, state = done.folder.parents[1], done.file("state.json")
    assert re.fullmatch(r"research_placing_order_\d{8}_\d{6}", session.name)
    assert plans_seen and "| 001 |" in (done.folder / "research-plan.md").read_text()
    assert QUESTION in (session / "spec.md").read_text()

    own = json.loads((session / "state.json").read_text())
    assert (own["topic"], own["phases"]["spec"]["status"]) == (f"Research: {QUESTION}", "finalized")
    [artifact] = own["research_artifacts"]
    assert (artifact["triggered_by"], artifact["success_criteria_met"]) == ("User invoked /research", "2 of 2")
    assert (session / artifact["report_path"]) == root / done.result["report"]

    assert (state["status"], state["outcome"], state["stop_reason"]) == ("complete", "complete", "sufficient")
    assert state["cost_usd"] == done.result["cost_usd"]
    assert state["execution_trace"]["criteria_completion"] == {"met": 2, "total": 2}
    subagent = done.file("subagents/subagent_001.json")
    assert subagent["status"] == "complete" and subagent["key_findings"]
    assert re.fullmatch(r"\d+-\d+(, \d+-\d+)*", subagent["examined"][0]["lines"])
    assert re.findall(r"^## (.*)", done.report, re.MULTILINE)[-1] == "Research Methodology"
    for target in re.findall(r"\]\(([^)#]+)", done.report):
        assert (done.folder / target).is_file()


def test_report_plan_and_trace_are_artifacts_of_a_completed_run(research, model, prefect_server):
    done = research(question="How does the order total work, 订单?")
    with prefect_server.client() as api:
        [run] = api.post(
            "/flow_runs/filter", json={"flow_runs": {"name": {"like_": "订单"}}, "sort": "START_TIME_DESC", "limit": 1}
        ).json()
        artifacts = api.post("/artifacts/filter", json={"artifacts": {"flow_run_id": {"any_": [run["id"]]}}}).json()
    by_kind = {(each["key"] or "progress").partition("-")[0]: each["data"] for each in artifacts}
    assert run["state_name"] == "Completed"
    assert by_kind.keys() == {"report", "plan", "trace", "progress"}
    text, _, quotes = by_kind["report"].partition("\n## Quotes\n")
    unlinked = re.sub(r"\[([^][]*)\]\([^)]*\)", r"\1", done.report)  # a link to a file leads nowhere in the UI
    assert text == re.sub(r"(?m)^\[[^][]*\]: .*\n", "", unlinked)
    assert "shop/orders.py:17" in quotes


@pytest.mark.parametrize(("fault", "state"), [(402, ("COMPLETED", "Deferred")), (401, ("FAILED", "Failed"))])
def test_the_prefect_state_agrees_with_the_status(research, model, prefect_server, fault, state):
    model.override = lambda call: usual.error(fault, "No")
    research(question=f"Order state {fault}?")
    with prefect_server.client() as api:
        [run] = api.post("/flow_runs/filter", json={"flow_runs": {"name": {"like_": f"Order state {fault}"}}}).json()
    assert (run["state_type"], run["state_name"]) == state


def test_without_a_key_the_brief_says_that_no_model_wrote_it(research):
    done = research()
    assert (done.code, done.result["writer"], done.result["cost_usd"]) == (0, "extractive", 0)
    assert "free, extractive brief" in done.err
    assert "No model wrote this" in "".join(done.report.split("\n")[:4])
    assert research("--writer", "claude").code == 1


def test_attaching_adds_one_entry_and_keeps_every_other_byte(research, root):
    before = (
        '\ufeff{\r\n\t"session_id": "other",\r\n\t"n": 1.50,\r\n\t"research_artifacts": ["notes.md"],\r\n\t"é": {}\r\n}'
    )
    path = parent_session(root, before.encode())
    done = research(*ATTACH)
    after = path.read_bytes().decode()
    head, _, tail = before.partition('"notes.md"')
    assert after.startswith(head + '"notes.md",\r\n') and after.endswith(tail)
    old, new = json.loads(after[1:])["research_artifacts"]
    assert (old, new["phase"], new["triggered_by"]) == ("notes.md", "plan", "Need to know")
    assert done.file("state.json")["phase"] == "plan"
    assert not (path.parent / "spec.md").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((" ",), "cookbook"),
        (("Why?", "--session", "work"), "Given: --session. Missing: --phase, --triggered-by"),
        (("Why?", *ATTACH), "leave out --session to start a standalone"),
        (("Why?", "--session", "../..", *ATTACH[2:]), "is not a session id"),
        (("Why?", "--repo", "nowhere"), "is not a folder"),
        (("Why?", "--budget", "0,50"), "decimal comma"),
        (("Why? " * 1000,), "the limit is 4,000"),
    ],
)
def test_bad_usage_exits_2_and_leaves_nothing(cli, root, arguments, said):
    ran = cli("code", *arguments)
    assert ran.code == 2 and said in ran.err
    assert list(root.iterdir()) == []


def test_a_damaged_parent_session_is_refused_before_any_spending(cli, root, model):
    parent_session(root, b'{\n "a": 1,\n oops}')
    ran = cli("code", "Why?", *ATTACH)
    assert ran.code == 2 and "state.json, line 3" in ran.err
    assert model.calls == []


def test_a_dry_run_says_the_most_it_could_cost(cli, root, model):
    assert cli("code", QUESTION, "--dry-run", "--json").json()["max_cost_usd"] == 3
    assert model.calls == [] and not (root / "agents").exists()


def test_ids_are_short_and_differ_within_a_second(project):
    now, question = project.now(), "extraordinarily " * 20
    first, second = (new_research_folder(project, question, now, None) for _ in range(2))
    assert first.name != second.name
    for folder in (first, second):
        assert len(folder.name) <= 40 and len(folder.parents[1].name) <= 50
        assert folder.name.endswith(f"{now:%Y%m%d_%H%M%S}")


def test_a_repository_can_be_given_by_url(cli, tmp_path, root, prefect_server):
    remote = make_shop(tmp_path / "remote")
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "x"],
    ):
        subprocess.run(["git", *command], cwd=remote, check=True, capture_output=True)
    report = cli("code", "-", "--repo", remote.as_uri(), stdin=QUESTION).out.strip()
    assert "shop/orders.py:" in (root / report).read_text()
    assert cli("verify", "--json").json()["checked"] == 0
    assert cli("verify", "--online", "--json").json()["ok"] > 0
    remote.rename(tmp_path / "unreachable")
    assert cli("verify", "--online", "--json").json()["checked"] == 0
