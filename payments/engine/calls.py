"""Every money call has the same three steps, written here once.

1. Begin, one commit: claim the key, write the attempt, count the send.
2. Call the bank, with no transaction open and no connection held.
3. Finish, one commit: the move, the attempt, the journal, the event and the saved answer.

Whatever belongs to a payment, its requests included, changes only under the lock on its row.
"""

import time
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import InterfaceError, OperationalError

from acquirers.protocol import Answer, Approved, CallType, Declined
from acquirers.services import call_bank
from core.api import problems
from core.api.problems import OutcomeUnknown, Reply
from core.db.locks import Lock, is_lock_timeout
from core.db.sql import release_connection
from payments import captures
from payments.engine import answers, idempotency
from payments.engine.attempts import InterimReply, Outcome, Send
from payments.engine.idempotency import IdempotentRequest
from payments.engine.steps import Caller, Step
from payments.lookup import long_polls

CHIP_DATA_HEADER = "Chip-Data"


class UnconfirmedCommit(OperationalError):
    """The server may have committed the step, or may still do so."""


def run(
    keyed: IdempotentRequest,
    begin: Callable[[Step], Outcome],
    *,
    payment_id: str | None = None,
    other_key: str | None = None,
) -> Reply:
    """Opens transactions. A problem that `begin` raises leaves nothing written."""

    def claim_and_begin(step: Step) -> Outcome:
        for key_digest in sorted({keyed.key.digest, other_key or keyed.key.digest}):
            Lock.IDEMPOTENCY_KEY.take(step.merchant.id, key_digest)
        if payment_id:
            captures.begin_to_read(step, payment_id)
        return idempotency.claim(step, keyed.key) or begin(step)

    clock = _clock_from(keyed.now)
    reply = drive(keyed.caller, claim_and_begin, now=keyed.now, chip_data=keyed.chip_data)
    if isinstance(reply, InterimReply) and long_polls.CALLS.wait(
        reply.payment_id, settings.BANK_DEADLINE
    ):
        # Whoever brought the outcome has finished the call, so this only fetches its answer.
        return replace(drive(keyed.caller, claim_and_begin, now=clock()), is_replay=False)
    return reply


def drive(
    caller: Caller, begin: Callable[[Step], Outcome], *, now: datetime, chip_data: str | None = None
) -> Reply:
    """Begin; then call and finish, for as long as one finish begins another send."""
    clock, headers = _clock_from(now), {}
    outcome = _begin(caller, begin, now)
    while isinstance(send := outcome, Send):
        is_tap = send.call.type == CallType.AUTHORIZE
        call = replace(send.call, chip_data=chip_data) if is_tap else send.call
        try:
            answer = call_bank(
                send.acquirer, call, for_register=caller.keeps_a_customer_waiting, now=clock()
            )
            finish = partial(_finish, send=send, answer=answer)
            outcome = _commit(caller, finish, clock())
        except (OperationalError, InterfaceError) as error:
            detail = "The bank's answer could not be recorded. Repeat with the same key."
            raise OutcomeUnknown(detail, payment_id=send.payment_id) from error
        if isinstance(answer, Approved | Declined) and answer.card.chip_data:
            headers[CHIP_DATA_HEADER] = answer.card.chip_data
    return replace(send, headers=headers)


def _begin(caller: Caller, begin: Callable[[Step], Outcome], now: datetime) -> Outcome:
    try:
        return _commit(caller, begin, now)
    except UnconfirmedCommit as error:
        # If it did commit, recovery may carry the call through, so this is no 503.
        detail = "The database did not confirm this request. Repeat with the same key."
        raise OutcomeUnknown(detail) from error
    except OperationalError as error:
        if is_lock_timeout(error):
            raise problems.RequestInProgress(problems.LOCKED) from error
        raise


def _commit(caller: Caller, work: Callable[[Step], Outcome], now: datetime) -> Outcome:
    """One step. If it times out on a lock, it lends its connection to others, and tries again."""
    clock, step_time = _clock_from(now), now
    while True:
        step = None
        try:
            with Step.opened(caller, step_time) as step:
                return work(step)
        except (OperationalError, InterfaceError) as error:
            if is_lock_timeout(error):
                if clock() - now >= settings.LOCK_TIMEOUT:
                    raise
            elif step and step.has_reached_commit:
                raise UnconfirmedCommit from error
            else:
                raise
        release_connection()
        time.sleep(settings.LOCK_TURN.total_seconds())
        step_time = clock()


def _clock_from(now: datetime) -> Callable[[], datetime]:
    started = time.monotonic()
    return lambda: now + timedelta(seconds=time.monotonic() - started)


def _finish(step: Step, send: Send, answer: Answer) -> Outcome:
    answers.queue_for_reply(step, send, answer)
    step.lock(send.payment_id)
    # It cannot have changed, unless the send's lease was lost. A second try needs it as it was.
    step.request = copy(send.request)
    return answers.take_reply(step, send, answer)
