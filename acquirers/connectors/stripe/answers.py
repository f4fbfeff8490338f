"""What Stripe's intents, refunds and errors prove about a call."""

from dataclasses import replace
from typing import Any

import stripe

from acquirers import declines
from acquirers.connectors.stripe.amounts import from_stripe, to_stripe
from acquirers.connectors.stripe.client import Unreachable
from acquirers.protocol import (
    NEVER_SEEN,
    Answer,
    Approved,
    Call,
    CallType,
    Card,
    Declined,
    NotSent,
    Unknown,
    plain,
)

Document = dict[str, Any]

KEY_FIELD = "till_key"
"""In the metadata of what Till creates. It outlasts the idempotency key."""
FAILED_REFUND = ("failed", "canceled")
# On a reader, a capture may exceed its hold by half, or by this many US cents if that is more.
READER_LEEWAY = 5000
ABORTED = "aborted"
"""Till's own raw code for a checkout that it has called off."""
ENTRY_MODES = {
    "contact_emv": "chip",
    "contactless_emv": "contactless",
    "contactless_magstripe_mode": "contactless",
    "magnetic_stripe_fallback": "swipe",
    "magnetic_stripe_track2": "swipe",
}

_THEIRS_BY_OURS = {
    "authentication_required": "authentication_required offline_pin_required "
    "online_or_offline_pin_required authentication_not_handled "
    "mobile_device_authentication_required",
    "card_closed": "invalid_account new_account_information_available",
    "expired_card": "expired_card expired_or_canceled_card",
    "hold_released": "canceled charge_expired_for_capture",
    "incorrect_pin": "incorrect_pin invalid_pin",
    "insufficient_funds": "insufficient_funds",
    "invalid_token": "incorrect_number invalid_number resource_missing",
    "issuer_unavailable": "issuer_not_available processing_error reenter_transaction "
    "try_again_later",
    "limit_exceeded": "amount_too_large card_velocity_exceeded withdrawal_count_limit_exceeded",
    "lost_card": "lost_card",
    "not_permitted": "card_not_supported currency_not_supported do_not_try_again fraudulent "
    "merchant_blacklist not_permitted pickup_card pin_try_exceeded restricted_card "
    "revocation_of_all_authorizations revocation_of_authorization security_violation "
    "service_not_allowed stop_payment_order transaction_not_allowed",
    "stolen_card": "stolen_card lost_or_stolen_card",
}
CODES = {each: ours for ours, theirs in _THEIRS_BY_OURS.items() for each in theirs.split()}


def declined(error: Document, *, otherwise: str = declines.GENERIC) -> Declined:
    raw_code = plain(error.get("decline_code")) or plain(error.get("code")) or "none"
    if error.get("advice_code") == "do_not_try_again":
        otherwise = "not_permitted"
    card = _card(_card_in(error.get("payment_method") or {}))
    return Declined(code=CODES.get(raw_code, otherwise), raw_code=raw_code, card=card)


def body_of(error: stripe.StripeError) -> Document:
    return error.error.to_dict() if error.error else {}


def unknown(error: stripe.StripeError) -> Unknown:
    return Unknown(f"http_{error.http_status}" if error.http_status else "no_answer")


def not_sent(error: stripe.StripeError) -> NotSent:
    """For an error that came before anything that can move money was asked for."""
    return NotSent("unreachable" if isinstance(error, Unreachable) else unknown(error).reason)


def refused(error: stripe.StripeError) -> Declined | Unknown:
    """A 400 or 404 is a decline, unless it lacks Stripe's own body and so may be a proxy's."""
    if isinstance(error, stripe.InvalidRequestError) and body_of(error).get("type"):
        return declined(body_of(error), otherwise="not_permitted")
    return unknown(error)


def is_replay(error: stripe.StripeError) -> bool:
    """Stripe has kept this error under the request's key, and gives it to every repeat."""
    return (error.headers or {}).get("Idempotent-Replayed") == "true"


def key_of(created: Document) -> str | None:
    """The key of the call that created this intent or refund, if Till did."""
    return (created.get("metadata") or {}).get(KEY_FIELD)


def has_captured_by_itself(intent: Document) -> bool:
    """Stripe does so only for a method that cannot be held. An ordinary card has been captured by
    a person in the Dashboard, or by Till before a restore made it forget."""
    method: str = details(intent).get("type", "card_present")
    return intent["status"] == "succeeded" and method != "card_present"


def of_failed_refund(refund: Document) -> Declined:
    return declined({"code": refund.get("failure_reason") or "declined"})


def of_refund(call: Call, refund: Document) -> Answer:
    return of_refund_in(call.currency, refund)


def of_refund_in(currency: str, refund: Document) -> Approved | Declined | Unknown:
    """A pending refund is one that Stripe has taken on. Like any other, it may yet fail."""
    if refund["status"] in FAILED_REFUND:
        return of_failed_refund(refund)
    if refund["status"] in ("succeeded", "pending"):
        amount = from_stripe(refund["amount"], currency)
        return Approved(provider_ref=refund["id"], amount=amount)
    return Unknown("refund_undecided")


