"""nightdesk, installed from a wheel and brought up as a user would. The tests share it, and pass in any order."""

import json
import shutil
import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import psutil
import pytest

from nightdesk.deployments.pool import CRASH_RULE
from nightdesk.papers.metadata.paper import Paper
from nightdesk.server.catalog import DEPLOYMENTS, HEARTBEAT
from nightdesk.server.local import LocalServer
from nightdesk.server.slots import LIMIT_NAME
from tests.papers.samples import full_text
from tests.support.model import KEY, error
from tests.support.processes import plant_impostors, wait_for
from tests.support.web import TAVILY_KEY
from tests.system.machine import NO_SCHEDULES, Machine, write_sources
from tests.system.workflows import HOSTILE, run_step

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
HEARTBEAT_SECONDS = int(HEARTBEAT["PREFECT_FLOWS_HEARTBEAT_FREQUENCY"])
ABSTRACT = "We route requests through a table of paths. Routing by table is faster than routing by a list of patterns."


@pytest.fixture(scope="module")
def impostor_imported(new_machine):
    """Sets the project up among modules named like ours. Gives the file that appears if one is imported."""
    imported = plant_impostors(new_machine.root)
    new_machine.nightdesk("init")
    return imported


@pytest.fixture
def machine(new_machine, impostor_imported):
    """Up, with no schedule on. Whatever a test did, its bill must be in the ledger, and no impostor imported."""
    if not new_machine.worker.process():
        new_machine.up()
    yield new_machine
    new_machine.services.model.override = lambda call: None
    (new_machine.root / "nightdesk.yaml").write_text(NO_SCHEDULES)
    assert new_machine.services.model.bill <= spent(new_machine) + Decimal("1e-9")
    assert not impostor_imported.exists(), impostor_imported.read_text()


def spent(machine):
    return Decimal(str(machine.nightdesk("budget")["spent"]))


def configure(machine, settings):
    (machine.root / "nightdesk.yaml").write_text(settings)
    return machine.up()


def budget_block(machine):
    return machine.ask("GET", "/block_types/slug/nightdesk-budget/block_documents/name/nightdesk")


def test_up_says_where_the_ui_is_and_what_a_day_can_cost(machine):
    worker = machine.worker.process()
    text = machine.run("nightdesk", "up", "--detach")
    assert machine.api.ui_url in text and "at most $5.00" in text and "research-code/shop" in text
    assert machine.api.login not in text
    assert machine.worker.process() == worker


def test_every_parameter_is_described_for_the_form_and_the_writer_is_recorded(machine):
    deployments = machine.deployments()
    assert len(deployments) == len(DEPLOYMENTS)
    for deployment in deployments:
        fields = deployment["parameter_openapi_schema"]["properties"]
        assert [name for name, field in fields.items() if not field.get("description")] == [], deployment["entrypoint"]
        assert deployment["parameters"].keys() <= fields.keys()
        assert deployment["parameters"].get("writer") == ("claude" if "writer" in fields else None)


def test_prefect_deploy_registers_just_what_up_does(machine):
    def registered():
        fields = "name description tags parameters parameter_openapi_schema job_variables work_queue_name"
        return {
            each["id"]: {field: each[field] for field in ("entrypoint", *fields.split())}
            | {"pull_steps": each["pull_steps"] or []}
            | {schedule["slug"]: (schedule["active"], schedule["schedule"]) for schedule in each["schedules"]}
            for each in machine.deployments()
        }

    by_up = registered()
    for deployment in by_up:
        machine.ask("PATCH", f"/deployments/{deployment}", {"description": "stale"})
    machine.run("prefect", "--no-prompt", "deploy", "--all")
    by_prefect = registered()
    assert by_prefect.keys() == by_up.keys()
    for deployment, fields in by_prefect.items():
        for field, value in fields.items():
            assert value == by_up[deployment][field], field


def test_the_remote_workflow_has_the_worker_research_the_question(machine):
    context = {
        "inputs.question": HOSTILE,
        "inputs.job": "code",
        "github.event.repository.name": "shop",
        "secrets.PREFECT_API_URL": machine.api.url,
        "secrets.PREFECT_API_AUTH_STRING": machine.api.login,
    }
    assert run_step(machine, "research-remote.yml", "Research", context) == 0
    [finished] = [run for run in machine.runs("research-code") if run["parameters"]["question"] == HOSTILE]
    assert finished["state"]["name"] == "Completed"
    assert not list(machine.root.rglob("pwned"))
    assert "Methodology" in machine.report_on(HOSTILE)
    assert (total := spent(machine)) > 0
    assert f"${total:.2f} spent" in budget_block(machine)["data"]["today"]


