"""What a reader says of a payment, cut down to what Till may keep.

A PaymentResponse also holds the card's first six digits, its expiry, its holder's name and the
receipts. They go no further than `PaymentResult.of`.
"""

from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl

from acquirers.connectors.adyen import refusals
from acquirers.connectors.adyen.amounts import from_major
from acquirers.connectors.adyen.client import Document, member, parse
from acquirers.connectors.adyen.messages import service_id_of
from acquirers.protocol import (
    WORD,
    Approved,
    Card,
    Declined,
    NextAction,
    Pending,
    Unknown,
    plain,
)
from core.encryption import digest

WAITING_FOR_CARD = Pending(next_action=NextAction.PRESENT_CARD)
UNREADABLE = Unknown("unreadable_answer")
APPROVED_OFFLINE = Unknown("approved_offline")
"""The reader approved by itself, so Adyen has no payment yet that Till could capture."""

ENTRY_MODES = {
    **dict.fromkeys(("Contactless", "Tapped", "RFID", "Mobile"), "contactless"),
    **dict.fromkeys(("ICC", "SynchronousICC"), "chip"),
    **dict.fromkeys(("Keyed", "Manual"), "keyed"),
    "MagStripe": "swipe",
}
BRANDS = {"mc": "mastercard", "cup": "unionpay"}
# Adyen captures these at once, whatever it is asked, and would then refuse Till's own capture.
NEVER_HELD = ("alipay", "wechatpay", "interac")


@dataclass(frozen=True, kw_only=True)
class PaymentResult:
    """Every field is plain JSON, so that the inbox can store it."""

    key: str | None
    """The merchant reference, which is the key of Till's call."""
    result: str | None
    condition: str | None
    reasons: list[str]
    psp_reference: str | None
    currency: str | None
    amount: int | None
    tip: int | None
    approval_code: str | None
    brand: str | None
    last4: str | None
    entry_mode: str | None
    application_id: str | None
    fingerprint: str | None

    @classmethod
    def of(cls, response: object) -> Self:
        extras = additional_response(response)
        key = plain(member(response, "SaleData", "SaleTransactionID", "TransactionID"))
        condition = plain(member(response, "Response", "ErrorCondition"), "[A-Za-z]{1,32}")
        if condition == "Busy" and key and extras.get("serviceId") == service_id_of(key):
            condition = "InProgress"  # The request arrived twice, and the first copy is running.
        amounts = member(response, "PaymentResult", "AmountsResp")
        currency = plain(member(amounts, "Currency"), "[A-Z]{3}")
        acquirer = member(response, "PaymentResult", "PaymentAcquirerData")
        card = member(response, "PaymentResult", "PaymentInstrumentData", "CardData")
        alias = plain(extras.get("alias") or member(card, "PaymentToken", "TokenValue"), WORD)
        reasons = (refusals.words_of(extras.get(name)) for name in ("message", "refusalReason"))
        return cls(
            key=key,
            result=plain(member(response, "Response", "Result")),
            condition=condition,
            reasons=[each for each in reasons if each],
            psp_reference=psp_reference_in(response),
            currency=currency,
            amount=from_major(member(amounts, "AuthorizedAmount"), currency) if currency else None,
            tip=from_major(member(amounts, "TipAmount") or 0, currency) if currency else None,
            approval_code=plain(member(acquirer, "ApprovalCode")),
            brand=brand_of(member(card, "PaymentBrand")),
            last4=plain(str(member(card, "MaskedPan"))[-4:], "[0-9]{4}"),
            entry_mode=_entry_mode(member(card, "EntryMode")),
            application_id=plain(extras.get("AID"), "[0-9A-Fa-f]{10,32}"),
            fingerprint=digest(alias) if alias else None,
        )

    def answer(self) -> Approved | Declined | Pending | Unknown:
        card = Card(
            brand=self.brand,
            last4=self.last4,
            entry_mode=self.entry_mode,
            application_id=self.application_id,
            fingerprint=self.fingerprint,
        )
        if self.result == "Failure":
            if self.condition == "InProgress":
                return WAITING_FOR_CARD
            return refusals.of_reader(self.condition or "Failure", self.reasons, card)
        if self.result not in ("Success", "Partial") or not self.amount or self.tip is None:
            return UNREADABLE
        if not self.psp_reference:
            return APPROVED_OFFLINE
        return Approved(
            provider_ref=self.psp_reference,
            amount=self.amount,
            tip=min(self.tip, self.amount),  # An issuer may approve less than the tip alone.
            currency=self.currency,
            raw_code=self.result,
            approval_code=self.approval_code,
            is_captured=self.brand in NEVER_HELD,
            card=card,
        )


def additional_response(response: object) -> Document:
    """Adyen writes these either as a query string or as JSON in Base64."""
    text = member(response, "Response", "AdditionalResponse")
    if not isinstance(text, str):
        return {}
    with suppress(ValueError):
        if document := parse(b64decode(text, validate=True)):
            nested = document.get("additionalData")
            return document | (nested if isinstance(nested, dict) else {})
    return dict(parse_qsl(text))


def psp_reference_in(response: object) -> str | None:
    """A reader's own id for a payment is `tender.psp`, or only the tender while it is offline."""
    own_id = str(member(response, "POIData", "POITransactionID", "TransactionID"))
    acquirer = member(response, "PaymentResult", "PaymentAcquirerData")
    return (
        plain(own_id.partition(".")[2], WORD)
        or plain(member(acquirer, "AcquirerTransactionID", "TransactionID"), WORD)
        or plain(additional_response(response).get("pspReference"), WORD)
    )


def brand_of(payment_method: object) -> str | None:
    """A wallet's name follows the scheme's, as in `mc_applepay`."""
    scheme = refusals.words_of(payment_method).partition("_")[0]
    return BRANDS.get(scheme, scheme) or None


def _entry_mode(modes: object) -> str | None:
    match modes:
        case [str(mode), *_]:
            return ENTRY_MODES.get(mode)
    return None
