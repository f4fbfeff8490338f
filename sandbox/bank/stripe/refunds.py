"""Refunds, which may fail at once or after they have succeeded."""

from sandbox.bank import cards
from sandbox.bank.processors.holds import Holds
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe.balance import Balance
from sandbox.bank.stripe.objects import Objects
from sandbox.bank.stripe.wire import Refused, integer, text

FAILURE_REASON = "expired_or_canceled_card"


class Refunds:
    """Each change requires a transaction on the books."""

    def __init__(self, objects: Objects, holds: Holds, balance: Balance) -> None:
        self.objects, self.holds, self.balance = objects, holds, balance

    def create(self, parameters: Document) -> Document:
        intent = self.objects.get("payment_intent", text(parameters, "payment_intent"))
        charge = self._refundable_charge(intent)
        left = charge["amount_captured"] - charge["amount_refunded"]
        amount = integer(parameters, "amount", default=left)
        if not 0 < amount <= left:
            raise Refused("The amount is more than is left to refund.", param="amount")
        refund = self.objects.create(
            "refund",
            amount=amount,
            balance_transaction=None,
            charge=charge["id"],
            currency=charge["currency"],
            metadata=parameters.get("metadata") or {},
            payment_intent=intent["id"],
            reason=parameters.get("reason"),
            status="succeeded",
            _token=intent["_token"],
        )
        if cards.behaviour(intent["_token"]).declines == "refund":
            self.objects.save(refund, status="failed", failure_reason=FAILURE_REASON)
            self.objects.announce("refund.failed", refund)
            return refund
        self.holds.refund(intent["id"], reference=refund["id"], amount=amount)
        self._count(charge, amount)
        self.objects.save(refund, balance_transaction=self.balance.add("refund", -amount, refund))
        self.objects.announce("refund.created", refund)
        return refund

    def retrieve(self, parameters: Document, name: str) -> Document:
        return self.objects.get("refund", name)

    def listing(self, parameters: Document) -> Document:
        return self.objects.listing("refund", parameters, "payment_intent", "charge")

    def fail(self, name: str) -> None:
        """The issuer has sent the money back."""
        refund = self.objects.get("refund", name)
        self.holds.take_back_refund(name)
        self._count(self.objects.get("charge", refund["charge"]), -refund["amount"])
        self.objects.save(
            refund,
            status="failed",
            failure_reason=FAILURE_REASON,
            failure_balance_transaction=self.balance.add(
                "refund_failure", refund["amount"], refund
            ),
        )
        self.objects.announce("refund.updated", refund)
        self.objects.announce("refund.failed", refund)

    def _refundable_charge(self, intent: Document) -> Document:
        if intent["status"] != "succeeded" or not self.holds.get(intent["id"])["captured"]:
            raise Refused("This PaymentIntent has no captured charge to refund.")
        if intent["_method"] == "interac_present":
            raise Refused("An Interac payment is refunded only in person, on a reader.")
        charge = self.objects.get("charge", intent["latest_charge"])
        if charge["refunded"]:
            raise Refused("The charge has already been refunded.", code="charge_already_refunded")
        if any(
            each["status"] != "won" for each in self.objects.find("dispute", charge=charge["id"])
        ):
            raise Refused("The charge has been charged back.", code="charge_disputed")
        return charge

    def _count(self, charge: Document, amount: int) -> None:
        total = charge["amount_refunded"] + amount
        self.objects.save(
            charge, amount_refunded=total, refunded=total == charge["amount_captured"]
        )
