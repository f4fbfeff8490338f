"""A manual journal may pass on to the store a posting that no line holds, such as a second one.

That posting then counts in what the customer has paid or had back. If the bank rejects or corrects
it, only two people can reverse the journal, so Till asks them to.
"""

from datetime import datetime

from core.money import Money
from ledger import manual_keys
from payments.models import Payment, Refund
from payments.queries import refunded_in_all
from settlement.models import Line
from settlement.revisions import reopened_lines, shortfalls, standing_postings
from worklist.exceptions import Decision, Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def recount_pass_throughs(payment_id: str, decision: Decision) -> None:
    """Requires a transaction. Works out anew what this payment's customer has paid and had back,
    given the postings that are now passed on, and holds back the refunds that no longer fit."""
    if not (sale := standing_postings.lines_for([payment_id]).first()):
        return
    with reopened_lines.payment_of(sale, decision) as (locked, _):
        for refund, unposted in shortfalls.still_owed(payment_id).items():
            if unposted < refund.amount_unposted:
                shortfalls.hold_back_replacements(locked, refund)
                locked.make_up_refund(refund, unposted)
            elif unposted > refund.amount_unposted:
                locked.leave_refund_short(refund, unposted)
    shortfalls.recount([payment_id])
    # A new step, to read the `amount_unposted` that was just written.
    with reopened_lines.payment_of(sale, decision) as (locked, _):
        if refunded_in_all(locked.payment) > locked.payment.amount_paid:
            shortfalls.hold_back_excess_refunds(locked)


def follow_answers(source_ids: list[str], decision: Decision) -> None:
    """Requires a transaction. The bank has answered these sales or refunds anew. Recounts those
    that manual journals name, and tells staff where those now pass on more than stands."""
    if not source_ids:
        return
    answered = [
        *Payment.objects.filter(pk__any=source_ids).values_list("merchant_id", "id", "pk"),
        *Refund.objects.filter(pk__any=source_ids).values_list("merchant_id", "payment_id", "pk"),
    ]
    named = manual_keys.payments_named({store for store, _, _ in answered})
    for _, payment_id, source_id in answered:
        if payment_id in named and (line := standing_postings.lines_for([source_id]).first()):
            recount_pass_throughs(payment_id, decision)
            _raise_if_too_much(line, payment_id, decision.now)


def _raise_if_too_much(line: Line, payment_id: str, now: datetime) -> None:
    journals = standing_postings.journals_passing_on(line)
    passed_on = sum(journals.values())
    posted = sum(standing_postings.extra_postings(payment_id, Line.Kind(line.kind)).values())
    if passed_on > posted:
        names = " and ".join(journals)
        finding = Finding(
            kind=ExceptionKind.POSTING_TAKEN_BACK,
            severity=WorkException.Severity.HIGH,
            merchant_id=line.merchant_id,
            subject_id=payment_id,
            occasion=f"{names} {posted}",
            detail=(
                f"The bank has answered a {line.kind} anew, and the extra postings that stand come "
                f"to {Money(posted, line.currency)}. But {Money(passed_on, line.currency)} was "
                f"passed on to the store. Reverse {names}, and pass on anew whatever still stands."
            ),
        )
        raise_exceptions([finding], now=now)
