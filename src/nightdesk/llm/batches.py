"""Calls through the Message Batches API: half the price, for work that can wait."""

import asyncio
import json
import time
import uuid
from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import Any

import anthropic
from pydantic import BaseModel

from nightdesk.errors import Deferred, NightdeskError, Throttled, TransientError
from nightdesk.ledger.run_budget import NotBilled, RunBudget
from nightdesk.llm.faults import explain, is_too_long
from nightdesk.llm.prices import Usage
from nightdesk.llm.providers.base import Message
from nightdesk.llm.providers.messages import MessagesProvider, read_message
from nightdesk.llm.replies import TOO_LONG, Reply
from nightdesk.settings.providers import Endpoint

PATIENCE_SECONDS = 3600.0
"""How long a run waits for one batch before it is deferred. The next run collects it."""
_CLOCK_SLACK_SECONDS = 300

Size = Callable[[], Awaitable[tuple[dict[str, Any], Decimal]]]
Read = Callable[[Message, Decimal], tuple[Reply, Decimal]]


class Order(BaseModel):
    """Journalled before the batch is submitted, so that one whose id was never heard can still be found."""

    custom_id: str
    reservation: str
    worst_case: Decimal
    placed_at: float


class Batches:
    """Each call is a batch of one, since each step's prompt depends on the last step's reply."""

    def __init__(self, provider: MessagesProvider, run_budget: RunBudget) -> None:
        self._api, self._endpoint = provider.sdk.messages.batches, provider.endpoint
        self._budget, self._journal = run_budget, run_budget.journal

    async def buy(self, key: str, label: str, size: Size, read: Read) -> Reply:
        order_key, id_key = f"batch-order:{key}", f"batch-id:{key}"
        order, batch_id = self._journal.get(order_key, Order), self._journal.get(id_key, str)
        if order and not batch_id and (batch_id := await self._find(order)):
            self._journal.put(id_key, str, batch_id)
        if not (order and batch_id):
            self._journal.forget([order_key])
            if order:  # it never arrived, so it cost nothing
                self._budget.refund(order.reservation)
            order, batch_id = await self._submit(order_key, label, size)
            self._journal.put(id_key, str, batch_id)
        self._budget.reopen(order.reservation)
        with self._budget.at_risk(order.reservation):
            result = await self._collect(batch_id, order) or {}
            if result.get("type") == "succeeded":
                message = read_message(result["message"])
                return self._budget.settle(order.reservation, key, Reply, *read(message, order.worst_case))
            if is_too_long(json.dumps(result)):
                refused = Message(stop_reason=TOO_LONG, usage=Usage())
                return self._budget.settle(order.reservation, key, Reply, *read(refused, order.worst_case))
            self._journal.forget([order_key, id_key])
            raise NotBilled(TransientError(f"The batch for {label} ended as {json.dumps(result)[:300]}."))

    async def _submit(self, order_key: str, label: str, size: Size) -> tuple[Order, str]:
        request, worst_case = await size()
        request.pop("cache_control", None)  # a batch can outlast the cache, and each turn would pay to write it anew
        reservation = await self._budget.reserve(label, worst_case)
        with self._budget.at_risk(reservation):
            order = Order(
                custom_id=uuid.uuid4().hex, reservation=reservation, worst_case=worst_case, placed_at=time.time()
            )
            self._journal.put(order_key, Order, order)
            requests: list[Any] = [{"custom_id": order.custom_id, "params": request}]
            try:
                return order, (await self._api.create(requests=requests, timeout=60)).id
            except anthropic.APIError as error:
                explained = explain(error, self._endpoint)
            if isinstance(explained, NotBilled):
                self._journal.forget([order_key])
            raise explained

    async def _find(self, order: Order) -> str | None:
        """Only a batch's results name its requests, so look through each single batch since the order."""
        try:
            async for batch in self._api.list(limit=100, timeout=60):  # newest first
                if batch.created_at.timestamp() < order.placed_at - _CLOCK_SLACK_SECONDS:
                    break
                is_single = sum(batch.request_counts.model_dump().values()) == 1
                if is_single and await self._collect(batch.id, order):
                    return batch.id
        except anthropic.APIError as error:
            raise _look_up_fault(error, self._endpoint) from None
        return None

    async def _collect(self, batch_id: str, order: Order) -> dict[str, Any] | None:
        started = time.monotonic()
        try:
            while (await self._api.retrieve(batch_id, timeout=60)).processing_status != "ended":
                if (waited := time.monotonic() - started) >= PATIENCE_SECONDS:
                    raise Deferred(f"The batch {batch_id} has not ended yet. The next run collects it.")
                await asyncio.sleep(min(60, 0.1 + waited / 4))
            async for entry in await self._api.results(batch_id, timeout=60):
                if entry.custom_id == order.custom_id:
                    return entry.result.to_dict(mode="json", warnings=False)
        except NightdeskError:
            raise
        except Exception as error:  # the SDK does not wrap what goes wrong inside the stream of results
            raise _look_up_fault(error, self._endpoint) from None
        return None


def _look_up_fault(error: Exception, endpoint: Endpoint) -> NightdeskError:
    """A failed look-up says nothing about what the batch cost, so it must not release the reservation.

    If it keeps failing, the run is deferred: failing the step would abandon an answer that is paid for.
    """
    if not isinstance(error, anthropic.APIError):
        return Throttled(f"The batch's results could not be read ({type(error).__name__}). Try again later.")
    explained = explain(error, endpoint)
    fault = explained.error if isinstance(explained, NotBilled) else explained
    return Throttled(str(fault), fault.retry_after) if isinstance(fault, TransientError) else fault
