"""An acquirer may fail a capture or a refund that it had acknowledged, even after settling it.

Till hears of that from a webhook, from a row of a payout report, or from both in either order.
Whichever comes first corrects what the store is owed. If the money had already moved, it now has
to move back. An acquirer that reports its payouts does that in a later one, so what it had posted
waits in `acquirer_clearing` for that row (`payout_rows`). Any other acquirer is taken to move it
at once.

Each function is safe to repeat, and raises TryLater, before it writes anything, if something else
about the payment must end first.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction

from acquirers.capabilities.payouts import reports_payouts
from acquirers.protocol import TryLater
from core.db.locks import Lock
from core.money import Money
from payments.models import Attempt, Payment, Refund, RefundState
from payments.queries import outlasts_failure, remakes_of
from payments.services import Caller, LockedPayment, payment_locked
from settlement import journals
from settlement.models import Channel, Line
from settlement.results.matching import LINE_KINDS
from settlement.revisions import copies, shortfalls
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def fail_call(call: Attempt, reference: str | None, *, reason: str, now: datetime) -> None:
    """Opens a transaction. A webhook has failed the capture or refund with this reference."""
    with line_locked(call.payment, call.source_id, now):
        if outlasts_failure(call, reference):  # It was made anew just now.
            return
        fail(call.refund or call.payment, reason=reason, now=now)


def fail(source: Payment | Refund, *, reason: str, now: datetime) -> None:
    """Opens a transaction, or joins the caller's."""
    if isinstance(source, Refund):
        fail_refund(source, reason=reason, now=now)
    else:
        fail_capture(source, reason=reason, now=now)


def fail_capture(payment: Payment, *, reason: str, now: datetime) -> None:
    """Opens a transaction, or joins the caller's. The customer has not paid after all."""
    with line_locked(payment, payment.id, now) as (locked, line):
        payment = locked.payment
        if payment.written_off_at:
            return
        if not payment.captured_at:
            raise TryLater(f"The capture of {payment.id} has no answer yet.")
        if payment.refunds.filter(state=RefundState.PENDING).exists():
            raise TryLater(f"A refund of {payment.id} has no answer yet.")
        returns_now = _end_line(locked, payment, line)
        if line and returns_now:
            locked.write(*journals.capture_returned(payment, line, now=now))
        if not Channel.of(payment.acquirer).settles_itself:
            locked.fail_unfiled_refunds()
        locked.fail_capture(counts_in_deposit=returns_now)
        amount = Money(payment.amount_captured, payment.currency)
        detail = f"The capture of {amount} has failed ({reason}), so it is written off."
        if payment.amount_refunded:
            refunded = Money(payment.amount_refunded, payment.currency)
            detail += f" Refunds of {refunded} still stand. Check whether they went out."
        _raise(locked, ExceptionKind.CAPTURE_FAILED, payment, detail)


def fail_refund(refund: Refund, *, reason: str, now: datetime) -> None:
    """Opens a transaction, or joins the caller's. The customer has not had it after all."""
    with line_locked(refund.payment, refund.id, now) as (locked, line):
        refund = Refund.objects.get(pk=refund.pk)
        if refund.state == RefundState.FAILED:
            return
        if refund.state == RefundState.PENDING:
            raise TryLater(f"{refund.id} has no answer yet.")
        returns_now = _end_line(locked, refund, line)
        if line and returns_now:
            locked.write(*journals.refund_returned(locked.payment, line, now=now))
        locked.fail_refund(refund, counts_in_deposit=returns_now)
        amount = Money(refund.amount, refund.currency)
        detail = f"The customer of {refund.payment_id} never got {amount} back ({reason})."
        _raise(locked, ExceptionKind.REFUND_FAILED, refund, detail)


@contextmanager
def line_locked(
    payment: Payment, source_id: str, now: datetime
) -> Iterator[tuple[LockedPayment, Line | None]]:
    """To fail or remake a sale or refund. It locks in the night's order: the acquirer's reports,
    the live line, and then the payment."""
    with transaction.atomic():
        Lock.ANSWERS.take(payment.acquirer_id)
        lines = Line.objects.filter(merchant=payment.merchant, source_id=source_id, retired_at=None)
        line = lines.select_for_update(no_key=True).first()
        caller = Caller(merchant=payment.merchant, name=payment.acquirer_id)
        with payment_locked(payment.id, caller, now) as locked:
            yield locked, line
        shortfalls.recount([source_id])


def _end_line(locked: LockedPayment, source: Payment | Refund, line: Line | None) -> bool:
    """Says whether money had moved that no payout report will bring back."""
    if source.batch_part_id and (line is None or line.status == Line.Status.FILED):
        raise TryLater(f"{source.id} is in a file that the bank has yet to answer.")
    if line is None:
        return False
    if line.status == Line.Status.SETTLED:
        line.status = Line.Status.RETURNED
        line.awaits_report = reports_payouts(locked.payment.acquirer)
        locked.write(line)
        if line.awaits_report:
            locked.write(*journals.difference_returned(locked.payment, line, now=locked.now))
        return not line.awaits_report
    if line.amount_posted is not None:
        raise TryLater(f"{source.id} has failed, but its exception must be resolved first.")
    copies.mark_retired(line, locked.now)
    locked.write(line)
    decision = Decision.automatic(
        by=locked.actor, reason="The acquirer has failed it.", now=locked.now
    )
    resolve_exceptions(decision, subject_id=source.id, kind__in=LINE_KINDS)
    return False


def _raise(
    locked: LockedPayment, kind: ExceptionKind, source: Payment | Refund, detail: str
) -> None:
    made_anew = remakes_of(source)
    finding = Finding(
        kind=kind,
        severity=WorkException.Severity.HIGH,
        merchant_id=locked.merchant.id,
        subject_id=source.id,
        occasion=made_anew[-1].id if made_anew else "",
        detail=detail,
    )
    raise_exceptions([finding], now=locked.now)
