import errno
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_file import spend_path, spent_today, sync_spend_file
from tests.queuefile.files import queue_text, save


def spend(project, amount):
    ledger = Ledger(project)
    with ledger.database.writing() as connection:
        ledger.book(connection, Decimal(amount), "a call")


def spent(project):
    return Ledger(project).spend().spent


def read(project):
    return json.loads(spend_path(project).read_text())


def write(project, **fields):
    spend_path(project).parent.mkdir(parents=True, exist_ok=True)
    spend_path(project).write_text(
        json.dumps({"date": Ledger(project).today(), "budget": 5, "total_spent": 0} | fields)
    )


def another_tool_spends(project, amount, keeps_stamp=True):
    found = read(project)
    write(project, **(found if keeps_stamp else {}) | {"total_spent": found["total_spent"] + float(amount)})


def on_a_full_disk():
    return patch.object(os, "fsync", side_effect=OSError(errno.ENOSPC, "No space left on device"))


def test_the_file_shows_the_ledger_and_the_queues_budget_and_keeps_other_keys(project):
    save(project.root, queue_text(budget="$2.50"))
    write(project, budget=40, theirs=[1])
    spend(project, "0.47")
    sync_spend_file(project)
    found = read(project)
    assert found.pop("nightdesk")["total"] == 0.47
    assert found == {"date": Ledger(project).today(), "budget": 2.5, "total_spent": 0.47, "theirs": [1]}
    assert spent_today(project) == Decimal("0.47")


def test_foreign_spend_is_booked_once_by_syncs_that_race(project):
    write(project, total_spent=1.25)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(sync_spend_file, [project] * 12))
    assert spent(project) == read(project)["total_spent"] == 1.25


def test_a_new_day_starts_at_zero_with_a_notice(project, caplog):
    caplog.set_level("INFO", "nightdesk")
    write(project, date="2020-01-01", total_spent=4)
    sync_spend_file(project)
    assert spent(project) == read(project)["total_spent"] == 0
    assert caplog.messages == ["A new day starts at zero. On 2020-01-01, $4.00 was spent."]


@pytest.mark.parametrize(
    "damage",
    [
        {"date": "soon"},
        {"budget": 51},
        {"total_spent": -1},
        {"total_spent": float("nan")},
        {"total_spent": 1e30},
        "{",
        "[]",
    ],
    ids=str,
)
def test_a_damaged_file_is_rebuilt_with_the_days_spend(project, caplog, damage):
    write(project, total_spent=1)
    sync_spend_file(project)
    write(project, **damage) if isinstance(damage, dict) else spend_path(project).write_text(damage)
    sync_spend_file(project)
    assert spent(project) == read(project)["total_spent"] == 1
    assert "daily_spend.json was damaged" in caplog.text


def test_deleting_or_lowering_the_file_frees_no_money(project, caplog):
    spend(project, 1)
    sync_spend_file(project)
    for tamper in (lambda: another_tool_spends(project, -1), spend_path(project).unlink):
        tamper()
        sync_spend_file(project)
        assert spent(project) == read(project)["total_spent"] == 1
    assert "damaged" not in caplog.text


def test_a_file_from_a_ci_job_is_added_to_what_was_spent_here(project, tmp_path):
    ci = replace(project, home=tmp_path / "ci")
    spend(ci, "0.5")
    sync_spend_file(ci)
    from_ci = spend_path(project).read_bytes()
    spend_path(project).unlink()
    spend(project, "0.4")
    for _ in range(2):
        sync_spend_file(project)
        spend_path(project).write_bytes(from_ci)
    sync_spend_file(project)
    assert spent(project) == Decimal("0.9")


@pytest.mark.parametrize(
    "events",
    [["here", "tool", "tool without stamp", "sync", "crash"], ["here", "there", "tool", "sync", "sync there"]],
    ids=["one ledger", "two ledgers"],
)
@settings(max_examples=20)
@given(data=st.data())
def test_all_spend_is_counted_once_whatever_the_order(project, tmp_path, events, data):
    history = data.draw(st.lists(st.tuples(st.sampled_from(events), st.decimals("0.001", "0.3", places=3)), max_size=9))
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    here, there = replace(project, root=folder), replace(project, root=folder, home=tmp_path / "there")
    sync_spend_file(here)
    total = 0
    for event, amount in history:
        if event in ("here", "there"):
            spend(here if event == "here" else there, amount)
        elif event.startswith("tool"):
            another_tool_spends(here, amount, keeps_stamp=event == "tool")
        else:
            with on_a_full_disk() if event == "crash" else nullcontext():
                sync_spend_file(there if event == "sync there" else here)
            continue
        total += amount
    for machine in (here, there, here):
        sync_spend_file(machine)
    assert spent(here) == spent(there) == total
