"""The one module that calls the model. It reserves money first, and records real usage after."""

import asyncio
import json
import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

import anthropic
from pydantic import BaseModel

from nightdesk.errors import BadReply, PromptTooLong, SetupError, TransientError
from nightdesk.ledger.run_budget import NotBilled, RunBudget
from nightdesk.llm import prices
from nightdesk.llm.batches import Batches
from nightdesk.llm.faults import explain
from nightdesk.llm.replies import CALL_PREFIX, TOO_LONG, Answer, Block, Reply, Unusable, read_usage
from nightdesk.money import ZERO
from nightdesk.prompts import render
from nightdesk.settings.project import Project
from nightdesk.text import digest

TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Step:
    """How one step of the loop uses a model."""

    label: str
    model: str
    effort: Literal["low", "medium", "high"]
    max_tokens: int
    min_tokens: int = 400
    """If the cap leaves room for less than this, the call is not worth making."""
    share: Decimal = Decimal(1)
    """How much of the money left one call may risk."""


@dataclass
class Conversation:
    """Append-only, so that each request starts with the last one and is read from the cache."""

    step: Step
    system: str
    shape: type[BaseModel]
    tools: list[Block] = field(default_factory=list)
    messages: list[Block] = field(default_factory=list)

    def add_user(self, content: str | list[Block]) -> None:
        self.messages.append({"role": "user", "content": content})

    def add_assistant(self, reply: Reply) -> None:
        """Thinking goes back untouched. The API may send a blank text block, but does not take one."""
        content = [block for block in reply.content if block.get("type") != "text" or str(block.get("text")).strip()]
        self.messages.append({"role": "assistant", "content": content})

    say, hear = add_user, add_assistant

    def request(self) -> dict[str, Any]:
        schema = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(self.shape)}}
        request = {"model": self.step.model, "system": self.system, "messages": self.messages, "output_config": schema}
        if self.tools:  # only a tool loop has later turns to earn back the price of a cache write
            request |= {"tools": self.tools, "cache_control": {"type": "ephemeral"}}
        return request

    def key(self) -> str:
        """Leaves out `max_tokens`, so that a reply still replays after the cap is changed."""
        return CALL_PREFIX + digest(self.step.label, json.dumps(self.request(), sort_keys=True), length=32)


def tool_definition(name: str, description: str, arguments: type[BaseModel]) -> Block:
    return {"name": name, "description": description, "input_schema": anthropic.transform_schema(arguments)}


