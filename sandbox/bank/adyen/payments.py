"""Adyen's payments, and the Checkout API's modifications of them.

Adyen acknowledges every well-formed modification with "received", even one that cannot succeed.
Only the webhook that follows says whether it did.
"""

import secrets
import sqlite3
from typing import NamedTuple

from sandbox.bank import cards
from sandbox.bank.adyen.reports import Reports
from sandbox.bank.adyen.webhooks import Webhooks
from sandbox.bank.adyen.wire import BRANDS, Refused, new_psp_reference, required
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.records import Document

LONGEST_REFERENCE = 80
NO_BALANCE = "Insufficient balance on payment"
RECAPTURED = "Transaction Recaptured"


class Refusal(NamedTuple):
    condition: str
    message: str
    """This and `on_terminal` are in the terminal's answer."""
    on_terminal: str
    in_webhook: str


REFUSALS = {
    "insufficient_funds": Refusal(
        "Refusal", "NOT_ENOUGH_BALANCE", "210 Not enough balance", "Not enough balance"
    ),
    "stolen_card": Refusal("Refusal", "BLOCK_CARD", "199 Card blocked", "Blocked Card"),
    "authentication_required": Refusal(
        "Refusal", "PIN_REQUIRED", "214 Declined online", "Pin required"
    ),
    "invalid_token": Refusal(
        "InvalidCard", "INVALID_CARD", "214 Declined online", "Invalid Card Number"
    ),
}


