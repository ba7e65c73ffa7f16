"""Calls through the Batches API cost half, and are never submitted twice."""

import asyncio
from decimal import Decimal

import pytest

from nightdesk.engine.reply_schemas import MendReply
from nightdesk.errors import Deferred, OverBudget, Throttled, TransientError
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.llm import batches
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.settings.project import load_project
from tests.support.batches import BatchServer
from tests.support.loopback import Response
from tests.support.model import Say, error


@pytest.fixture
def server(monkeypatch):
    with BatchServer() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def ask(server, root):
    """Each call is a restart: it knows only what is in the ledger."""

    async def ask():
        project = load_project(root)
        records = Investigations(project)
        with records.take_lease("key") as claim:
            model = Model(
                project, RunBudget(Ledger(project), records.begin("key", "paper", "A"), claim, Decimal(1)), batched=True
            )
            try:
                return await model.ask(Step("writing", "claude-sonnet-5-6", "low", 1000), "Mend.", "This.", MendReply)
            finally:
                await model.close()

    return lambda: asyncio.run(ask())


def spent(root):
    return Ledger(load_project(root)).spend().spent


def test_a_batched_call_costs_half_and_replays(ask, server, root):
    server.override = lambda call: Say({"claims": []}, usage={"input_tokens": 100, "output_tokens": 100})
    assert ask() == ask() == MendReply(claims=[])
    assert len(server.batches) == 1
    assert spent(root) == server.bill == Decimal("0.0006")


def test_it_is_reserved_like_any_call(ask, server, root):
    (root / "nightdesk.yaml").write_text("budget: 0.004\n")
    with pytest.raises(OverBudget):
        ask()
    assert not server.batches


def test_a_slow_batch_is_deferred_and_collected_by_the_next_run(ask, server, root, monkeypatch):
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 0)
    server.ending = False
    with pytest.raises(Deferred, match="The next run collects it"):
        ask()
    assert spent(root) > server.bill
    server.ending = True
    ask()
    assert (len(server.batches), spent(root)) == (1, server.bill)


def test_a_batch_that_is_waited_for_again_counts_against_the_runs_cap_again(ask, server, root, monkeypatch):
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 0)
    server.ending, in_flight, described = False, [], server.described
    with pytest.raises(Deferred):
        ask()
    server.ending = True
    server.described = lambda id: in_flight.append(Ledger(load_project(root)).spend().in_flight) or described(id)
    ask()
    assert in_flight[0] > server.bill


def test_a_batch_whose_id_was_never_heard_is_found_rather_than_sent_again(ask, server, root):
    server.on_created = lambda: Response(iter([b"{"]), headers={"content-length": 99})
    with pytest.raises(TransientError):
        ask()
    ask()
    assert (len(server.batches), spent(root)) == (1, server.bill)


@pytest.mark.parametrize("fault", [error(500, "Oops"), Response(iter([b"{"]), headers={"content-length": 99})])
def test_results_that_cannot_be_read_are_waited_for_and_not_given_up(ask, server, root, fault):
    respond = server.respond
    server.respond = lambda request: fault if request.path.endswith("/results") else respond(request)
    with pytest.raises(Throttled):
        ask()
    server.respond = respond
    ask()
    assert (len(server.batches), spent(root)) == (1, server.bill)


def test_an_errored_request_costs_nothing_and_is_asked_anew(ask, server, root):
    server.override = lambda call: error(500, "Oops")
    with pytest.raises(TransientError, match="errored"):
        ask()
    assert spent(root) == 0
    server.override = lambda call: None
    ask()
    assert spent(root) == server.bill > 0
