"""Give a hold back. A release is committed before the bank is called, and is never undone,
unless the bank says, in an answer, by webhook or to a person, that it had captured the hold."""

from acquirers.protocol import Approved, NextAction
from core.api import problems
from core.api.problems import Reply
from payments import journals
from payments.documents import payment_document
from payments.engine import attempts, idempotency, replays, reversals
from payments.engine.attempts import Outcome, Purpose, Verdict
from payments.engine.steps import Step
from payments.models import Attempt, KeyedRequest, Payment, PaymentState
from payments.restores import repeats
from webhooks.models import EventType

Reason = Payment.ReleaseReason
BEHIND_A_RAISE = "A raise of this hold has no answer yet. Till cancels the hold as soon as it has."


def begin_by_key(step: Step, key_digest: str) -> Outcome:
    hold = idempotency.find_request(step.merchant.id, key_digest) or _bar(step, key_digest)
    if not hold.is_hold:
        raise problems.InvalidRequest({"/hold_key": "That key belongs to another kind of request."})
    if hold.payment_id is None:
        return step.answer(200, {"state": PaymentState.CANCELLED})
    payment = step.lock(hold.payment_id)
    if payment.is_open:
        return begin(step, payment.id)
    # The refusal is returned, since to raise it would roll back the bar on the key.
    return _too_late(step).reply() if payment.is_charged else _answer(step)


def _bar(step: Step, key_digest: str) -> KeyedRequest:
    """No new hold may come under this key. If it was pruned, or lost in a restore, it stands for
    its payment again."""
    hold = KeyedRequest(
        merchant=step.merchant, key_digest=key_digest, is_hold=True, created_at=step.now
    )
    if uses := replays.pruned_uses(step, key_digest):
        hold.fingerprint, hold.payment_id = uses[0].fingerprint, uses[0].payment_id
    else:
        hold.payment = repeats.payment_of_key(step.merchant.id, key_digest, step.now)
    step.write(hold)
    return hold


def _too_late(step: Step) -> problems.Problem:
    detail = f"It is {step.payment.state}, and cannot be cancelled."
    return step.problem(problems.InvalidState, detail)


def begin(step: Step, payment_id: str) -> Outcome:
    assert step.request
    payment = step.lock(payment_id)
    if not payment.is_open:
        is_repeat = step.request.payment_id or step.attempts[-1].was_rebuilt
        if is_repeat and not payment.captured_at:
            return _answer(step)  # This request began the release, and another finished it.
        raise _too_late(step)
    if payment.state == PaymentState.PENDING and not step.hold.processed_at:
        step.overtake(step.hold)  # At most, Till is asking how the checkout stands.
    payment.cancel_asked_at = payment.cancel_asked_at or step.now
    step.write(payment)
    if _is_being_raised(step):
        step.remember_request()
        return step.problem(problems.RequestInProgress, BEHIND_A_RAISE).reply()
    commit(step, Reason.REQUESTED)
    return proceed(step)


def _is_being_raised(step: Step) -> bool:
    raises = (each for each in step.unresolved if each.purpose == Purpose.RAISE)
    return any(not each.awaits_the_issuer for each in raises)


def commit(step: Step, reason: Reason) -> None:
    """From here on, Till never authorizes or captures the payment, and never fails it over."""
    payment = step.payment
    if payment.release_began_at:
        return
    if payment.state == PaymentState.AUTHORIZED:
        step.give_up_pending_increment()
        step.require_no_change_under_way()
    for attempt in step.unresolved:
        if not attempt.is_precaution:
            step.take_over(attempt)
    payment.release_began_at, payment.release_reason = step.now, reason
    if payment.next_action:
        payment.next_action = NextAction.WAIT
    step.write(payment)


def withdraw(step: Step) -> None:
    """The bank had taken the money, so it cannot release it. The caller books that capture."""
    payment = step.payment
    for attempt in step.unresolved:
        if attempt.purpose == Purpose.UNDO:
            step.supersede(attempt)
    payment.release_began_at = payment.release_reason = payment.decline_code = None


def proceed(step: Step) -> Outcome:
    hold = step.hold
    if hold.status == Attempt.Status.FAILED:  # It never reached the bank, or has been reversed.
        return close(step)
    if not hold.processed_at and not _can_cancel_by_key(step, hold):
        # A cancel could overtake the authorization. So abort a checkout, or repeat any other
        # authorization, and then cancel whatever turns out to be approved.
        return attempts.send(step, hold)
    cancel = reversals.cancel_of_hold(step)
    if reversals.is_cancelled(step, hold.provider_ref):  # On the acquirer's own site.
        cancel.resolve(Attempt.Status.SUCCESS, now=step.now)
        step.write(cancel)
        return close(step)
    return attempts.send(step, cancel)


def _can_cancel_by_key(step: Step, hold: Attempt) -> bool:
    is_offered = hold.acquirer.bars_cancelled_keys or hold.acquirer.reverses
    return is_offered and not hold.reader and not replays.is_key_spent(step, hold)


def finish_authorization(step: Step, hold: Attempt, verdict: Verdict) -> Outcome:
    """The authorization has its answer, too late to authorize the payment."""
    if isinstance(verdict, Approved):
        step.payment.provider_ref = hold.provider_ref
        step.write(step.payment)
    return proceed(step)


def close(step: Step) -> Reply:
    payment = step.payment
    has_expired = payment.release_reason == Reason.EXPIRED
    step.move(payment.expire if has_expired else payment.cancel)
    if payment.amount_authorized:
        step.write(*journals.release(payment, now=step.now))
    step.announce(EventType.EXPIRED if has_expired else EventType.CANCELLED)
    return _answer(step)


def _answer(step: Step) -> Reply:
    """To a register that cancels, a hold that has expired meanwhile is as good as cancelled."""
    document = payment_document(step.payment)
    if step.payment.state == PaymentState.EXPIRED:
        document["state"] = PaymentState.CANCELLED
    return step.answer(200, document)
