"""Claude through the Messages API: Anthropic's own, and on Bedrock, Vertex and Foundry."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import anthropic
from pydantic import ValidationError

from nightdesk.errors import NightdeskError, SetupError
from nightdesk.ledger.run_budget import NotBilled
from nightdesk.llm.faults import explain, not_a_reply
from nightdesk.llm.prices import Usage
from nightdesk.llm.providers.base import (
    CONNECT_SECONDS,
    Body,
    Message,
    Prompt,
    Provider,
    believable,
    blocks_of,
    connection_to,
)
from nightdesk.money import ZERO
from nightdesk.settings.providers import ANTHROPIC_URL, CLOUDS, Endpoint
from nightdesk.settings.schema import Price, UserConfig
from nightdesk.text import one_line

_FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")
"""A refusal in one of these categories costs nothing, if it comes before any output."""
_CLOUD_SETUP = {
    "bedrock": "Install the `bedrock` extra, and set AWS_REGION and your AWS credentials.",
    "vertex": "Install the `vertex` extra, and set CLOUD_ML_REGION, ANTHROPIC_VERTEX_PROJECT_ID and your credentials.",
    "foundry": "Set ANTHROPIC_FOUNDRY_RESOURCE and ANTHROPIC_FOUNDRY_API_KEY.",
}


class MessagesProvider(Provider):
    def __init__(self, endpoint: Endpoint, price: Price, user: UserConfig) -> None:
        super().__init__(endpoint, price, user)
        try:
            # The clouds' clients share no base class with the plain one, but they have its `messages`.
            self.sdk = cast(anthropic.AsyncAnthropic, _client(endpoint, user))
        except (anthropic.AnthropicError, ValueError) as error:
            raise _not_set_up(endpoint, error) from None

    def body(self, prompt: Prompt) -> Body:
        settings = self.endpoint.settings
        # Other servers that speak this API take the schema, and may drop it without a word.
        enforces_schema = self.takes_schema and (settings.kind in CLOUDS or settings.base_url == ANTHROPIC_URL)
        body: Body = {
            "model": self.endpoint.model,
            "system": prompt.system if enforces_schema else prompt.system_with_schema(),
            "messages": prompt.messages,
        }
        output: Body = {}
        if self.takes_schema:
            output["format"] = {"type": "json_schema", "schema": anthropic.transform_schema(prompt.shape)}
        if prompt.effort:
            output["effort"] = prompt.effort
        if output:
            body["output_config"] = output
        if prompt.tools:
            body["tools"] = prompt.tools
        if prompt.tools:  # only a later request can earn back the price of a cache write
            self._mark_for_cache(body)
        return body

    def _mark_for_cache(self, body: Body) -> None:
        mark = {"cache_control": {"type": "ephemeral"}}
        if self.endpoint.settings.kind != "bedrock":
            body |= mark
            return
        # Bedrock takes the mark only on a block.
        *earlier, last = body["messages"]
        *blocks, final = blocks_of(last)
        body["messages"] = [*earlier, last | {"content": [*blocks, final | mark]}]

    async def send(self, body: Body, max_tokens: int, seconds: float) -> Message:
        timeout = anthropic.Timeout(seconds, connect=CONNECT_SECONDS)
        with self._our_errors():
            response = await self.sdk.messages.with_raw_response.create(**body, max_tokens=max_tokens, timeout=timeout)
        try:
            message = response.http_response.json()
        except ValueError:
            message = None
        if not isinstance(message, dict) or not isinstance(message.get("content"), list):
            raise not_a_reply(self.endpoint)
        return read_message(message)

    async def count(self, body: Body) -> int | None:
        try:
            return await self._count(body)
        except (NotBilled, NightdeskError, ValueError, TypeError):
            return None  # if the fault is real, the call itself meets it

    async def try_access(self) -> None:
        await self._count({"model": self.endpoint.model, "messages": [{"role": "user", "content": "Hello"}]})

    async def close(self) -> None:
        await self.sdk.close()

    async def _count(self, body: Body) -> int:
        with self._our_errors():
            try:
                counted = await self.sdk.messages.count_tokens(**body, timeout=CONNECT_SECONDS)
            except (anthropic.NotFoundError, anthropic.APITimeoutError):
                self.can_count = False
                raise
        return int(getattr(counted, "input_tokens", 0))

    @contextmanager
    def _our_errors(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIError as error:
            raise explain(error, self.endpoint) from None
        except Exception as error:
            if self.endpoint.settings.kind not in CLOUDS:
                raise
            # A cloud's credentials are looked up before the request is sent, by a library with errors of its own.
            raise NotBilled(_not_set_up(self.endpoint, error)) from None


def _client(endpoint: Endpoint, user: UserConfig) -> object:
    settings = endpoint.settings
    shared: dict[str, Any] = {"base_url": settings.base_url, "max_retries": 0}
    if settings.base_url:
        shared["http_client"] = anthropic.DefaultAsyncHttpxClient(**connection_to(settings.base_url))
    if settings.kind == "bedrock":
        return anthropic.AsyncAnthropicBedrock(api_key=endpoint.key, **shared)
    if settings.kind == "vertex":
        return anthropic.AsyncAnthropicVertex(access_token=endpoint.key, **shared)
    if settings.kind == "foundry":
        return anthropic.AsyncAnthropicFoundry(api_key=endpoint.key, **shared)
    if endpoint.provider == "anthropic" and user.anthropic_workspace_id:
        shared["default_headers"] = {"anthropic-workspace-id": user.anthropic_workspace_id}
    # Given no key, the SDK would send Anthropic's own to whatever server this is.
    return anthropic.AsyncAnthropic(api_key=endpoint.key or "none", **shared)


def _not_set_up(endpoint: Endpoint, error: Exception) -> SetupError:
    advice = _CLOUD_SETUP.get(endpoint.settings.kind, "")
    return SetupError(f"{endpoint.name} is not set up. {advice} Its SDK says: {one_line(str(error), 300)}")


def read_message(message: dict[str, Any]) -> Message:
    content = [block for block in message["content"] if isinstance(block, dict)]
    stop_reason = message.get("stop_reason")
    category = _field(message, "stop_details", "category")
    usage = read_usage(message)
    has_output = bool(content or usage is None or usage.output)
    is_free = stop_reason == "refusal" and category in _FREE_REFUSALS and not has_output
    return Message(
        content=content,
        stop_reason=stop_reason and str(stop_reason),
        refusal=category and str(category),
        usage=usage,
        is_regional=_field(message, "usage", "inference_geo") == "us",
        cost=ZERO if is_free else None,
    )


def _field(message: dict[str, Any], group: str, name: str) -> Any:
    inner = message.get(group)
    return inner.get(name) if isinstance(inner, dict) else None


def read_usage(message: dict[str, Any]) -> Usage | None:
    """None if the server reported no usage that can be believed."""
    try:
        usage = message["usage"]
        split = usage.get("cache_creation") or {}
        hour = split.get("ephemeral_1h_input_tokens") or 0
        five_minutes = split.get("ephemeral_5m_input_tokens") or 0
        written = max(usage.get("cache_creation_input_tokens") or 0, hour + five_minutes)
        read = Usage(
            input=usage["input_tokens"],
            output=usage["output_tokens"],
            cache_read=usage.get("cache_read_input_tokens") or 0,
            cache_write=written - hour,
            hour_cache_write=hour,
        )
    except (KeyError, TypeError, AttributeError, ValidationError):
        return None
    return believable(read)
