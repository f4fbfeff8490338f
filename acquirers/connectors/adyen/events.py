"""Adyen's two kinds of webhook, which come to one URL.

Standard webhooks are signed. A reader's event notifications are not, and carry a password instead.
"""

import hmac
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import asdict
from hashlib import sha256

from django.utils.datastructures import CaseInsensitiveMapping

from acquirers.capabilities.events import (
    CallEnded,
    Event,
    Expected,
    Message,
    ReaderChanged,
    Unverified,
)
from acquirers.connectors.adyen import webhooks
from acquirers.connectors.adyen.account import Account
from acquirers.connectors.adyen.client import Document, member, parse
from acquirers.connectors.adyen.results import PaymentResult
from acquirers.protocol import WORD, Approved, CallType, Declined, plain

# After these, a checkout may have ended without a result.
INTERRUPTIONS = ("Reject", "Abort", "OutOfOrder", "Shutdown", "Initialised")
FROM_READER = (
    "that the reader's event notifications go to that URL, with the acquirer's webhook password"
)
STANDARD = (
    "that the standard webhook is enabled and sends JSON, and that its HMAC key is the acquirer's "
    "webhook secret"
)


class AdyenEvents:
    acknowledgement = "[accepted]"
    expected: tuple[Expected, ...] = (
        Expected(after=CallType.AUTHORIZE, type="PaymentResponse", source=FROM_READER),
        Expected(after=CallType.AUTHORIZE, type="AUTHORISATION", source=STANDARD),
        Expected(after=CallType.INCREMENT, type="AUTHORISATION_ADJUSTMENT", source=STANDARD),
        Expected(after=CallType.CAPTURE, type="CAPTURE", source=STANDARD),
        Expected(after=CallType.REFUND, type="REFUND", source=STANDARD),
    )

    def __init__(self, account: Account) -> None:
        self.account = account

    def receive(self, body: bytes, headers: Mapping[str, str]) -> list[Message]:
        document = parse(body)
        if "notificationItems" in document:
            return webhooks.receive(self.account, document)
        self._check_password(CaseInsensitiveMapping(headers).get("Authorization") or "")
        envelope = document.get("SaleToPOIResponse") or document.get("SaleToPOIRequest")
        if not (reader := plain(member(envelope, "MessageHeader", "POIID"), WORD)):
            return []
        if response := member(envelope, "PaymentResponse"):
            result = PaymentResult.of(response)
            name = f"Payment:{result.key}:{result.condition or result.result}"
            kept = {"reader": reader, "payment": asdict(result)}
            return [Message(id=name, type="PaymentResponse", document=kept)] if result.key else []
        if (event := member(envelope, "EventNotification", "EventToNotify")) in INTERRUPTIONS:
            name = f"{event}:{sha256(body).hexdigest()[:32]}"
            return [Message(id=name, type=event, document={"reader": reader})]
        return []

    def read(self, document: Document) -> Event | None:
        if "eventCode" in document:
            return webhooks.read(document)
        if "payment" in document:
            result = PaymentResult(**document["payment"])
            if isinstance(answer := result.answer(), Approved | Declined):
                return CallEnded(type=CallType.AUTHORIZE, answer=answer, key=result.key)
        return ReaderChanged(reader=document["reader"])

    def _check_password(self, authorization: str) -> None:
        if not (password := self.account.acquirer.webhook_password):
            raise Unverified("The acquirer has no webhook password.")
        scheme, _, credentials = authorization.partition(" ")
        try:
            given = b64decode(credentials, validate=True).partition(b":")[2]
        except ValueError:
            given = b""
        if scheme.lower() != "basic" or not hmac.compare_digest(given, password.encode()):
            raise Unverified("The password is missing or wrong.")
