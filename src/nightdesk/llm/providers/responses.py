"""OpenAI's models through the Responses API. Its Chat Completions refuses tools while a model is reasoning."""

import json
from typing import Any

import openai

from nightdesk.errors import TransientError
from nightdesk.llm.faults import explain
from nightdesk.llm.providers.base import CONNECT_SECONDS, Body, Message, Prompt, blocks_of, text_of
from nightdesk.llm.providers.openai_sdk import OpenAIProvider, function_of, read_usage, strict_schema, tool_use
from nightdesk.llm.replies import Block
from nightdesk.text import one_line

_AS_RECEIVED = "response_items"
"""A block that holds a reply's items untouched. Reasoning must go back with the calls that it led to."""
_FIXED: Body = {
    "store": False,  # or replies are kept for 30 days or more
    "service_tier": "default",  # or the account's setting picks the price
    "truncation": "disabled",
}


class ResponsesProvider(OpenAIProvider):
    def body(self, prompt: Prompt) -> Body:
        body: Body = {
            "model": self.endpoint.model,
            "instructions": prompt.system if self.takes_schema else prompt.system_with_schema(),
            "input": [item for turn in prompt.messages for item in _items(turn)],
        }
        if self.takes_schema:
            body["text"] = {"format": {"type": "json_schema", **strict_schema(prompt.shape)}}
        if prompt.tools:
            body["tools"] = [{"type": "function", "strict": False, **function_of(tool)} for tool in prompt.tools]
            body["tool_choice"] = "none" if prompt.is_last_turn else "auto"
        if prompt.effort:
            body["reasoning"] = {"effort": prompt.effort}
        return body

    async def send(self, body: Body, max_tokens: int, seconds: float) -> Message:
        whole = body | _FIXED | {"max_output_tokens": max_tokens}
        if "reasoning" in body:
            whole["include"] = ["reasoning.encrypted_content"]
        return await self.post(self.sdk.responses.with_raw_response.create, whole, seconds, _read)

    async def count(self, body: Body) -> int | None:
        try:
            counted = await self.sdk.responses.input_tokens.count(**body, timeout=CONNECT_SECONDS)
            return int(counted.input_tokens)
        except (openai.NotFoundError, openai.APITimeoutError):
            self.can_count = False
        except (openai.APIError, AttributeError, ValueError, TypeError):
            pass  # if the fault is real, the call itself meets it
        return None

    async def try_access(self) -> None:
        try:
            await self.sdk.responses.input_tokens.count(
                model=self.endpoint.model, input="Hello", timeout=CONNECT_SECONDS
            )
        except openai.APIError as error:
            raise explain(error, self.endpoint) from None


def _items(turn: Block) -> list[Body]:
    """One of our turns as input items."""
    blocks = blocks_of(turn)
    items: list[Body] = []
    for block in blocks:
        if block["type"] == _AS_RECEIVED:
            return list(block["items"])
        if block["type"] == "tool_result":
            items.append({"type": "function_call_output", "call_id": block["tool_use_id"], "output": block["content"]})
        if block["type"] == "tool_use":
            arguments = json.dumps(block.get("input"))
            items.append(
                {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
            )
    if text := text_of(blocks):
        items.append({"role": turn["role"], "content": text})
    return items


def _read(response: dict[str, Any]) -> Message:
    if response.get("status") == "failed":
        raise TransientError(f"The model failed: {one_line(str(response.get('error')), 300)}. Try again later.")
    content: list[Block] = []
    stop_reason = "end_turn"
    for item in response["output"]:
        if item["type"] == "reasoning":
            content.append({"type": "reasoning"})
        elif item["type"] == "function_call":
            content.append(tool_use(item["call_id"], item["name"], item["arguments"]))
            stop_reason = "tool_use"
        elif item["type"] == "message" and item.get("phase") != "commentary":
            for part in item["content"]:
                if part["type"] == "refusal":
                    stop_reason = "refusal"
                else:
                    content.append({"type": "text", "text": part["text"]})
    if response.get("status") == "incomplete":
        reason = (response.get("incomplete_details") or {}).get("reason")
        stop_reason = "refusal" if reason == "content_filter" else "max_tokens"
    if stop_reason == "tool_use":
        content.append({"type": _AS_RECEIVED, "items": response["output"]})
    return Message(content, stop_reason, usage=read_usage(response.get("usage"), "input_tokens", "output_tokens"))
