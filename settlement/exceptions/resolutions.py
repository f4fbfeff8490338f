"""How a person resolves a line's exception so that the books stay right.

Each function opens a transaction, and raises Refusal if it cannot do what is asked.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction

from core.db.locks import Lock
from core.db.rows import persist
from core.money import share
from core.refusals import Refusal
from ledger.models import Account
from merchants.models import Merchant, User
from payments.models import Payment, RefundState
from payments.queries import is_filed_and_unplaced, refunded_in_all
from payments.services import LockedPayment
from settlement import journals
from settlement.adjustments import bookings
from settlement.delivery.interventions import STOPPED_FILE_KINDS
from settlement.models import Line, Reopening, ResultFile, StrayLine, WriteOff
from settlement.results import matching, stray_retries
from settlement.results.matching import LINE_KINDS, OurLine
from settlement.revisions import (
    copies,
    later_answers,
    reopened_lines,
    shortfalls,
    standing_postings,
)
from settlement.revisions.reopened_lines import payment_of
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

# How much more than its line one person may let a store have.
LARGEST_GAIN_BASIS_POINTS = 1000


def send_line_again(exception: WorkException, decision: Decision) -> None:
    """The bank did not post it, so it goes out with the next file."""
    with _resolving(exception, decision) as line:
        if line.amount_posted is not None:
            raise Refusal("The bank has posted this line. Sent again, it would be paid twice.")
        standing_postings.require_postings_decided(line)
        _retire(line, decision.now)
        with payment_of(line, decision) as (locked, refund):
            if refund:
                payment = locked.payment
                if payment.written_off_at:
                    raise Refusal(
                        "Its sale has been written off, so it would never go out. "
                        "Write the refund off."
                    )
                most = payment.amount_paid - payment.amount_disputed
                if refunded_in_all(payment) > most:
                    raise Refusal("The customer would get back more than they paid. Write it off.")
                if standing_postings.may_repeat_a_posting(refund.id):
                    raise Refusal(
                        "The bank has posted an earlier refund, which this one may have replaced. "
                        "Write it off, and the store can refund what is still owed."
                    )
                reopenings = Reopening.objects.filter(
                    line__in=standing_postings.lines_for([refund.id])
                )
                was_short = reopenings.filter(amount_posted__lt=line.amount).exists()
                if was_short and shortfalls.possible_replacements(refund).exists():
                    raise Refusal(
                        "The store has given a newer refund, which may be the rest of it. "
                        "Write it off, and the store can refund what is still owed."
                    )
                locked.send_refund_again(refund)
            else:
                locked.send_sale_again()


def accept_amount(exception: WorkException, decision: Decision) -> None:
    """The line settles at the bank's amount. The difference is the store's."""
    if exception.kind == ExceptionKind.ADJUSTMENT_MISSING:
        bookings.waive(exception, decision)
        return
    with _resolving(exception, decision) as line:
        if line.amount_posted is None:
            raise Refusal("The bank posted nothing for this line. Send it again or write it off.")
        gain = (line.amount_posted - line.amount) * (1 if line.kind == Line.Kind.SALE else -1)
        if gain > share(line.amount, LARGEST_GAIN_BASIS_POINTS):
            raise Refusal(
                "This gives the store over a tenth more than it asked for, which takes two people. "
                "Propose a write-off that the store bears."
            )
        _settle(line, Account.MERCHANT_PAYABLE, decision)


def match_by_hand(exception: WorkException, source_id: str, decision: Decision) -> None:
    """The bank's unknown line is really our line for this payment or refund."""
    if exception.kind != ExceptionKind.EXTRA_THEIRS:
        raise Refusal("Start from the exception for the bank's unknown line.")
    ours = WorkException.objects.filter(subject_id=source_id, kind__in=LINE_KINDS)
    with transaction.atomic(durable=True):
        result = StrayLine.raised_as(exception).result
        Lock.ANSWERS.take(result.part_id or result.acquirer_id)
        line = _lock_line(own) if (own := ours.first()) else None
        if line and line.status == Line.Status.WRITTEN_OFF:
            reopened_lines.reopen(line, decision, cause_id=exception.id)
        elif line and line.status == Line.Status.RETIRED:
            reopened_lines.revive_refund(line, decision, cause_id=exception.id, is_posted=True)
            if not reopened_lines.put_back_in_its_part(line):
                raise Refusal(
                    "That refund cannot count again while its payment stands as it does. "
                    "First write off any newer refund that the bank has not posted."
                )
        elif not (line and resolve_exceptions(decision, pk__in=ours.values("pk"))):
            raise Refusal("No payment or refund with that id is missing, rejected or written off.")
        _resolve(exception, decision)
        stray = StrayLine.raised_as(exception)
        if stray.amount_posted is None or line.amount_posted is not None:
            raise Refusal("The bank must have posted its line, and must not have posted ours.")
        theirs = (stray.kind, result.currency, result.acquirer_id)
        if (line.kind, line.currency, line.part.batch.acquirer_id) != theirs:
            raise Refusal("The two lines differ in kind, currency or acquirer.")
        standing_postings.require_matchable(stray, line)
        stray_retries.match(stray, line, now=decision.now)
        later_answers.hold_back_replacements_if_grown([line.source_id], decision)
        if OurLine.of(line).is_still_owed:
            standing_postings.raise_closed_postings([line.source_id], now=decision.now)


