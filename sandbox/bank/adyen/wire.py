"""How Adyen writes references, amounts, times and errors."""

import secrets
import string
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from iso4217 import Currency

from sandbox.bank.processors import clock
from sandbox.bank.processors.records import Document

ZONE = ZoneInfo("Europe/Amsterdam")
# Where Adyen's minor units are not those of ISO 4217.
DECIMALS = {"CLP": 2, "CVE": 0, "IDR": 0, "ISK": 2}
ERROR_TYPES = {401: "security", 403: "security", 503: "internal"}
BRANDS = {"mastercard": "mc", "interac": "interac_card"}


class Refused(Exception):
    """A refusal of the HTTP request itself, as the Checkout and Disputes APIs word it."""

    def __init__(self, status: int, code: str, message: str) -> None:
        self.status, self.code, self.message = status, code, message

    def service_error(self) -> Document:
        kind = ERROR_TYPES.get(self.status, "validation")
        error = {"status": self.status, "errorCode": self.code, "message": self.message}
        return error | {"errorType": kind}

    def problem(self) -> Document:
        """As the cloud device API words it."""
        return {"status": self.status, "errorCode": f"00_{self.status}", "title": self.message}


def required(body: Document, name: str, kind: type = str) -> Any:
    value = body.get(name)
    if type(value) is not kind or value == "":
        raise Refused(422, "702", f"Required field '{name}' is not provided.")
    return value


def new_psp_reference() -> str:
    """Sixteen characters. It begins with a letter, so that none can pass for a card number."""
    rest = (secrets.choice(string.ascii_uppercase + string.digits) for _ in range(15))
    return secrets.choice(string.ascii_uppercase) + "".join(rest)


def decimals(currency: str) -> int:
    """Raises ValueError for an unknown currency."""
    return DECIMALS.get(currency, Currency(currency).exponent or 0)


def to_major(amount: int, currency: str) -> Decimal:
    return Decimal(amount).scaleb(-decimals(currency))


def to_minor(amount: Decimal | int, currency: str) -> int:
    """Raises ValueError if the currency cannot express the amount."""
    minor = Decimal(amount).scaleb(decimals(currency))
    if minor != int(minor):
        raise ValueError(f"{amount} has too many decimals for {currency}.")
    return int(minor)


def terminal_time() -> str:
    moment = datetime.fromtimestamp(clock.now(), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_time(seconds: int | None = None) -> datetime:
    """In the zone of webhooks and reports, to the second."""
    return datetime.fromtimestamp(seconds or clock.now(), ZONE)
