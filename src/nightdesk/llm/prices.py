"""What a model call costs, exactly."""

import os
import re
from decimal import Decimal

from pydantic import BaseModel

from nightdesk.errors import SetupError
from nightdesk.money import ZERO
from nightdesk.settings.providers import Endpoint, find_endpoint
from nightdesk.settings.schema import Price, UserConfig

MILLION = 10**6
CACHE_WRITE, HOUR_CACHE_WRITE, BATCH = Decimal("1.25"), Decimal(2), Decimal("0.5")
REGIONAL = Decimal("1.1")
"""The premium for inference that is kept within one region."""

_FREE = Price(input=ZERO, output=ZERO)
_DATE = re.compile(r"[-@]\d{4}-?\d{2}-?\d{2}$")
_BEDROCK_ID = re.compile(r"(?:[\w-]+\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?")


def _price(input: str, output: str, cache_read: str, **more: object) -> Price:
    return Price.model_validate({"input": input, "output": output, "cache_read": cache_read, **more})


def _tiered(input: str, output: str, cache_read: str, past: int = 272_000) -> Price:
    """A price that doubles for input, and rises by half for output, once the prompt is long."""
    tier = {"long_prompt_tokens": past, "long_prompt_factor": 2, "long_prompt_output_factor": "1.5"}
    return _price(input, output, cache_read, **tier)


# List prices of December 2026. Anthropic had not confirmed opus-5-6's, nor sonnet-5-6's cache read.
PRICES = {
    "claude-sonnet-5-6": _price("2", "10", "0.10"),
    "claude-opus-5-6": _price("4", "20", "0.20"),
    "claude-haiku-5-5": _price("0.10", "0.50", "0.01", long_prompt_tokens=100_000, long_prompt_factor=5),
    "claude-sonnet-5-5": _price("2", "10", "0.10"),
    "claude-opus-5-5": _price("4", "20", "0.20"),
    "claude-fable-5-2": _price("8", "40", "0.20"),
    "claude-fable-5-1": _price("10", "50", "0.25"),
    "claude-fable-5": _price("10", "50", "1"),
    "claude-sonnet-5": _price("2", "10", "0.20"),
    "claude-opus-5": _price("5", "25", "0.50"),
    "claude-opus-4-8": _price("5", "25", "0.50"),
    "claude-opus-4-7": _price("5", "25", "0.50"),
    "claude-opus-4-6": _price("5", "25", "0.50"),
    "claude-sonnet-4-6": _price("3", "15", "0.30"),
    "claude-haiku-4-5": _price("1", "5", "0.10", effort=False),
    "openai:gpt-6.3-astra": _tiered("8", "40", "0.40"),
    "openai:gpt-6.2-astra": _tiered("8", "40", "0.40"),
    "openai:gpt-6.2-sol": _tiered("2", "10", "0.10"),
    "openai:gpt-6.1-sol": _tiered("2", "10", "0.10"),
    "openai:gpt-6.1-terra": _tiered("1", "5", "0.05"),
    "openai:gpt-6-astra": _tiered("10", "50", "1"),
    "openai:gpt-6-sol": _tiered("2", "10", "0.20"),
    "openai:gpt-6-luna": _tiered("0.10", "0.50", "0.01"),
    "openai:gpt-5.6-sol": _tiered("5", "30", "0.50"),
    "openai:gpt-5.6-terra": _tiered("2", "12", "0.20"),
    "openai:gpt-5.6-luna": _tiered("0.20", "1.20", "0.02"),
    "openai:gpt-5.5": _tiered("5", "30", "0.50"),
    "openai:gpt-5.4": _tiered("2.50", "15", "0.25"),
    "openai:gpt-5.4-mini": _price("0.75", "4.50", "0.075"),
    "openai:gpt-5.4-nano": _price("0.20", "1.25", "0.02"),
    "openai:gpt-5": _price("1.25", "10", "0.125"),
    "openai:gpt-5-mini": _price("0.25", "2", "0.025"),
    "openai:gpt-4.1": _price("2", "8", "0.50", effort=False),
    "openai:gpt-4.1-mini": _price("0.40", "1.60", "0.10", effort=False),
    "openai:gpt-4o-mini": _price("0.15", "0.60", "0.075", effort=False, context=128_000),
    "gemini:gemini-3.8-flash": _price("1.50", "7.50", "0.15"),  # from January 2027; half of that until then
    "gemini:gemini-3.5-flash": _price("1.50", "9", "0.15"),
    "gemini:gemini-3.5-flash-lite": _price("0.30", "2.50", "0.03"),
    "gemini:gemini-3.1-pro-preview": _tiered("2", "12", "0.20", past=200_000),
}


