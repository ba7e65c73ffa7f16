import asyncio
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightdesk.errors import CapReached, Deferred, OverBudget, SetupError, TransientError
from nightdesk.ledger.investigations import DAY, Investigations
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.ledger import CallsInFlight, Ledger, Payer
from nightdesk.ledger.run_budget import NotBilled, RunBudget
from nightdesk.settings.project import load_project
from nightdesk.storage import database
from nightdesk.storage.database import Database, write_meta
from nightdesk.storage.files import edit_file
from nightdesk.storage.leases import Leases

D = Decimal
PRELUDE = """
import sys
from decimal import Decimal
from nightdesk.errors import OverBudget
from nightdesk.settings.project import load_project
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger, Payer
project = load_project(sys.argv[1])
ledger = Ledger(project)
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def project(request, root, monkeypatch):
    """Every test here runs on both databases."""
    if request.param == "postgresql":
        monkeypatch.setenv("NIGHTDESK_LEDGER_URL", request.getfixturevalue("postgres_url"))
    (root / "nightdesk.yaml").write_text("budget: 1.00\n")
    return load_project(root)


def script(project, body):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + body, project.root], stdout=subprocess.PIPE, text=True)


def begin(project, key="key", cap="1"):
    records = Investigations(project)
    lease = records.take_lease(key)
    return Payer(records.begin(key, "code", "Why?"), lease, D(cap))


def purse_of(project, owner):
    return RunBudget(Ledger(project), owner.investigation, owner.lease, owner.cap)


amounts = st.decimals(0, "0.6", places=9)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(amounts, st.decimals(0, 1, places=3), st.sampled_from(["settle", "lose", "leave"])), max_size=8)
)
def test_the_ledger_counts_exactly_and_never_passes_its_cap(project, attempts):
    ledger, expected = Ledger(replace(project, root=project.root / uuid.uuid4().hex)), D(0)
    for worst_case, share, fate in attempts:
        if expected + worst_case > 1:
            with pytest.raises(OverBudget):
                ledger.reserve(worst_case, "call")
            continue
        reservation = ledger.reserve(worst_case, "call")
        if fate == "settle":
            ledger.settle(reservation, worst_case * share)
        elif fate == "lose":
            ledger.write_off(reservation=reservation)
        expected += worst_case * share if fate == "settle" else worst_case
    assert ledger.spend().spent == expected <= 1
    assert ledger.left() == 1 - expected


def test_racing_processes_get_exactly_the_cap(project):
    body = """
granted = 0
for _ in range(40):
    try:
        ledger.reserve(Decimal("0.01"), "race")
        granted += 1
    except OverBudget:
        pass
print(granted)
"""
    racers = [script(project, body) for _ in range(4)]
    assert sum(int(racer.communicate()[0]) for racer in racers) == 100


def test_both_caps_hold_and_the_message_names_the_one_that_bit(project, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "1.50")
    own, other = Ledger(project), Ledger(replace(project, root=project.root / "other"))
    own.reserve(D("0.9"), "call")
    with pytest.raises(OverBudget, match=r"\$0.10 is left of the project's daily budget"):
        own.reserve(D("0.2"), "call")
    with pytest.raises(OverBudget, match=r"\$0.60 is left of the daily budget over all projects"):
        other.reserve(D("0.7"), "call")


def test_the_queue_files_budget_beats_the_config_and_is_read_afresh(project):
    ledger = Ledger(project)
    project.queue_path.parent.mkdir()
    project.queue_path.write_text("budget: $2\n\n## Queued\n")
    assert ledger.left() == 2


def test_a_hold_keeps_money_from_others_and_gives_back_what_is_unused(project):
    ledger, owner = Ledger(project), begin(project)
    with Leases.of(project).take("queue item") as lease:
        ledger.hold(lease, "key", D("0.8"))
        with pytest.raises(OverBudget):
            ledger.reserve(D("0.3"), "another")
        ledger.settle(ledger.reserve(D("0.7"), "own", owner), D("0.1"))
        assert (ledger.spend().spent, ledger.spend().held) == (D("0.1"), D("0.7"))
        Investigations(project).end(owner.investigation, "complete")
        assert ledger.left() == D("0.9")


def test_calls_in_flight_make_others_wait_rather_than_give_up(project):
    ledger, owner = Ledger(project), begin(project, cap="0.9")
    first = ledger.reserve(D("0.6"), "first", owner)
    with pytest.raises(CallsInFlight):
        ledger.reserve(D("0.6"), "second", owner)
    ledger.settle(first, D("0.4"))
    with pytest.raises(CapReached):
        ledger.reserve(D("0.6"), "second", owner)


def test_a_killed_runs_claim_comes_back_and_its_reservation_stays_charged(project):
    body = """
