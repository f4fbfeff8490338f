"""What Stripe says of a test card: its details, its declines, and what it may be charged."""

import secrets

from sandbox.bank import cards
from sandbox.bank.processors import clock
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe.wire import member

HOLD_SECONDS = {"card": 7 * 86400, "card_present": 2 * 86400}
ONLINE_OVERCAPTURE_PERCENT = 20
# On a reader in the United States, a capture may exceed its hold by half, or by this if it is more.
READER_LEEWAY = 5000
DECLINE_CODES = {
    "authentication_required": "online_or_offline_pin_required",
    "card_closed": "invalid_account",
    "invalid_token": "invalid_account",
}
# The test numbers that Stripe's documentation gives for a simulated reader.
TOKENS_BY_NUMBER = {
    "4242424242424242": "tok_visa",
    "5555555555554444": "tok_mastercard",
    "4506445006931933": "tok_interac",
    "4000000000009995": "tok_declined",
    "4000000000009979": "tok_stolen",
}


def decline_code(intent: Document, token: str, *, method: str) -> str | None:
    """Why the card cannot pay this intent, if it cannot."""
    card = cards.behaviour(token)
    if method not in intent["payment_method_types"]:
        return "card_not_supported"
    if method == "interac_present" and intent["capture_method"] == "manual":
        return "card_not_supported"  # Interac cannot hold money.
    if card.has_half:  # Stripe's readers approve all or nothing.
        return "insufficient_funds"
    if card.decline_code == "authentication_required" and method == "card":
        return card.decline_code
    if card.decline_code and card.declines == "authorize":
        return DECLINE_CODES.get(card.decline_code, card.decline_code)
    return None


def card_error(code: str) -> Document:
    return {
        "type": "card_error",
        "code": "card_declined",
        "decline_code": code,
        "message": "Your card was declined.",
    }


def describe(token: str, *, method: str) -> Document:
    """The part of a payment method that a charge repeats."""
    face = cards.face(token)
    card = {
        "brand": face.brand,
        "country": "CA" if face.brand == "interac" else "US",
        "exp_month": face.expiry_month,
        "exp_year": face.expiry_year,
        "fingerprint": face.fingerprint,
        "funding": "debit" if face.brand == "interac" else "credit",
        "last4": face.last4,
    }
    if method != "card":
        card |= {"cardholder_name": face.holder, "read_method": "contactless_emv"}
    return card


def most_capturable(intent: Document, *, method: str) -> int:
    amount: int = intent["amount"]
    was_asked_for_tip = "amount" in intent["amount_details"]["tip"]  # A sale is tipped one way.
    if method == "card_present" and intent["currency"] == "usd" and not was_asked_for_tip:
        return amount + max(amount // 2, READER_LEEWAY)
    if method == "card" and _is_requested(intent, "card", "request_overcapture"):
        return amount * (100 + ONLINE_OVERCAPTURE_PERCENT) // 100
    return amount


def can_increment(intent: Document, *, method: str) -> bool:
    option = "request_incremental_authorization" + ("" if method == "card" else "_support")
    return _is_requested(intent, method, option)


def method_details(intent: Document, token: str, *, method: str, is_approved: bool) -> Document:
    card = describe(token, method=method)
    code = f"{secrets.randbelow(10**6):06}" if is_approved else None
    most, increments = most_capturable(intent, method=method), can_increment(intent, method=method)
    if is_approved and method in HOLD_SECONDS:
        card["amount_authorized"] = intent["amount"]
        card["capture_before"] = clock.now() + HOLD_SECONDS[method]
    if method == "card":
        card["authorization_code"] = code
        card["incremental_authorization"] = {"status": _availability(increments)}
        card["overcapture"] = {
            "status": _availability(most > intent["amount"]),
            "maximum_amount_capturable": most,
        }
    else:
        face = cards.face(token)
        card["receipt"] = {
            "application_preferred_name": face.brand.upper(),
            "authorization_code": code,
            "dedicated_file_name": face.application_id,
        }
    if method == "card_present":
        card["incremental_authorization_supported"] = increments
        card["overcapture_supported"] = most > intent["amount"]
    return {"type": method, method: card}


def _is_requested(intent: Document, method: str, option: str) -> bool:
    return member(intent, "payment_method_options", method, option) in ("if_available", True)


def _availability(is_available: bool) -> str:
    return "available" if is_available else "unavailable"
