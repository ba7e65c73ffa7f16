"""The run's decisions, on a real file and ledger. Each test plays the part of the research itself."""

import errno
import os
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from unittest.mock import patch

import pytest

from nightdesk.engine.request import Result
from nightdesk.errors import Deferred, InputError, OverBudget, SetupError
from nightdesk.ledger.investigations import DAY, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.queue.dispatch import Dispatcher
from nightdesk.queuefile.file import read_queue, retry_failed
from nightdesk.storage.database import investigations
from tests.queuefile.files import questions, queue_text, save, waiting

FAILURE = Result(status="failed", message="It broke.")
OUTAGE = Result(status="failed", message="HTTP 503.", cause="service")


def start(dispatcher):
    return list(iter(dispatcher.start_next, None))


def names(started):
    return [running.work.item.question for running in started]


def begin(project, running):
    request = running.work.request
    return Investigations(project).begin(running.key, request.job, request.question)


def research(project, running, result=None, cost="0"):
    """What the engine leaves behind."""
    record, ledger = begin(project, running), Ledger(project)
    with ledger.database.writing() as connection:
        ledger._charge(connection, ledger.today(), Decimal(cost), "a call", "settled", record.id)
    if result is None:
        result = Result(status="complete", report=f"reports/{record.id}.md")
        (project.root / result.report).touch()
    result = result.model_copy(update={"cost_usd": ledger.cost(record.id)})
    Investigations(project).end(record, result.status, result.model_dump(mode="json"))
    return result


def end(dispatcher, running, result=None, cost="0"):
    dispatcher.finish(running, research(dispatcher.project, running, result, cost))


def crash(project, *, culprit):
    started = start(Dispatcher(project, "claude"))
    for running in started:
        begin(project, running)
        running.held.close()
    assert culprit in names(started)
    return names(started)


def next_day(project):
    with Ledger(project).database.writing() as connection:
        connection.execute(investigations.update().values(updated_at=investigations.c.updated_at - DAY))


def queued(project, *lines, budget="$5.00", **options):
    save(project.root, queue_text(*(line if "[" in line else waiting(line) for line in lines), budget=budget))
    return Dispatcher(project, options.pop("writer", "claude"), **options)


def test_two_start_from_the_top_and_the_next_as_soon_as_either_ends(project):
    dispatcher = queued(project, "a", "b", "c", "d")
    _, second = started = start(dispatcher)
    assert names(started) == ["a", "b"]
    end(dispatcher, second)
    [third] = start(dispatcher)
    assert third.work.request.details["name"].startswith("c_")
    assert third.work.request.details["name"].endswith("_000003.md")


def test_a_second_run_waits_for_a_slot_and_takes_only_what_is_not_taken(project):
    first, second = queued(project, "a", "b", "c"), Dispatcher(project, "claude")
    started = start(first)
    assert (start(second), second.is_over()) == ([], False)
    end(first, started[1])
    assert names(start(second)) == ["c"]


@pytest.mark.parametrize("concurrency", [1, 4])
def test_as_many_start_as_the_limit_allows_over_all_runs(project, concurrency):
    assert len(start(queued(project, *"abcdef", concurrency=concurrency))) == concurrency
    assert start(Dispatcher(project, "claude", concurrency=concurrency)) == []


@pytest.mark.parametrize(
    ("line", "reserved"),
    [
        (waiting("q", "quick"), "0.14"),
        (waiting("q", "standard"), "0.47"),
        (waiting("q", "deep"), "1.42"),
        (waiting("code: q", "quick"), "0.50"),
        (waiting("code: q", "standard"), "1.50"),
        (waiting("code: q", "deep"), "3.00"),
        (waiting("paper: q", "deep"), "0.30"),
    ],
)
def test_an_item_reserves_its_cap(project, line, reserved):
    start(queued(project, line))
    assert Ledger(project).spend().held == Decimal(reserved)


def test_what_does_not_fit_is_passed_over_and_starts_once_money_is_given_back(project, caplog):
    caplog.set_level("INFO", "nightdesk")
    dispatcher = queued(project, waiting("big", "deep"), waiting("a", "standard"), "b", budget="$0.55")
    [first] = start(dispatcher)
    assert "$0.55 is left of the project's daily budget of $0.55, and this needs up to $1.42" in caplog.text
    end(dispatcher, first, cost="0.40")
    [second] = start(dispatcher)
    end(dispatcher, second, cost="0.05")
    assert (names([first, second]), start(dispatcher), dispatcher.is_over()) == (["a", "b"], [], True)
    summary = dispatcher.summary()
    assert (questions(project.root), summary.exit_code, summary.cost) == (["big"], 0, Decimal("0.45"))


