"""Cancels aimed at one authorization by its key, whether or not it was ever answered."""

from datetime import timedelta

from acquirers.protocol import Approved, CallType
from payments.engine import attempts, replays
from payments.engine.attempts import NOTHING_TO_SAY, Outcome, Purpose
from payments.engine.steps import Step
from payments.models import Attempt


def cancel_of_hold(step: Step) -> Attempt:
    """The cancel of the latest authorization: the one under way, or else a new one."""
    hold = step.hold
    step.take_over(hold)
    under_way = next((each for each in step.unresolved if each.purpose == Purpose.UNDO), None)
    amount = step.payment.amount_authorized or hold.amount
    return under_way or attempts.new(step, Purpose.UNDO, amount=amount, undoes=hold)


def confirm(step: Step, cancel: Attempt) -> None:
    """The bank has acknowledged the cancel, so an unanswered authorization is over."""
    hold = step.attempt(cancel.undoes_id)
    if not hold.processed_at:
        hold.resolve(Attempt.Status.FAILED, now=step.now)
        step.write(hold)
        if not hold.acquirer.bars_cancelled_keys:
            take_precaution(step, hold)


def cancel_approval(step: Step, hold: Attempt, *, reference: str, amount: int) -> Outcome:
    """The acquirer holds money under this reference, and Till does not count it as held."""
    if any(each.undoes_ref == reference for each in step.attempts):
        return NOTHING_TO_SAY
    if replays.is_anothers_hold(hold, reference):
        return NOTHING_TO_SAY
    cancel = attempts.new(
        step,
        Purpose.PRECAUTION,
        amount=amount,
        acquirer=hold.acquirer,
        undoes=hold,
        undoes_ref=reference,
    )
    return attempts.send(step, cancel)


def record_cancelled(step: Step, hold: Attempt, cancel: Approved, *, reference: str) -> None:
    """The acquirer has cancelled this approval without a call of Till's, so it needs none."""
    if is_cancelled(step, reference):
        return
    record = attempts.new(
        step,
        Purpose.PRECAUTION,
        amount=hold.amount,
        acquirer=hold.acquirer,
        undoes=hold,
        undoes_ref=reference,
        provider_ref=cancel.provider_ref,
    )
    record.resolve(Attempt.Status.SUCCESS, now=step.now)


def is_cancelled(step: Step, reference: str | None) -> bool:
    made = (each for each in step.attempts if each.status == Attempt.Status.SUCCESS)
    return reference is not None and any(each.undoes_ref == reference for each in made)


def free_failed_capture(step: Step, capture: Attempt) -> Outcome:
    """The acquirer has failed it and kept the hold, which Till will never capture again."""
    if step.was_reversed(capture):
        return NOTHING_TO_SAY
    amount = step.payment.amount_authorized
    return attempts.send(
        step, attempts.new(step, Purpose.PRECAUTION, amount=amount, undoes=capture)
    )


def take_precaution(step: Step, hold: Attempt) -> None:
    """A send of this failed authorization may yet arrive and hold money. Leave recovery a cancel
    that bars its key or, where none can, that comes after the latest that the send can."""
    if replays.is_key_spent(step, hold):
        return
    acquirer = hold.acquirer
    cancel = attempts.new(
        step,
        Purpose.PRECAUTION,
        amount=hold.amount_at_bank,
        acquirer=acquirer,
        undoes=hold,
    )
    wait = timedelta(0) if acquirer.bars_cancelled_keys else acquirer.longest_delay
    cancel.lease_ends_at = step.now + wait


def repeat_if_too_early(step: Step, precaution: Attempt) -> None:
    """A clock that jumped ahead may have cut short its wait for the late authorization."""
    undone = step.attempt(precaution.undoes_id)
    is_by_key = undone.type == CallType.AUTHORIZE and precaution.undoes_ref is None
    if is_by_key and not undone.acquirer.bars_cancelled_keys and not precaution.had_steady_clock:
        take_precaution(step, undone)
