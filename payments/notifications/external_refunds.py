"""A refund that someone makes on the acquirer's own site becomes one of its payment's refunds.

It then counts against what the register may refund, and settles by its row in a payout.
"""

from acquirers.protocol import Approved, TryLater
from core.money import Money
from payments import refunds
from payments.engine import approvals, replays
from payments.engine.attempts import NOTHING_TO_SAY, Outcome
from payments.engine.steps import Step
from payments.notifications import external_changes
from payments.problems import AmountTooLarge
from payments.refunds import Author, RefundOrder
from worklist.kinds import ExceptionKind


def hear(step: Step, made: Approved) -> Outcome:
    """The step has locked the payment. A webhook has told of a refund that is none of Till's."""
    payment = step.payment
    if any(each.provider_ref == made.provider_ref for each in step.attempts):
        return NOTHING_TO_SAY
    if payment.is_open:
        raise TryLater(f"Till has not heard of the capture of {payment.id}, which is refunded.")
    if not payment.captured_at:
        return NOTHING_TO_SAY  # Till has no sale, so the money follows the payouts.
    if payment.written_off_at:
        return _report_unbooked(step, made, "the sale is written off")
    if not external_changes.is_bookable(payment, made):
        return _report_unbooked(step, made, "it is no amount in the sale's currency")
    author = Author(name=f"{step.hold.acquirer.name}'s own site")
    order = RefundOrder(amount=made.amount, author=author)
    try:
        attempt = refunds.new_attempt(step, order, tip=refunds.tip_share(step, order))
    except AmountTooLarge:
        return _report_unbooked(step, made, "it is more than is left to refund")
    attempt.sends_in_doubt = 1
    step.flush()  # The reference can be claimed only for an attempt that is stored.
    if not replays.claim(step, attempt, made):
        raise TryLater(f"The reference {made.provider_ref} is another refund's.")
    approvals.record(step, attempt, made)
    return refunds.finish(step, attempt, made)


def _report_unbooked(step: Step, made: Approved, why: str) -> Outcome:
    amount = Money(made.amount, made.currency or step.payment.currency)
    detail = (
        f"{amount} of {step.payment.id} was refunded outside Till, as {made.provider_ref}. Till "
        f"has not booked that, since {why}. Tell the store, and book its row when a payout has it."
    )
    step.raise_exception(ExceptionKind.REFUND_EXCESSIVE, made.provider_ref, detail)
    return NOTHING_TO_SAY
