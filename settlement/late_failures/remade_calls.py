"""An acquirer that reports its payouts may make after all a capture or refund that it had failed.

The failure's journal is reversed, and the sale or refund stands as if it had never failed. So it
settles by its row or, if it had settled before, its row cancels out the failure's
(`remade_rows.py`). The webhook, the failure's own webhook and the rows may come in any order.
"""

from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType, TryLater
from core.db.locks import Lock
from core.money import Money
from ledger import reversals
from ledger.kinds import JournalKind
from ledger.models import Journal
from payments.models import Attempt, Payment, Refund, RefundState
from payments.queries import remakes_of
from payments.services import LockedPayment
from settlement.adjustments import payout_rows
from settlement.late_failures import failed_calls, remade_rows
from settlement.late_failures.remade_rows import FAILURE_OF
from settlement.models import Adjustment, Line, StrayLine
from settlement.results import stray_retries
from worklist.exceptions import Decision, resolve_exceptions
from worklist.isolation import isolating
from worklist.kinds import ExceptionKind, Work

Kind = Adjustment.Kind
Status = Adjustment.Status
FAILURES = (JournalKind.CAPTURE_FAILED, JournalKind.REFUND_FAILED)
MOST_NAMED = 5


def book_remake(
    call: Attempt, approval: Approved, *, is_outside: bool = False, now: datetime
) -> None:
    """Opens a transaction, and is safe to repeat. `call` first made the sale or refund, and
    `is_outside` says that a person has made it anew, on the acquirer's own site.

    It raises TryLater while a report that names it is being applied.
    """
    with transaction.atomic(durable=True):
        book_within(call, approval, _by_the_acquirer(call, now), is_outside=is_outside)


def book_remakes_from_rows(*, now: datetime) -> None:
    """Opens a transaction for each row that may be the only word of a remake. The webhook of a
    second one under the same reference looks like a repeat of the first, and is dropped.

    It is the inbox's work, since the night may not write attempts.
    """
    waiting = Adjustment.objects.filter(status=Status.UNMATCHED, kind__in=FAILURE_OF, original=None)
    with isolating(Work.REMAKES, now=now) as isolation:
        for row_id, acquirer_id in waiting.order_by("pk").values_list("pk", "result__acquirer"):
            with isolation.of(row_id), suppress(TryLater), transaction.atomic(durable=True):
                Lock.ANSWERS.take(acquirer_id)
                if (row := waiting.filter(pk=row_id).first()) and (call := _call_remade_by(row)):
                    # The acquirer's reference would make it a repeat of the first remake.
                    approval = Approved(provider_ref=row.id, amount=call.amount)
                    book_within(call, approval, _by_the_acquirer(call, now))


def take_over_booked_rows(acquirer: Acquirer, reference: str, *, now: datetime) -> None:
    """Opens a transaction, and is safe to repeat. Staff may have booked the rows of a refund on the
    acquirer's own site before Till heard of it. They now answer that refund instead."""
    booked = Adjustment.objects.filter(
        result__acquirer=acquirer, reference=reference, status=Status.BOOKED, payment=None
    )
    refund = Refund.objects.filter(payment__acquirer=acquirer, provider_ref=reference).first()
    # Till never sends a refund that was made on the site.
    call = refund and first_calls(refund.payment_id).filter(refund=refund, sends=0).first()
    if not (refund and call and booked.filter(kind=Kind.REFUND).exists()):
        return
    decision = Decision.automatic(by=acquirer.id, reason=payout_rows.EXPLAINED, now=now)
    with transaction.atomic(durable=True):
        Lock.ANSWERS.take(acquirer.id)
        if remade_rows.is_posted(refund) or not (
            stray := _reopen_early_row(refund, call, decision)
        ):
            return
        stray_retries.retry_one(stray, now)
        for row in booked.filter(kind=Kind.REFUND_FAILURE, amount=refund.amount)[:1]:
            payout_rows.reverse_journals(row, cause_id=call.id, now=now)
            row.status, row.booked_to = Status.UNMATCHED, None
            row.save()
            payout_rows.post_rows(row.result, [row], now=now)


def _call_remade_by(row: Adjustment) -> Attempt | None:
    """If payouts have taken it back as often as Till knows that it was made, and now carry it."""
    source = remade_rows.sources(row.result, [row.reference]).get((row.kind, row.reference))
    if source is None:
        return None
    payment_id, refund = remade_rows.payment_id_and_refund(source)
    its = Q(payment=payment_id, refund=refund)
    failures = Adjustment.objects.filter(its, kind=FAILURE_OF[row.kind], status=Status.POSTED)
    if failures.count() <= len(remakes_of(source)):
        return None
    return first_calls(payment_id).filter(refund=refund, amount=abs(row.amount)).first()


def first_calls(payment_id: str) -> QuerySet[Attempt]:
    """The calls that first made this payment's sale and each of its refunds."""
    made = Attempt.objects.filter(payment=payment_id, status=Attempt.Status.SUCCESS)
    return made.filter(type__in=[CallType.CAPTURE, CallType.REFUND]).order_by("number")


def _by_the_acquirer(call: Attempt, now: datetime) -> Decision:
    reason = "The acquirer has made it after all."
    return Decision.automatic(by=call.acquirer_id, reason=reason, now=now)


