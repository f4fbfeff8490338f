"""Every money call has the same three steps, written here once.

1. Begin, one commit: claim the key, write the attempt, count the send.
2. Call the bank, with no transaction open and no connection held.
3. Finish, one commit: the move, the attempt, the journal, the event and the saved answer.

Locks are taken in one order: keys, by name and sorted; one payment's row; a risk limit, by name.
Whatever belongs to a payment, its requests included, changes only under that row's lock.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from django.conf import settings
from django.db import InterfaceError, OperationalError

from acquirers.connectors import call_bank
from acquirers.protocol import Answer, Approved, CallType, Declined
from core import problems
from core.db import lock_name
from core.problems import Reply
from payments import answers, idempotency, waiting
from payments.attempts import Interim, Outcome, Send
from payments.idempotency import Ask
from payments.steps import Caller, Step

CHIP_DATA_HEADER = "Chip-Data"


def run(
    ask: Ask,
    begin: Callable[[Step], Outcome],
    *,
    payment_id: str | None = None,
    other_key: str | None = None,
) -> Reply:
    """Opens transactions. A problem that `begin` raises leaves nothing written."""

    def claim_and_begin(step: Step) -> Outcome:
        for key_digest in sorted({ask.key.digest, other_key or ask.key.digest}):
            lock_name(f"{step.merchant.id} {key_digest}")
        if payment_id:
            step.begin_to_lock(payment_id)
        return idempotency.claim(step, ask.key) or begin(step)

    clock = _clock_from(ask.now)
    reply = drive(ask.caller, claim_and_begin, now=ask.now, chip_data=ask.chip_data)
    if isinstance(reply, Interim) and waiting.CALLS.wait(reply.payment_id, settings.BANK_DEADLINE):
        # Whoever brought the outcome has finished the call, so this only fetches its answer.
        return replace(drive(ask.caller, claim_and_begin, now=clock()), is_replay=False)
    return reply


def drive(
    caller: Caller, begin: Callable[[Step], Outcome], *, now: datetime, chip_data: str | None = None
) -> Reply:
    """Begin; then call and finish, for as long as one finish begins another send."""
    clock, headers = _clock_from(now), {}
    with Step.opened(caller, now) as step:
        outcome = begin(step)
    while isinstance(send := outcome, Send):
        is_tap = send.call.type == CallType.AUTHORIZE
        call = replace(send.call, chip_data=chip_data) if is_tap else send.call
        try:
            answer = call_bank(
                send.acquirer, call, for_reader=caller.keeps_a_customer_waiting, now=clock()
            )
            with Step.opened(caller, clock()) as step:
                outcome = _finish(step, send, answer)
        except (OperationalError, InterfaceError) as error:
            detail = "The bank's answer could not be recorded. Repeat with the same key."
            raise problems.OutcomeUnknown(detail, payment_id=send.payment_id) from error
        if isinstance(answer, Approved | Declined) and answer.card.chip_data:
            headers[CHIP_DATA_HEADER] = answer.card.chip_data
    return replace(send, headers=headers)


def _clock_from(now: datetime) -> Callable[[], datetime]:
    started = time.monotonic()
    return lambda: now + timedelta(seconds=time.monotonic() - started)


def _finish(step: Step, send: Send, answer: Answer) -> Outcome:
    step.begin_to_lock(send.payment_id)
    if send.call.type == CallType.CAPTURE:
        step.begin_to_read_fee_plans()
    step.lock(send.payment_id)
    step.request = send.request  # It cannot have changed, unless the send's lease was lost.
    return answers.take_reply(step, send, answer)
