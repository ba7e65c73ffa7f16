"""`queue run` through Prefect, against loopback services."""

import asyncio
import random
import re
import threading
import time
from decimal import Decimal
from itertools import pairwise

import pytest

from nightdesk.flows.queue import run_queue
from nightdesk.ledger.investigations import LEASE_PREFIX, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_file import spent_today
from nightdesk.money import dollars
from nightdesk.papers.metadata.paper import Paper
from nightdesk.queuefile.file import read_queue
from nightdesk.server.slots import LIMIT_NAME
from nightdesk.settings.project import load_project
from nightdesk.storage.database import charges
from nightdesk.storage.leases import Leases
from nightdesk.tasks.slot import ensure_limit
from tests.queuefile.files import questions, queue_text, save, waiting
from tests.support.forks import nightdesk, nightdesk_dying
from tests.support.loopback import Response
from tests.support.model import KEY, Say, error
from tests.support.processes import wait_for
from tests.support.scholar import scholar  # noqa: F401
from tests.support.web import TAVILY_KEY

pytestmark = pytest.mark.usefixtures("prefect_server")


def case(number):
    return f"How does SQLite handle concurrent writes in case {number}?"


def case_of(call):
    return re.search(r"in case (\w+)", call.text)[1]


def queue_of(root, *numbers, **options):
    return save(root, queue_text(*(waiting(case(number)) for number in numbers), **options))


def from_prefect(api, kind, **filters):
    with api.client() as http:
        return http.post(f"/{kind}/filter", json={"sort": "ID_DESC"} | filters).json()


def test_a_run_completes_one_item_and_parks_another_that_always_fails(cli, root, web, model, prefect_server):
    question = f'{case("A")} "q" $(touch x) → <!-- 👩\u200d🔬'
    save(root, queue_text(waiting(question), waiting(case("B"))))
    second_has_begun = threading.Event()

    def refuse_the_second(call):
        if case_of(call) == "B":
            second_has_begun.set()
            return Say("No.", "refusal")
        second_has_begun.wait(60)  # or it would reuse the findings of the first
        return None

    model.override = refuse_the_second
    ran = cli("queue", "run", "--json")
    project = load_project(root)
    [done], [failed] = read_queue(project).items("Completed"), read_queue(project).items("Failed")
    assert (ran.code, done.question, failed.question) == (1, question, case("B"))
    assert re.fullmatch(r"reports/how_does_sqlite\w{1,35}_\d{4}-\d\d-\d\d_\d{6}_000001\.md", done.outcome)
    assert f"→ {done.outcome} (about $0.12, at most $0.14)" in ran.err
    assert (root / done.outcome).read_text().startswith("# How does SQLite")
    assert Ledger(project).spend().spent == spent_today(project) == model.bill
    assert sum(item["cost_usd"] for item in ran.json()["items"]) == pytest.approx(float(model.bill))
    tables = from_prefect(prefect_server, "artifacts", artifacts={"key": {"like_": "queue-project"}})
    [table] = [each["data"] for each in tables if "touch x" in each["data"]]
    [report_id] = re.findall(r"\| \[How does SQLite.*\]\(.*/([\w-]+)\) \| quick \| Complete", table)
    [report] = from_prefect(prefect_server, "artifacts", artifacts={"id": {"any_": [report_id]}})
    assert "How does SQLite" in report["data"]
    assert "| Failed. " in table

    calls = len(model.calls)
    cli("queue", "add", "--quick", question)
    assert (cli("queue", "run").code, len(model.calls)) == (0, calls)
    assert [item.outcome for item in read_queue(project).items("Completed")] == [done.outcome] * 2