def book_within(
    call: Attempt, approval: Approved, decision: Decision, *, is_outside: bool = False
) -> None:
    """As `book_remake`, but it requires a transaction, and the decision may be a person's."""
    if stray := _put_back(call, approval, is_outside, decision):
        stray_retries.retry_one(stray, decision.now)


def _put_back(
    call: Attempt, approval: Approved, is_outside: bool, decision: Decision
) -> StrayLine | None:
    """Gives the row that has carried it already, if there is one."""
    with failed_calls.line_locked(call.payment, call.source_id, decision.now) as (locked, line):
        refund = Refund.objects.get(pk=call.refund_id) if call.refund_id else None
        if not (record := locked.record_remake(approval, refund, is_outside=is_outside)):
            return None
        failure = reversals.standing(call.source_id, *FAILURES).first()
        if failure:
            _report_remake(locked, refund, record, decision)
        # What a person has written off comes back with its row, as any late posting does.
        if not failure or (refund and refund.written_off_at):
            return None
        _undo_failure(locked, refund, failure, record, decision)
        if line:
            for journal in _returned_difference(locked.payment, line):
                reversals.reverse(journal, cause_id=record.id, now=locked.now)
            line.status, line.awaits_report = Line.Status.SETTLED, None
            line.save()
        return _reopen_early_row(refund or locked.payment, record, decision)


def _returned_difference(payment: Payment, line: Line) -> list[Journal]:
    """The journals of `journals.difference_returned`."""
    if not line.awaits_report:
        return []
    waivers = reversals.standing(payment.id, JournalKind.ADJUSTMENT_WAIVED)
    returns = (JournalKind.CAPTURE_RETURNED, JournalKind.REFUND_RETURNED)
    return [
        *waivers.filter(posting_key__contains=line.source_id),
        *reversals.standing(line.source_id, *returns),
    ]


def _undo_failure(
    locked: LockedPayment,
    refund: Refund | None,
    failure: Journal,
    record: Attempt,
    decision: Decision,
) -> None:
    reversals.reverse(failure, cause_id=record.id, now=locked.now)
    if refund:
        locked.remake_refund(refund)
    else:
        locked.remake_capture()
    kinds = (ExceptionKind.CAPTURE_FAILED, ExceptionKind.REFUND_FAILED)
    resolve_exceptions(decision, subject_id=failure.source_id, kind__in=kinds)


def _report_remake(
    locked: LockedPayment, refund: Refund | None, record: Attempt, decision: Decision
) -> None:
    """The store has been told of the failure. Till cannot know what it has done about that, in
    cash for instance, or what its register is about to repeat."""
    payment = locked.payment
    made = Money(record.amount, payment.currency)
    booked = Money(refund.amount if refund else payment.amount_captured, payment.currency)
    if decision.is_automatic:
        detail = f"{record.acquirer_id} has made {record.source_id} after all, for {made}."
    else:
        detail = f"By a decision of {decision.by}, {record.source_id} stands again, for {made}."
    if made != booked:
        detail += f" Till has booked {booked}. When its payout comes, accept the bank's amount."
    detail += " Check that the store has not charged or refunded again, and tell it not to."
    if others := _likely_replacements(payment, refund):
        detail += f" Compare it with {', '.join(others)}."
    locked.raise_exception(ExceptionKind.REMADE, record.id, detail)


def _likely_replacements(payment: Payment, refund: Refund | None) -> list[str]:
    """The payment's other refunds, or the store's other sales of that bill, or of that amount to
    that card. Only the latest few are named."""
    others: QuerySet[Payment] | QuerySet[Refund]
    if refund:
        others = payment.refunds.exclude(pk=refund.pk).exclude(state=RefundState.FAILED)
    else:
        is_same_bill = Q(reference__isnull=False, reference=payment.reference) & ~Q(reference="")
        is_same_card = Q(card_last4__isnull=False, card_last4=payment.card_last4)
        others = Payment.objects.filter(
            is_same_bill | (is_same_card & Q(amount=payment.amount)),
            merchant=payment.merchant_id,
            amount_authorized__gt=0,
            release_began_at=None,
        ).exclude(pk=payment.pk)
    return list(others.order_by("-created_at").values_list("pk", flat=True)[:MOST_NAMED])


def _reopen_early_row(
    source: Payment | Refund, record: Attempt, decision: Decision
) -> StrayLine | None:
    """A payout may have carried it before Till heard. Whatever was made of that row is taken back,
    and it becomes a line that waits for its match."""
    made = Kind.REFUND if isinstance(source, Refund) else Kind.SALE
    undone = FAILURE_OF[made]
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
    payout_rows.reverse_journals(row, cause_id=record.id, now=decision.now)
    row.status, row.payment, row.refund, row.booked_to = Status.UNBOOKED, None, None, None
    row.save()
    resolve_exceptions(decision, subject_id=row.id)
    stated = {"their_id": row.reference, "amount_posted": abs(row.amount), "fee_posted": row.fee}
    stray, _ = StrayLine.objects.get_or_create(
        result=row.result, position=row.position, kind=row.kind, defaults=stated
    )
    return stray