class Model:
    def __init__(self, project: Project, run_budget: RunBudget, *, batched: bool = False) -> None:
        if "ANTHROPIC_API_KEY" not in project.keys:
            raise SetupError("ANTHROPIC_API_KEY is not set, and this run's writer is claude. Set it where this runs.")
        self._user, self._budget, self._can_count = project.user, run_budget, True
        self._sdk = anthropic.AsyncAnthropic(
            api_key=project.keys["ANTHROPIC_API_KEY"],
            base_url=project.user.anthropic_base_url,
            max_retries=0,  # the task retries, so that the ledger sees each attempt
        )
        self._batches = Batches(self._sdk, run_budget) if batched else None

    async def close(self) -> None:
        await self._sdk.close()

    async def ask(self, step: Step, system: str, prompt: str, shape: type[Answer]) -> Answer:
        conversation = Conversation(step, system, shape)
        conversation.add_user(prompt)
        return await self.answer(conversation, await self.send(conversation), shape)

    async def answer(self, conversation: Conversation, reply: Reply, shape: type[Answer]) -> Answer:
        """The answer in `reply`, with one repair if there is none."""
        try:
            return reply.answer(shape)
        except Unusable as fault:
            schema = json.dumps(anthropic.transform_schema(shape))
            repair = render("repair_reply.md", fault=fault, schema=schema, has_tools=bool(conversation.tools))
        # The bad reply is left out: it may hold half a tool call, and the lead's input is dear.
        conversation.add_user(repair)
        try:
            return (await self.send(conversation)).answer(shape)
        except Unusable as fault:
            step = conversation.step
            raise BadReply(
                f"{step.model} gave no usable reply for {step.label}, even after a repair: {fault}. "
                "Try again, or choose a more capable model.",
                [conversation.key()],
            ) from None

    async def send(self, conversation: Conversation) -> Reply:
        key, step = conversation.key(), conversation.step
        reply = self._budget.journal.get(key, Reply) or await self._paid_call(key, conversation)
        if reply.stop_reason in (TOO_LONG, "model_context_window_exceeded"):
            raise PromptTooLong(f"The prompt for {step.label} is too long for {step.model}'s context.", [key])
        if reply.stop_reason == "refusal":
            category = f" ({reply.refusal})" if reply.refusal else ""
            raise BadReply(f"{step.model} refused {step.label}{category}. Reword the question, or change model.", [key])
        return reply

    async def _paid_call(self, key: str, conversation: Conversation) -> Reply:
        step, request = conversation.step, conversation.request()
        price = prices.price_of(step.model, self._user)
        if price.effort:
            request["output_config"]["effort"] = step.effort
        rate = prices.BATCH if self._batches else 1
        blank = Reply(
            label=step.label, model=step.model, system=conversation.system, sent=request["messages"][-1]["content"]
        )

        async def size() -> tuple[dict[str, Any], Decimal]:
            self._budget.check_time()
            tokens, money = await self._bound_on_input(request), self._budget.room() * step.share / rate
            max_tokens = prices.affordable_output(price, tokens, step.max_tokens, money)
            if max_tokens < min(step.min_tokens, step.max_tokens):
                raise self._budget.cap_reached()
            return request | {"max_tokens": max_tokens}, prices.worst_case(price, tokens, max_tokens) * rate

        def read(message: dict[str, Any], worst_case: Decimal) -> tuple[Reply, Decimal]:
            usage = read_usage(message)
            cost = prices.cost(price, usage) * rate if usage else worst_case
            return _filled(blank, message, usage or prices.Usage(), cost), cost

        if self._batches:
            return await self._batches.buy(key, step.label, size, read)
        sized, worst_case = await size()

        async def attempt() -> tuple[Reply, Decimal]:
            try:
                return read(await self._post(sized), worst_case)
            except NotBilled as refusal:
                if not isinstance(refusal.error, PromptTooLong):
                    raise
                return blank.model_copy(update={"stop_reason": TOO_LONG}), ZERO

        return await self._budget.pay(key, Reply, step.label, worst_case, attempt)

    async def _post(self, request: dict[str, Any]) -> dict[str, Any]:
        seconds = max(1, min(TIMEOUT_SECONDS, self._budget.seconds_left()))
        try:
            async with asyncio.timeout(seconds):  # the SDK's timeout starts again with each byte
                response = await self._sdk.messages.with_raw_response.create(
                    **request, timeout=anthropic.Timeout(seconds, connect=10)
                )
            message = response.http_response.json()
        except anthropic.APIError as error:
            raise explain(error, request["model"]) from None
        except TimeoutError:
            raise TransientError("The model service did not answer in time. Try again later.") from None
        except ValueError:
            message = None
        if not isinstance(message, dict) or not isinstance(message.get("content"), list):
            raise TransientError("The model service sent something that is not a message. Check ANTHROPIC_BASE_URL.")
        return message

    async def _bound_on_input(self, request: dict[str, Any]) -> int:
        """The server's count with a tenth more, as it is an estimate; else the bytes, since no token is shorter."""
        if self._can_count:
            try:
                counted = await self._sdk.messages.with_raw_response.count_tokens(**request, timeout=10)
                if (tokens := counted.http_response.json()["input_tokens"]) > 0:
                    return math.ceil(int(tokens) * Decimal("1.1"))
            except (anthropic.NotFoundError, anthropic.APITimeoutError):
                self._can_count = False
            except (anthropic.APIError, ValueError, LookupError, TypeError):
                pass  # if the fault is real, the call itself meets it
        return len(json.dumps(request, ensure_ascii=False).encode(errors="replace"))


def _filled(blank: Reply, message: dict[str, Any], usage: prices.Usage, cost: Decimal) -> Reply:
    details, stop_reason = message.get("stop_details"), message.get("stop_reason")
    category = details.get("category") if isinstance(details, dict) else None
    # Half a surrogate pair is valid JSON, but could be neither stored nor sent back.
    content = json.loads(json.dumps(message["content"], ensure_ascii=False).encode(errors="replace"))
    return blank.model_copy(
        update={
            "content": [block for block in content if isinstance(block, dict)],
            "stop_reason": stop_reason and str(stop_reason),
            "refusal": category and str(category),
            "usage": usage,
            "cost": cost,
        }
    )
