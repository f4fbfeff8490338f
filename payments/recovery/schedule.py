"""What a payment is next owed if no register comes back, and when. Each step stores that time."""

from collections.abc import Iterator
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from django.conf import settings

from acquirers.protocol import CallType
from payments.models import Attempt, Payment, PaymentState

# The wait between tries stops growing at this many times the first.
LONGEST_WAIT = 60


class RecoveryAction(Enum):
    RESEND = auto()
    POLL = auto()
    TIME_OUT = auto()
    FORWARD = auto()
    REVERSE = auto()
    ABANDON = auto()
    CANCEL = auto()
    EXPIRE = auto()
    RELEASE = auto()


class DueAction(NamedTuple):
    at: datetime
    action: RecoveryAction
    attempt: Attempt


def next_due(payment: Payment, attempts: list[Attempt]) -> DueAction | None:
    return min(_actions(payment, attempts), key=lambda due: due.at, default=None)


def _actions(payment: Payment, attempts: list[Attempt]) -> Iterator[DueAction]:
    holds = [each for each in attempts if each.type == CallType.AUTHORIZE]
    if not holds:
        return
    hold, unresolved = holds[-1], [each for each in attempts if not each.processed_at]
    # Cancelling the latest authorization of an open payment is part of a longer story, below.
    undoing = next((each for each in unresolved if each.purpose == Attempt.Purpose.UNDO), None)
    for attempt in unresolved:
        if attempt is not hold and (attempt is not undoing or not payment.is_open):
            yield DueAction(_again_at(payment, attempt), RecoveryAction.RESEND, attempt)

    if payment.is_open:
        yield from _duties_while_open(payment, hold, undoing, unresolved)


def _duties_while_open(
    payment: Payment, hold: Attempt, undoing: Attempt | None, unresolved: list[Attempt]
) -> Iterator[DueAction]:
    again_at = _again_at(payment, undoing or hold)
    if payment.release_began_at:
        is_trying = undoing or not hold.processed_at
        yield DueAction(
            again_at if is_trying else payment.release_began_at, RecoveryAction.RELEASE, hold
        )
    elif payment.state == PaymentState.AUTHORIZED:
        if all(each.awaits_the_issuer for each in unresolved if each.changes_the_hold):
            yield _idle_hold_duty(payment, hold)
    elif hold.reader and not hold.processed_at:
        yield _checkout_duty(payment, hold)
    elif payment.kind == Payment.Kind.OFFLINE:
        yield DueAction(again_at, RecoveryAction.FORWARD, hold)
    else:
        yield DueAction(hold.sent_at + settings.ABANDON_AFTER, RecoveryAction.ABANDON, hold)
        if undoing or (not hold.processed_at and hold.acquirer.reverses):
            yield DueAction(again_at, RecoveryAction.REVERSE, hold)


def _idle_hold_duty(payment: Payment, hold: Attempt) -> DueAction:
    if payment.cancel_asked_at:
        return DueAction(payment.cancel_asked_at, RecoveryAction.CANCEL, hold)
    assert payment.expires_at
    return DueAction(payment.expires_at, RecoveryAction.EXPIRE, hold)


def _checkout_duty(payment: Payment, hold: Attempt) -> DueAction:
    """Till asks once more after the time is up, so that a customer who paid while Till was down
    keeps the sale."""
    assert payment.expires_at
    if hold.sent_at < payment.expires_at:
        at = hold.lease_ends_at or min(_again_at(payment, hold), payment.expires_at)
        return DueAction(at, RecoveryAction.POLL, hold)
    action = (
        RecoveryAction.TIME_OUT if payment.state == PaymentState.PENDING else RecoveryAction.ABANDON
    )
    return DueAction(hold.lease_ends_at or hold.sent_at, action, hold)


def _again_at(payment: Payment, attempt: Attempt) -> datetime:
    """Each wait is half as long as the trouble has lasted, however often a register has tried."""
    if attempt.lease_ends_at:
        return attempt.lease_ends_at
    if attempt.reader:
        since = payment.release_began_at or attempt.created_at
    else:
        since = (payment if attempt.type == CallType.AUTHORIZE else attempt).created_at
    first, lasted = settings.RECOVERY_DELAY, attempt.sent_at - since
    return attempt.sent_at + min(max(first, lasted / 2), first * LONGEST_WAIT)
