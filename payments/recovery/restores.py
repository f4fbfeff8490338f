"""After a restore, a file that went to the bank proves captures and refunds that Till forgot."""

from datetime import datetime

from acquirers.protocol import Approved
from merchants.models import Merchant
from payments import captures
from payments.engine import answers
from payments.engine.attempts import Send
from payments.engine.steps import Caller, Step
from payments.models import Attempt, Payment, PaymentState, Refund


def rebuild_capture(payment: Payment, *, total: int, tip: int, now: datetime) -> None:
    """Requires a transaction. The bank is not called. A hold that it cannot explain is left."""
    with Step.within(_restore(payment.merchant), now) as step:
        held = step.lock(payment.id)
        if held.state != PaymentState.AUTHORIZED or held.release_began_at:
            return
        running = next((each for each in step.unresolved if each.changes_the_hold), None)
        if running and (running.amount, running.tip) == (total, tip):
            if running.leads_to_capture:
                _approve(step, running, held.provider_ref)
        elif not running and total - tip <= held.amount_base:
            send = captures.take(step, total=total, tip=tip)
            assert isinstance(send, Send)
            _approve(step, step.attempt(send.attempt_id), held.provider_ref)


def rebuild_refund(refund: Refund, *, provider_ref: str, now: datetime) -> None:
    """Requires a transaction. The refund was waiting for the bank's answer."""
    with Step.within(_restore(refund.merchant), now) as step:
        step.lock(refund.payment_id)
        for attempt in [each for each in step.unresolved if each.refund_id == refund.id]:
            _approve(step, attempt, provider_ref)


def _restore(store: Merchant) -> Caller:
    return Caller(merchant=store, name="restore", is_restore=True)


def _approve(step: Step, attempt: Attempt, provider_ref: str | None) -> None:
    approved = Approved(provider_ref=str(provider_ref), amount=attempt.amount)
    if isinstance(capture := answers.apply(step, attempt, approved), Send):  # After an increment.
        _approve(step, step.attempt(capture.attempt_id), provider_ref)