def test_when_nothing_fits_the_run_says_when_the_budget_resets(project):
    Ledger(project).reserve(Decimal("4.9"), "earlier")
    dispatcher = queued(project, "a")
    assert start(dispatcher) == []
    assert dispatcher.summary().exit_code == 3
    assert "It resets at midnight, or raise `budget:` in reports/queue.md" in dispatcher.summary().message


def test_free_work_needs_no_reservation(project):
    assert names(start(queued(project, "code: a", budget="$0.01", writer="extractive"))) == ["code: a"]


def test_the_runs_own_budget_covers_all_its_items(project):
    queued(project, "a", "b", "c")
    dispatcher = Dispatcher(project, "claude", budget=Decimal("0.20"))
    for cost in ("0.05", "0.05"):
        [running] = start(dispatcher)
        end(dispatcher, running, cost=cost)
    assert (start(dispatcher), questions(project.root)) == ([], ["c"])
    assert "$0.10 is left of this run's budget" in dispatcher.summary().message


def test_once_is_one_batch_and_says_how_many_remain(project):
    dispatcher = queued(project, "a", "b", "c", once=True)
    for running in start(dispatcher):
        end(dispatcher, running)
    assert (start(dispatcher), dispatcher.is_over()) == ([], True)
    assert dispatcher.summary().message.startswith("2 completed, 0 failed, 1 still queued.")


@pytest.mark.parametrize(("fault", "exit_code"), [(SetupError("Bad key."), 1), (Deferred("No credit."), 3)])
def test_a_fault_that_would_hit_every_item_stops_the_run_and_leaves_them_queued(project, fault, exit_code):
    dispatcher = queued(project, "a", "b", "c")
    for running in start(dispatcher):
        end(dispatcher, running, Result.of(fault))
    assert (start(dispatcher), questions(project.root)) == ([], ["a", "b", "c"])
    assert dispatcher.summary().exit_code == exit_code
    assert dispatcher.summary().message.count(f"Stopped: {fault} The items stay queued") == 1


@pytest.mark.parametrize(("first", "fault"), [("a", OverBudget("Spent.")), ("paper: a", Deferred("arXiv is busy."))])
def test_a_deferred_item_stays_and_the_rest_go_on(project, first, fault):
    dispatcher = queued(project, first, "b", "c")
    end(dispatcher, start(dispatcher)[0], Result.of(fault))
    assert (names(start(dispatcher)), questions(project.root)) == (["c"], [first, "b", "c"])


def test_while_arxiv_is_away_papers_wait_and_questions_go_on(project):
    dispatcher = queued(project, "paper: a", "b", "paper: c", "d")
    end(dispatcher, start(dispatcher)[0], Result.of(SetupError("Cannot reach arXiv.")))
    assert (names(start(dispatcher)), dispatcher.summary().exit_code) == (["d"], 1)


def test_while_search_is_throttled_code_goes_on(project):
    dispatcher = queued(project, "a", "b", "c", "code: d")
    end(dispatcher, start(dispatcher)[0], Result.of(Deferred("Search is throttled.")))
    assert names(start(dispatcher)) == ["code: d"]


def test_an_outage_fails_no_item_however_many_nights_it_lasts(project):
    queued(project, *"abcde")
    for _ in range(4):
        dispatcher = Dispatcher(project, "claude", concurrency=1)
        while running := dispatcher.start_next():
            end(dispatcher, running, OUTAGE)
        summary = dispatcher.summary()
        assert [item.query for item in summary.items] == ["a", "b", "c"]
        assert (summary.exit_code, summary.remaining) == (1, 5)


def test_an_item_that_pays_for_a_services_failure_every_night_is_parked(project):
    queued(project, "a")
    for _ in range(3):
        assert questions(project.root) == ["a"]
        dispatcher = Dispatcher(project, "claude")
        end(dispatcher, dispatcher.start_next(), OUTAGE, cost="0.01")
    assert questions(project.root, "Failed") == ["a"]


