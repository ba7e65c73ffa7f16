"""Any server that speaks Chat Completions: Ollama, llama.cpp, vLLM, OpenRouter, Gemini and others."""

import json
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

import openai

from nightdesk.errors import SetupError
from nightdesk.llm.faults import explain, explain_status
from nightdesk.llm.providers.base import CONNECT_SECONDS, Body, Message, Prompt, blocks_of, text_of
from nightdesk.llm.providers.openai_sdk import OpenAIProvider, function_of, read_usage, strict_schema, tool_use
from nightdesk.llm.replies import PROMPT_CUT, Block

_AS_RECEIVED = "chat_message"
"""A block that holds a reply untouched. Gemini's calls carry a signature that must go back with them."""
_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_AT_LEAST_ONE_TOKEN = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+(?=\s)")


class ChatProvider(OpenAIProvider):
    """Such servers may ignore a schema, so the prompt always holds it.

    Given a schema and tools together, several make no tool calls. So a turn has one or the other.
    """

    @property
    def _is_openrouter(self) -> bool:
        return self.endpoint.provider == "openrouter" or "openrouter.ai" in (self.endpoint.settings.base_url or "")

    def body(self, prompt: Prompt) -> Body:
        messages = [{"role": "system", "content": prompt.system_with_schema()}]
        for turn in prompt.messages:
            _append(messages, turn)
        body: Body = {"model": self.endpoint.model, "messages": messages}
        if prompt.tools and not prompt.is_last_turn:
            body["tools"] = [{"type": "function", "function": function_of(tool)} for tool in prompt.tools]
        elif self.takes_schema:
            body["response_format"] = {"type": "json_schema", "json_schema": strict_schema(prompt.shape)}
        if prompt.effort and self.endpoint.settings.takes_effort:
            body["reasoning_effort"] = prompt.effort
        if self._is_openrouter:
            body["extra_body"] = self._routing()
        return body

    def _routing(self) -> Body:
        """Holds OpenRouter to hosts that charge no more than we reserve, and stops it from shortening the prompt."""
        most = {"prompt": float(self.price.input), "completion": float(self.price.output)}
        return {
            "provider": {"max_price": most, "require_parameters": True},
            "plugins": [{"id": "context-compression", "enabled": False}],
        }

    async def send(self, body: Body, max_tokens: int, seconds: float) -> Message:
        whole = body | {self.endpoint.settings.output_limit: max_tokens}
        message = await self.post(self.sdk.chat.completions.with_raw_response.create, whole, seconds, self._read)
        if message.usage and message.usage.prompt < _fewest_tokens(body["messages"]):
            return replace(message, stop_reason=PROMPT_CUT)
        return message

    async def count(self, body: Body) -> int | None:
        return None

    async def try_access(self) -> None:
        try:
            if self._is_openrouter:  # its list of models is open to anyone
                await self.sdk.get("/key", cast_to=object, options={"timeout": CONNECT_SECONDS})
            listed = await self.sdk.models.list(timeout=CONNECT_SECONDS)
        except openai.APIError as error:
            raise explain(error, self.endpoint) from None
        names = [model.id.removesuffix(":latest") for model in listed.data or ()]
        # Other servers answer to names that they do not list.
        if self.endpoint.provider == "ollama" and self.endpoint.model.removesuffix(":latest") not in names:
            raise SetupError(f"Ollama does not have {self.endpoint.model}. Run `ollama pull {self.endpoint.model}`.")

    def _read(self, completion: dict[str, Any]) -> Message:
        error = completion.get("error") or completion["choices"][0].get("error")
        if error:  # OpenRouter has already sent a 200 when its host fails
            code = error.get("code")
            raise explain_status(code if isinstance(code, int) else 500, error, self.endpoint)
        choice = completion["choices"][0]
        message = choice["message"]
        content = _blocks(message)
        stop_reason = _STOP_REASONS.get(choice.get("finish_reason"), "end_turn")
        if message.get("refusal"):
            stop_reason = "refusal"
        elif stop_reason == "end_turn" and message.get("tool_calls"):
            stop_reason = "tool_use"
            content.append({"type": _AS_RECEIVED, "message": message})
        usage = read_usage(completion.get("usage"), "prompt_tokens", "completion_tokens")
        reported = completion["usage"].get("cost") if usage and self._is_openrouter else None
        cost = Decimal(str(reported)) if isinstance(reported, int | float) and reported >= 0 else None
        return Message(content, stop_reason, usage=usage, cost=cost)


def _blocks(message: dict[str, Any]) -> list[Block]:
    text, inline_thoughts = _THINKING.subn("", message.get("content") or "")
    blocks: list[Block] = []
    if inline_thoughts or message.get("reasoning") or message.get("reasoning_content"):
        blocks.append({"type": "reasoning"})
    if text:
        blocks.append({"type": "text", "text": text})
    for number, call in enumerate(message.get("tool_calls") or ()):
        call["id"] = call.get("id") or f"call_{number}"
        blocks.append(tool_use(call["id"], call["function"]["name"], call["function"].get("arguments")))
    return blocks


def _append(messages: list[Body], turn: Block) -> None:
    """Add one of our turns to a request's messages."""
    blocks = blocks_of(turn)
    if turn["role"] == "assistant":
        messages.append(_assistant_message(blocks))
        return
    for block in blocks:
        if block["type"] == "tool_result":
            messages.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]})
    text = text_of(blocks)
    if text and messages[-1]["role"] in ("user", "tool"):
        messages[-1]["content"] += f"\n\n{text}"  # many chat templates take only turns that alternate
    elif text:
        messages.append({"role": "user", "content": text})


def _assistant_message(blocks: list[Block]) -> Body:
    calls = []
    for block in blocks:
        if block["type"] == _AS_RECEIVED:
            return {name: value for name, value in block["message"].items() if value is not None}
        if block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block.get("input"))}
            calls.append({"id": block["id"], "type": "function", "function": function})
    message: Body = {"role": "assistant", "content": text_of(blocks)}
    return message | {"tool_calls": calls} if calls else message


def _fewest_tokens(messages: list[Body]) -> float:
    """A count that no tokenizer goes below for these messages. A server that reports less has dropped a part."""
    text = " ".join(str(message.get("content", "")) for message in messages)
    return min(0.8 * len(_AT_LEAST_ONE_TOKEN.findall(text)), len(text) / 5)
