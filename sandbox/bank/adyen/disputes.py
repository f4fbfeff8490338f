"""Chargebacks and the Disputes API. A defense wins a case, and accepting loses it."""

from base64 import b64decode

from sandbox.bank.adyen.payments import Payments
from sandbox.bank.adyen.reports import Reports
from sandbox.bank.adyen.webhooks import Webhooks
from sandbox.bank.adyen.wire import Refused, local_time, new_psp_reference, required
from sandbox.bank.cases import DAYS_TO_RESPOND
from sandbox.bank.processors import clock
from sandbox.bank.processors.records import Document

REASONS = {"mc": ("4837", "No Cardholder Authorisation")}
USUAL_REASON = ("10.4", "Other Fraud-Card Absent Environment")
DEFENSE_REASON, MATERIAL = "SupplyDefenseMaterial", "DefenseMaterial"
DOCUMENT_TYPES = {MATERIAL: "Required", "TIDorInvoice": "Optional"}
MOST_BYTES = {
    "application/pdf": 2_000_000,
    "image/jpeg": 10_000_000,
    "image/jpg": 10_000_000,
    "image/tiff": 10_000_000,
}


class Failed(Exception):
    """The Disputes API says so with HTTP 200, and `success` false."""


class Disputes:
    """Each change requires a transaction on the books. An operation takes the request's body and
    its case, and gives the members of the answer besides its result."""

    def __init__(self, payments: Payments, webhooks: Webhooks, reports: Reports) -> None:
        self.payments, self.webhooks, self.reports = payments, webhooks, reports
        self.records = payments.records

    def open(self, psp_reference: str) -> str:
        """A sale is disputed once, so a second call names the same case."""
        for earlier in self.records.find("dispute", payment=psp_reference):
            return str(earlier["psp_reference"])
        payment = self.payments.get(psp_reference)
        case = {
            "psp_reference": new_psp_reference(),
            "payment": psp_reference,
            "reference": None,
            "amount": payment["capture"]["amount"],
            "documents": [],
            "told_at": 0,
        }
        ends_at = local_time(clock.now() + DAYS_TO_RESPOND * 86400).isoformat()
        terms = {"defendable": "true", "defensePeriodEndsAt": ends_at}
        self._tell(case, "NOTIFICATION_OF_CHARGEBACK", "Undefended", autoDefended="false", **terms)
        self._tell(case, "CHARGEBACK", "Undefended", **terms)
        self.reports.book("Chargeback", payment, case)
        return str(case["psp_reference"])

    def undefended(self, body: Document) -> Document:
        case = self.records.get("dispute", required(body, "disputePspReference"))
        if case is None:
            raise Failed("Dispute not found.")
        if case["status"] != "Undefended":
            raise Failed("Dispute is not defendable.")
        return case

    def reasons(self, body: Document, case: Document) -> Document:
        types = [
            {
                "available": code in case["documents"],
                "defenseDocumentTypeCode": code,
                "requirementLevel": level,
            }
            for code, level in DOCUMENT_TYPES.items()
        ]
        reason = {"defenseReasonCode": DEFENSE_REASON, "satisfied": MATERIAL in case["documents"]}
        return {"defenseReasons": [reason | {"defenseDocumentTypes": types}]}

    def supply(self, body: Document, case: Document) -> Document:
        """Only each document's type is kept."""
        for document in required(body, "defenseDocuments", list):
            try:
                content = b64decode(required(document, "content"), validate=True)
            except ValueError:
                raise Refused(422, "702", "The content is not Base64.") from None
            if len(content) > MOST_BYTES.get(required(document, "contentType"), 0):
                raise Failed("The document's type is not supported, or it is too large.")
            if (code := required(document, "defenseDocumentTypeCode")) not in DOCUMENT_TYPES:
                raise Failed("Unknown defense document type.")
            case["documents"].append(code)
        self._save(case)
        return {}

    def delete_document(self, body: Document, case: Document) -> Document:
        code = required(body, "defenseDocumentType")
        self._save(case | {"documents": [each for each in case["documents"] if each != code]})
        return {}

    def defend(self, body: Document, case: Document) -> Document:
        if required(body, "defenseReasonCode") != DEFENSE_REASON:
            raise Failed("Unknown defense reason.")
        if MATERIAL not in case["documents"]:
            raise Failed("The required defense documents have not been supplied.")
        self._tell(case, "INFORMATION_SUPPLIED", "Responded")
        # The money comes back at once, but the case is won only when the issuer stays silent.
        self._tell(case, "CHARGEBACK_REVERSED", "Pending")
        self.reports.book("ChargebackReversed", self.payments.get(case["payment"]), case)
        self._tell(case, "ISSUER_RESPONSE_TIMEFRAME_EXPIRED", "Won")
        return {}

    def accept(self, body: Document, case: Document) -> Document:
        self._tell(case, "DISPUTE_DEFENSE_PERIOD_ENDED", "Accepted")
        return {}

    def _tell(self, case: Document, code: str, status: str, **details: str) -> None:
        """Real stages are days apart, so no two of a case's events bear the same second."""
        payment = self.payments.get(case["payment"])
        reason_code, reason = REASONS.get(payment["brand"], USUAL_REASON)
        case |= {"status": status, "told_at": max(clock.now(), case["told_at"] + 1)}
        self._save(case)
        details |= {"chargebackReasonCode": reason_code, "chargebackSchemeCode": payment["brand"]}
        self.webhooks.announce(
            code,
            psp_reference=case["psp_reference"],
            payment=payment,
            merchant_reference=payment["merchant_reference"],
            amount=case["amount"],
            reason=reason,
            details=details | {"disputeStatus": status},
            at=case["told_at"],
        )

    def _save(self, case: Document) -> None:
        self.records.put("dispute", case["psp_reference"], case)
