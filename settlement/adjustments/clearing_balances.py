"""Finds the chargebacks, late failures and reversals that payouts have not carried as booked.

Each leaves its amount in `acquirer_clearing`, and its row takes that out again. So whatever stays
there for longer than the acquirer takes to settle is a difference between its books and Till's.
Each function requires a transaction with the acquirer's answers locked.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from core.db.sql import execute
from core.money import Money
from payments.models import Attempt, Payment
from settlement.late_failures import payout_omissions
from settlement.models import Adjustment, ResultFile
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

UNCLEARED = """
    WITH source (payment_id, source_id) AS (
        SELECT payment_id, id FROM disputes_dispute
    UNION
        SELECT payment_id, id FROM settlement_adjustment WHERE payment_id IS NOT NULL
    UNION
        SELECT coalesce(refund.payment_id, source_id), source_id FROM settlement_line
        LEFT JOIN payments_refund refund ON refund.id = source_id WHERE status = 'returned'
    UNION
        SELECT subject_id, exception_id FROM settlement_waiver
        JOIN worklist_workexception raised ON raised.id = exception_id
    ), posted AS (
        SELECT payment_id, journal.* FROM source JOIN ledger_journal journal USING (source_id)
        WHERE kind IN (
            'chargeback', 'capture_failed', 'refund_failed', 'refund_returned', 'adjustment_cleared'
        ) AND NOT EXISTS (SELECT FROM ledger_reversal WHERE original_id = journal.id)
    UNION
        SELECT payment_id, journal.* FROM source
        JOIN ledger_journal journal ON journal.source_id = payment_id AND kind = 'adjustment_waived'
        WHERE NOT EXISTS (SELECT FROM ledger_reversal WHERE original_id = journal.id)
    )
    SELECT payment_id, posted.merchant_id, currency, sum(amount)::bigint, max(occurred_at)
    FROM posted JOIN ledger_entry ON journal_id = posted.id AND account = 'acquirer_clearing'
    WHERE acquirer_id = %s GROUP BY 1, 2, 3 HAVING sum(amount) <> 0
"""


class Uncleared(NamedTuple):
    payment_id: str
    merchant_id: str
    currency: str
    amount: int
    """What the acquirer has yet to pay or, if it is negative, to take."""
    changed_at: datetime


def uncleared(acquirer_id: str) -> dict[str, Uncleared]:
    """By payment."""
    return {
        each.payment_id: each for each in map(Uncleared._make, execute(UNCLEARED, [acquirer_id]))
    }


def raise_overdue(report: ResultFile, within: timedelta, *, now: datetime) -> None:
    assert report.closed_at
    left = uncleared(report.acquirer_id)
    raised = WorkException.objects.filter(kind=ExceptionKind.ADJUSTMENT_MISSING, resolved_at=None)
    waiting = set(raised.values_list("subject_id", flat=True))
    overdue = list(payout_omissions.overdue_after_bookings(report.acquirer_id, report.closed_at))
    agreed = waiting - left.keys() - {call.payment_id for call in overdue}
    carried = report.adjustments.filter(payment__in=agreed).values("payment")
    decision = Decision.automatic(by="night", reason=f"{report.name} has carried it.", now=now)
    resolve_exceptions(decision, kind=ExceptionKind.ADJUSTMENT_MISSING, subject_id__in=carried)
    # A reversal is the only refund of which Till has no record. Once it fails, no more will come.
    failures = Adjustment.objects.filter(
        kind=Adjustment.Kind.REFUND_FAILURE, status=Adjustment.Status.POSTED, refund=None
    )
    failed = set(failures.filter(payment__in=left).values_list("payment", flat=True))
    unsold = set(Payment.objects.filter(pk__in=left, captured_at=None).values_list("pk", flat=True))
    charged = {each for each in failed | unsold if left[each].amount < 0}
    # Staff have once taken the payouts' word as final, so a further row is not waited out.
    accepted = WorkException.objects.filter(
        kind=ExceptionKind.ADJUSTMENT_MISSING, resolved_at__isnull=False, is_resolved_by_till=False
    )
    rows_since_acceptance = report.adjustments.filter(payment__in=accepted.values("subject_id"))
    due_at_once = (failed & charged) | set(rows_since_acceptance.values_list("payment", flat=True))
    raise_exceptions(
        (
            (_still_charged if each.payment_id in charged else _finding)(each, report)
            for each in left.values()
            if each.currency == report.currency
            and (each.changed_at < report.closed_at - within or each.payment_id in due_at_once)
            and each.payment_id not in waiting
        ),
        now=now,
    )
    raise_exceptions(
        (_remake_not_carried(call, report) for call in overdue if call.payment_id not in waiting),
        now=now,
    )


def _remake_not_carried(call: Attempt, report: ResultFile) -> Finding:
    return Finding(
        kind=ExceptionKind.ADJUSTMENT_MISSING,
        merchant_id=call.merchant_id,
        subject_id=call.payment_id,
        occasion=report.id,
        detail=f"Payouts have not carried the latest failure or remake of {call.source_id}.",
    )


def _still_charged(left: Uncleared, report: ResultFile) -> Finding:
    detail = (
        f"The customer of {left.payment_id} is still charged {Money(-left.amount, left.currency)}. "
        "It was captured outside Till, and no payout shows that Till has given it back. Accept the "
        "bank's amount, even if someone has refunded it at the acquirer."
    )
    return replace(_finding(left, report), severity=WorkException.Severity.HIGH, detail=detail)


def _finding(left: Uncleared, report: ResultFile) -> Finding:
    return Finding(
        kind=ExceptionKind.ADJUSTMENT_MISSING,
        merchant_id=left.merchant_id,
        subject_id=left.payment_id,
        # Only a difference of zero resolves one, so whatever a later report leaves is new.
        occasion=report.id,
        detail=(
            f"For its disputes or late failures, the acquirer should have "
            f"{'paid' if left.amount > 0 else 'taken'} {Money(abs(left.amount), left.currency)} "
            f"more on {left.payment_id} than its payouts show."
        ),
    )
