"""What a model call costs, exactly."""

import re
from decimal import Decimal

from pydantic import BaseModel

from nightdesk.errors import SetupError
from nightdesk.settings.schema import Price, UserConfig

MILLION = 10**6
CACHE_WRITE, HOUR_CACHE_WRITE, BATCH = Decimal("1.25"), Decimal(2), Decimal("0.5")


def _price(input: str, output: str, cache_read: str, **more: object) -> Price:
    return Price.model_validate({"input": input, "output": output, "cache_read": cache_read, **more})


# List prices of December 2026. Anthropic had not confirmed opus-5-6's, nor sonnet-5-6's cache read.
PRICES = {
    "claude-sonnet-5-6": _price("2", "10", "0.10"),
    "claude-opus-5-6": _price("4", "20", "0.20"),
    "claude-haiku-5-5": _price("0.10", "0.50", "0.01", long_prompt_tokens=100_000, long_prompt_factor=5),
    "claude-sonnet-5-5": _price("2", "10", "0.10"),
    "claude-opus-5-5": _price("4", "20", "0.20"),
    "claude-fable-5-2": _price("8", "40", "0.20"),
    "claude-sonnet-5": _price("2", "10", "0.20"),
    "claude-opus-5": _price("5", "25", "0.50"),
    "claude-haiku-4-5": _price("1", "5", "0.10", effort=False),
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
    prices = PRICES | user.prices
    if price := prices.get(model) or prices.get(re.sub(r"-\d{8}$", "", model)):
        return price
    raise SetupError(
        f"No price is known for the model {model!r}, so it cannot be held to a budget. Give one, in dollars per "
        f"million tokens, in config.yaml under NIGHTDESK_HOME: prices: {{{model}: {{input: 2, output: 10}}}}"
    )


def cost(price: Price, usage: Usage) -> Decimal:
    cache_read = price.input if price.cache_read is None else price.cache_read
    written = usage.cache_write * CACHE_WRITE + usage.hour_cache_write * HOUR_CACHE_WRITE
    total = (usage.input + written) * price.input + usage.cache_read * cache_read + usage.output * price.output
    is_long = price.long_prompt_tokens is not None and usage.prompt > price.long_prompt_tokens
    return total * (price.long_prompt_factor if is_long else 1) / MILLION


def worst_case(price: Price, prompt_tokens: int, max_tokens: int) -> Decimal:
    """The most that a request can cost, at the dearest rate that can apply to its prompt."""
    return max(
        cost(price, Usage(cache_write=prompt_tokens, output=max_tokens)),
        cost(price, Usage(cache_read=prompt_tokens, output=max_tokens)),
    )


def affordable_output(price: Price, prompt_tokens: int, wanted: int, money: Decimal) -> int:
    """The largest `max_tokens`, up to `wanted`, whose worst case fits."""
    prompt, whole = worst_case(price, prompt_tokens, 0), worst_case(price, prompt_tokens, wanted)
    if whole <= money:
        return wanted
    return int(wanted * (money - prompt) / (whole - prompt)) if money > prompt else 0
