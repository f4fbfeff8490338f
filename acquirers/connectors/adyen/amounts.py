"""Adyen writes money in two ways: major units for readers, and minor units everywhere else.

Its minor units are those of ISO 4217, as Till's are, but for four currencies.
"""

from decimal import Decimal
from typing import Any

from acquirers.protocol import plain
from core.money import MAX_AMOUNT, Money, decimals

OWN_DECIMALS = {"CLP": 2, "CVE": 0, "IDR": 0, "ISK": 2}
MOST_ON_A_READER = 99_999_999  # In major units.


def to_major(amount: int, currency: str) -> Decimal:
    return Decimal(amount).scaleb(-decimals(currency))


def from_major(value: object, currency: str) -> int | None:
    """None unless it is a number, and a whole number of Till's minor units."""
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        return None
    if not 0 <= value <= to_major(MAX_AMOUNT, currency):
        return None
    # Arithmetic rounds to 28 digits, and only a comparison is exact.
    amount = int(Decimal(value).scaleb(decimals(currency)))
    return amount if to_major(amount, currency) == value else None


def can_be_charged(amount: int, currency: str) -> bool:
    """Adyen has no part of a rupiah, and Till never rounds what a customer pays."""
    return to_major(amount, currency).scaleb(_decimals(currency)) % 1 == 0


def to_adyen(amount: int, currency: str) -> dict[str, Any]:
    value = to_major(amount, currency).scaleb(_decimals(currency))
    return {"currency": currency, "value": int(value)}


def from_adyen(document: object) -> Money | None:
    match document:
        case {"currency": str(currency), "value": int(value)} if plain(currency, "[A-Z]{3}"):
            amount = from_major(Decimal(value).scaleb(-_decimals(currency)), currency)
            return None if amount is None else Money(amount, currency)
    return None


def _decimals(currency: str) -> int:
    return OWN_DECIMALS.get(currency, decimals(currency))
