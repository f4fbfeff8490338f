"""Takes back what a line has posted, because the bank has changed its answer or a person erred.

Each function requires a transaction that has locked the line.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from core import problems
from core.problems import Refusal
from core.rows import persist
from ledger import reversals
from ledger.kinds import JournalKind
from ledger.models import Journal
from payments import corrections
from payments.models import Refund
from payments.steps import Caller, Step
from settlement import postings
from settlement.models import Line, Reopening, ResultFile
from worklist.exceptions import Decision


@contextmanager
def step_of(line: Line, decision: Decision) -> Iterator[tuple[Step, Refund | None]]:
    """The line's payment, locked, and its refund if it is a refund's line."""
    refunds = Refund.objects.filter(pk=line.source_id)
    try:
        with Step.within(Caller(merchant=line.merchant, name=decision.by), decision.now) as step:
            step.lock(refunds.values_list("payment_id", flat=True).first() or line.source_id)
            yield step, refunds.first()
    except problems.Problem as problem:
        raise Refusal(problem.detail) from None


def reopen(
    line: Line, decision: Decision, *, cause_id: str, rejected_by: ResultFile | None = None
) -> None:
    """The line becomes an exception, which the caller must answer or put before a person.

    It keeps the bank's amount, unless the bank has rejected it since.
    """
    assert line.journal_id
    with step_of(line, decision) as (step, refund):
        if line.status == Line.Status.WRITTEN_OFF:
            reversal_id = _undo_write_off(step, line, cause_id)
        else:
            result = rejected_by or ResultFile.objects.get(pk=line.result_id)
            rows = postings.result_reversed(result, line, now=decision.now)
            persist(rows)
            reversal_id = rows[0].pk
            if refund:
                corrections.reopen_refund(step, refund)
            else:
                corrections.reopen_sale(step)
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
    if rejected_by:
        line.amount_posted = line.fee_posted = None
    line.save()


def revive_refund(line: Line, decision: Decision, *, cause_id: str) -> bool:
    """For a retired line whose refund a person gave up, which then waits to be filed again.
    Says whether it could, since the store may have refunded that money anew."""
    with step_of(line, decision) as (step, refund):
        return bool(refund and refund.written_off_at and _revive(step, refund, cause_id))


def _undo_write_off(step: Step, line: Line, cause_id: str) -> str:
    """The customer is again owed the refunds that failed only because the sale was given up."""
    failed_with_it = step.payment.refunds.filter(written_off_at=step.payment.written_off_at)
    corrections.reopen_sale(step)
    for refund in failed_with_it.order_by("pk"):
        _revive(step, refund, cause_id)
    write_off = Journal.objects.get(pk=line.journal_id)
    return reversals.reverse(write_off, cause_id=cause_id, now=step.now)


def _revive(step: Step, refund: Refund, cause_id: str) -> bool:
    if not corrections.revive_refund(step, refund):
        return False
    failure = reversals.standing(refund.id, JournalKind.REFUND_FAILED).get()
    reversals.reverse(failure, cause_id=cause_id, now=step.now)
    return True