class Payments:
    """Each change requires a transaction on the books."""

    def __init__(self, account: Account, webhooks: Webhooks, reports: Reports) -> None:
        self.account, self.records, self.holds = account, account.records, account.holds
        self.webhooks, self.reports = webhooks, reports

    def authorise(
        self, *, token: str, amount: int, currency: str, reference: str, options: Document
    ) -> Document:
        """Ask the issuer. `options` are the request's SaleToAcquirerData. An account captures at
        once unless they say otherwise, as a new one does for payments in person."""
        card, face = cards.behaviour(token), cards.face(token)
        refusal = card.decline_code if card.declines == "authorize" else None
        if card.has_half:
            may_be_partial = "AllowPartialAuthorisation" in options["tenderOption"] and amount > 1
            amount, refusal = (
                (amount // 2, None) if may_be_partial else (amount, "insufficient_funds")
            )
        payment: Document = {
            "psp_reference": new_psp_reference(),
            "merchant_reference": reference,
            "token": token,
            "brand": BRANDS.get(face.brand, face.brand),
            "currency": currency,
            "amount": amount,
            "refusal": refusal,
            "auth_code": f"{secrets.randbelow(10**6):06}",
            "is_adjustable": options.get("authorisationType") == "PreAuth",
        }
        name, expiry = payment["psp_reference"], f"{face.expiry_month:02}/{face.expiry_year}"
        details = {"cardSummary": face.last4, "cardBin": face.first6, "expiryDate": expiry}
        if refusal:
            reason = REFUSALS[refusal].in_webhook
        else:
            reason = f"{payment['auth_code']}:{face.last4}:{expiry}"
            details["authCode"] = payment["auth_code"]
            self.records.put("payment", name, payment)
            self.holds.place(name, token=token, currency=currency, amount=amount)
        self.webhooks.announce(
            "AUTHORISATION",
            psp_reference=name,
            payment=payment,
            merchant_reference=reference,
            amount={"currency": currency, "value": amount},
            success=not refusal,
            reason=reason,
            details=details,
        )
        is_manual = str(options.get("manualCapture")).lower() == "true" and face.brand != "interac"
        if not refusal and not is_manual:
            self._take(payment, self._modification(payment, {}, amount))
        return payment

    def get(self, psp_reference: str) -> Document:
        if payment := self.records.get("payment", psp_reference):
            return payment
        raise Refused(422, "167", "Original pspReference required for this operation")

    def capture(self, body: Document, payment: Document) -> Document:
        """The account may capture once, and no more than is held."""
        capture, hold = self._asked(payment, body), self._hold(payment)
        fault = self._wrong_currency(payment, capture)
        if hold["state"] != "open" or capture["amount"]["value"] > hold["amount"]:
            fault = NO_BALANCE
        if not fault:
            self._take(payment, capture)
        self._report("CAPTURE", payment, capture, fault=fault)
        return self._received(capture, amount=capture["amount"])

    def adjust(self, body: Document, payment: Document) -> Document:
        update, card = self._asked(payment, body), cards.behaviour(payment["token"])
        fault = self._wrong_currency(payment, update)
        if self._hold(payment)["state"] != "open" or not payment["is_adjustable"]:
            fault = "Operation not allowed for this payment"
        elif card.decline_code and card.declines == "increment":
            fault = REFUSALS[card.decline_code].in_webhook
        if not fault:
            self.holds.adjust(payment["psp_reference"], update["amount"]["value"])
        self._report("AUTHORISATION_ADJUSTMENT", payment, update, fault=fault)
        return self._received(update, amount=update["amount"], reference=update["reference"] or "")

    def cancel(self, body: Document, payment: Document) -> Document:
        cancel = self._modification(payment, body, self._hold(payment)["amount"])
        self._report("CANCELLATION", payment, cancel, fault=self._release(payment))
        return self._received(cancel)

    def cancel_by_reference(self, body: Document) -> Document:
        """It cancels only what exists, and does not bar a payment that is authorised later."""
        reference = required(body, "paymentReference")
        found = self.records.find("payment", merchant_reference=reference)
        answer = {"paymentReference": reference, "pspReference": new_psp_reference()}
        payment = found[-1] if found else None
        fault = self._release(payment) if payment else "No payment has this reference"
        self.webhooks.announce(
            "TECHNICAL_CANCEL",
            psp_reference=answer["pspReference"],
            payment=payment,
            merchant_reference=reference,
            amount={
                "currency": payment["currency"] if payment else "EUR",
                "value": payment["amount"] if payment else 0,
            },
            success=not fault,
            reason=fault,
        )
        echoed = {name: body[name] for name in ("merchantAccount", "reference") if name in body}
        return answer | echoed | {"status": "received"}

    def refund(self, body: Document, payment: Document) -> Document:
        refund = self._asked(payment, body)
        fault = self._wrong_currency(payment, refund) or self._give_back(payment, refund)
        self._report("REFUND", payment, refund, fault=fault)
        if not fault and cards.behaviour(payment["token"]).declines == "refund":
            self.fail_refund(refund["psp_reference"])  # Adyen asks no issuer before it accepts one.
        return self._received(refund, amount=refund["amount"])

    def reverse(self, body: Document, payment: Document, amount: int | None = None) -> Document:
        """Cancel the payment or, if it is captured, refund it."""
        hold = self._hold(payment)
        is_captured = hold["state"] == "captured"
        reversal = self._modification(payment, body, amount or hold["captured"] or hold["amount"])
        fault = self._give_back(payment, reversal) if is_captured else self._release(payment)
        action = {"modification.action": "refund" if is_captured else "cancel"}
        self._report("CANCEL_OR_REFUND", payment, reversal, fault=fault, details=action)
        return self._received(reversal)

    def fail_capture(self, psp_reference: str) -> None:
        """The card scheme has rejected a capture that Adyen had reported as a success."""
        payment = self.get(psp_reference)
        self.holds.release(psp_reference)
        self.reports.book("CaptureFailed", payment, payment["capture"])
        self._report("CAPTURE_FAILED", payment, payment["capture"], reason="Capture Failed")
        self._keep_failure("capture", payment, payment["capture"])

    def fail_refund(self, psp_reference: str) -> None:
        refund = self.records.require("refund", psp_reference)
        payment = self.get(refund["payment"])
        self.holds.take_back_refund(psp_reference)
        self.reports.book("RefundFailed", payment, refund)
        self._report("REFUND_FAILED", payment, refund, reason="Refund Failed")
        self._keep_failure("refund", payment, refund)

    def remake(self, *, token: str, kind: str, keeps_references: bool) -> list[str]:
        """Make each failed "capture" or "refund" of this card after all, and name them."""
        made = []
        for failure in self.records.find("failure", token=token, type=kind):
            self.records.delete("failure", failure["psp_reference"])
            payment, again = self.get(failure["payment"]), failure["modification"]
            if not keeps_references:
                again |= {"psp_reference": new_psp_reference(), "reference": None}
            if kind == "capture":
                self._take(payment, again)
            else:  # It had passed Adyen's checks, whatever has been refunded since.
                self._pay_back(payment, again)
            self._report(kind.upper(), payment, again, reason=RECAPTURED)
            made.append(again["psp_reference"])
        return made

    def _keep_failure(self, kind: str, payment: Document, modification: Document) -> None:
        failure = {"type": kind, "token": payment["token"], "modification": modification}
        self.records.put("failure", modification["psp_reference"], modification | failure)

    def _take(self, payment: Document, capture: Document) -> None:
        self.holds.capture(payment["psp_reference"], capture["amount"]["value"])
        self.records.put("payment", payment["psp_reference"], payment | {"capture": capture})
        self.reports.book_sale(payment, capture)

    def _release(self, payment: Document) -> str:
        """Gives the reason why it cannot, or nothing."""
        if self._hold(payment)["state"] != "open":
            return NO_BALANCE
        self.holds.release(payment["psp_reference"])
        return ""

    def _give_back(self, payment: Document, refund: Document) -> str:
        """Gives the reason why it cannot, or nothing."""
        hold, amount = self._hold(payment), refund["amount"]["value"]
        if hold["state"] != "captured":
            return "Transaction hasn't been captured, refund not possible"
        if hold["refunded"] + amount > hold["captured"]:
            return NO_BALANCE
        self._pay_back(payment, refund)
        return ""

    def _pay_back(self, payment: Document, refund: Document) -> None:
        name, amount = refund["psp_reference"], refund["amount"]["value"]
        self.holds.refund(payment["psp_reference"], reference=name, amount=amount)
        self.records.put("refund", name, refund)
        self.reports.book("Refunded", payment, refund)

    def _hold(self, payment: Document) -> sqlite3.Row:
        return self.holds.get(payment["psp_reference"])

    def _asked(self, payment: Document, body: Document) -> Document:
        """A modification that states its amount."""
        amount = required(body, "amount", dict)
        value, currency = required(amount, "value", int), required(amount, "currency")
        if value < 1:
            raise Refused(422, "137", "Invalid amount specified")
        stated = {"amount": {"currency": currency, "value": value}}
        return self._modification(payment, body, value) | stated

    def _modification(self, payment: Document, body: Document, amount: int) -> Document:
        if len(str(body.get("reference"))) > LONGEST_REFERENCE:
            raise Refused(422, "702", "The reference is longer than 80 characters.")
        return {
            "psp_reference": new_psp_reference(),
            "payment": payment["psp_reference"],
            "reference": body.get("reference"),
            "amount": {"currency": payment["currency"], "value": amount},
        }

    def _wrong_currency(self, payment: Document, modification: Document) -> str:
        is_same = modification["amount"]["currency"] == payment["currency"]
        return "" if is_same else "The currency is not that of the authorisation"

    def _report(
        self,
        code: str,
        payment: Document,
        modification: Document,
        *,
        fault: str = "",
        reason: str = "",
        details: Document | None = None,
    ) -> None:
        self.webhooks.announce(
            code,
            psp_reference=modification["psp_reference"],
            payment=payment,
            merchant_reference=modification["reference"] or payment["merchant_reference"],
            amount=modification["amount"],
            success=not fault,
            reason=fault or reason,
            details=details,
        )

    def _received(self, modification: Document, **members: object) -> Document:
        answer = {
            "merchantAccount": self.account.settings.merchant_account,
            "paymentPspReference": modification["payment"],
            "pspReference": modification["psp_reference"],
            "status": "received",
        }
        if modification["reference"]:
            answer["reference"] = modification["reference"]
        return answer | members
