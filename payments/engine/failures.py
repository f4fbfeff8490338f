"""What becomes of a payment whose call is refused for good, by its bank or by Till."""

from core.money import Money
from payments.engine.steps import Step
from payments.models import Attempt, Payment
from webhooks.models import EventType
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind


def fail_hold(step: Step, decline_code: str) -> None:
    step.payment.decline_code = decline_code
    step.move(step.payment.fail)
    step.announce(EventType.FAILED)


def fail_capture(step: Step, decline_code: str) -> None:
    """A hold remains for its register to deal with. A sale's is never shown, so it expires now."""
    payment = step.payment
    if payment.kind != Payment.Kind.HOLD:
        payment.expires_at, payment.decline_code = step.now, decline_code
        step.write(payment)


def fail_refund(step: Step, attempt: Attempt, decline_code: str, *, was_promised: bool) -> None:
    """`was_promised` means that whoever asked for it may have heard that Till would finish it."""
    refund = attempt.refund
    assert refund
    refund.fail()
    step.write(refund)
    if not was_promised:
        return
    step.announce(EventType.REFUND_FAILED, refund_id=refund.id)
    if attempt.api_key_id is None:  # A register repeats until it has an answer. A person does not.
        finding = Finding(
            kind=ExceptionKind.REFUND_FAILED,
            merchant_id=step.merchant.id,
            subject_id=step.payment.id,
            occasion=refund.id,
            detail=(
                f"The refund of {Money(refund.amount, refund.currency)} that Till was to finish "
                f"has failed ({decline_code}). The customer has not been paid."
            ),
        )
        raise_exceptions([finding], now=step.now)
