"""Adyen's two kinds of webhook: standard ones, which are signed, and terminals' notifications."""

import hmac
from base64 import b64encode

from sandbox.bank.adyen.wire import local_time
from sandbox.bank.processors.outbox import Outbox
from sandbox.bank.processors.records import Document

USER = "sandbox"
# Adyen tries three times at once, and then from a queue for a month. Here, that is ten minutes.
RETRIES = (0.25, 0.5, 1, *[3] * 200)


class Webhooks(Outbox):
    """Each method that sends requires a transaction on the books."""

    def headers(self, body: str) -> dict[str, str]:
        login = f"{USER}:{self.account.settings.webhook_password}"
        return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}

    def notify(self, message: Document) -> None:
        """A terminal's message is posted once, and never again."""
        self.send(message, retries=())

    def announce(
        self,
        code: str,
        *,
        psp_reference: str,
        amount: Document,
        merchant_reference: str,
        payment: Document | None = None,
        success: bool = True,
        reason: str = "",
        details: Document | None = None,
        at: int | None = None,
    ) -> None:
        """`payment` is the one that the event is about, and `details` are its additional data."""
        item: Document = {
            "amount": amount,
            "eventCode": code,
            "eventDate": local_time(at).isoformat(),
            "merchantAccountCode": self.account.settings.merchant_account,
            "merchantReference": merchant_reference,
            "pspReference": psp_reference,
            "reason": reason,
            "success": "true" if success else "false",
        }
        if payment:
            item["paymentMethod"] = payment["brand"]
            if code != "AUTHORISATION":
                item["originalReference"] = payment["psp_reference"]
            elif success:
                item["operations"] = ["CANCEL", "CAPTURE", "REFUND"]
        item["additionalData"] = (details or {}) | {"hmacSignature": self._signature(item)}
        document = {"live": "false", "notificationItems": [{"NotificationRequestItem": item}]}
        self.send(document, retries=RETRIES)

    def _signature(self, item: Document) -> str:
        signed = (
            *(item["pspReference"], item.get("originalReference", "")),
            *(item["merchantAccountCode"], item["merchantReference"]),
            *(str(item["amount"]["value"]), item["amount"]["currency"]),
            *(item["eventCode"], item["success"]),
        )
        key = bytes.fromhex(self.account.settings.webhook_secret)
        return b64encode(hmac.digest(key, ":".join(signed).encode(), "sha256")).decode()
