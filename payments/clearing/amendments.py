"""What other apps do to a sale or refund after the bank has taken it back or not posted it.

Each function is part of the caller's step, which has locked the payment.
"""

from django.db.models import QuerySet, Sum

from core.api import problems
from payments import journals
from payments.engine.steps import Step
from payments.models import Payment, PaymentState, Refund, RefundState
from payments.models.refund import AMOUNT_POSTED
from webhooks.models import EventType


def add_to_disputed(step: Step, change: int) -> None:
    """What the customer has had back through their bank can no longer be refunded."""
    step.payment.amount_disputed += change
    step.write(step.payment)


def set_disputed(step: Step, amount: int, *, extra: int) -> None:
    """`extra` is the part of it that stays charged back whatever becomes of any dispute."""
    step.payment.amount_disputed, step.payment.amount_disputed_extra = amount, extra
    step.write(step.payment)


def send_sale_again(step: Step) -> None:
    payment = step.payment
    payment.batch_part_id = None
    step.write(payment)
    if payment.state == PaymentState.SETTLING:
        step.move(payment.send_again)


def send_refund_again(step: Step, refund: Refund) -> None:
    refund.batch_part_id = None
    refund.send_again()
    step.write(refund)


def write_off_sale(step: Step) -> int:
    """A person gives up a sale that the bank did not post. Gives the refunds that fail with it."""
    payment, refunded = step.payment, fail_unfiled_refunds(step, is_write_off=True)
    payment.written_off_at = step.now
    if payment.state == PaymentState.SETTLING:
        step.move(payment.write_off)
    step.announce(EventType.WRITTEN_OFF)
    return refunded


def write_off_refund(step: Step, refund: Refund) -> None:
    """A person gives up a refund that the bank did not post."""
    refund.written_off_at = step.now
    _make_replaceable(step, refund)
    fail_refund(step, refund)


def reopen_sale(step: Step) -> None:
    """It is no longer settled or written off. One that is refunded in full keeps that state."""
    payment = step.payment
    payment.settled_at = payment.written_off_at = None
    if payment.state != PaymentState.REFUNDED:
        step.move(payment.reopen)
    step.announce(EventType.REOPENED)
    step.flush()  # PostgreSQL, too, must see this move before any other.


def reopen_refund(step: Step, refund: Refund) -> None:
    """It counts in full again, until it has settled anew."""
    refund.reopen()
    refund.amount_unposted = 0
    _recount_refunds(step, refund)
    step.announce(EventType.REOPENED, refund_id=refund.id)
    step.flush()


def leave_refund_short(step: Step, refund: Refund, unposted: int) -> None:
    """The customer never got this much of it, and so it can be refunded anew. That is zero if a
    manual journal has passed on the rest already, and the store is then not told."""
    refund.amount_unposted = unposted
    _make_replaceable(step, refund)
    _recount_refunds(step, refund)
    if unposted:
        step.announce(EventType.REFUND_SHORT, refund_id=refund.id)
    step.flush()


def make_up_refund(step: Step, refund: Refund, unposted: int) -> None:
    """The bank has posted more of a short refund after all, and only this much is still owed."""
    refund.amount_unposted = unposted
    _recount_refunds(step, refund)
    step.announce(EventType.REFUND_REMADE, refund_id=refund.id)
    step.flush()


def refunded_in_all(payment: Payment) -> int:
    """Unlike `amount_refunded`, this can exceed the capture: a bank may post the rest of a short
    refund after the store has given that rest anew."""
    return _total_posted(
        payment.refunds.exclude(state__in=[RefundState.PENDING, RefundState.FAILED])
    )


def revive_refund(step: Step, refund: Refund, *, is_posted: bool) -> bool:
    """Undo its write-off, unless the payment has no room left for it. Says whether it did.

    One that the bank has posted has happened, so only the capture limits it.
    """
    payment = step.payment
    most = payment.amount_captured if is_posted else payment.amount_paid - payment.amount_disputed
    taken = _total_posted(payment.refunds.exclude(state=RefundState.FAILED))
    if payment.written_off_at or taken + refund.amount > most:
        return False
    refund.revive()
    refund.written_off_at = refund.replaceable_after = None
    _recount_refunds(step, refund)
    step.announce(EventType.REOPENED, refund_id=refund.id)
    step.flush()
    return True