records = Investigations(project)
lease = records.take_lease("key")
ledger.reserve(Decimal("0.25"), "call", Payer(records.begin("key", "code", "Why?"), lease, Decimal(1)))
print(flush=True)
import time; time.sleep(200)
"""
    doomed, records = script(project, body), Investigations(project)
    doomed.stdout.readline()
    assert records.take_lease("key") is None
    assert Ledger(project).spend().in_flight == D("0.25")
    doomed.kill()
    doomed.communicate()
    assert records.crashes("key") == 1
    run_budget = purse_of(project, begin(project))
    assert (run_budget.spent(), run_budget.unknown(), Ledger(project).spend().spent) == (0, D("0.25"), D("0.25"))


def test_another_machines_claim_lapses_and_its_holder_can_no_longer_spend(project):
    owner, records = begin(project), Investigations(project)
    for expires_at, is_free in ((time.time() + 60, False), (time.time() - 1, True)):
        with Ledger(project).database.writing() as connection:
            connection.execute(database.leases.update().values(machine="elsewhere", expires_at=expires_at))
        assert bool(records.take_lease("key")) is is_free
    with pytest.raises(Deferred, match="took this investigation over"):
        Ledger(project).reserve(D("0.01"), "call", owner)


def test_an_answer_is_paid_for_once_a_refusal_never_and_silence_in_full(project):
    run_budget = purse_of(project, begin(project))
    outcomes = [NotBilled(TransientError("refused")), TransientError("silence"), ("answer \0 ✓", D("0.02"))]

    async def attempt():
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    def pay():
        return asyncio.run(run_budget.pay("call", str, "call", D("0.1"), attempt))

    for _ in range(2):
        with pytest.raises(TransientError):
            pay()
    assert pay() == pay() == "answer \0 ✓"
    assert (run_budget.spent(), Ledger(project).spend().spent) == (D("0.02"), D("0.12"))


def test_gathering_stops_short_of_the_time_limit_to_leave_time_to_write(project, monkeypatch):
    run_budget, now = purse_of(project, begin(project)), time.monotonic()
    run_budget.start_clock(600)
    monkeypatch.setattr("nightdesk.ledger.run_budget.time.monotonic", lambda: now + 400)
    with pytest.raises(CapReached, match="time limit of 600 s"):
        run_budget.check_time()
    run_budget.writing = True
    assert 199 < run_budget.seconds_left() < 201


@pytest.mark.parametrize(
    ("state", "days", "fresh", "resumes"),
    [
        ("deferred", 6, False, True),
        ("failed", 0, False, True),
        ("failed", 0, True, False),
        ("complete", 0, False, False),
        ("deferred", 8, False, False),
    ],
)
def test_which_investigations_resume(project, monkeypatch, state, days, fresh, resumes):
    records, now = Investigations(project), time.time()
    first = records.begin("key", "code", "Why?")
    records.end(first, state)
    monkeypatch.setattr(time, "time", lambda: now + days * DAY + 1)
    assert (records.begin("key", "code", "Why?", fresh=fresh).id == first.id) is resumes


def test_journals_are_pruned_after_thirty_days(project, monkeypatch):
    records, now = Investigations(project), time.time()
    journal = Journal(Ledger(project).database, records.begin("key", "code", "Why?").id)
    journal.put("step", int, 1)
    for days, kept in ((29, 1), (31, None)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY)
        records.begin("other", "code", "Why?")
        assert journal.get("step", int) == kept


def test_a_turn_is_given_once_an_interval(project):
    leases = Leases.of(project)
    assert leases.try_pace("arxiv", 3000) == 0
    assert 0 < leases.try_pace("arxiv", 3000) <= 3000
    assert leases.try_pace("other", 3000) == 0


def test_writers_of_one_file_share_a_lock(project):
    body = """
from nightdesk.storage.files import edit_file
for _ in range(15):
    edit_file(project, project.root / "count.txt", lambda data: data + b"x")
"""
    for writer in [script(project, body) for _ in range(3)]:
        writer.communicate()
    assert (project.root / "count.txt").read_bytes() == b"x" * 45


def test_an_editors_save_during_our_edit_survives_and_the_previous_version_is_kept(project):
    path, saves = project.root / "notes.md", [b"theirs"]
    path.write_bytes(b"old")

    def change(data):
        if saves:
            path.write_bytes(saves.pop())
        return data + b" ours"

    edit_file(project, path, change)
    assert path.read_bytes() == b"theirs ours"
    assert [each.read_bytes() for each in project.root.glob(".nightdesk/previous/*")] == [b"theirs"]


def test_a_ledger_from_a_later_release_is_refused(project):
    with Ledger(project).database.writing() as connection:
        write_meta(connection, "version", "2")
    with pytest.raises(SetupError, match="Upgrade nightdesk"):
        Database(project.ledger_url)
