"""What OpenAI's two APIs share: the client, strict schemas, tool calls and the way that usage is counted."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from nightdesk.llm.faults import explain, not_a_reply
from nightdesk.llm.prices import Usage
from nightdesk.llm.providers.base import CONNECT_SECONDS, Body, Message, Provider, believable, connection_to
from nightdesk.llm.replies import Block
from nightdesk.settings.providers import Endpoint
from nightdesk.settings.schema import Price, UserConfig


class OpenAIProvider(Provider):
    def __init__(self, endpoint: Endpoint, price: Price, user: UserConfig) -> None:
        super().__init__(endpoint, price, user)
        # Left to itself, the SDK would send OpenAI's key and account to whatever server this is.
        private: dict[str, Any] = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self.sdk = openai.AsyncOpenAI(
            api_key=endpoint.key or "none",
            base_url=endpoint.settings.base_url,
            default_headers=None if endpoint.provider == "openai" else private,
            http_client=openai.DefaultAsyncHttpxClient(**connection_to(endpoint.settings.base_url or "")),
            max_retries=0,
        )

    async def close(self) -> None:
        await self.sdk.close()

    async def post(
        self, create: Callable[..., Awaitable[Any]], body: Body, seconds: float, read: Callable[[Any], Message]
    ) -> Message:
        """Call one of the SDK's raw methods, and `read` the JSON that comes back."""
        try:
            response = await create(**body, timeout=openai.Timeout(seconds, connect=CONNECT_SECONDS))
        except openai.APIError as error:
            raise explain(error, self.endpoint) from None
        try:
            return read(response.http_response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise not_a_reply(self.endpoint) from None


def strict_schema(shape: type[BaseModel]) -> Body:
    """A reply's schema in the strict form, where every field is required."""
    schema = openai.pydantic_function_tool(shape)["function"]["parameters"]
    return {"name": shape.__name__, "schema": _without_defaults(schema), "strict": True}


def _without_defaults(schema: Any) -> Any:
    """A strict schema may give no defaults."""
    if isinstance(schema, list):
        return [_without_defaults(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    is_a_field = "type" in schema or "anyOf" in schema or "$ref" in schema
    return {key: _without_defaults(part) for key, part in schema.items() if not (is_a_field and key == "default")}


def function_of(tool: Block) -> Body:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}


def tool_use(id: str, name: str, arguments: object) -> Block:
    """A call as a block. Arguments that are not JSON stay text, and the tool tells the model what it expects."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments or "{}")
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def read_usage(usage: Any, prompt_field: str, output_field: str) -> Usage | None:
    """Usage in our form. Here the prompt's count includes what was read from and written to the cache."""
    try:
        details = usage.get(f"{prompt_field}_details") or {}
        read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
        prompt = usage[prompt_field]
        # Gemini leaves thinking out of the output's count, and bills it all the same.
        output = max(usage[output_field], (usage.get("total_tokens") or 0) - prompt)
        counted = Usage(input=prompt - read - written, output=output, cache_read=read, cache_write=written)
    except (KeyError, TypeError, AttributeError, ValidationError):
        return None
    return believable(counted) if counted.prompt else None
