from fractions import Fraction
from math import floor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.money import MAX_AMOUNT, Money, about_dollars, currency_choices, share, typed_amount


@pytest.mark.parametrize(
    ("money", "text"),
    [
        (Money(475, "USD"), "$4.75"),
        (Money(500, "JPY"), "¥500"),
        (Money(1250, "KWD"), "KWD1.250"),
        (Money(-5, "EUR"), "-€0.05"),
        (Money(MAX_AMOUNT, "USD"), "$9,999,999,999.99"),
    ],
)
def test_money_is_shown_with_its_currencys_decimals(money, text):
    assert str(money) == text


@settings(derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.integers(0, MAX_AMOUNT), st.integers(0, 10_000))
def test_a_share_is_rounded_half_up(amount, basis_points):
    exact = Fraction(amount * basis_points, 10_000)

    assert share(amount, basis_points) == floor(exact + Fraction(1, 2))


def test_every_currency_has_a_sensible_default_limit():
    assert (about_dollars(50, "USD"), about_dollars(50, "JPY")) == (5000, 7500)
    assert all(about_dollars(1, code) >= 100 for code, _ in currency_choices())


@pytest.mark.parametrize(
    ("text", "currency", "amount"),
    [
        ("5,75", "USD", 575),
        ("244.00", "USD", 24400),
        ("5.75 eur", "EUR", 575),
        ("$5", "CAD", 500),
        ("40.0", "JPY", 40),
        ("1.250", "KWD", 1250),
        ("1,250", "KWD", None),
        ("1.000", "EUR", None),
        ("40.5", "JPY", None),
        ("¥30", "USD", None),
        ("-5", "USD", None),
        ("99999999999", "USD", None),
    ],
)
def test_a_typed_amount_is_read_only_if_it_is_clear(text, currency, amount):
    assert typed_amount(text, currency) == amount


@pytest.mark.parametrize("amount", [5, 1500, 123_456_789])
def test_any_amount_that_till_shows_can_be_pasted_back(amount):
    for currency, _ in currency_choices():
        assert typed_amount(str(Money(amount, currency)), currency) == amount