@pytest.mark.slow
def test_web_code_and_paper_items_each_go_to_their_job(cli, root, web, model, scholar):  # noqa: F811
    abstract = "We keep many writers from waiting on one lock. Our method halves the time that a write takes."
    scholar.add(Paper(title="Kinder Locks", authors=["A. Author"], year=2024, arxiv_id="2401.00001", abstract=abstract))
    (root / "retry.py").write_text(
        'def retry_delay(attempt):\n    """The retry delay doubles."""\n    return 2**attempt\n'
    )
    lines = [
        case(1),
        "code: How does the retry delay work?",
        "paper: 2401.00001",
        "paper: No Such Title Anywhere",
        "量子计算",
    ]
    save(root, queue_text(*map(waiting, lines), budget="$0.55"))
    assert cli("queue", "run").code == 1
    project = load_project(root)
    folders = {item.job: item.outcome.split("/")[0] for item in read_queue(project).items("Completed")}
    assert folders == {"web": "reports", "code": "agents", "paper": "docs"}
    reasons = {item.question: item.outcome for item in read_queue(project).items("Failed")}
    assert reasons["量子计算"].startswith("no_evidence")
    assert not reasons["量子计算"].endswith("…")
    assert reasons["paper: No Such Title Anywhere"].startswith("No paper")
    assert Ledger(project).spend().spent == model.bill


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "exit_code"),
    [(error(401, "invalid key"), 1), (error(400, "Your credit balance is too low"), 3), (None, 1)],
    ids=["bad key", "no credit", "no search service"],
)
def test_a_fault_that_would_hit_every_item_leaves_them_all_queued(cli, root, web, model, fault, exit_code):
    before = queue_of(root, 1, 2, 3, 4).read_bytes()
    model.override = lambda call: fault
    web.search_reply = None if fault else Response("Forbidden", 403)
    ran = cli("queue", "run")
    assert (ran.code, (root / "reports/queue.md").read_bytes()) == (exit_code, before)
    assert ran.err.count("Starting quick") == 2
    assert "Stopped: " in ran.out


def test_a_cancelled_run_says_what_it_did_and_holds_nothing(root, web, model, caplog):
    caplog.set_level("INFO", "nightdesk")
    queue_of(root, "A", "B", "C")
    project, reached, let_go = load_project(root), threading.Event(), threading.Event()

    def hang(call):
        if call.step == "write" and case_of(call) != "A":
            reached.set()
            let_go.wait(60)

    async def cancel_midway():
        run = asyncio.create_task(run_queue(str(root)))
        while not (reached.is_set() and questions(root, "Completed")):
            assert not run.done()
            await asyncio.sleep(0.05)
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run

    model.override = hang
    try:
        asyncio.run(cancel_midway())
    finally:
        let_go.set()
    spend = Ledger(project).spend()
    assert f"Stopped early. 1 completed, 0 failed, 2 still queued. This run cost {dollars(spend.spent)}." in caplog.text
    assert spend.held == 0


def test_a_services_outage_leaves_the_items_queued(cli, root, web, model):
    before = queue_of(root, 1).read_bytes()
    model.override = lambda call: error(500, "Internal error")
    ran = cli("queue", "run")
    assert (root / "reports/queue.md").read_bytes() == before
    assert ran.code == 3
    assert "500" in ran.out


def test_raising_prefects_limit_runs_more_items_at_once(cli, root, web, model, prefect_server):
    queue_of(root, 1, 2, 3)
    all_three = threading.Barrier(3, timeout=60)

    def meet(call):
        if call.step == "write":
            all_three.wait()

    model.override = meet
    asyncio.run(ensure_limit())
    with prefect_server.client() as http:
        http.patch(f"/v2/concurrency_limits/{LIMIT_NAME}", json={"limit": 3}).raise_for_status()
        try:
            assert cli("queue", "run").code == 0
        finally:
            http.patch(f"/v2/concurrency_limits/{LIMIT_NAME}", json={"limit": 2})
    assert not all_three.broken


@pytest.mark.slow
def test_no_key_is_kept_when_a_service_echoes_it(cli, root, home, tavily, model, prefect_server):
    queue_of(root, "B", "A")
    model.override = lambda call: error(400, f"Cannot serve {KEY}")
    tavily.search_reply = lambda query: "case B" in query and Response({"detail": {"error": TAVILY_KEY}}, 400)
    ran = cli("queue", "run")
    assert len(questions(root, "Failed")) == len(questions(root, "Queued")) == 1  # the account's fault is not A's
    assert "Cannot serve [key removed]" in ran.out + ran.err
    assert "key removed" in (root / "reports/queue.md").read_text()
    kept = [path.read_bytes() for folder in (root, home) for path in folder.rglob("*") if path.is_file()]
    shown = [ran, from_prefect(prefect_server, "artifacts"), from_prefect(prefect_server, "flow_runs")]
    assert not re.search(f"{KEY}|{TAVILY_KEY}", str([kept, shown]))


