"""What a bank has told a person about a call that has been stuck for an hour.

Each public function opens transactions. Refusal means that the person's word was not taken.
OutcomeUnknown means that it has only stopped the sends.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from django.db.models import Q, QuerySet

from acquirers.capabilities.payouts import reports_payouts
from acquirers.protocol import Approved, CallType
from core.api import problems
from core.api.problems import OutcomeUnknown
from core.money import Money
from core.refusals import Refusal
from payments import captures, releases
from payments.engine import answers, attempts, calls, replays, traced_calls
from payments.engine.attempts import NOTHING_TO_SAY, Outcome, Purpose
from payments.engine.steps import Caller, Step
from payments.models import Attempt, Payment, PaymentState
from payments.notifications import external_changes
from payments.recovery import unanswered_calls

ONLY_A_CANCEL = (
    "Till is cancelling this hold, and goes on until the bank acknowledges that. If the bank has "
    'told you that it holds no money, choose "Confirm that the bank holds nothing".'
)
NO_STUCK_CAPTURE = "It has no capture that has been unanswered for an hour."
SENDS_STOPPED = (
    "Till has stopped sending, but a message about this {call} may reach the bank until "
    "{time:%H:%M} UTC. If the call is still unanswered then, ask the bank anew and confirm again."
)


def confirm_nothing_happened(payment: Payment, *, key: str = "", actor: str, now: datetime) -> None:
    """The bank has said that it never acted on a stuck call.

    That says nothing of a send that has arrived since, or is still on its way. So the first
    confirmation only stops the sends, and raises OutcomeUnknown. Once they have all had time to
    arrive, the bank's own "never seen" ends the call, and so does a second confirmation.
    """
    cancels = payment.attempts.filter(type=CallType.CANCEL, processed_at=None)
    being_cancelled = cancels.values("undoes")
    others = _stuck(payment, now).exclude(type=CallType.CANCEL).exclude(pk__in=being_cancelled)
    if cancels and not others:
        if stopped := cancels.exclude(sends_stopped_at=None).first():
            _decide(stopped, _cancel_after_all, actor=actor, now=now)
            return
        raise Refusal(ONLY_A_CANCEL)
    seen = _choose(others, key, "call")
    unanswered_calls.check_with_bank(payment, actor=actor, now=now)
    if payment.attempts.filter(pk=seen.pk, status=Attempt.Status.SUCCESS).exists():
        raise Refusal("The bank has now answered that it did act, and Till has booked it.")
    _decide(seen, _deny, actor=actor, now=now)


def confirm_release(payment: Payment, *, key: str = "", actor: str, now: datetime) -> None:
    """The bank has said that it holds none of the money that a stuck cancel is to release."""
    seen = _choose(_stuck(payment, now).filter(type=CallType.CANCEL), key, "cancel")
    _decide(seen, partial(_approve, reference=""), actor=actor, now=now)


def confirm_capture(
    payment: Payment, *, amount: int | None = None, actor: str, now: datetime
) -> None:
    """The bank has said that it took a capture: the stuck one, one that Till took for failed and
    that now keeps the hold from being cancelled, or one on the acquirer's own site. Only the last
    can have another `amount` than Till asked for.

    Where that cancel is a reversal that may still arrive, this takes a second confirmation.
    """
    stuck = _stuck(payment, now)
    is_on_the_hold = Q(type__in=[CallType.CAPTURE, CallType.INCREMENT])
    is_named_checkout = Q(purpose=Purpose.CHECKOUT, provider_ref__isnull=False)
    if seen := stuck.filter(is_on_the_hold | is_named_checkout).first():
        _decide(seen, partial(_book_capture, amount=amount), actor=actor, now=now)
    elif seen := stuck.filter(purpose=Purpose.UNDO).first():
        _decide(seen, partial(_capture_instead, amount=amount), actor=actor, now=now)
    else:
        raise Refusal(NO_STUCK_CAPTURE)


def confirm_refund(
    payment: Payment, *, amount: int, reference: str, key: str = "", actor: str, now: datetime
) -> None:
    """The bank has said that it made a stuck refund of this amount, and under which reference.

    Where Till has been trying to reverse that refund, this too takes a second confirmation.
    """
    refunds = _stuck(payment, now).filter(type=CallType.REFUND, amount=amount)
    seen = _choose(refunds, key, "refund of that amount")
    _decide(seen, partial(_approve, reference=reference), actor=actor, now=now)


def _stuck(payment: Payment, now: datetime) -> QuerySet[Attempt]:
    return unanswered_calls.stuck_calls(now).filter(payment=payment, processed_at=None)


def _choose(stuck: QuerySet[Attempt], key: str, kind: str) -> Attempt:
    """The bank's word is about one call, whose key is in its exception."""
    match list(stuck.filter(bank_key=key) if key else stuck):
        case [only]:
            return only
        case []:
            with_key = " with that key" if key else ""
            raise Refusal(f"No {kind}{with_key} has been unanswered for an hour.")
    raise Refusal(f"More than one {kind} is stuck. Give the key from its exception.")


