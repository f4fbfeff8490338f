"""Stripe counts in ISO 4217's minor units, as Till does, but for the cases here."""

from core.money import decimals


def to_stripe(amount: int, currency: str) -> int:
    return amount * _scale(currency)


def from_stripe(amount: int, currency: str) -> int:
    return amount // _scale(currency)


def can_be_charged(amount: int, currency: str) -> bool:
    """With three decimals, the last must be zero. Till never rounds what a customer pays."""
    return decimals(currency) < 3 or amount % 10 == 0


def _scale(currency: str) -> int:
    """The króna has no decimals, yet Stripe still writes two."""
    return 100 if currency.upper() == "ISK" else 1