@pytest.mark.slow
def test_paid_starts_are_staggered(cli, root, web, model, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_STAGGER_SECONDS", "4")
    queue_of(root, 1, 2, 3)
    assert cli("queue", "run").code == 0
    starts = [record.started_at for record in Investigations(load_project(root)).since(0)]
    assert min(later - earlier for earlier, later in pairwise(starts)) > 3


@pytest.mark.slow
def test_three_runs_share_a_file_that_is_being_added_to_and_edited(cli, fork, root, web, model):
    path, project = queue_of(root, *range(6), "X", budget="$1.40"), load_project(root)
    model.bill_at_max_tokens, edited, at_once = True, threading.Event(), []

    def watch(call):
        at_once.append(len(Leases.of(project).living(LEASE_PREFIX)))
        edited.wait(120)

    def type_in(old, new):
        """As an editor saves: with no lock, and in place."""
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))

    model.override = watch
    runs = [fork(nightdesk, root, "queue", "run") for _ in range(3)]
    wait_for(lambda: len(model.calls) >= 2)
    type_in(case(0), case("Y"))  # while it runs
    type_in(case("X"), case("Z"))  # while it waits
    type_in("## Failed", "<!-- my note -->\n## Failed")
    edited.set()
    for number in range(6, 9):
        wait_for(lambda number=number: len(questions(root, "Completed")) > number - 6)
        assert cli("queue", "add", "--quick", case(number)).code == 0
    assert [run.wait() for run in runs] == [0, 0, 0]
    everything = sorted(map(case, [*range(9), "Y", "Z"]))
    assert (sorted(questions(root, "Completed")), questions(root)) == (everything, [])
    assert sorted(record.question for record in Investigations(project).since(0)) == everything
    assert (max(at_once), model.repeats()) == (2, 0)
    assert "<!-- my note -->\n" in path.read_text()
    assert Ledger(project).spend().spent == model.bill <= Decimal("1.40")


@pytest.mark.slow
def test_three_runs_stay_under_a_budget_that_is_too_small_for_all(fork, root, web, model):
    queue_of(root, *range(6), budget="$0.18")
    model.bill_at_max_tokens = True
    runs = [fork(nightdesk, root, "queue", "run") for _ in range(3)]
    assert {run.wait() for run in runs} <= {0, 3}
    assert questions(root)
    assert Decimal("0.04") < Ledger(load_project(root)).spend().spent == model.bill <= Decimal("0.18")


@pytest.mark.slow
@pytest.mark.parametrize(
    "point",
    [
        "nightdesk.queue.leases:QueueLeases note_started after",
        "nightdesk.ledger.run_budget:RunBudget settle after",
        "nightdesk.ledger.investigations:Investigations end before",
        "nightdesk.ledger.investigations:Investigations end after",
        "nightdesk.queue.leases:QueueLeases note_recorded before",
    ],
    ids=["reserved", "first answer", "published", "ended", "moved"],
)
def test_after_kill_9_the_next_run_finishes_and_sends_no_answered_request_again(cli, fork, root, web, model, point):
    queue_of(root, 1)
    assert fork(nightdesk_dying, point, root, "queue", "run").wait() == -9
    assert cli("queue", "run").code == 0
    project = load_project(root)
    [done] = read_queue(project).items("Completed")
    assert (questions(root), list(root.glob("reports/how*.md"))) == ([], [root / done.outcome])
    assert (model.repeats(), Ledger(project).spend().spent, Ledger(project).spend().held) == (0, model.bill, 0)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_runs_killed_at_random_lose_and_double_nothing(cli, fork, root, web, model):
    queue_of(root, *range(6))
    project, chance = load_project(root), random.Random(1)
    for _ in range(2):
        done = len(questions(root, "Completed"))
        run = fork(nightdesk, root, "queue", "run")
        wait_for(lambda done=done, run=run: len(questions(root, "Completed")) > done or not run.is_running())
        time.sleep(chance.uniform(0, 2))  # not a wait: it picks the moment of death
        run.kill()
    cli("queue", "run")
    assert sorted(questions(root, "Completed")) == list(map(case, range(6)))
    assert len(list(root.glob("reports/how*.md"))) == 6
    ledger = Ledger(project)
    with ledger.database.reading() as connection:
        states = [charge.state for charge in connection.execute(charges.select())]
    assert model.repeats() <= states.count("unknown")  # only what was in flight
    assert model.bill <= ledger.spend().spent


@pytest.mark.slow
def test_an_item_that_kills_its_run_every_night_is_parked(cli, fork, root, web, model):
    queue_of(root, "A", "B")
    runs = []
    model.override = lambda call: wait_for(lambda: runs)[0].kill() if case_of(call) == "A" else None
    for _ in range(3):
        runs.append(fork(nightdesk, root, "queue", "run"))
        assert runs[0].wait() == -9
        runs.clear()
    model.override, model.calls = lambda call: None, []
    assert cli("queue", "run").code == 1
    assert (questions(root, "Failed"), questions(root, "Completed")) == ([case("A")], [case("B")])
    assert "A" not in map(case_of, model.calls)
