"""What other apps may do to a payment once its acquirer has taken it back or not posted it.

    with payment_locked(payment_id, caller, now) as locked:
        locked.fail_refund(refund)

Each method makes a whole change: the state, the totals and the event, if the change has one. The
payment's `Step` stays private. Callers read `locked.payment`, and never change it themselves.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db.models import Model, QuerySet, Sum

from acquirers.protocol import Approved
from core.api import problems
from merchants.models import Merchant
from payments import journals
from payments.engine.steps import Caller, Step
from payments.models import Attempt, Payment, PaymentState, Refund, RefundState
from payments.models.refund import AMOUNT_POSTED
from payments.notifications import remakes
from webhooks.models import EventType
from worklist.kinds import ExceptionKind


@contextmanager
def payment_locked(payment_id: str, caller: Caller, now: datetime) -> Iterator["LockedPayment"]:
    """Requires a transaction. What the block changes is written as the block ends."""
    with Step.within(caller, now) as step:
        step.lock(payment_id)
        yield LockedPayment(step)


class LockedPayment:
    def __init__(self, step: Step) -> None:
        self._step = step
        self.payment: Payment = step.payment
        self.merchant: Merchant = step.merchant
        self.actor: str = step.caller.name
        self.now: datetime = step.now

    def write(self, *rows: Model) -> None:
        """These rows, such as the caller's own journals, are saved along with the payment."""
        self._step.write(*rows)

    def raise_exception(
        self, kind: ExceptionKind, occasion: str, detail: str, *, subject_id: str | None = None
    ) -> None:
        """The exception is about the payment, unless `subject_id` names one of its refunds."""
        self._step.raise_exception(kind, occasion, detail, subject_id=subject_id)

    def record_remake(
        self, approval: Approved, refund: Refund | None, *, is_outside: bool
    ) -> Attempt | None:
        """Gives nothing if the payment has this record already."""
        if record := remakes.record(self._step, approval, refund, is_outside=is_outside):
            self._step.flush()
        return record

    def add_to_disputed(self, change: int) -> None:
        """What the customer has had back through their bank can no longer be refunded."""
        self.payment.amount_disputed += change
        self.write(self.payment)

    def set_disputed(self, amount: int, *, extra: int) -> None:
        """`extra` is the part of it that stays charged back whatever becomes of any dispute."""
        self.payment.amount_disputed, self.payment.amount_disputed_extra = amount, extra
        self.write(self.payment)

    def send_sale_again(self) -> None:
        payment = self.payment
        payment.batch_part_id = None
        self.write(payment)
        if payment.state == PaymentState.SETTLING:
            self._step.move(payment.send_again)

    def send_refund_again(self, refund: Refund) -> None:
        refund.batch_part_id = None
        refund.send_again()
        self.write(refund)
        self._step.flush()

    def write_off_sale(self) -> int:
        """Staff give up a sale that the bank did not post. Gives the total of the refunds that fail
        with it."""
        payment, refunded = self.payment, self.fail_unfiled_refunds(is_write_off=True)
        payment.written_off_at = self.now
        if payment.state == PaymentState.SETTLING:
            self._step.move(payment.write_off)
        self._step.announce(EventType.WRITTEN_OFF)
        return refunded

    def write_off_refund(self, refund: Refund) -> None:
        """A person gives up a refund that the bank did not post."""
        refund.written_off_at = self.now
        self._make_replaceable(refund)
        self.fail_refund(refund)

    def reopen_sale(self) -> None:
        """It is no longer settled or written off. One that is refunded in full keeps that state."""
        payment = self.payment
        payment.settled_at = payment.written_off_at = None
        if payment.state != PaymentState.REFUNDED:
            self._step.move(payment.reopen)
        self._step.announce(EventType.REOPENED)
        self._step.flush()

    def reopen_refund(self, refund: Refund) -> None:
        """It counts in full again, until it has settled anew."""
        refund.reopen()
        refund.amount_unposted = 0
        self._recount_refunds(refund)
        self._step.announce(EventType.REOPENED, refund_id=refund.id)
        self._step.flush()

    def leave_refund_short(self, refund: Refund, unposted: int) -> None:
        """The customer never got this much of it, and so it can be refunded anew. That is zero if a
        manual journal has passed on the rest already, and the store is then not told."""
        refund.amount_unposted = unposted
        self._make_replaceable(refund)
        self._recount_refunds(refund)
        if unposted:
            self._step.announce(EventType.REFUND_SHORT, refund_id=refund.id)
        self._step.flush()

    def make_up_refund(self, refund: Refund, unposted: int) -> None:
        """The bank has posted more of a short refund after all. Only this much is still owed."""
        refund.amount_unposted = unposted
        self._recount_refunds(refund)
        self._step.announce(EventType.REFUND_REMADE, refund_id=refund.id)
        self._step.flush()

    def revive_refund(self, refund: Refund, *, is_posted: bool) -> bool:
        """Undo its write-off, unless the payment has no room left for it. Says whether it did.

        One that the bank has posted has happened, so only the capture limits it.
        """
        payment = self.payment
        most = (
            payment.amount_captured if is_posted else payment.amount_paid - payment.amount_disputed
        )
        taken = _total_posted(payment.refunds.exclude(state=RefundState.FAILED))
        if payment.written_off_at or taken + refund.amount > most:
            return False
        refund.revive()
        refund.written_off_at = refund.replaceable_after = None
        self._recount_refunds(refund)
        self._step.announce(EventType.REOPENED, refund_id=refund.id)
        self._step.flush()
        return True

    def fail_capture(self, *, counts_in_deposit: bool) -> None:
        """The acquirer has failed the capture. A payment refunded in full keeps that state."""
        payment = self.payment
        payment.written_off_at = self.now
        if not payment.settled_at:
            payment.batch_part_id = None
        if payment.state != PaymentState.REFUNDED:
            self._step.move(payment.write_off)
        self.write(
            *journals.capture_failed(payment, counts_in_deposit=counts_in_deposit, now=self.now)
        )
        self._step.announce(EventType.CAPTURE_FAILED)

    def remake_capture(self) -> None:
        """The acquirer has made the failed capture after all. The caller reverses the failure."""
        payment = self.payment
        payment.written_off_at = None
        if payment.amount_refunded < payment.amount_captured:
            self._step.move(
                payment.return_to_settled if payment.settled_at else payment.return_to_captured
            )
        elif payment.state != PaymentState.REFUNDED:
            self._step.move(payment.refund_in_full)
        self._step.announce(EventType.CAPTURE_REMADE)

    def remake_refund(self, refund: Refund) -> None:
        """Likewise for a refund. Only one that had settled is still in a part."""
        if refund.batch_part_id:
            refund.remake_as_settled()
        else:
            refund.remake()
        self._recount_refunds(refund)
        self._step.announce(EventType.REFUND_REMADE, refund_id=refund.id)

    def unfiled_refunds(self) -> list[Refund]:
        """Oldest first, and locked, so that the night cannot claim them."""
        refunds = list(self.payment.refunds.select_for_update(no_key=True).order_by("pk"))
        if any(refund.state == RefundState.PENDING for refund in refunds):
            raise self._step.problem(
                problems.RequestInProgress, "One of its refunds has no answer yet."
            )
        return [refund for refund in refunds if refund.state == RefundState.SUCCEEDED]

    def fail_unfiled_refunds(self, *, is_write_off: bool = False) -> int:
        """The customer was never charged, so the refunds that waited for this sale must never go
        out. Gives their total."""
        waiting = self.unfiled_refunds()
        for refund in waiting:
            (self.write_off_refund if is_write_off else self.fail_refund)(refund)
        return sum(refund.amount for refund in waiting)

    def fail_refund(self, refund: Refund, *, counts_in_deposit: bool = False) -> None:
        """The customer did not get it after all, so the store has the money back."""
        payment = self.payment
        if refund.state != RefundState.SETTLED:
            refund.batch_part_id = None
        refund.fail_late()
        self._recount_refunds(refund)
        rows = journals.refund_failed(
            payment, refund, counts_in_deposit=counts_in_deposit, now=self.now
        )
        self.write(*rows)
        self._step.announce(EventType.REFUND_FAILED, refund_id=refund.id)
        self._step.flush()

    def _make_replaceable(self, refund: Refund) -> None:
        """The store is told that it still owes this money, so any later refund may stand for it."""
        refund.replaceable_after = refund.replaceable_after or len(self._step.attempts)

    def _recount_refunds(self, changed: Refund) -> None:
        """Write this refund, and bring the payment's total and state into line with it."""
        payment = self.payment
        self.write(changed)
        self._step.flush()
        payment.amount_refunded = min(refunded_in_all(payment), payment.amount_captured)
        is_in_full = payment.amount_refunded == payment.amount_captured
        if is_in_full and payment.state not in (PaymentState.REFUNDED, PaymentState.WRITTEN_OFF):
            self._step.move(payment.refund_in_full)
        elif not is_in_full and payment.state == PaymentState.REFUNDED:
            if payment.settled_at:
                self._step.move(payment.return_to_settled)
            elif payment.batch_part_id:
                self._step.move(payment.return_to_settling)
            else:
                self._step.move(payment.return_to_captured)
            self._step.flush()  # PostgreSQL, too, must see this move before any other.
            if payment.written_off_at:
                self._step.move(payment.write_off)


def refunded_in_all(payment: Payment) -> int:
    """Unlike `amount_refunded`, this can exceed the capture: a bank may post the rest of a short
    refund after the store has given that rest anew."""
    return _total_posted(
        payment.refunds.exclude(state__in=[RefundState.PENDING, RefundState.FAILED])
    )


def _total_posted(refunds: QuerySet[Refund]) -> int:
    return int(refunds.aggregate(total=Sum(AMOUNT_POSTED, default=0))["total"])
