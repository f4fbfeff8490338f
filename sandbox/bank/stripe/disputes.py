"""Disputes and the files of their evidence. Evidence wins a case, and closing it loses it."""

from copy import deepcopy
from pathlib import PurePath

from sandbox.bank.cases import DAYS_TO_RESPOND
from sandbox.bank.processors import clock
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe.balance import Balance
from sandbox.bank.stripe.objects import Objects, missing
from sandbox.bank.stripe.wire import Refused, member, text

FEE = 1500
MOST_EVIDENCE_BYTES = 4_500_000
FILE_TYPES = {".pdf": "pdf", ".jpg": "jpg", ".jpeg": "jpg", ".png": "png"}
FILE_FIELDS = {
    *("cancellation_policy", "customer_communication", "customer_signature"),
    *("duplicate_charge_documentation", "receipt", "refund_policy", "service_documentation"),
    *("shipping_documentation", "uncategorized_file"),
}


class Disputes:
    """Each change requires a transaction on the books."""

    def __init__(self, objects: Objects, balance: Balance) -> None:
        self.objects, self.balance = objects, balance

    def open(self, intent_id: str) -> str:
        """A sale is disputed once, so a second call names the same case."""
        for earlier in self.objects.find("dispute", payment_intent=intent_id):
            return str(earlier["id"])
        intent = self.objects.get("payment_intent", intent_id)
        charge = self.objects.save(
            self.objects.get("charge", intent["latest_charge"]), disputed=True
        )
        dispute = self.objects.create(
            "dispute",
            amount=charge["amount_captured"],
            balance_transactions=[],
            charge=charge["id"],
            currency=charge["currency"],
            enhanced_eligibility_types=[],
            evidence={},
            evidence_details={
                "due_by": clock.now() + DAYS_TO_RESPOND * 86400,
                "enhanced_eligibility": {},
                "has_evidence": False,
                "past_due": False,
                "submission_count": 0,
            },
            is_charge_refundable=False,
            livemode=False,
            metadata={},
            network_reason_code="10.4",
            payment_intent=intent_id,
            reason="fraudulent",
            status="needs_response",
        )
        self._move(dispute, -dispute["amount"], fee=FEE)
        self.objects.announce("charge.dispute.created", dispute)
        self.objects.announce("charge.dispute.funds_withdrawn", dispute)
        return str(dispute["id"])

    def retrieve(self, parameters: Document, name: str) -> Document:
        return self.objects.get("dispute", name)

    def listing(self, parameters: Document) -> Document:
        return self.objects.listing("dispute", parameters, "payment_intent", "charge")

    def update(self, parameters: Document, name: str) -> Document:
        """The answer shows the case under review. By the next request, the issuer has decided."""
        dispute = self._unanswered(name)
        evidence = dispute["evidence"] | (parameters.get("evidence") or {})
        size = 0
        for field in FILE_FIELDS & evidence.keys():
            if not (files := self.objects.find("file", id=evidence[field])):
                raise missing("file", evidence[field], status=400)
            size += files[0]["size"]
        if size > MOST_EVIDENCE_BYTES:
            raise Refused("The evidence's files are larger than 4.5 MB in all.", param="evidence")
        dispute["evidence_details"]["has_evidence"] = bool(evidence)
        self.objects.save(dispute, evidence=evidence)
        if not evidence or str(parameters.get("submit")).lower() == "false":
            return dispute
        dispute["evidence_details"]["submission_count"] += 1
        under_review = deepcopy(self.objects.save(dispute, status="under_review"))
        self.objects.announce("charge.dispute.updated", under_review)
        self._move(self.objects.save(dispute, status="won"), dispute["amount"])
        self.objects.announce("charge.dispute.closed", dispute)
        self.objects.announce("charge.dispute.funds_reinstated", dispute)
        return under_review

    def close(self, parameters: Document, name: str) -> Document:
        dispute = self.objects.save(self._unanswered(name), status="lost")
        self.objects.announce("charge.dispute.closed", dispute)
        return dispute

    def upload(self, parameters: Document) -> Document:
        """Only a file's name and size are kept."""
        purpose, filename = text(parameters, "purpose"), member(parameters, "file", "filename")
        if not (kind := FILE_TYPES.get(PurePath(filename or "").suffix.lower())):
            raise Refused("Evidence is a PDF, JPEG or PNG file.", param="file")
        return self.objects.create("file", purpose=purpose, type=kind, **parameters["file"])

    def _unanswered(self, name: str) -> Document:
        dispute = self.objects.get("dispute", name)
        if dispute["status"] != "needs_response":
            raise Refused("This dispute is already closed.")
        return dispute

    def _move(self, dispute: Document, amount: int, *, fee: int = 0) -> None:
        name = self.balance.add("adjustment", amount, dispute, fee=fee)
        dispute["balance_transactions"].append(self.objects.get("balance_transaction", name))
        self.objects.save(dispute)
