import json
from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import SetupError
from nightdesk.llm.prices import PRICES, Usage, affordable_output, cost, price_of, worst_case
from nightdesk.llm.providers.messages import read_usage
from nightdesk.settings.schema import UserConfig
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
@pytest.mark.parametrize("fresh", [1_000, 150_000, 300_000])
def test_prices_agree_with_genai_prices(model, fresh):
    provider, _, name = model.rpartition(":")
    written = 200 if name.startswith(("claude", "gpt-6", "gpt-5.6")) else 0  # the others report no cache writes
    theirs = genai_prices.Usage(
        input_tokens=fresh + 300 + written, cache_read_tokens=300, cache_write_tokens=written, output_tokens=70
    )
    provider_id = {"": "anthropic", "gemini": "google"}.get(provider, provider)
    when = datetime(2027, 1, 2, tzinfo=UTC)
    expected = genai_prices.calc_price(theirs, name, provider_id=provider_id, genai_request_timestamp=when)
    ours = Usage(input=fresh, cache_read=300, cache_write=written, output=70)
    assert cost(PRICES[model], ours) == expected.total_price


@pytest.mark.parametrize(
    ("model", "region", "input"),
    [
        ("claude-haiku-4-5-20251001", "", "1"),
        ("bedrock:global.anthropic.claude-sonnet-5-6", "", "2"),
        ("bedrock:eu.anthropic.claude-haiku-4-5-20251001-v1:0", "", "1.1"),
        ("vertex:claude-haiku-4-5@20251001", "global", "1"),
        ("vertex:claude-sonnet-5-6", "europe-west1", "2.2"),
        ("foundry:claude-sonnet-5-6", "", "2"),
        ("openai:gpt-5.4-mini-2026-03-17", "", "0.75"),
        ("ollama:qwen3:8b", "", "0"),
    ],
)
def test_a_model_is_priced_under_each_providers_name_for_it(monkeypatch, model, region, input):
    monkeypatch.setenv("CLOUD_ML_REGION", region)
    assert price_of(model, UserConfig()).input == Decimal(input)


@pytest.mark.parametrize("model", ["openai:gpt-99", "openrouter:vendor/model", "ollama:big:cloud", "claude-new"])
def test_a_hosted_model_with_no_price_is_refused(model):
    with pytest.raises(SetupError, match="No price is known"):
        price_of(model, UserConfig())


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
