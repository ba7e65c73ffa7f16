"""Sorts the Messages API's errors by what should happen next."""

import re

import anthropic

from nightdesk.errors import Deferred, NightdeskError, PromptTooLong, SetupError, Throttled, TransientError, Unreachable
from nightdesk.ledger.run_budget import NotBilled
from nightdesk.net.headers import retry_after
from nightdesk.secrets import scrub
from nightdesk.text import one_line

LONGEST_WAIT = 60
"""Seconds. Asked to wait longer, we defer the work rather than sit in a slot."""

_GATEWAY_LOST_IT = (502, 504, 520, 524)
"""A gateway passed the request on and heard no proper reply, so the model may have answered it."""
_NO_MONEY = re.compile(r"credit balance|reached your (specified|API usage)|enforced_spend_limit_reached", re.IGNORECASE)
_TOO_LONG = re.compile(r"prompt is too long|context (size|length|window|limit)|too many tokens", re.IGNORECASE)


def explain(error: anthropic.APIError, model: str) -> NightdeskError | NotBilled:
    """Our error for the SDK's, wrapped in NotBilled if the attempt surely cost nothing."""
    if isinstance(error, anthropic.APIStatusError):
        refusal = _refusal(error, model)
        return refusal if error.status_code in _GATEWAY_LOST_IT else NotBilled(refusal)
    if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "LocalProtocolError", "PoolTimeout"):
        address = error.request.url.copy_with(path="", query=None)
        return NotBilled(Unreachable(f"Cannot reach {address}. Check the network and ANTHROPIC_BASE_URL."))
    cause = "did not answer in time" if isinstance(error, anthropic.APITimeoutError) else "cut its reply short"
    return TransientError(f"The model service {cause}. Try again later.")


def is_too_long(message: str) -> bool:
    return bool(_TOO_LONG.search(message))


def _refusal(error: anthropic.APIStatusError, model: str) -> NightdeskError:
    status, body = error.status_code, error.body
    detail = body.get("error") if isinstance(body, dict) else None
    said = one_line(scrub(str(detail.get("message") if isinstance(detail, dict) else body)), 300).rstrip(".")
    if status == 402 or (status in (400, 429) and _NO_MONEY.search(str(body))):
        return Deferred(f"Anthropic will not bill this account now: {said}. Add credit or raise its spend limit.")
    if status == 413 or (status == 400 and is_too_long(said)):
        return PromptTooLong(said)
    if status in (401, 403):
        return SetupError(f"The model service refused the key (HTTP {status}: {said}). Check ANTHROPIC_API_KEY.")
    if status == 404:
        return SetupError(
            f"The model service does not know {model} (HTTP 404: {said}). "
            "Check lead_model, reader_model and ANTHROPIC_BASE_URL."
        )
    if status == 400 and "effort" in said:
        return SetupError(f"{model} refused an effort level: {said}. Set `effort: false` in its entry under `prices`.")
    if status not in (408, 409, 429) and status < 500:
        return NightdeskError(f"The model service refused the request (HTTP {status}): {said}.")
    wait = retry_after(error.response.headers)
    if wait > LONGEST_WAIT:
        return Deferred(f"The model service is rate-limiting us and asks for a wait of {wait:g} s: {said}.")
    kind = Throttled if status in (429, 529) else TransientError
    return kind(f"The model service answered HTTP {status}: {said}. Try again later.", wait)