def of_intent(call: Call, intent: Document) -> Answer:
    match call.type, intent["status"]:
        case CallType.CANCEL, "canceled":
            return Approved(provider_ref=intent["id"], amount=0)
        case _, "canceled":
            return declined({"code": "canceled"})
        case CallType.AUTHORIZE, "requires_capture":
            return _held(call, intent)
        case CallType.AUTHORIZE, "requires_payment_method" if intent.get("last_payment_error"):
            return declined(intent["last_payment_error"])
        case CallType.CAPTURE | CallType.INCREMENT, "succeeded":
            amount = from_stripe(intent["amount_received"], call.currency)
            is_outside = call.type != CallType.CAPTURE or amount != call.amount
            return Approved(
                provider_ref=intent["id"], amount=amount, is_captured_outside=is_outside
            )
        case CallType.INCREMENT, "requires_capture" if _holds_the_amount(call, intent):
            return Approved(provider_ref=intent["id"], amount=call.amount)
        case _, "requires_capture":
            return NEVER_SEEN
    return Unknown(f"intent_{plain(intent['status'])}")


def of_readers_intent(call: Call, intent: Document) -> Answer:
    """Whether Till may adopt it. One that it may not is left untouched."""
    if intent["status"] == "processing":
        return Unknown("intent_processing")
    if intent["status"] != "requires_capture":
        fault = "intent_not_on_hold"
    elif key_of(intent) or not details(intent).get("card_present"):
        fault = "intent_not_from_reader"
    elif intent["currency"].upper() != call.currency:
        fault = "intent_currency_differs"
    elif not _holds_the_amount(call, intent):
        fault = "intent_amount_differs"
    else:
        return _held(call, intent)
    return Declined(code="invalid_token", raw_code=fault)


def of_checkout(call: Call, intent: Document) -> Approved:
    """The approval of an intent that its reader has had authorized, or even captured."""
    approval, card = _held(call, intent), _card_in(details(intent))
    tip = ((intent.get("amount_details") or {}).get("tip") or {}).get("amount") or 0
    is_captured = intent["status"] == "succeeded"
    amount = (
        from_stripe(intent["amount_received"], call.currency) if is_captured else approval.amount
    )
    # Stripe allows no overcapture, which is its tip on the receipt, after a tip on the reader.
    may_overcapture = not (is_captured or call.ask_for_tip or tip)
    return replace(
        approval,
        amount=amount,
        most_capturable=approval.most_capturable if may_overcapture else amount,
        tip=from_stripe(tip, call.currency),
        currency=intent["currency"].upper(),
        is_captured=has_captured_by_itself(intent),
        is_captured_outside=is_captured and not has_captured_by_itself(intent),
        card=replace(
            approval.card,
            entry_mode=ENTRY_MODES.get(card.get("read_method", "")),
            application_id=plain(
                (card.get("receipt") or {}).get("dedicated_file_name"), "[0-9A-Fa-f]{10,32}"
            ),
        ),
    )


def of_failed_checkout(intent: Document, cause: str) -> Declined:
    """`cause` is the reader's failure code, or else what ended the checkout."""
    if cause in ("customer_canceled", ABORTED):
        return Declined(code="customer_cancelled", raw_code=cause)
    if error := intent.get("last_payment_error"):
        return declined(error)
    charge = intent.get("latest_charge") or {}
    if charge.get("failure_code"):  # Cancelling an intent clears its error, but not its charge's.
        outcome = charge.get("outcome") or {}
        return declined(
            {
                "code": charge["failure_code"],
                "decline_code": outcome.get("reason"),
                "advice_code": outcome.get("advice_code"),
                "payment_method": details(intent),
            }
        )
    if cause == "card_declined":
        return declined({"code": cause})
    return Declined(code="reader_failed", raw_code=cause)


def _holds_the_amount(call: Call, intent: Document) -> bool:
    return bool(intent["amount_capturable"] == to_stripe(call.amount, call.currency))


def _held(call: Call, intent: Document) -> Approved:
    card = _card_in(details(intent))
    most = amount = intent["amount_capturable"]
    match card:
        case {"overcapture": {"status": "available", "maximum_amount_capturable": int(most)}}:
            pass
        case {"overcapture_supported": True} if call.currency == "USD":
            most += max(amount // 2, READER_LEEWAY)
    return Approved(
        provider_ref=intent["id"],
        amount=from_stripe(amount, call.currency),
        most_capturable=from_stripe(most, call.currency),
        approval_code=plain((card.get("receipt") or card).get("authorization_code")),
        card=_card(card),
    )


def details(intent: Document) -> Document:
    return (intent.get("latest_charge") or {}).get("payment_method_details") or {}


def _card_in(method: Document) -> Document:
    return method.get("card_present") or method.get("interac_present") or method.get("card") or {}


def _card(card: Document) -> Card:
    return Card(
        brand=plain(card.get("brand")),
        last4=plain(card.get("last4"), "[0-9]{4}"),
        fingerprint=plain(card.get("fingerprint")),
    )
