"""The token picks the behaviour. Anything after `__` makes it another card."""

import hashlib
import zlib
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    brand: str = "visa"
    decline_code: str | None = None
    declines: str = "authorize"
    has_half: bool = False
    delay_seconds: float = 0
    loses_reply_to: str | None = None
    first_hold_is_late: bool = False
    settles: str = "in_full"


BEHAVIOURS = {
    "tok_visa": Behaviour(),
    "tok_mastercard": Behaviour(brand="mastercard"),
    "tok_declined": Behaviour(decline_code="insufficient_funds"),
    "tok_stolen": Behaviour(decline_code="stolen_card"),
    "tok_needs_pin": Behaviour(decline_code="authentication_required"),
    "tok_partial": Behaviour(has_half=True),
    "tok_no_increment": Behaviour(decline_code="insufficient_funds", declines="increment"),
    "tok_refund_declined": Behaviour(decline_code="card_closed", declines="refund"),
    "tok_slow": Behaviour(delay_seconds=1),
    "tok_lost_hold": Behaviour(loses_reply_to="authorize"),
    "tok_lost_capture": Behaviour(loses_reply_to="capture"),
    "tok_lost_refund": Behaviour(loses_reply_to="refund"),
    "tok_late_hold": Behaviour(first_hold_is_late=True),
    "tok_settle_rejected": Behaviour(settles="rejected"),
    "tok_settle_missing": Behaviour(settles="missing"),
    "tok_settle_short": Behaviour(settles="short"),
    "tok_chargeback": Behaviour(settles="charged_back"),
}
UNKNOWN = Behaviour(decline_code="invalid_token")
INTERAC = Behaviour(brand="interac")
"""`tok_interac`, a debit card that is charged at once and cannot be held. It is for readers."""
TROUBLED = Behaviour(settles="for_now", loses_reply_to="refund")
"""`tok_troubled`, whose line the bank keeps for `second_thoughts`. It is for the drill."""
SPECIAL = {"tok_interac": INTERAC, "tok_troubled": TROUBLED}
# A brand's first six digits, and the id of its application on a chip.
BRANDS = {
    "visa": ("411111", "A0000000031010"),
    "mastercard": ("541333", "A0000000041010"),
    "interac": ("450644", "A0000002771010"),
}


@dataclass(frozen=True, kw_only=True)
class Face:
    """What a reader learns from a card."""

    brand: str
    first6: str
    last4: str
    application_id: str
    fingerprint: str
    expiry_month: int = 12
    expiry_year: int = 2039
    holder: str = "SANDBOX/CARDHOLDER"


def behaviour(token: str) -> Behaviour:
    kind = token.partition("__")[0]
    return BEHAVIOURS.get(kind) or SPECIAL.get(kind, UNKNOWN)


def face(token: str) -> Face:
    brand = behaviour(token).brand
    return Face(
        brand=brand,
        first6=BRANDS[brand][0],
        last4=_last4(token),
        application_id=BRANDS[brand][1],
        fingerprint=hashlib.sha256(token.encode()).hexdigest()[:16],
    )


def describe(token: str) -> dict[str, str]:
    if behaviour(token) is UNKNOWN:
        return {}
    return {"brand": behaviour(token).brand, "last4": _last4(token)}


def _last4(token: str) -> str:
    return f"{zlib.crc32(token.encode()) % 10_000:04}"
