"""An acquirer's payout that has failed. A second report has taken its amount back."""

from datetime import datetime

from django.db.models import Exists, OuterRef

from acquirers.capabilities.payouts import FAILED
from core.money import Money
from funding.deposits import assembly
from funding.models import Expectation
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def take_in(*, now: datetime) -> None:
    """Requires funding's lock. Deals once with each failure, and tells a person of it."""
    told = WorkException.objects.filter(
        kind=ExceptionKind.PAYOUT_RETURNED, subject_id=OuterRef("report")
    )
    failures = Expectation.objects.filter(
        ~Exists(told), kind=Expectation.Kind.ACQUIRER_PAYOUT, report__file_id__endswith=FAILED
    )
    for failure in failures.select_related("report"):
        assert failure.report
        payout = Expectation.objects.filter(
            acquirer=failure.acquirer_id,
            report__file_id=str(failure.report.file_id).removesuffix(FAILED),
            amount=-failure.amount,
        ).first()
        if payout:
            raise_exceptions([_finding(payout, failure.report.id)], now=now)
            if not (payout.entry_id or failure.entry_id):
                _expect_neither(payout, failure, now)


def _expect_neither(payout: Expectation, failure: Expectation, now: datetime) -> None:
    """The bank has not shown the payout, and so will not show it going back."""
    ids = [payout.id, failure.id]
    Expectation.objects.filter(pk__in=ids).update(amount=0)
    decision = Decision.automatic(by="funding", reason="The payout has failed.", now=now)
    resolve_exceptions(decision, subject_id__in=ids)
    for each in (payout, failure):
        assembly.meet_payout(each, now=now)


def _finding(payout: Expectation, report_id: str) -> Finding:
    return Finding(
        kind=ExceptionKind.PAYOUT_RETURNED,
        severity=WorkException.Severity.HIGH,
        subject_id=report_id,
        detail=(
            f"Payout {payout.reference} of {Money(payout.amount, payout.currency)} has failed, and "
            f"the money is back at {payout.acquirer_id}. Correct the bank account there, so that "
            "a later payout can bring it."
        ),
    )
