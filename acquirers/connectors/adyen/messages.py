"""The Terminal API requests that Till sends to a reader."""

import secrets
from base64 import b32encode
from enum import StrEnum
from hashlib import sha256
from urllib.parse import urlencode

from acquirers.connectors.adyen.amounts import to_major
from acquirers.connectors.adyen.client import Document
from acquirers.protocol import Call

# A reader knows a request by its sender and its ServiceID, so every Till process is one sender.
SALE_ID = "Till"
SERVICE_ID_LENGTH = 10


class Category(StrEnum):
    PAYMENT = "Payment"
    REVERSAL = "Reversal"
    STATUS = "TransactionStatus"
    ABORT = "Abort"


def service_id_of(key: str) -> str:
    """Derived, so that any process can ask about a request whose answer was lost."""
    return b32encode(sha256(key.encode()).digest()).decode()[:SERVICE_ID_LENGTH]


def payment(call: Call) -> Document:
    """A hold that waits for Till's capture, whatever the account's own capture delay is."""
    settings = {"authorisationType": "PreAuth", "manualCapture": "true"}
    options = {"AskGratuity": call.ask_for_tip, "AllowPartialAuthorisation": call.allow_partial}
    if chosen := [name for name, is_wanted in options.items() if is_wanted]:
        settings["tenderOption"] = ",".join(chosen)
    amounts = {"Currency": call.currency, "RequestedAmount": to_major(call.amount, call.currency)}
    body = {
        "SaleData": {
            "SaleTransactionID": _merchant_reference(call),
            "SaleToAcquirerData": urlencode(settings, safe=","),
            "TokenRequestedType": "Customer",  # Asks for the card's alias.
        },
        "PaymentTransaction": {"AmountsReq": amounts},
    }
    return _request(call, Category.PAYMENT, service_id_of(call.key), body)


def reversal(call: Call, *, transaction: Document) -> Document:
    """`transaction` is the POITransactionID that the reader gave the payment."""
    body = {
        "SaleData": {"SaleTransactionID": _merchant_reference(call)},
        "OriginalPOITransaction": {"POITransactionID": transaction},
        "ReversalReason": "MerchantCancel",
    }
    return _request(call, Category.REVERSAL, service_id_of(call.key), body)


def status(call: Call, *, of: Category, key: str) -> Document:
    body = {"MessageReference": _reference(of, key)}
    return _request(call, Category.STATUS, _new_service_id(), body)


def abort(call: Call) -> Document:
    body = {
        "AbortReason": "MerchantAbort",
        "MessageReference": _reference(Category.PAYMENT, call.key),
    }
    return _request(call, Category.ABORT, _new_service_id(), body)


def _request(call: Call, category: Category, service_id: str, body: Document) -> Document:
    header = {
        "ProtocolVersion": "3.0",
        "MessageClass": "Service",
        "MessageCategory": category,
        "MessageType": "Request",
        "ServiceID": service_id,
        "SaleID": SALE_ID,
        "POIID": call.reader,
    }
    return {"SaleToPOIRequest": {"MessageHeader": header, f"{category}Request": body}}


def _merchant_reference(call: Call) -> Document:
    return {"TransactionID": call.key, "TimeStamp": call.at.isoformat(timespec="seconds")}


def _reference(category: Category, key: str) -> Document:
    return {"MessageCategory": category, "SaleID": SALE_ID, "ServiceID": service_id_of(key)}


def _new_service_id() -> str:
    """A reader refuses a ServiceID that it has seen, even on a request that only asks."""
    return service_id_of(secrets.token_hex())
