"""Money is an integer of minor units plus a currency. There are no floats."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from string import ascii_uppercase

from babel.numbers import format_currency, get_currency_symbol
from iso4217 import Currency

# Twelve digits, the most that a card network's amount field carries.
MAX_AMOUNT = 999_999_999_999
BASIS_POINTS = 10_000

# The currencies that a store may take, by the order of magnitude of what a US dollar buys. The
# figure only scales default limits; nothing is ever converted with it.
_BY_UNITS_PER_DOLLAR = {
    "0.3": "BHD KWD OMR",
    "1": "CHF EUR GBP JOD USD",
    "1.5": "AUD CAD NZD SGD",
    "4": "AED ILS MYR PEN PLN QAR RON SAR TND",
    "7": "BRL CNY DKK HKD",
    "10": "MAD NOK SEK",
    "20": "CZK MXN ZAR",
    "40": "EGP THB TRY TWD UAH UYU",
    "80": "INR PHP",
    "150": "ISK JPY KES",
    "350": "HUF PKR",
    "1500": "ARS CLP KRW NGN",
    "4000": "COP",
    "20000": "IDR VND",
}
_UNITS_PER_DOLLAR = {
    code: Decimal(units) for units, codes in _BY_UNITS_PER_DOLLAR.items() for code in codes.split()
}


def currency_choices() -> list[tuple[str, str]]:
    return [(code, code) for code in sorted(_UNITS_PER_DOLLAR)]


@cache
def decimals(currency: str) -> int:
    """ISO 4217's figure, which card networks use. Locale data disagrees with it for some."""
    try:
        return Currency(currency).exponent or 0
    except ValueError:  # A bank's statement may be in one that has been withdrawn, such as DEM.
        return 0 if currency in ("BEF", "ESP", "ITL", "LUF", "PTE", "TRL") else 2


def about_dollars(dollars: int, currency: str) -> int:
    """Minor units worth roughly this many US dollars."""
    return int((dollars * _UNITS_PER_DOLLAR[currency]).scaleb(decimals(currency)))


def share(amount: int, basis_points: int) -> int:
    """That share of a non-negative amount, rounded half up."""
    return (amount * basis_points + BASIS_POINTS // 2) // BASIS_POINTS


@dataclass(frozen=True)
class Money:
    amount: int
    currency: str

    def __str__(self) -> str:
        places = decimals(self.currency)
        return format_currency(
            Decimal(self.amount).scaleb(-places),
            self.currency,
            format=f"¤#,##0.{'0' * places}".rstrip("."),
            locale="en_US",
            currency_digits=False,
        )


def typed_amount(text: str, currency: str) -> int | None:
    """Minor units, from an amount as a person types or pastes it: 5.75, 5,75 or $1,234.50.

    None if it is unclear, too large, or marked as another currency.
    """
    symbol, places = get_currency_symbol(currency, "en_US"), decimals(currency)
    signs = f"{currency}|{re.escape(symbol)}|{re.escape(symbol.lstrip(ascii_uppercase))}"
    number = re.sub(f"^(?:{signs})|(?:{signs})$", "", text.strip().upper()).strip()
    if re.fullmatch(r"[0-9]{1,3}([.\s][0-9]{3})+,[0-9]+", number):  # As in 1.238,13.
        number = re.sub(r"[.\s]", "", number)
    elif re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", number):
        # With three decimals, 1,250 could be either.
        is_unclear = places == 3 and number.count(",") == 1 and "." not in number
        number = "" if is_unclear else number.replace(",", "")
    match = re.fullmatch(r"([0-9]{1,12})(?:[.,]([0-9]{1,3}))?", number)
    fraction = (match and match[2]) or ""
    # Elsewhere, 1.000 is a thousand.
    if not match or len(fraction.rstrip("0")) > places or len(fraction) > max(places, 2):
        return None
    amount = int(match[1] + fraction.ljust(places, "0")[:places])
    return amount if amount <= MAX_AMOUNT else None