def test_a_run_without_a_report_and_a_bad_parameter_exit_1(machine):
    assert machine.watch("research-code", code=1, question="zyzzyva", writer="extractive")["state"]["type"] == "FAILED"
    machine.run("prefect", "deployment", "run", "research-code/shop", "-p", "question=x", "-p", "style=sonnet", code=1)


def test_the_paper_deployments_summarise_and_discover(machine):
    today = datetime.now(UTC).date().isoformat()
    for number, title in enumerate(["Routing by Table", "Routing Without Patterns", "Faster Request Routing"]):
        paper = Paper(title=title, arxiv_id=f"2401.0000{number}", authors=["A. Writer"], abstract=ABSTRACT)
        machine.services.scholar.add(paper.model_copy(update={"published": today}), html=full_text(paper))
    (machine.root / "docs/research/analysis").mkdir(parents=True)
    request = (
        "| Paper | URL | Priority |\n|---|---|---|\n| Routing Without Patterns | arxiv.org/abs/2401.00001 | HIGH |"
    )
    (machine.root / "docs/research/analysis/notes.md").write_text(request)
    (machine.root / "nightdesk.yaml").write_text(f"{NO_SCHEDULES}topics: request routing\n")
    machine.complete("research-paper", query="2401.00000")
    machine.complete("papers-auto")
    machine.complete("discover-papers")
    assert [paper["status"] for paper in machine.nightdesk("papers", "list")] == ["complete", "complete", "pending"]


def test_a_cap_edited_in_the_budget_block_holds_and_with_watch_on_a_saved_question_starts_the_deferred_queue(machine):
    block, calls = budget_block(machine)["id"], len(machine.services.model.calls)
    deferred, saved = "Why does sourdough rise?", "How does DuckDB handle concurrent writes?"
    machine.nightdesk("queue", "add", "--quick", deferred)
    machine.ask("PATCH", f"/block_documents/{block}", {"data": {"daily_cap": 0.001}})
    try:
        on_demand = machine.reaches(machine.submit("research-code", question="How do retries work?"), "Failed")
        assert "the daily budget over all projects" in on_demand["message"]
        assert machine.watch("run-queue")["state"]["name"] == "Deferred"
        assert len(machine.services.model.calls) == calls
    finally:
        machine.ask("PATCH", f"/block_documents/{block}", {"data": {}, "merge_existing_data": False})

    (machine.root / "nightdesk.yaml").write_text(f"{NO_SCHEDULES}watch: true\n")
    wait_for(lambda: "Watching" in machine.worker_log())
    machine.nightdesk("queue", "add", "--quick", saved)
    [run] = wait_for(lambda: [run for run in machine.runs("run-queue") if "watch" in run["tags"]], pause=1)
    machine.reaches(run["id"], "Completed")
    status = machine.nightdesk("queue", "status")
    assert (status["queued"], {item["query"] for item in status["completed"]}) == ([], {deferred, saved})


@contextmanager
def impatient_crash_rule(machine):
    """The rule waits for three missed heartbeats. Meanwhile it waits for one, as a user could set it in the UI."""
    [rule] = machine.ask("POST", "/automations/filter", {"automations": {"name": {"any_": [CRASH_RULE]}}})
    assert rule["trigger"]["within"] > 3 * HEARTBEAT_SECONDS
    path, fields = f"/automations/{rule['id']}", {name: rule[name] for name in ("name", "trigger", "actions")}
    machine.ask("PUT", path, fields | {"trigger": rule["trigger"] | {"within": HEARTBEAT_SECONDS + 10}})
    try:
        yield
    finally:
        machine.ask("PUT", path, fields)


def miss_three_mornings(machine):
    """Schedules the digests that a machine would have slept through. Returns their runs' ids, oldest first."""
    now = datetime.now(UTC)
    slept = {"start_time": (now - timedelta(days=3)).isoformat(), "end_time": now.isoformat(), "min_runs": 3}
    machine.ask("POST", f"/deployments/{machine.deployment('morning-digest')['id']}/schedule", slept)
    due = {datetime.fromisoformat(run["expected_start_time"]): run["id"] for run in machine.runs("morning-digest")}
    return [due[time] for time in sorted(due) if time < now]


