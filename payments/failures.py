"""What becomes of a payment whose call is refused for good, by its bank or by Till."""

from payments.models import Payment
from payments.steps import Step
from webhooks.models import EventType


def fail_hold(step: Step, decline_code: str) -> None:
    step.payment.decline_code = decline_code
    step.move(step.payment.fail)
    step.announce(EventType.FAILED)


def fail_capture(step: Step, decline_code: str) -> None:
    """A hold remains for its reader to deal with. A sale's is never shown, so it expires now."""
    payment = step.payment
    if payment.kind != Payment.Kind.HOLD:
        payment.expires_at, payment.decline_code = step.now, decline_code
        step.write(payment)
