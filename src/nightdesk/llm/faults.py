"""Sorts a model service's errors by what should happen next. The two SDKs' errors have the same shape."""

import re
from typing import TYPE_CHECKING

from nightdesk.errors import Deferred, NightdeskError, PromptTooLong, SetupError, Throttled, TransientError, Unreachable
from nightdesk.ledger.run_budget import NotBilled
from nightdesk.net.headers import retry_after
from nightdesk.secrets import scrub
from nightdesk.settings.providers import Endpoint
from nightdesk.text import one_line

if TYPE_CHECKING:
    import anthropic
    import openai

LONGEST_WAIT = 60
"""Seconds. Asked to wait longer, we defer the work rather than sit in a slot."""

_GATEWAY_LOST_IT = (502, 504, 520, 524)
"""A gateway passed the request on and heard no proper reply, so the model may have answered it."""
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "LocalProtocolError", "PoolTimeout", "ProxyError")
_NO_MONEY = re.compile(
    r"credit balance|reached your (specified|API usage)|enforced_spend_limit_reached|insufficient_quota"
    r"|billing_hard_limit|key limit exceeded",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"(prompt|input) is too long|context[ _](size|length|window|limit)|too many tokens|maximum number of tokens",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"invalid_prompt|content_filter|content filtering|content_policy|moderation", re.IGNORECASE)
_ABOUT_SCHEMA = re.compile(
    r"response_format|json_schema|output_config\.format|structured output|grammar", re.IGNORECASE
)
_ABOUT_TOOLS = re.compile(r"support tool|tools param|tool choice|tool use", re.IGNORECASE)


class Filtered(NightdeskError):
    """A safety filter turned the request down before any model saw it. It is handled as a model's refusal is."""


class SchemaRefused(SetupError):
    """The service takes no JSON schema for this model."""


def explain(error: "anthropic.APIError | openai.APIError", endpoint: Endpoint) -> NightdeskError | NotBilled:
    """Our error for an SDK's, wrapped in NotBilled if the attempt surely cost nothing."""
    response = getattr(error, "response", None)
    if response is not None:
        fault = explain_status(response.status_code, error.body, endpoint, retry_after(response.headers))
        return fault if response.status_code in _GATEWAY_LOST_IT else NotBilled(fault)
    if type(error.__cause__).__name__ in _NEVER_SENT:
        address = error.request.url.copy_with(path="", query=None)
        return NotBilled(
            Unreachable(f"Cannot reach {address}. Check the network, any proxy, and {_address(endpoint)}.")
        )
    cause = "did not answer in time" if type(error).__name__ == "APITimeoutError" else "cut its reply short"
    return TransientError(f"The model service {cause}. Try again later.")


def explain_status(status: int, body: object, endpoint: Endpoint, wait: float = 0) -> NightdeskError:
    """Our error for an HTTP status and its body. `wait` is what the service asked for, in seconds."""
    said = one_line(scrub(_message_in(body)), 300).rstrip(".")
    if status == 402 or (status in (400, 403, 429) and _NO_MONEY.search(str(body))):
        service = "Anthropic" if endpoint.provider == "anthropic" else f"The provider {endpoint.provider}"
        return Deferred(f"{service} will not bill this account now: {said}. Add credit or raise its spend limit.")
    if status == 413 or (status == 400 and is_too_long(said)):
        return PromptTooLong(said)
    if status in (400, 403) and _FILTERED.search(str(body)):
        return Filtered(said)
    if status < 500 and status not in (408, 409, 429):
        return _setup_error(status, said, endpoint)
    if wait > LONGEST_WAIT:
        return Deferred(f"The model service is rate-limiting us and asks for a wait of {wait:g} s: {said}.")
    kind = Throttled if status in (429, 503, 529) else TransientError
    return kind(f"The model service answered HTTP {status}: {said}. Try again later.", wait)


def not_a_reply(endpoint: Endpoint) -> TransientError:
    return TransientError(f"The model service sent something that is not a message. Check {_address(endpoint)}.")


def is_too_long(message: str) -> bool:
    return bool(_TOO_LONG.search(message))


def _setup_error(status: int, said: str, endpoint: Endpoint) -> SetupError:
    """A request that is turned down for no reason of its own would be turned down for every item."""
    entry = f"under `providers.{endpoint.provider}` in config.yaml"
    if "workspace" in said.lower() and endpoint.settings.kind == "anthropic":
        return SetupError(f"Set ANTHROPIC_WORKSPACE_ID to a workspace that this key may use. Anthropic says: {said}.")
    if status in (401, 403) or "api key" in said.lower():
        key = endpoint.settings.key_variable or f"`key_variable` {entry}"
        return SetupError(f"The model service refused the key (HTTP {status}: {said}). Check {key}.")
    if _ABOUT_SCHEMA.search(said):
        return SchemaRefused(f"{endpoint.name} takes no schema: {said}. Set `takes_schema: false` {entry}.")
    if _ABOUT_TOOLS.search(said):
        return SetupError(f"{endpoint.name} takes no tools: {said}. Set `takes_tools: false` {entry}.")
    if status == 404:
        return SetupError(
            f"The model service does not know {endpoint.name} (HTTP 404: {said}). "
            f"Check lead_model, reader_model and {_address(endpoint)}."
        )
    if "effort" in said:
        return SetupError(
            f"{endpoint.name} refused an effort level: {said}. Set `effort: false` in its entry under `prices`."
        )
    if "max_completion_tokens" in said:
        return SetupError(f"{said}. Set `output_limit` {entry}.")
    return SetupError(
        f"The model service refused the request (HTTP {status}): {said}. "
        f"Check that this account may use {endpoint.name}: `nightdesk doctor --online` tries it at no cost."
    )


def _message_in(body: object) -> str:
    """Services nest their message in different ways, and Gemini wraps it in a list."""
    if isinstance(body, list) and body:
        return _message_in(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        return _message_in(inner)
    return str(body)


def _address(endpoint: Endpoint) -> str:
    """Where the user sets this provider's address."""
    variables = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "ollama": "OLLAMA_HOST"}
    return variables.get(endpoint.provider, f"the address of the provider {endpoint.provider}")