def _decide(
    seen: Attempt, decide: Callable[[Step, Attempt], Outcome], *, actor: str, now: datetime
) -> None:
    def lock_and_decide(step: Step) -> Outcome:
        step.lock(seen.payment_id)
        attempt = step.attempt(seen.id)
        if attempt.processed_at:
            return NOTHING_TO_SAY
        step.take_over(attempt)
        return decide(step, attempt)

    try:
        calls.drive(Caller(merchant=seen.merchant, name=actor), lock_and_decide, now=now)
    except problems.RequestInProgress:
        raise Refusal("Till is asking the bank right now. Try again in a moment.") from None
    seen.refresh_from_db()
    if not seen.processed_at and seen.last_arrival:
        next_minute = (seen.last_arrival + timedelta(minutes=1)).astimezone(UTC)
        raise OutcomeUnknown(SENDS_STOPPED.format(call=seen.type, time=next_minute))


def _deny(step: Step, attempt: Attempt) -> Outcome:
    if attempt.reader and not step.payment.release_began_at:
        raise Refusal("The reader may still be waiting for a card. Cancel the checkout.")
    if not _stop_sending(step, attempt):
        return NOTHING_TO_SAY
    attempt.raw_code = _signature(step)
    return answers.end_as_never_made(step, attempt)


def _approve(step: Step, attempt: Attempt, *, reference: str) -> Outcome:
    if attempt.type != CallType.CANCEL and not attempt.sends_in_doubt:
        raise Refusal(f"This {attempt.type} has not reached the bank. Till will send it.")
    if traced_calls.is_reversible(attempt) and not _stop_sending(step, attempt):
        return NOTHING_TO_SAY
    approved = Approved(provider_ref=reference, amount=attempt.amount, raw_code=_signature(step))
    if not replays.claim(step, attempt, approved):
        raise Refusal("That reference belongs to another refund.")
    return answers.apply(step, attempt, approved)


def _stop_sending(step: Step, attempt: Attempt) -> bool:
    """Says whether every send has had its time to arrive."""
    attempt.sends_stopped_at = attempt.sends_stopped_at or step.now
    assert attempt.last_arrival
    return not attempt.sends_in_doubt or step.now >= attempt.last_arrival


def _book_capture(step: Step, stuck: Attempt, *, amount: int | None) -> Outcome:
    """Book the stuck call if it is the capture that the bank took, and otherwise a capture on the
    acquirer's own site. Only an acquirer that reports its payouts has such a site."""
    payment, may_be_outside = step.payment, reports_payouts(stuck.acquirer)
    if stuck.type == CallType.CAPTURE:
        is_own = amount == stuck.amount and (stuck.sends_in_doubt or not may_be_outside)
        if amount is None or is_own:
            return _approve(step, stuck, reference=payment.provider_ref or "")
        if not may_be_outside:
            raise Refusal(f"Till's capture is of {Money(stuck.amount, payment.currency)}.")
    elif not may_be_outside:
        raise Refusal(NO_STUCK_CAPTURE)
    return _book_outside_capture(step, amount)


def _book_outside_capture(step: Step, amount: int | None) -> Outcome:
    payment, hold = step.payment, step.hold
    held = payment.amount_authorized or hold.amount
    most = held + captures.tip_limit(step.merchant, payment.amount_base or held)
    if amount and amount > most:
        raise Refusal("That is more than the hold and the largest tip.")
    capture = Approved(
        provider_ref=hold.provider_ref or "",
        amount=amount or payment.amount_as_held or held,
        raw_code=_signature(step),
    )
    return external_changes.book_capture(step, capture)


def _capture_instead(step: Step, cancel: Attempt, *, amount: int | None) -> Outcome:
    """The release is undone, since the bank had taken the money before it began."""
    payment = step.payment
    sent = [each for each in step.attempts if each.type == CallType.CAPTURE and each.sends_in_doubt]
    own = next((each for each in reversed(sent) if amount in (None, each.amount)), None)
    if not own and reports_payouts(cancel.acquirer) and step.hold.status == Attempt.Status.SUCCESS:
        return _book_outside_capture(step, amount)
    if not own or payment.state != PaymentState.AUTHORIZED:
        raise Refusal("No such capture of Till's has reached the bank.")
    # Such a bank may let a reversal take back a hold that it has already captured.
    if cancel.acquirer.is_traced and not _stop_sending(step, cancel):
        return NOTHING_TO_SAY
    releases.withdraw(step)
    capture = attempts.new(step, Purpose.CAPTURE, amount=own.amount, tip=own.tip, sends_in_doubt=1)
    return _approve(step, capture, reference=payment.provider_ref or "")


def _cancel_after_all(step: Step, cancel: Attempt) -> Outcome:
    """The cancel was stopped for a capture that the bank now says it never took."""
    cancel.sends_stopped_at = None
    return attempts.send(step, cancel)


def _signature(step: Step) -> str:
    return f"confirmed by {step.caller.name}"