def test_a_schedule_fires_one_of_several_missed_runs_runs_and_a_killed_command_is_marked_crashed(machine):
    """The schedule and the crash rule each take up to a minute, so all three share the wait."""
    morning = datetime.now(ZoneInfo("Asia/Tokyo")) - timedelta(hours=1)  # so that none falls due during the test
    schedules = f"queue: off, papers: off, track: off, digest: 0 {morning.hour} * * *, refresh: '* * * * *'"

    def fired(run):
        return run["auto_scheduled"] and run["state"]["name"] == "Completed"

    with impatient_crash_rule(machine):
        with machine.services.holding("plan") as held:
            command = machine.start("nightdesk", "code", "Who registers a handler?")
            wait_for(lambda: held)
            command.kill()
            command.communicate()
        [killed] = machine.ask("POST", "/flow_runs/filter", {"flow_runs": {"name": {"like_": "Who registers"}}})
        machine.nightdesk("code", "What does add_route do?", "--writer", "extractive")
        configure(machine, f"timezone: Asia/Tokyo\nschedules: {{{schedules}}}\n")
        assert machine.deployment("morning-digest")["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"

        missed = miss_three_mornings(machine)
        for run, state in zip(missed, ["Skipped", "Skipped", "Completed"], strict=True):
            machine.reaches(run, state)
        [digest] = machine.ask("POST", "/artifacts/filter", {"artifacts": {"flow_run_id": {"any_": missed}}})
        assert "What does add_route do?" in digest["data"] and "$5.00" in digest["data"]

        wait_for(lambda: any(map(fired, machine.runs("refresh-reports"))), 400, pause=1)
        configure(machine, NO_SCHEDULES)
        assert not machine.deployment("morning-digest")["schedules"][0]["active"]
        assert "heartbeats" in machine.reaches(killed["id"], "Crashed")["message"]


def test_the_next_run_proceeds_after_both_holders_and_the_server_are_killed(machine):
    server = LocalServer(machine.home).daemon
    with machine.services.holding("plan") as held:
        holders = [machine.submit("research-code", question=f"How is a {what} routed?") for what in ("path", "request")]
        wait_for(lambda: len(held) == 2, 300)
        assert machine.ask("GET", f"/v2/concurrency_limits/{LIMIT_NAME}")["active_slots"] == 2
        for process in [*map(machine.process_of, holders), first := server.process()]:
            process.kill()
    wait_for(lambda: server.process() not in (None, first) and not machine.api.problem())
    machine.complete("research-code", question="What calls a handler?")
    for holder in holders:
        machine.reaches(holder, "Crashed")
    assert machine.ask("GET", f"/v2/concurrency_limits/{LIMIT_NAME}")["active_slots"] == 0


def test_doctor_finds_and_repairs_a_leaked_slot(machine):
    path = f"/v2/concurrency_limits/{LIMIT_NAME}"
    machine.complete("research-code", question="Where is a handler found?")  # frees the slots of runs that were killed
    wait_for(lambda: machine.ask("GET", path)["active_slots"] == 0, 120)
    machine.ask("PATCH", path, {"active_slots": 2})
    assert "doctor --repair" in machine.run("nightdesk", "doctor", code=1)
    machine.run("nightdesk", "doctor", "--repair")
    assert machine.ask("GET", path)["active_slots"] == 0


def test_a_second_project_of_the_same_name_has_its_own_runs_and_a_lost_key_fails_loudly(machine, tmp_path):
    root = write_sources(tmp_path / "shop")
    (root / "nightdesk.yaml").write_text(NO_SCHEDULES)
    (root / ".env").write_text(f"ANTHROPIC_API_KEY={KEY}\n")
    other = Machine(machine.programs, machine.home, root, machine.services)
    del other.environment["ANTHROPIC_API_KEY"]
    foreground = other.start("nightdesk", "up", "--json")
    try:
        facts = json.loads(foreground.stdout.readline())
        other.api, other.name = machine.api, facts["deployments"][0].partition("/")[2]
        assert facts["api"] == machine.api.url and other.name.startswith("shop-")
        assert machine.deployment("research-code")["parameters"]["project"] == str(machine.root)
        (root / ".env").unlink()
        failure = other.reaches(other.submit("research-code", question="How does routing work?"), "Failed")
        assert "ANTHROPIC_API_KEY is not set" in failure["message"]
    finally:
        foreground.send_signal(signal.SIGTERM)
        _, err = foreground.communicate()
    assert foreground.returncode == 0 and "Traceback" not in err
    assert not other.worker.process()
    assert machine.worker.process() and not machine.api.problem()


def test_down_ends_every_process_and_no_key_is_left_in_any_file(machine):
    machine.services.model.override = lambda call: error(400, f"bad request from {KEY}")
    machine.reaches(machine.submit("research-web", question="Why does an error echo the key?"), "Failed")
    with machine.services.holding("plan") as held:
        machine.submit("research-code", question="What is running at bedtime?")
        wait_for(lambda: held, 300)
        family = [machine.worker.process(), LocalServer(machine.home).daemon.process()]
        family += family[0].children(recursive=True)
        assert machine.nightdesk("down")["server_stopped"]
    assert [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    shutil.rmtree(machine.home / "server" / "ui")
    files = [path for folder in (machine.home, machine.root) for path in folder.rglob("*") if path.is_file()]
    assert machine.home / "server" / "prefect.db" in files
    assert [path for path in files if any(key.encode() in path.read_bytes() for key in (KEY, TAVILY_KEY))] == []