def fail_capture(step: Step, *, counts_in_deposit: bool) -> None:
    """The acquirer has failed the capture. A payment that is refunded in full keeps that state."""
    payment = step.payment
    payment.written_off_at = step.now
    if not payment.settled_at:
        payment.batch_part_id = None
    if payment.state != PaymentState.REFUNDED:
        step.move(payment.write_off)
    step.write(*journals.capture_failed(payment, counts_in_deposit=counts_in_deposit, now=step.now))
    step.announce(EventType.CAPTURE_FAILED)


def remake_capture(step: Step) -> None:
    """The acquirer has made the failed capture after all. The caller reverses the failure."""
    payment = step.payment
    payment.written_off_at = None
    if payment.amount_refunded < payment.amount_captured:
        step.move(payment.return_to_settled if payment.settled_at else payment.return_to_captured)
    elif payment.state != PaymentState.REFUNDED:
        step.move(payment.refund_in_full)
    step.announce(EventType.CAPTURE_REMADE)


def remake_refund(step: Step, refund: Refund) -> None:
    """Likewise for a refund. Only one that had settled is still in a part."""
    if refund.batch_part_id:
        refund.remake_as_settled()
    else:
        refund.remake()
    _recount_refunds(step, refund)
    step.announce(EventType.REFUND_REMADE, refund_id=refund.id)


def unfiled_refunds(step: Step) -> list[Refund]:
    """Oldest first, and locked, so that the night cannot claim them."""
    refunds = list(step.payment.refunds.select_for_update(no_key=True).order_by("pk"))
    if any(refund.state == RefundState.PENDING for refund in refunds):
        raise step.problem(problems.RequestInProgress, "One of its refunds has no answer yet.")
    return [refund for refund in refunds if refund.state == RefundState.SUCCEEDED]


def fail_unfiled_refunds(step: Step, *, is_write_off: bool = False) -> int:
    """The customer was never charged, so the refunds that waited for this sale must never go out.
    Gives their total."""
    waiting = unfiled_refunds(step)
    for refund in waiting:
        (write_off_refund if is_write_off else fail_refund)(step, refund)
    return sum(refund.amount for refund in waiting)


def fail_refund(step: Step, refund: Refund, *, counts_in_deposit: bool = False) -> None:
    """The customer did not get it after all, so the store has the money back."""
    payment = step.payment
    if refund.state != RefundState.SETTLED:
        refund.batch_part_id = None
    refund.fail_late()
    _recount_refunds(step, refund)
    rows = journals.refund_failed(
        payment, refund, counts_in_deposit=counts_in_deposit, now=step.now
    )
    step.write(*rows)
    step.announce(EventType.REFUND_FAILED, refund_id=refund.id)


def _make_replaceable(step: Step, refund: Refund) -> None:
    """The store is told that it still owes this money, so any later refund may stand for it."""
    refund.replaceable_after = refund.replaceable_after or len(step.attempts)


def _recount_refunds(step: Step, changed: Refund) -> None:
    """Write this refund, and bring the payment's total and state into line with it."""
    payment = step.payment
    step.write(changed)
    step.flush()
    payment.amount_refunded = min(refunded_in_all(payment), payment.amount_captured)
    is_in_full = payment.amount_refunded == payment.amount_captured
    if is_in_full and payment.state not in (PaymentState.REFUNDED, PaymentState.WRITTEN_OFF):
        step.move(payment.refund_in_full)
    elif not is_in_full and payment.state == PaymentState.REFUNDED:
        if payment.settled_at:
            step.move(payment.return_to_settled)
        else:
            step.move(
                payment.return_to_settling if payment.batch_part_id else payment.return_to_captured
            )
        step.flush()  # PostgreSQL, too, must see this move before any other.
        if payment.written_off_at:
            step.move(payment.write_off)


def _total_posted(refunds: QuerySet[Refund]) -> int:
    return int(refunds.aggregate(total=Sum(AMOUNT_POSTED, default=0))["total"])