def propose_write_off(
    exception: WorkException, *, account: str, reason: str, by: User, now: datetime
) -> WriteOff:
    """Nothing is posted until someone else approves it."""
    with transaction.atomic(durable=True):
        line = _lock_line(exception)
        if WorkException.objects.filter(pk=exception.pk, resolved_at__isnull=False).exists():
            raise Refusal("This exception has been resolved already.")
        if line.merchant.funding == Merchant.Funding.DIRECT and account != Account.MERCHANT_PAYABLE:
            raise Refusal("The acquirer pays this store, so the operator cannot make it up.")
        if shortfalls.of_refund(line) and account != Account.MERCHANT_PAYABLE:
            raise Refusal("The store owes its customer the rest, so the store must have it back.")
        return WriteOff.objects.get_or_create(
            exception=exception,
            account=account,
            proposed_by=by,
            defaults={
                "currency": line.currency,
                "amount": line.amount - (line.amount_posted or 0),
                "reason": reason,
                "proposed_at": now,
            },
        )[0]


def approve_write_off(write_off: WriteOff, *, by: User, now: datetime) -> None:
    """A short line settles. An unposted sale is given up. An unposted refund has failed."""
    if by == write_off.proposed_by or not by.has_perm("settlement.approve_writeoff"):
        raise Refusal("A write-off needs a second person, who may approve write-offs.")
    reason = f"Written off, as {write_off.proposed_by} proposed: {write_off.reason}"
    decision = Decision(by=by.get_username(), reason=reason, now=now)
    with _resolving(write_off.exception, decision) as line:
        WriteOff.objects.filter(pk=write_off.pk).update(approved_by=by, approved_at=now)
        if line.amount_posted is not None:
            _settle(line, Account(write_off.account), decision)
            return
        standing_postings.require_postings_decided(line)
        with payment_of(line, decision) as (locked, refund):
            if refund:
                if not (locked.payment.settled_at or locked.payment.written_off_at):
                    raise Refusal("Its sale has not settled. Deal with the sale first.")
                locked.write_off_refund(refund)
                _retire(line, now)
                return
            _recall_refunds(locked, decision)
            refunded = locked.write_off_sale()
        rows = journals.sale_written_off(
            write_off, line, locked.payment, refunded=refunded, now=now
        )
        line.status, line.journal_id = Line.Status.WRITTEN_OFF, rows[0].pk
        line.difference_to = write_off.account
        persist([*rows, line])
        _raise_if_charged_back(locked.payment, line, now)


def close_exception(exception: WorkException, decision: Decision) -> None:
    """For an exception that asks only for a person's attention, and no change to the books."""
    if exception.kind in LINE_KINDS:
        raise Refusal("Its line must be sent again, accepted, matched or written off.")
    if exception.kind in STOPPED_FILE_KINDS:
        raise Refusal("Its file must be sent again, marked delivered or withdrawn.")
    if exception.kind == ExceptionKind.ADJUSTMENT_MISSING:
        raise Refusal("A payout must carry the difference, or the bank's amount be accepted.")
    if exception.kind == ExceptionKind.CHARGEBACK_IMPLAUSIBLE:
        raise Refusal("Open its dispute, and book the chargeback or leave it unbooked.")
    if exception.kind == ExceptionKind.LOST_IN_RESTORE and is_filed_and_unplaced(
        exception.subject_id
    ):
        raise Refusal("Till's own file has it, so it must be rebuilt. Its acquirer can say more.")
    if bookings.unexplained_row(exception):
        raise Refusal("Its row is money in a payout, and must be booked.")
    _resolve(exception, decision)


@contextmanager
def _resolving(exception: WorkException, decision: Decision) -> Iterator[Line]:
    """The bank's later answer resolves the exception too, so no decision rests on an older one."""
    with transaction.atomic(durable=True):
        line = _lock_line(exception)
        _resolve(exception, decision)
        yield line


def _lock_line(exception: WorkException) -> Line:
    if exception.kind not in LINE_KINDS:
        raise Refusal("This exception is not about one of our lines.")
    return reopened_lines.lock_line(exception)


def _resolve(exception: WorkException, decision: Decision) -> None:
    if not resolve_exceptions(decision, pk=exception.pk):
        raise Refusal("This exception has been resolved already.")


def _recall_refunds(locked: LockedPayment, decision: Decision) -> None:
    """Those that were filed with the sale, and were not posted either, share its fate."""
    for refund in locked.payment.refunds.filter(state=RefundState.SETTLING):
        lines = Line.objects.filter(merchant=locked.merchant, source_id=refund.id, retired_at=None)
        line = lines.select_for_update(no_key=True).get()
        if line.status == Line.Status.FILED:
            raise Refusal("The bank has yet to answer one of its refunds.")
        if line.amount_posted is None:
            _retire(line, decision.now)
            resolve_exceptions(decision, subject_id=refund.id, kind__in=LINE_KINDS)
            locked.send_refund_again(refund)


def _raise_if_charged_back(payment: Payment, line: Line, now: datetime) -> None:
    if payment.amount_disputed:
        finding = Finding(
            kind=ExceptionKind.CHARGEBACK_EXCESSIVE,
            merchant_id=payment.merchant_id,
            subject_id=payment.id,
            occasion=str(line.journal_id),
            detail=f"{payment.id} is charged back, but the bank never posted it. Contest that.",
        )
        raise_exceptions([finding], now=now)


def _retire(line: Line, now: datetime) -> None:
    copies.mark_retired(line, now)
    line.save()


def _settle(line: Line, difference_to: Account, decision: Decision) -> None:
    if OurLine.of(line).is_in_the_customers_favour:
        with payment_of(line, decision) as (locked, _):
            shortfalls.hold_back_excess_refunds(locked)
    elif shortfalls.of_refund(line):
        standing_postings.require_postings_decided(line)
        with payment_of(line, decision) as (locked, refund):
            assert refund
            locked.leave_refund_short(refund, shortfalls.owed_on(line, refund.payment_id))
    result = ResultFile.objects.get(pk=line.result_id)
    matching.settle_alone(line, result, difference_to, now=decision.now)
