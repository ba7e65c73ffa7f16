"""The one way to ask a model: replay what was answered before, pay for the rest, and recover from a bad reply."""

import json
import logging
from dataclasses import replace

import anthropic

from nightdesk.errors import BadReply, CapReached, PromptTooLong, SetupError
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.llm import prices
from nightdesk.llm.batches import Batches
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.llm.faults import SchemaRefused
from nightdesk.llm.paid_call import PaidCall, context_of, room_for_reply
from nightdesk.llm.providers import open_provider
from nightdesk.llm.providers.base import Provider
from nightdesk.llm.providers.messages import MessagesProvider
from nightdesk.llm.replies import CHARACTERS_A_TOKEN, PROMPT_CUT, TOO_LONG, Answer, Reply, Unusable
from nightdesk.prompts import render
from nightdesk.settings.project import Project

log = logging.getLogger(__name__)

_MORE_ROOM = 3
"""How many times its first limit a reply gets, after it was cut off while thinking."""


class Model:
    """The project's models, under one investigation's budget and journal."""

    def __init__(self, project: Project, run_budget: RunBudget, *, batched: bool = False) -> None:
        self._project, self._budget, self._batched = project, run_budget, batched
        self._providers: dict[str, Provider] = {}
        config = project.config
        for name in filter(None, (config.lead_model, config.reader_model, config.fallback_model)):
            provider = self._provider(name)  # so that nothing is paid before a missing key or price is noticed
            if batched and provider.endpoint.provider != "anthropic":
                log.warning("Only Anthropic's own API takes batches, so %s is called at its usual price.", name)

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.close()

    def characters_that_fit(self, step: Step) -> int | None:
        """How long a whole request may be, with its instructions, tools and schema. None if no limit is known."""
        context = context_of(self._provider(step.model))
        return (context - room_for_reply(context, step.max_tokens)) * CHARACTERS_A_TOKEN if context else None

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
        conversation.is_last_turn = True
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
        """The model's next turn. A refusal goes to the fallback model, and cut-off thinking gets more room."""
        reply = await self._reply(conversation)
        if reply.stop_reason == "refusal":
            reply = await self._after_refusal(conversation, reply)
        if reply.ran_out_while_thinking:
            reply = await self._with_more_room(conversation, reply)
        return reply

    async def _after_refusal(self, conversation: Conversation, refusal: Reply) -> Reply:
        step, keys = conversation.step, [conversation.key()]
        category = f" ({refusal.refusal})" if refusal.refusal else ""
        refused = f"{step.model} refused {step.label}{category}"
        if fallback := self._fallback_for(step.model):
            log.info("%s, so %s is asked.", refused, fallback)
            conversation.hand_over(fallback)
            reply = await self._reply(conversation)
            if reply.stop_reason != "refusal":
                return reply
            refused += f", and so did {fallback}"
            keys.append(conversation.key())
        raise BadReply(f"{refused}. Reword the question, or name another model as `fallback_model`.", keys)

    def _fallback_for(self, model: str) -> str | None:
        """The fallback model, else the other of the lead and the reader. The user is known to have those two."""
        config = self._project.config
        others = [config.fallback_model, config.lead_model, config.reader_model]
        return next((other for other in others if other and other != model), None)

    async def _with_more_room(self, conversation: Conversation, cut_off: Reply) -> Reply:
        step = conversation.step
        roomier = replace(
            step,
            label=f"{step.label}, with more room",
            max_tokens=max(step.max_tokens, cut_off.usage.output) * _MORE_ROOM,
            min_tokens=cut_off.usage.output * 5 // 4,
        )
        again = replace(conversation, step=roomier)
        try:
            reply = await self._reply(again)
        except CapReached as reached:
            raise CapReached(f"{reached} while {step.model} was still thinking") from None
        if reply.stop_reason == "refusal" or (reply.ran_out_while_thinking and not reply.text.strip()):
            raise BadReply(
                f"{step.model} used all of its room for {step.label} on thinking, also when given more. "
                "Try again, or change the `effort` setting.",
                [conversation.key(), again.key()],
            )
        return reply

    async def _reply(self, conversation: Conversation) -> Reply:
        key, step = conversation.key(), conversation.step
        reply = self._budget.journal.get(key, Reply) or await self._pay(key, conversation)
        if reply.stop_reason in (TOO_LONG, "model_context_window_exceeded"):
            raise PromptTooLong(f"The prompt for {step.label} is too long for {step.model}'s context.", [key])
        if reply.stop_reason == PROMPT_CUT:
            self._budget.journal.forget([key])
            provider = self._provider(step.model).endpoint.provider
            raise SetupError(
                f"The server cut the prompt for {step.model} to {reply.usage.prompt:,} tokens, so its reply is not "
                "used. Give the server a larger context (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768), "
                f"or put its real one in config.yaml: providers: {{{provider}: {{context: 8192}}}}"
            )
        return reply

    async def _pay(self, key: str, conversation: Conversation) -> Reply:
        provider = self._provider(conversation.step.model)
        batches = None
        if self._batched and isinstance(provider, MessagesProvider) and provider.endpoint.provider == "anthropic":
            batches = Batches(provider, self._budget)
        had_schema = provider.takes_schema
        try:
            return await PaidCall(conversation, provider, self._budget, self._project.config.effort, batches).make(key)
        except SchemaRefused:
            if not had_schema:
                raise
            provider.takes_schema = False  # from now on the prompt holds it
            return await self._pay(key, conversation)

    def _provider(self, name: str) -> Provider:
        if name not in self._providers:
            self._providers[name] = provider_for(self._project, name)
        return self._providers[name]


def provider_for(project: Project, model: str) -> Provider:
    """A provider for a model whose key and price are known."""
    endpoint = project.endpoint(model)
    if endpoint.lacks_key:
        raise SetupError(f"{endpoint.settings.key_variable} is not set, and {model} needs it. Set it where this runs.")
    return open_provider(endpoint, prices.price_of(model, project.user), project.user)