class Usage(BaseModel):
    """Tokens as the API bills them: `input` leaves out what was read from or written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.hour_cache_write


def price_of(model: str, user: UserConfig) -> Price:
    """The user's price for a model, else its list price. A model with neither is refused, unless it is free."""
    endpoint = find_endpoint(model, user, {})
    factor = endpoint.settings.price_factor
    if own := user.prices.get(model) or user.prices.get(_DATE.sub("", model)):
        return _times(own, factor)
    is_hosted_by_ollama = endpoint.model.endswith((":cloud", "-cloud"))
    if endpoint.settings.free and not is_hosted_by_ollama:
        return _FREE
    if listed := PRICES.get(_listed_name(endpoint)):
        return _times(listed, max(factor, REGIONAL) if _is_regional(endpoint) else factor)
    raise SetupError(
        f"No price is known for the model {model!r}, so it cannot be held to a budget. Give one, in dollars per "
        f'million tokens, in config.yaml under NIGHTDESK_HOME: prices: {{"{model}": {{input: 2, output: 10}}}}'
    )


def _listed_name(endpoint: Endpoint) -> str:
    """The model's name in `PRICES`, without the marks that clouds and snapshots add to it."""
    model = endpoint.model
    if bedrock_id := _BEDROCK_ID.fullmatch(model):
        model = bedrock_id[1]
    model = _DATE.sub("", model)
    if endpoint.settings.kind == "openai-compatible":
        return f"{endpoint.provider}:{model}"
    return f"openai:{model}" if endpoint.settings.kind == "openai" else model


def _is_regional(endpoint: Endpoint) -> bool:
    if endpoint.settings.kind == "bedrock":
        return not endpoint.model.startswith("global.")
    return endpoint.settings.kind == "vertex" and os.environ.get("CLOUD_ML_REGION") != "global"


def _times(price: Price, factor: Decimal) -> Price:
    cache_read = None if price.cache_read is None else price.cache_read * factor
    rates = {"input": price.input * factor, "output": price.output * factor, "cache_read": cache_read}
    return price.model_copy(update=rates)


def cost(price: Price, usage: Usage) -> Decimal:
    cache_read = price.input if price.cache_read is None else price.cache_read
    written = usage.cache_write * CACHE_WRITE + usage.hour_cache_write * HOUR_CACHE_WRITE
    prompt = (usage.input + written) * price.input + usage.cache_read * cache_read
    output = usage.output * price.output
    if price.long_prompt_tokens is not None and usage.prompt > price.long_prompt_tokens:
        prompt *= price.long_prompt_factor
        output *= price.long_prompt_output_factor or price.long_prompt_factor
    return (prompt + output) / MILLION


def worst_case(price: Price, prompt_tokens: int, max_tokens: int) -> Decimal:
    """The most that a request can cost, at the dearest rate that can apply to it.

    That includes the regional premium, which an account's own settings can turn on unseen.
    """
    written = cost(price, Usage(cache_write=prompt_tokens, output=max_tokens))
    read = cost(price, Usage(cache_read=prompt_tokens, output=max_tokens))
    return max(written, read) * REGIONAL


def affordable_output(price: Price, prompt_tokens: int, wanted: int, money: Decimal) -> int:
    """The largest `max_tokens`, up to `wanted`, whose worst case fits."""
    prompt, whole = worst_case(price, prompt_tokens, 0), worst_case(price, prompt_tokens, wanted)
    if whole <= money:
        return wanted
    return int(wanted * (money - prompt) / (whole - prompt)) if money > prompt else 0
