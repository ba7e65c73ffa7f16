import json
from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.llm.prices import PRICES, Usage, affordable_output, cost, worst_case
from nightdesk.llm.replies import read_usage
from tests.support.shared_data import DATA, needs_data

HAIKU = PRICES["claude-haiku-5-5"]
prices = st.sampled_from(list(PRICES.values()))


def test_every_token_costs_five_times_more_past_the_tier():
    assert cost(HAIKU, Usage(input=60_000, cache_read=40_000, output=1000)) == Decimal("0.0069")
    assert cost(HAIKU, Usage(input=60_000, cache_read=40_001, output=1000)) == Decimal("0.03450005")


def test_both_kinds_of_cache_write_and_null_fields_are_read():
    split = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 10}
    usage = {"input_tokens": 1, "output_tokens": 2, "cache_creation_input_tokens": 110, "cache_creation": split}
    read = read_usage({"usage": usage | {"cache_read_input_tokens": None}})
    assert cost(PRICES["claude-sonnet-5-6"], read) == Decimal("0.000312")
    assert read_usage({"usage": None}) is read_usage({"usage": usage | {"output_tokens": -5}}) is None


@pytest.mark.parametrize("model", [name for name in PRICES if not name.endswith("5-6")])
@pytest.mark.parametrize("fresh", [1_000, 150_000])
def test_prices_agree_with_genai_prices(model, fresh):
    theirs = genai_prices.Usage(
        input_tokens=fresh + 500, cache_read_tokens=300, cache_write_tokens=200, output_tokens=70
    )
    when = datetime(2026, 12, 25, tzinfo=UTC)
    expected = genai_prices.calc_price(theirs, model, provider_id="anthropic", genai_request_timestamp=when)
    assert cost(PRICES[model], Usage(input=fresh, cache_read=300, cache_write=200, output=70)) == expected.total_price


@given(prices, st.lists(st.integers(0, 60_000), min_size=4, max_size=4), st.integers(0, 60_000))
def test_no_usage_costs_more_than_its_worst_case(price, counts, slack):
    usage = Usage(**dict(zip(["input", "cache_read", "cache_write", "output"], counts, strict=True)))
    assert cost(price, usage) <= worst_case(price, usage.prompt + slack, usage.output)


@given(prices, st.integers(0, 200_000), st.decimals(0, 1, places=6))
def test_the_affordable_output_fits(price, prompt, money):
    tokens = affordable_output(price, prompt, 8000, money)
    assert tokens == 0 or worst_case(price, prompt, tokens) <= money
    assert tokens == 8000 or worst_case(price, prompt, tokens + 1) > money


@needs_data
def test_recorded_usage_is_read():
    recorded = json.loads((DATA / "recorded/anthropic/cache_write.json").read_text())
    assert read_usage(recorded) == Usage(input=10, output=4, cache_write=7351)