def test_a_queue_waits_for_what_another_project_holds_under_the_overall_cap(project, tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "0.30")
    (tmp_path / "other").mkdir()
    first, second = queued(project, "a", "b"), queued(replace(project, root=tmp_path / "other"), "c")
    held = start(first)
    assert (start(second), second.is_over()) == ([], False)
    end(first, held[0], cost="0.01")
    assert names(start(second)) == ["c"]


def test_a_queue_stops_waiting_once_the_money_is_really_spent(project, tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "0.20")
    (tmp_path / "other").mkdir()
    first, second = queued(project, "a"), queued(replace(project, root=tmp_path / "other"), "c")
    [held] = start(first)
    assert start(second) == []
    end(first, held, cost="0.10")
    assert (start(second), second.is_over()) == ([], True)
    assert "Spent today: $0.10 of $0.20 over all projects." in second.summary().message


def test_a_line_that_reappears_just_after_midnight_links_to_its_report(project):
    dispatcher = queued(project, "a")
    end(dispatcher, dispatcher.start_next(), cost="0.04")
    with patch.object(type(project), "now", return_value=project.now() + timedelta(days=1)):
        assert start(queued(project, "a")) == []
    assert questions(project.root, "Completed") == ["a"]


def test_a_budget_line_spoilt_mid_run_fails_no_item(project):
    dispatcher = queued(project, "a")
    [running] = start(dispatcher)
    save(project.root, queue_text(waiting("a"), budget="0,50"))
    end(dispatcher, running, Result.of(InputError("The budget has a decimal comma.")))
    assert (questions(project.root), dispatcher.summary().exit_code) == (["a"], 2)
    assert names(start(queued(project, "a"))) == ["a"]


def test_a_failure_is_parked_with_its_real_cost_and_runs_again_only_after_retry(project):
    dispatcher = queued(project, "a")
    end(dispatcher, start(dispatcher)[0], FAILURE, cost="0.03")
    assert '- [!] --quick "a" → It broke. ($0.03)' in project.queue_path.read_text()
    assert (dispatcher.summary().exit_code, start(Dispatcher(project, "claude"))) == (1, [])
    retry_failed(project)
    assert names(start(Dispatcher(project, "claude"))) == ["a"]


def test_an_item_that_keeps_crashing_is_parked_and_its_neighbour_is_not(project):
    queued(project, "poison", "innocent")
    tries = [crash(project, culprit="poison") for _ in range(3)]
    assert tries == [["poison", "innocent"], ["poison", "innocent"], ["poison"]]
    assert names(start(Dispatcher(project, "claude"))) == ["innocent"]
    [parked] = read_queue(project).items("Failed")
    assert (parked.question, parked.outcome) == ("poison", "Its run died 3 times in a row, so it is parked.")


def test_a_line_that_reappears_links_to_its_report_for_24_hours(project):
    dispatcher = queued(project, "a", "a")
    [running] = start(dispatcher)
    end(dispatcher, running, cost="0.04")
    assert start(dispatcher) == []
    first, again = read_queue(project).items("Completed")
    assert (again.outcome, first.cost, again.cost) == (first.outcome, Decimal("0.04"), 0)
    [fresh] = start(queued(project, "a", fresh=True))
    fresh.held.close()
    next_day(project)
    assert names(start(queued(project, "a"))) == ["a"]


@pytest.mark.parametrize(("result", "section"), [(None, "Completed"), (FAILURE, "Failed")])
def test_a_result_that_a_full_disk_kept_from_the_file_is_recorded_later_for_free(project, result, section):
    dispatcher = queued(project, "a", "b", "c")
    before, (first, second) = project.queue_path.read_bytes(), start(dispatcher)
    with patch.object(os, "fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        end(dispatcher, first, result, cost="0.04")
    second.held.close()
    assert (start(dispatcher), project.queue_path.read_bytes()) == ([], before)
    assert "No space left on device" in dispatcher.summary().message
    tomorrow = project.now().replace(year=project.now().year + 1, day=1)
    with patch.object(type(project), "now", return_value=tomorrow):
        assert names(start(Dispatcher(project, "claude"))) == ["b", "c"]
    assert [(item.question, item.cost) for item in read_queue(project).items(section)] == [("a", Decimal("0.04"))]
