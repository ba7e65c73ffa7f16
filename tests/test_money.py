from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.money import dollars, parse_dollars


@pytest.mark.parametrize("written", ["$5.00", "5.00", "$5", " $ 5 ", "5$", "5 USD", "USD 5", "US$5", "5 dollars"])
def test_ways_to_write_five_dollars(written):
    assert parse_dollars(written) == 5


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("0,50", "decimal comma"),
        ("0,500", "decimal comma"),
        ("1.000,50", "decimal comma"),
        ("€5", "US dollars"),
        ("5 EUR", "US dollars"),
        ("C$5", "US dollars"),
        ("-1", "negative"),
        ("1e3", "not an amount"),
        ("NaN", "not an amount"),
        ("1.2.3", "not a number"),
        ("", "no amount"),
    ],
)
def test_what_would_be_a_guess_is_refused(written, cause):
    with pytest.raises(ValueError, match=cause):
        parse_dollars(written)


@given(st.decimals(0, 10**9, places=2))
def test_an_amount_reads_back_as_written(amount):
    assert parse_dollars(dollars(amount)) == parse_dollars(f"${amount:,}") == amount


@given(st.integers(0, 999), st.integers(0, 99))
def test_a_decimal_comma_is_never_dropped(whole, cents):
    with pytest.raises(ValueError, match="decimal comma"):
        parse_dollars(f"{whole},{cents:02d}")


@pytest.mark.parametrize(("amount", "shown"), [("0", "$0.00"), ("0.0042", "$0.0042"), ("0.00001", "$0.0001")])
def test_a_small_cost_never_reads_as_free(amount, shown):
    assert dollars(Decimal(amount)) == shown
