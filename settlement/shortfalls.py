"""A customer who was charged less than the capture can be refunded only that much."""

from core.money import Money
from payments import corrections
from payments.steps import Step
from settlement.models import Channel
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def hold_back_excess_refunds(step: Step) -> None:
    """Before a short sale settles, which would let the refunds that wait for it go out."""
    payment = step.payment
    paid = payment.amount_captured - payment.amount_unposted
    waiting = corrections.unfiled_refunds(step)
    if not Channel.of(payment.acquirer).settles_itself:
        for refund in reversed(waiting):
            if payment.amount_refunded > paid:
                corrections.fail_refund(step, refund)
                detail = (
                    f"A refund of {Money(refund.amount, refund.currency)} was not sent, since the "
                    f"customer of {payment.id} paid only {Money(paid, payment.currency)}. The "
                    "store should refund again, within that."
                )
                _raise(step, ExceptionKind.REFUND_FAILED, refund.id, detail)
    if payment.amount_refunded > paid:
        detail = (
            f"Refunds of {Money(payment.amount_refunded, payment.currency)} have gone to the bank, "
            f"but the customer of {payment.id} paid only {Money(paid, payment.currency)}."
        )
        _raise(step, ExceptionKind.REFUND_EXCESSIVE, payment.id, detail)


def _raise(step: Step, kind: ExceptionKind, subject_id: str, detail: str) -> None:
    finding = Finding(
        kind=kind,
        severity=WorkException.Severity.HIGH,
        merchant_id=step.merchant.id,
        subject_id=subject_id,
        detail=detail,
    )
    raise_exceptions([finding], now=step.now)
