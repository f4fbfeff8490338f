"""Why Adyen refused, as one of Till's decline codes.

A reader gives an ErrorCondition, which Adyen keeps stable, and words that it may change. The
condition therefore decides whether the card was judged at all, and the words only refine the code.
"""

import re

from acquirers import declines
from acquirers.protocol import Card, Declined

BY_CONDITION = {
    "Aborted": "customer_cancelled",
    "Cancel": "customer_cancelled",
    "Busy": "reader_busy",
    "DeviceOut": "reader_failed",
    "InsertedCard": "reader_failed",
    "LoggedOut": "reader_failed",
    "MessageFormat": "reader_failed",
    "NotAllowed": "reader_failed",
    "NotFound": "reader_failed",
    "UnavailableDevice": "reader_failed",
    "UnavailableService": "reader_failed",
    "UnreachableHost": "issuer_unavailable",
    "InvalidCard": "invalid_token",
    "PaymentRestriction": "not_permitted",
    "Refusal": declines.GENERIC,
    "WrongPIN": "incorrect_pin",
}
# Under these conditions the words are about the card. Under the others, they may be left over from
# the issuer's answer to a payment that the reader then gave up.
ABOUT_THE_CARD = ("Refusal", "InvalidCard")

# A reason comes as a constant (CARD_EXPIRED) or as a sentence (228 Card expired). Both are here in
# the form that `words_of` gives. Any other reason, such as an invalid amount or suspected fraud,
# says nothing that the shop can act on.
_REASONS = {
    "insufficient_funds": ["not_enough_balance"],
    "limit_exceeded": ["withdrawal_amount_exceeded", "withdrawal_count_exceeded"],
    "expired_card": ["card_expired", "expired_card"],
    "card_closed": ["block_card", "blocked_card", "card_blocked"],
    "invalid_token": ["invalid_card", "invalid_card_number"],
    "incorrect_pin": ["invalid_pin", "invalid_online_pin"],
    "authentication_required": [
        *("pin_required", "card_requires_online_pin", "mobile_pin_required"),
        *("authentication_required", "contactless_fallback"),
    ],
    "not_permitted": [
        *("transaction_not_permitted", "not_supported", "restricted_card", "revocation_of_auth"),
        *("pin_tries_exceeded", "online_pin_tries_exceeded"),  # Another PIN cannot help.
    ],
    "issuer_unavailable": ["issuer_unavailable", "acquirer_error"],
}
BY_REASON = {reason: code for code, reasons in _REASONS.items() for reason in reasons}
LONGEST_RAW_CODE = 64


def words_of(text: object) -> str:
    """Adyen's words as one that Till may store: no digits, and so no part of a card or expiry."""
    words = re.findall("[a-z]+", text.lower()) if isinstance(text, str) else []
    return "_".join(words)[:LONGEST_RAW_CODE]


def of_reader(condition: str, reasons: list[str], card: Card) -> Declined:
    """`reasons` are in the form of `words_of`, and the most exact comes first."""
    known = [BY_REASON[each] for each in reasons if each in BY_REASON]
    code = BY_CONDITION.get(condition, declines.GENERIC)
    if known and condition in ABOUT_THE_CARD:
        code = known[0]
    elif "contactless_fallback" in reasons:  # The customer left when asked to insert the card.
        code = BY_REASON["contactless_fallback"]
    raw_code = ":".join([condition, *reasons[:1]])[:LONGEST_RAW_CODE]
    return Declined(code=code, raw_code=raw_code, card=card)


def of_modification(reason: str) -> Declined:
    """`reason` is in the form of `words_of`."""
    return Declined(code=BY_REASON.get(reason, declines.GENERIC), raw_code=reason)
