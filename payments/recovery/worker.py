"""Finishes what no register came back for, through the same steps as a register's request."""

import logging
from contextlib import suppress
from datetime import datetime

from django.conf import settings

from acquirers.protocol import CallType
from core.api import problems
from core.db import restores
from core.db.sql import execute
from merchants.models import Merchant
from payments import captures, holds, releases
from payments.engine import attempts, calls, replays, reversals
from payments.engine.attempts import NOTHING_TO_SAY, Outcome
from payments.engine.steps import RECOVERY, Caller, Step
from payments.models import Attempt, KeyedRequest, Payment
from payments.models.attempt import STOPPED, latest_change
from payments.recovery import schedule
from payments.recovery.schedule import RecoveryAction
from payments.restores import repeats

logger = logging.getLogger(__name__)

# A payment whose recovery crashes is left alone for this many of recovery's first waits.
CLAIM_WAITS = 12


def recover_next(*, now: datetime) -> bool:
    """Opens transactions. Says whether a payment was due."""
    # It moves to the back of the queue first, so however it fails, it blocks no other.
    claimed = execute(
        f"""
        UPDATE payments_payment SET recover_at = %s WHERE id = (
            SELECT id FROM payments_payment due WHERE recover_at <= %s AND NOT {restores.IS_PAUSED}
                AND NOT EXISTS (
                    SELECT FROM acquirers_acquirer
                    WHERE id = due.acquirer_id AND due.created_at < unknown_until
                )
            ORDER BY recover_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
        ) RETURNING id, merchant_id
        """,
        [now + settings.RECOVERY_DELAY * CLAIM_WAITS, now],
    )
    if not claimed:
        return False
    [(payment_id, merchant_id)] = claimed
    caller = Caller(merchant=Merchant.objects.get(pk=merchant_id), name=RECOVERY)
    try:
        with suppress(problems.RequestInProgress):
            calls.drive(caller, lambda step: _do_duty(step, payment_id), now=now)
    except Exception:
        logger.exception("The recovery of %s failed.", payment_id)
    return True


def _do_duty(step: Step, payment_id: str) -> Outcome:
    step.write(step.lock(payment_id))
    due = schedule.next_due(step.payment, step.attempts)
    if due is None or due.at > step.now:
        return NOTHING_TO_SAY
    match due.action:
        case RecoveryAction.RESEND | RecoveryAction.POLL:
            return resend(step, due.attempt)
        case RecoveryAction.FORWARD:
            return forward(step)
        case RecoveryAction.REVERSE if not replays.is_key_spent(step, step.hold):
            return resend(step, reversals.cancel_of_hold(step))
        case RecoveryAction.REVERSE | RecoveryAction.ABANDON:
            releases.commit(step, Payment.ReleaseReason.ABANDONED)
        case RecoveryAction.CANCEL:
            releases.commit(step, Payment.ReleaseReason.REQUESTED)
        case RecoveryAction.EXPIRE if capture := _capture_on_expiry(step):
            return capture
        case RecoveryAction.EXPIRE | RecoveryAction.TIME_OUT:
            releases.commit(step, Payment.ReleaseReason.EXPIRED)
    return releases.proceed(step)


def forward(step: Step) -> Outcome:
    """An offline sale's goods have gone, so it is seen through, where a hold would be released."""
    step.request = step.hold.request
    return holds.resume(step)


def resend(step: Step, attempt: Attempt, *, only_ask: bool = False) -> Outcome:
    step.serve(attempt)
    # A cancel is safe to repeat, and only its own acknowledgement ends it.
    return attempts.send(step, attempt, only_ask=only_ask and attempt.type != CallType.CANCEL)


def _capture_on_expiry(step: Step) -> Outcome | None:
    """A capture cannot be given up, so one that the register has asked for comes before the
    store's rule. That rule captures nothing after a refused capture, or a refused tip of which the
    register has heard, since the customer may have paid with another card."""
    last = latest_change(step.attempts)
    if last and last.leads_to_capture and last.never_left and last.request_id:
        step.request = last.request
        return captures.take(step, total=last.amount, tip=last.tip)
    if last and _is_unanswered_tip(last):
        return captures.take_bill(step, last)
    refused = (each for each in step.attempts if each.leads_to_capture and each.was_refused)
    # Nothing says that a register was ever told of a rebuilt hold, until it repeats its request.
    may_be_unheard = step.hold.was_rebuilt and not repeats.was_repeated(step.payment)
    is_captured_by_rule = (
        step.merchant.on_expiry == Merchant.OnExpiry.CAPTURE and not may_be_unheard
    )
    if is_captured_by_rule and all(map(_is_unanswered_tip, refused)):
        return captures.take_as_held(step)
    return None


def _is_unanswered_tip(attempt: Attempt) -> bool:
    """The issuer's word on it has never come, or is a refusal that no register has heard. A tip
    that needs no increment is part of its capture, which a brake may stop for that tip alone."""
    is_stopped_capture = attempt.leads_to_capture and attempt.raw_code == STOPPED
    is_for_a_tip = attempt.purpose == Attempt.Purpose.TIP or is_stopped_capture
    if not (is_for_a_tip and attempt.request_id):
        return False
    return KeyedRequest.objects.filter(pk=attempt.request_id, status=None).exists()
