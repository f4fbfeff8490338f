"""Stripe's disputes: how each stands, and the store's answer."""

from datetime import datetime
from io import BytesIO
from typing import Any

import stripe

from acquirers.capabilities.disputes import (
    AnswerRefused,
    Appeal,
    EvidenceLimits,
    Notice,
    NoticeKind,
    NoticeStatus,
)
from acquirers.connectors.stripe.amounts import from_stripe
from acquirers.connectors.stripe.answers import Document
from acquirers.connectors.stripe.client import LISTING_DEADLINE, PAGE, asking, moment, reason_for
from acquirers.models import Acquirer

APPEAL = "appeal_needs_response"
# Stripe takes one file to a field, and Till does not know what each shows.
FILE_FIELDS = (
    *("uncategorized_file", "receipt", "service_documentation"),
    *("customer_communication", "customer_signature"),
)
# A dispute's status, as a notice's kind and status.
STANDING = {
    "warning_needs_response": (NoticeKind.RETRIEVAL, NoticeStatus.OPEN),
    "warning_under_review": (NoticeKind.RETRIEVAL, NoticeStatus.UNDER_REVIEW),
    "warning_closed": (NoticeKind.RETRIEVAL, NoticeStatus.WON),
    "prevented": (NoticeKind.RETRIEVAL, NoticeStatus.WON),
    "needs_response": (NoticeKind.CHARGEBACK, NoticeStatus.OPEN),
    "under_review": (NoticeKind.CHARGEBACK, NoticeStatus.UNDER_REVIEW),
    APPEAL: (NoticeKind.CHARGEBACK, NoticeStatus.OPEN),
    "appeal_under_review": (NoticeKind.CHARGEBACK, NoticeStatus.UNDER_REVIEW),
    "won": (NoticeKind.CHARGEBACK, NoticeStatus.WON),
    "lost": (NoticeKind.CHARGEBACK, NoticeStatus.LOST),
}


class StripeDisputes:
    evidence_limits = EvidenceLimits(
        total_bytes=4_500_000, most_files=len(FILE_FIELDS), extensions=("pdf", "jpg", "jpeg", "png")
    )

    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def cases(self, *, since: datetime) -> list[str]:
        with asking(self.acquirer, deadline=LISTING_DEADLINE) as api:
            page = api.disputes.list({"created": {"gte": int(since.timestamp())}, "limit": PAGE})
            return [each.id for each in page.auto_paging_iter()]

    def notice(self, case: str, *, sequence: int) -> Notice:
        with asking(self.acquirer) as api:
            dispute = api.disputes.retrieve(case).to_dict()
        kind, status = STANDING[dispute["status"]]
        if dispute["status"] == "prevented" and _withdrawn(dispute) > 0:  # By giving it back.
            kind, status = STANDING["lost"]
        amount = _lost(dispute) if status == NoticeStatus.LOST else dispute["amount"]
        return (Appeal if dispute["status"] == APPEAL else Notice)(
            case=case,
            sequence=sequence,
            payment_id=dispute["payment_intent"] or "",
            kind=kind,
            status=status,
            amount=from_stripe(amount, dispute["currency"]),
            currency=dispute["currency"].upper(),
            reason_code=dispute["reason"],
            respond_by=moment(dispute["evidence_details"]["due_by"] or dispute["created"]),
        )

    def answer(self, case: str, *, accepts: bool, text: str, files: dict[str, bytes]) -> None:
        """It is safe to repeat: a dispute that has its answer no longer asks for one."""
        with asking(self.acquirer) as api:
            status = api.disputes.retrieve(case).status
            if not status.endswith("needs_response"):
                return
            try:
                if not accepts:
                    evidence = _evidence(status, text, _upload(api, files))
                    api.disputes.update(case, {"evidence": evidence, "submit": True})
                elif STANDING[status][0] == NoticeKind.CHARGEBACK:
                    # An inquiry has nothing to concede.
                    api.disputes.close(case)
            except stripe.InvalidRequestError as error:
                # An earlier send of this answer may have arrived in the meantime.
                if api.disputes.retrieve(case).status == status:
                    raise AnswerRefused(reason_for(error)) from None


def _withdrawn(dispute: Document) -> int:
    """What it has taken from the account and not given back, before fees."""
    amounts: list[int] = [each["amount"] for each in dispute["balance_transactions"]]
    return -sum(amounts)


def _lost(dispute: Document) -> int:
    """Stripe gives back the part of a lost dispute that the store had already refunded."""
    currencies = {each["currency"] for each in dispute["balance_transactions"]}
    amount: int = dispute["amount"]
    if currencies == {dispute["currency"]} and 0 < _withdrawn(dispute) < amount:
        return _withdrawn(dispute)
    return amount


def _upload(api: stripe.V1Services, files: dict[str, bytes]) -> list[str]:
    uploads = []
    # An earlier round's files come first, and Stripe has had those.
    for name, content in list(files.items())[-len(FILE_FIELDS) :]:
        file = BytesIO(content)
        file.name = name
        uploads.append(api.files.create({"purpose": "dispute_evidence", "file": file}).id)
    return uploads


def _evidence(status: str, text: str, uploads: list[str]) -> Any:
    if status == APPEAL:
        return {"appeal": {"card": {"reason_for_filing": text, "supporting_files": uploads}}}
    return dict(zip(FILE_FIELDS, uploads, strict=False)) | {"uncategorized_text": text}
