"""Adyen's standard webhooks. Each item is signed by itself, and several may share one request."""

import hmac
from decimal import Decimal

from Adyen.util import generate_notification_sig

from acquirers.capabilities.events import (
    CallEnded,
    DisputeChanged,
    Event,
    IssuerApproved,
    Message,
    ReportReady,
    Unverified,
)
from acquirers.connectors.adyen import notices, refusals
from acquirers.connectors.adyen.account import Account
from acquirers.connectors.adyen.amounts import from_adyen
from acquirers.connectors.adyen.client import Document, member
from acquirers.connectors.adyen.results import brand_of
from acquirers.protocol import WORD, Approved, CallType, Card, Declined, plain

AUTHORISATION, REPORT, TECHNICAL_CANCEL = "AUTHORISATION", "REPORT_AVAILABLE", "TECHNICAL_CANCEL"
# The outcome of a modification, for which `success` says whether it was done.
OUTCOMES = {
    "AUTHORISATION_ADJUSTMENT": CallType.INCREMENT,
    "CAPTURE": CallType.CAPTURE,
    "REFUND": CallType.REFUND,
    "CANCELLATION": CallType.CANCEL,
    "CANCEL_OR_REFUND": CallType.CANCEL,
    TECHNICAL_CANCEL: CallType.CANCEL,
}
# The undoing of one that was done. Here `success` is true, and means that it has been undone.
FAILURES = {
    "CAPTURE_FAILED": CallType.CAPTURE,
    "REFUND_FAILED": CallType.REFUND,
    "REFUNDED_REVERSED": CallType.REFUND,
}
SETTLEMENT_REPORT = r"settlement_detail_report[\w.-]{0,200}"


def receive(account: Account, webhook: Document) -> list[Message]:
    """Raises Unverified. A company's webhook also tells of its other merchant accounts."""
    wrappers = webhook["notificationItems"]
    if not (wrappers and isinstance(wrappers, list)):
        raise Unverified("The webhook has no items.")
    items = [member(each, "NotificationRequestItem") for each in wrappers]
    if not all(_is_signed(item, account.acquirer.webhook_secret) for item in items):
        raise Unverified("The HMAC signature is missing or wrong.")
    if _is_true(webhook.get("live")) != account.is_live:
        raise Unverified("One of the webhook and the acquirer is live, and the other is for tests.")
    ours = [each for each in items if each.get("merchantAccountCode") == account.merchant_account]
    return [_message(item) for item in map(_kept_of, ours) if _is_of_use(item)]


def read(item: Document) -> Event | None:
    code = item["eventCode"]
    if code == REPORT:
        return ReportReady(name=item["pspReference"], location=item["reason"])
    if code in notices.STAGES:
        notice = notices.notice_of(item)
        return DisputeChanged(case=notice.case, notice=notice) if notice else None
    if code == AUTHORISATION:
        key, approval = item["merchantReference"], _approval(item)
        return IssuerApproved(key=key, approval=approval) if approval else None
    return _call_ended(item)


def _call_ended(item: Document) -> CallEnded | None:
    code = item["eventCode"]
    answer: Approved | Declined | None
    if code in OUTCOMES and item["success"]:
        answer = _approval(item)
    else:
        answer = refusals.of_modification(item["reason"] or code.lower())
    if answer is None:
        return None
    return CallEnded(
        type=(OUTCOMES | FAILURES)[code],
        answer=answer,
        key=item["merchantReference"],
        hold_ref=item["originalReference"],
        provider_ref=item["pspReference"],
        leaves_hold=code == "CAPTURE" and not item["success"],
        is_remade=_is_remade(item),
    )


def _is_remade(item: Document) -> bool:
    """After a technical failure Adyen tries again by itself, and only the reason tells of that."""
    is_made = item["eventCode"] in ("CAPTURE", "REFUND") and item["success"]
    return bool(is_made and "recaptured" in item["reason"])


def _is_signed(item: object, key: str) -> bool:
    match item:
        case {
            "additionalData": {"hmacSignature": str(signature)},
            "amount": {"currency": _, "value": _},
        }:
            try:
                return hmac.compare_digest(generate_notification_sig(item, key), signature.encode())
            except UnicodeError:  # JSON can spell half of a character, and Adyen never does.
                return False
    return False


def _kept_of(item: Document) -> Document:
    """Only what `read` needs. An authorisation's `reason`, for one, holds the card's expiry."""
    code = plain(item.get("eventCode"))
    extras, amount = item["additionalData"], item["amount"]
    kept = {
        "eventCode": code,
        "success": _is_true(item.get("success")),
        "pspReference": plain(item.get("pspReference"), WORD),
        "originalReference": plain(item.get("originalReference"), WORD),
        "merchantReference": plain(item.get("merchantReference")),
        "amount": {
            "currency": plain(amount["currency"]),
            "value": _whole(amount["value"]),
        },
    }
    if code == REPORT:
        return kept | {
            "pspReference": plain(item.get("pspReference"), SETTLEMENT_REPORT),
            "reason": plain(item.get("reason"), "[!-~]{1,2000}") or "",
        }
    if code == AUTHORISATION:
        return kept | {
            "brand": brand_of(item.get("paymentMethod")),
            "cardSummary": plain(extras.get("cardSummary"), "[0-9]{4}"),
            "authCode": plain(extras.get("authCode")),
        }
    if code in notices.STAGES:
        # Some reason codes come with a space before them.
        values = {name: _trimmed(extras.get(name)) for name in notices.ADDITIONAL_DATA}
        return kept | {
            "eventDate": _short(item.get("eventDate")),
            "additionalData": {name: value for name, value in values.items() if _short(value)},
        }
    return kept | {"reason": refusals.words_of(item.get("reason"))}


def _is_of_use(item: Document) -> bool:
    code = item["eventCode"]
    if not item["pspReference"]:
        return False
    if code == TECHNICAL_CANCEL:
        # Till sends one in case a checkout was approved unseen. Mostly, there is none to find.
        return bool(item["success"] or item["originalReference"])
    if code == AUTHORISATION:
        return bool(item["success"] and item["merchantReference"])
    return code in OUTCOMES or (item["success"] and code in (REPORT, *FAILURES, *notices.STAGES))


def _message(item: Document) -> Message:
    """Adyen says that two deliveries of one event may differ in their dates."""
    state = member(item, "additionalData", "disputeStatus") or item["success"]
    name = f"{item['eventCode']}:{item['pspReference']}:{state}"
    if deadline := member(item, "additionalData", "defensePeriodEndsAt"):
        name += f":{deadline}"  # A case that is given more time is news.
    if _is_remade(item):
        name += ":remade"
    return Message(id=name, type=item["eventCode"], document=item)


def _approval(item: Document) -> Approved | None:
    if not (money := from_adyen(item["amount"])):
        return None
    return Approved(
        provider_ref=item["pspReference"],
        amount=money.amount,
        currency=money.currency,
        approval_code=item.get("authCode"),
        card=Card(brand=item.get("brand"), last4=item.get("cardSummary")),
    )


def _whole(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 2**63 else None


def _trimmed(value: object) -> str:
    return str(value).strip() if value and isinstance(value, str | int | Decimal) else ""


def _is_true(flag: object) -> bool:
    return flag in ("true", True)


def _short(value: object) -> str | None:
    """A code or a time, as long as it cannot be a card number."""
    return plain(value, r"(?!.*[0-9]{10})[A-Za-z0-9][A-Za-z0-9_.:+-]{0,39}")
