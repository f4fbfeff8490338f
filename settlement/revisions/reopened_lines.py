"""Takes back what a line has posted, because the bank has changed its answer or a person erred.

Each function requires a transaction, and any line that it is given must be locked.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db.models import F

from core.api import problems
from core.db.rows import persist
from core.refusals import Refusal
from ledger import reversals
from ledger.kinds import JournalKind
from ledger.models import Journal
from payments.models import Refund
from payments.services import Caller, LockedPayment, claim_refunds, claim_sales, payment_locked
from settlement import journals
from settlement.models import Adjustment, Line, Reopening, ResultFile
from settlement.revisions import shortfalls, standing_postings
from worklist.exceptions import Decision, Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def lock_line(exception: WorkException) -> Line:
    """The live line of the exception's sale or refund or, if it has none, the last to retire.
    `copies.next_retirement` keeps that order whatever the clock does."""
    lines = Line.objects.filter(merchant=exception.merchant, source_id=exception.subject_id)
    live_first = lines.order_by(F("retired_at").desc(nulls_first=True), "-pk")
    return live_first.select_for_update(no_key=True)[0]


@contextmanager
def payment_of(line: Line, decision: Decision) -> Iterator[tuple[LockedPayment, Refund | None]]:
    """The line's payment, locked, and its refund if it is a refund's line."""
    refunds = Refund.objects.filter(pk=line.source_id)
    try:
        caller = Caller(merchant=line.merchant, name=decision.by)
        payment_id = refunds.values_list("payment_id", flat=True).first() or line.source_id
        with payment_locked(payment_id, caller, decision.now) as locked:
            yield locked, refunds.first()
    except problems.Problem as problem:
        raise Refusal(problem.detail) from None


def reopen(
    line: Line, decision: Decision, *, cause_id: str, answered_by: ResultFile | None = None
) -> None:
    """The line becomes an exception, which the caller must answer or put before a person.

    It keeps the bank's amount, unless the bank has answered anew.
    """
    assert line.journal_id
    with payment_of(line, decision) as (locked, refund):
        if line.status == Line.Status.WRITTEN_OFF:
            reversal_id = _undo_write_off(locked, line, cause_id)
        else:
            result = answered_by or ResultFile.objects.get(pk=line.result_id)
            rows = journals.result_reversed(result, line, now=decision.now)
            persist(rows)
            reversal_id = rows[0].pk
            if refund:
                undoes_a_shortfall = refund.amount_unposted and not answered_by
                if undoes_a_shortfall and shortfalls.possible_replacements(refund):
                    raise Refusal(
                        "The store has given a newer refund, which may be the rest of it."
                    )
                locked.reopen_refund(refund)
            else:
                locked.reopen_sale()
    Reopening.objects.create(
        merchant_id=line.merchant_id,
        line=line,
        status=line.status,
        amount_posted=line.amount_posted,
        fee_posted=line.fee_posted,
        difference_to=line.difference_to,
        result_id=line.result_id,
        journal_id=line.journal_id,
        reversal_id=reversal_id,
        cause_id=cause_id,
        reopened_by=decision.by,
        reopened_at=decision.now,
        reason=decision.reason,
    )
    line.status, line.journal_id, line.difference_to = Line.Status.EXCEPTION, None, None
    if answered_by:
        line.amount_posted = line.fee_posted = None
    line.save()


def revive_refund(line: Line, decision: Decision, *, cause_id: str, is_posted: bool) -> None:
    """For a retired line whose refund a person gave up, which then waits to be filed again. It
    stays failed if the customer has had that money in another way since."""
    with payment_of(line, decision) as (locked, refund):
        if refund and refund.written_off_at:
            _revive(locked, refund, cause_id, is_posted=is_posted)


def put_back_in_its_part(line: Line) -> bool:
    """Make a retired line live again. Says whether it could, as it may have been filed anew."""
    claim = claim_sales if line.kind == Line.Kind.SALE else claim_refunds
    if not claim([line.source_id], part_id=line.part_id, waits=True):
        return False
    line.status, line.retired_at = Line.Status.EXCEPTION, None
    line.save()
    return True


def await_its_match(line: Line, cause_id: str, *, now: datetime) -> None:
    """For a retired line of which a posting stands unmatched, so that it is not filed again."""
    if put_back_in_its_part(line):
        finding = Finding(
            kind=ExceptionKind.MISSING_THEIRS,
            merchant_id=line.merchant_id,
            subject_id=line.source_id,
            occasion=cause_id,
            detail=f"The bank has posted this {line.kind} already. Match the bank's line to it.",
        )
        raise_exceptions([finding], now=now)
        standing_postings.raise_closed_postings([line.source_id], now=now)


def _undo_write_off(locked: LockedPayment, line: Line, cause_id: str) -> str:
    """The customer is again owed the refunds that failed only because the sale was given up."""
    failed_with_it = locked.payment.refunds.filter(written_off_at=locked.payment.written_off_at)
    locked.reopen_sale()
    for refund in failed_with_it.order_by("pk"):
        # If a payout has carried it meanwhile, a person has booked that row instead.
        rows = Adjustment.standing().filter(kind=Adjustment.Kind.REFUND)
        if not rows.filter(reference=refund.provider_ref).exists():
            copy = standing_postings.lines_for([refund.id]).last()
            is_posted = bool(copy and standing_postings.unmatched(copy))
            if _revive(locked, refund, cause_id, is_posted=is_posted) and copy and is_posted:
                await_its_match(copy, cause_id, now=locked.now)
    write_off = Journal.objects.get(pk=line.journal_id)
    return reversals.reverse(write_off, cause_id=cause_id, now=locked.now)


def _revive(locked: LockedPayment, refund: Refund, cause_id: str, *, is_posted: bool) -> bool:
    if is_posted:
        shortfalls.hold_back_replacements(locked, refund)
    elif shortfalls.possible_replacements(refund) or standing_postings.may_repeat_a_posting(
        refund.id
    ):
        return False
    if not locked.revive_refund(refund, is_posted=is_posted):
        return False
    failure = reversals.standing(refund.id, JournalKind.REFUND_FAILED).get()
    reversals.reverse(failure, cause_id=cause_id, now=locked.now)
    return True
