"""A call that does not fit only because of what queue items hold waits for them."""

import asyncio
from decimal import Decimal

import pytest

from nightdesk.errors import OverBudget
from nightdesk.ledger import run_budget
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.storage.leases import Leases


@pytest.fixture
def queue_item(project):
    """Holds $4.90 of the day's $5."""
    with Leases.of(project).take("an item") as lease:
        Ledger(project).hold(lease, "its key", Decimal("4.90"))
        yield lease


@pytest.fixture
def budget(project):
    records = Investigations(project)
    with records.take_lease("key") as lease:
        yield RunBudget(Ledger(project), records.begin("key", "web", "Why?"), lease, cap=Decimal(9))


def test_the_call_goes_ahead_once_the_hold_is_given_back(budget, queue_item):
    async def reserve_while_held():
        call = asyncio.create_task(budget.reserve("a call", Decimal(1)))
        await asyncio.sleep(0)
        assert not call.done()
        queue_item.release()
        return await call

    assert asyncio.run(reserve_while_held())


def test_a_call_that_could_never_fit_today_does_not_wait(budget, queue_item):
    with pytest.raises(OverBudget):
        asyncio.run(asyncio.wait_for(budget.reserve("a call", Decimal(6)), 60))


def test_the_wait_has_an_end(budget, queue_item, monkeypatch):
    monkeypatch.setattr(run_budget, "_PATIENCE_SECONDS", -1)
    with pytest.raises(OverBudget):
        asyncio.run(budget.reserve("a call", Decimal(1)))
