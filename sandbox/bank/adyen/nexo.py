"""The Terminal API's messages, which follow the nexo retailer protocol."""

import json
import secrets
from base64 import b64decode, b64encode
from urllib.parse import parse_qsl, quote, urlencode

from sandbox.bank import cards
from sandbox.bank.adyen.payments import REFUSALS
from sandbox.bank.adyen.wire import terminal_time, to_major
from sandbox.bank.processors import clock
from sandbox.bank.processors.records import Document


def acquirer_data(text: str) -> Document:
    """SaleToAcquirerData is a form, or JSON in Base64. `tenderOption` becomes a list."""
    try:
        options: Document = json.loads(b64decode(text, validate=True))
        options |= options.get("additionalData", {})
        tender = [options.get("tenderOption", "")]
    except ValueError:
        options = dict(pairs := parse_qsl(text))
        tender = [value for name, value in pairs if name == "tenderOption"]
    return options | {"tenderOption": ",".join(tender).split(",")}


def response(header: Document, body: Document) -> Document:
    """The answer to the request that had this header."""
    message = {"MessageHeader": header | {"MessageType": "Response"}}
    return {"SaleToPOIResponse": message | {f"{header['MessageCategory']}Response": body}}


def rejection(reason: str, *, rejected: bytes, header: Document | None = None) -> Document:
    """Not an answer: the request could not be read, or could not be put to the terminal."""
    named = {name: header[name] for name in ("POIID", "SaleID", "ServiceID")} if header else {}
    return {
        "SaleToPOIRequest": {
            "MessageHeader": {
                "DeviceID": str(secrets.randbelow(10**9)),
                "MessageCategory": "Event",
                "MessageClass": "Event",
                "MessageType": "Notification",
                "POIID": "N/A",
                "ProtocolVersion": "3.0",
                "SaleID": "N/A",
            }
            | named,
            "EventNotification": {
                "EventToNotify": "Reject",
                "EventDetails": urlencode({"message": reason}),
                "RejectedMessage": b64encode(rejected).decode(),
                "TimeStamp": terminal_time(),
            },
        }
    }


def result(outcome: str, *, condition: str | None = None, **details: object) -> Document:
    """A `Response`. The details become its AdditionalResponse."""
    document = {"Result": outcome} | ({"ErrorCondition": condition} if condition else {})
    if details:
        document["AdditionalResponse"] = urlencode(details, quote_via=quote)
    return document


def poi_data(psp_reference: str | None = None) -> Document:
    """The terminal's own tender reference and, once Adyen has seen the payment, Adyen's."""
    tender = f"sBx{secrets.randbelow(10)}00{clock.now()}{secrets.randbelow(1000):03}"
    name = f"{tender}.{psp_reference}" if psp_reference else tender
    return {"POITransactionID": {"TransactionID": name, "TimeStamp": terminal_time()}}


def unpaid(sale: Document, *, condition: str, message: str) -> Document:
    """The PaymentResponse of a payment that ended before any card. `sale` is the request's
    SaleTransactionID."""
    return {
        "Response": result("Failure", condition=condition, message=message),
        "SaleData": {"SaleTransactionID": sale},
        "POIData": poi_data(),
    }


def decided(
    sale: Document, payment: Document, *, asked: int, tip: int, terminal: str, merchant: str
) -> Document:
    """The PaymentResponse once the issuer has answered. `asked` includes the tip."""
    face, currency, name = (
        cards.face(payment["token"]),
        payment["currency"],
        payment["psp_reference"],
    )
    details = {
        "AID": face.application_id,
        "alias": f"S{face.fingerprint}",
        "cardBin": face.first6,
        "cardHolderName": face.holder,
        "cardSummary": face.last4,
        "expiryDate": f"{face.expiry_month:02}/{face.expiry_year}",
        "merchantReference": payment["merchant_reference"],
        "offline": "false",
        "paymentMethod": payment["brand"],
        "posEntryMode": "CLESS_CHIP",
        "pspReference": name,
    }
    card = {
        "EntryMode": ["Contactless"],
        "MaskedPan": f"{face.first6} **** {face.last4}",
        "PaymentBrand": payment["brand"],
        "SensitiveCardData": {"ExpiryDate": face.expiry_month * 100 + face.expiry_year % 100},
    }
    outcome: Document = {
        "OnlineFlag": True,
        "PaymentAcquirerData": {
            "AcquirerPOIID": terminal,
            "AcquirerTransactionID": {"TransactionID": name, "TimeStamp": terminal_time()},
            "MerchantID": merchant,
        },
        "PaymentInstrumentData": {"PaymentInstrumentType": "Card", "CardData": card},
    }
    if refusal := REFUSALS.get(payment["refusal"]):
        details |= {"message": refusal.message, "refusalReason": refusal.on_terminal}
        answer = result("Failure", condition=refusal.condition, **details)
    else:
        amount = payment["amount"]
        amounts = {"Currency": currency, "AuthorizedAmount": json_number(amount, currency)}
        if tip:
            amounts["TipAmount"] = json_number(min(tip, amount), currency)
            details["posAmountGratuityValue"] = min(tip, amount)
        outcome["AmountsResp"] = amounts
        outcome["PaymentAcquirerData"]["ApprovalCode"] = payment["auth_code"]
        details |= {"authCode": payment["auth_code"], "authorisedAmountValue": amount}
        answer = result("Success" if amount == asked else "Partial", **details)
    return {
        "Response": answer,
        "SaleData": {"SaleTransactionID": sale},
        "POIData": poi_data(name),
        "PaymentResult": outcome,
    }


def json_number(amount: int, currency: str) -> float:
    """Only for writing. JSON gets a float's shortest digits, which are exact up to fifteen."""
    return float(to_major(amount, currency))
