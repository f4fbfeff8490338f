"""An acquirer that reports its payouts may make after all a capture or refund that it had failed.

The failure's journal is reversed, and the sale or refund stands as if it had never failed. So it
settles by its row or, if it had settled before, its row cancels out the failure's
(`remade_rows.py`). The webhook, the failure's own webhook and the rows may come in any order.
"""

from datetime import datetime

from django.db import transaction

from acquirers.protocol import Approved, TryLater
from core.money import Money
from ledger import reversals
from ledger.kinds import JournalKind
from ledger.models import Journal
from payments import corrections, remakes
from payments.models import Attempt, Payment, Refund
from payments.steps import Step
from settlement import late_failures, remade_rows, shortfalls, strays
from settlement.models import Adjustment, Line, StrayLine
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

Kind = Adjustment.Kind
Status = Adjustment.Status
FAILURES = (JournalKind.CAPTURE_FAILED, JournalKind.REFUND_FAILED)
ROWS_JOURNALS = (
    JournalKind.ADJUSTMENT_CLEARED,
    JournalKind.ADJUSTMENT_BOOKED,
    JournalKind.ACQUIRER_FEE,
)


def book(call: Attempt, approval: Approved, *, now: datetime) -> None:
    """Opens a transaction, and is safe to repeat. `call` first made the sale or refund.

    It raises TryLater while a report that names it is being applied.
    """
    decision = Decision(by=call.acquirer_id, reason="The acquirer has made it after all.", now=now)
    with transaction.atomic(durable=True):
        if stray := _put_back(call, approval, decision):
            strays.retry_one(stray, now)


def _put_back(call: Attempt, approval: Approved, decision: Decision) -> StrayLine | None:
    """Gives the row that has carried it already, if there is one."""
    source_id = call.refund_id or call.payment_id
    with late_failures.locked(call.payment, source_id, decision.now) as (step, line):
        refund = Refund.objects.get(pk=call.refund_id) if call.refund_id else None
        if not (record := remakes.record(step, approval, refund)):
            return None
        step.flush()
        failure = reversals.standing(source_id, *FAILURES).first()
        # What a person has written off comes back with its row, as any late posting does.
        if not failure or (refund and refund.written_off_at):
            return None
        _undo_failure(step, refund, failure, record, decision)
        if line:
            for journal in _returned_difference(step.payment, line):
                reversals.reverse(journal, cause_id=record.id, now=step.now)
            line.status, line.awaits_report = Line.Status.SETTLED, None
            line.save()
        return _reopen_early_row(refund or step.payment, record, decision)


def _returned_difference(payment: Payment, line: Line) -> list[Journal]:
    """The journals of `postings.difference_returned`."""
    if not line.awaits_report:
        return []
    waivers = reversals.standing(payment.id, JournalKind.ADJUSTMENT_WAIVED)
    returns = (JournalKind.CAPTURE_RETURNED, JournalKind.REFUND_RETURNED)
    return [
        *waivers.filter(posting_key__contains=line.source_id),
        *reversals.standing(line.source_id, *returns),
    ]


def _undo_failure(
    step: Step, refund: Refund | None, failure: Journal, record: Attempt, decision: Decision
) -> None:
    reversals.reverse(failure, cause_id=record.id, now=step.now)
    if refund:
        corrections.remake_refund(step, refund)
        newer = shortfalls.newer_refunds(refund, since=failure.occurred_at)
        shortfalls.hold_back_replacements(step, refund, newer)
    else:
        corrections.remake_capture(step)
    kinds = (ExceptionKind.CAPTURE_FAILED, ExceptionKind.REFUND_FAILED)
    was_open = resolve_exceptions(decision, subject_id=failure.source_id, kind__in=kinds)
    made = Money(record.amount, step.payment.currency)
    detail = f"{record.acquirer_id} has made {failure.source_id} after all, for {made}."
    booked = Money(refund.amount if refund else step.payment.amount_captured, made.currency)
    if made != booked:
        detail += f" Till has booked {booked}. When its payout comes, accept the bank's amount."
    elif was_open:
        return
    finding = Finding(
        kind=ExceptionKind.STRAY_APPROVAL,
        severity=WorkException.Severity.HIGH,
        merchant_id=step.merchant.id,
        subject_id=step.payment.id,
        occasion=record.id,
        detail=f"{detail} See that the store has not charged or refunded the customer anew.",
    )
    raise_exceptions([finding], now=step.now)


def _reopen_early_row(
    source: Payment | Refund, record: Attempt, decision: Decision
) -> StrayLine | None:
    """A payout may have carried it before Till heard. Whatever was made of that row is taken back,
    and it becomes a line that waits for its match."""
    is_refund = isinstance(source, Refund)
    made, undone = (
        (Kind.REFUND, Kind.REFUND_FAILURE) if is_refund else (Kind.SALE, Kind.CAPTURE_FAILURE)
    )
    rows = Adjustment.standing().filter(
        result__acquirer=record.acquirer_id,
        kind__in=(made, undone),
        reference__in=[source.id, source.provider_ref, record.provider_ref],
        currency=source.currency,
    )
    if rows.filter(result__due_at__isnull=False).exists():
        raise TryLater(f"A report that names {source.id} is being applied.")
    posted = rows.filter(status=Status.POSTED)
    is_ahead = posted.filter(kind=made).count() > posted.filter(kind=undone).count()
    if is_ahead and not remade_rows.is_posted(source):
        early = posted
    else:
        early = rows.filter(status__in=[Status.UNMATCHED, Status.BOOKED])
    if not (row := early.filter(kind=made).order_by("pk").last()):
        return None
    for journal in reversals.standing(row.id, *ROWS_JOURNALS):
        reversals.reverse(journal, cause_id=record.id, now=decision.now)
    row.status, row.payment, row.refund, row.booked_to = Status.UNBOOKED, None, None, None
    row.save()
    resolve_exceptions(decision, subject_id=row.id)
    stated = {"their_id": row.reference, "amount_posted": abs(row.amount), "fee_posted": row.fee}
    stray, _ = StrayLine.objects.get_or_create(
        result=row.result, position=row.position, kind=row.kind, defaults=stated
    )
    return stray
