"""One call to a provider under the ceiling: size it to the money left, reserve its worst case, settle its cost."""

import asyncio
import json
import math
from decimal import Decimal

from nightdesk.errors import PromptTooLong, TransientError
from nightdesk.ledger.run_budget import NotBilled, RunBudget
from nightdesk.llm import prices
from nightdesk.llm.batches import Batches
from nightdesk.llm.conversation import Conversation
from nightdesk.llm.faults import Filtered
from nightdesk.llm.providers.base import Body, Message, Prompt, Provider
from nightdesk.llm.replies import CHARACTERS_A_TOKEN, TOO_LONG, Reply
from nightdesk.money import ZERO
from nightdesk.settings.schema import Effort

TIMEOUT_SECONDS = 600
_ROOM_TO_THINK: dict[Effort, int] = {"low": 0, "medium": 4_000, "high": 12_000}
_COUNT_MARGIN = Decimal("1.1")


class PaidCall:
    def __init__(
        self,
        conversation: Conversation,
        provider: Provider,
        budget: RunBudget,
        effort: Effort | None,
        batches: Batches | None,
    ) -> None:
        self._conversation, self._step = conversation, conversation.step
        self._provider, self._price, self._budget, self._batches = provider, provider.price, budget, batches
        self._rate = prices.BATCH if batches else Decimal(1)
        effort = effort or self._step.effort
        self._wanted = self._step.max_tokens + max(0, _ROOM_TO_THINK[effort] - _ROOM_TO_THINK[self._step.effort])
        prompt = Prompt(
            system=conversation.system,
            messages=conversation.messages,
            tools=conversation.tools if provider.endpoint.settings.takes_tools else [],
            shape=conversation.shape,
            effort=effort if self._price.effort else None,
            is_last_turn=conversation.is_last_turn,
        )
        self._body = provider.body(prompt)
        self._bytes = len(json.dumps(self._body, ensure_ascii=False).encode(errors="replace"))

    async def make(self, key: str) -> Reply:
        """Pay for the reply, and journal it under `key`."""
        if context := context_of(self._provider):
            room = context - self._bytes // CHARACTERS_A_TOKEN
            if room < room_for_reply(context, self._wanted):
                return self._read(Message(stop_reason=TOO_LONG, cost=ZERO), ZERO)[0]
            self._wanted = min(self._wanted, room)
        if self._batches:
            return await self._batches.buy(key, self._step.label, self._sized_body, self._read)
        max_tokens, worst_case = await self._size()

        async def attempt() -> tuple[Reply, Decimal]:
            return self._read(await self._send(max_tokens), worst_case)

        return await self._budget.pay(key, Reply, self._step.label, worst_case, attempt)

    async def _size(self) -> tuple[int, Decimal]:
        """The most output that the money left allows, and the call's worst case with it."""
        self._budget.check_time()
        tokens = await self._bound_on_input()
        money = max(ZERO, self._budget.room()) * self._step.share / self._rate
        max_tokens = prices.affordable_output(self._price, tokens, self._wanted, money)
        if max_tokens < min(self._step.min_tokens, self._wanted):
            raise self._budget.cap_reached()
        return max_tokens, prices.worst_case(self._price, tokens, max_tokens) * self._rate

    async def _sized_body(self) -> tuple[Body, Decimal]:
        max_tokens, worst_case = await self._size()
        return self._body | {"max_tokens": max_tokens}, worst_case

    async def _bound_on_input(self) -> int:
        """The service's count with a tenth more, as it is an estimate; else the bytes, since no token is shorter."""
        counted = await self._provider.count(self._body) if self._provider.can_count else None
        return math.ceil(counted * _COUNT_MARGIN) if counted and counted > 0 else self._bytes

    async def _send(self, max_tokens: int) -> Message:
        seconds = max(1, min(TIMEOUT_SECONDS, self._budget.seconds_left()))
        try:
            async with asyncio.timeout(seconds):  # an SDK's timeout starts again with each byte
                return await self._provider.send(self._body, max_tokens, seconds)
        except TimeoutError:
            raise TransientError("The model service did not answer in time. Try again later.") from None
        except NotBilled as refused:
            # These two are journalled like replies, since what is asked next depends on them.
            if isinstance(refused.error, PromptTooLong):
                return Message(stop_reason=TOO_LONG, cost=ZERO)
            if isinstance(refused.error, Filtered):
                return Message(stop_reason="refusal", refusal="content filter", cost=ZERO)
            raise

    def _read(self, message: Message, worst_case: Decimal) -> tuple[Reply, Decimal]:
        """The reply to journal, and its cost. One with no usage is charged at its worst case."""
        if message.cost is not None:
            cost = message.cost
        elif message.usage:
            premium = prices.REGIONAL if message.is_regional else 1
            cost = prices.cost(self._price, message.usage) * self._rate * premium
        else:
            cost = worst_case
        reply = Reply(
            label=self._step.label,
            model=self._step.model,
            system=self._conversation.system,
            sent=self._conversation.messages[-1]["content"],
            # Half a surrogate pair is valid JSON, but could be neither stored nor sent back.
            content=json.loads(json.dumps(message.content, ensure_ascii=False).encode(errors="replace")),
            stop_reason=message.stop_reason,
            refusal=message.refusal,
            usage=message.usage or prices.Usage(),
            cost=cost,
        )
        return reply, cost


def context_of(provider: Provider) -> int | None:
    """The model's context in tokens, if the settings give it. Otherwise the service says when a prompt is too long."""
    return provider.price.context or provider.endpoint.settings.context


def room_for_reply(context: int, wanted: int) -> int:
    """How much of a small context a prompt must leave free."""
    return min(wanted, context // 4)
