"""Calls to a bank that knows a message by its trace, and would act on a repeated request twice.

A capture and a cancel are advices, which keep their trace and may be repeated. An unanswered
increment or refund is reversed instead, and once that is sure, asked for again under a new trace.
"""

from dataclasses import replace
from datetime import datetime

from acquirers.protocol import DUPLICATE_TRACE, Call, CallType, Trace
from acquirers.services import next_trace_numbers
from payments.engine.steps import Step
from payments.models import Attempt

REQUESTS = (CallType.INCREMENT, CallType.REFUND)


def traced(step: Step, attempt: Attempt, call: Call) -> Call:
    """Part of the step that counts the send, so the trace is committed before it is used."""
    if attempt.type in REQUESTS and call.is_repeat:
        return _with_original(attempt, _reversal_of_request(step, attempt, call))
    if attempt.type == CallType.CANCEL and _trace_was_refused(attempt):
        call = replace(call, is_repeat=False)
    original = None
    if attempt.type != CallType.AUTHORIZE:
        original = step.attempt(attempt.undoes_id) if attempt.undoes_id else step.hold
    if not call.is_repeat:
        attempt.stan, attempt.rrn = next_trace_numbers(step.now)
        attempt.traced_at = step.now
        if original and attempt.type != CallType.REFUND:
            attempt.rrn = call.hold_ref or original.rrn
    call = replace(call, trace=_trace(attempt))
    if original is None:
        return call
    if attempt.type == CallType.REFUND:  # To the card network, it is a transaction of its own.
        call = replace(call, network_transaction_id=None)
    return _with_original(original, call)


def _reversal_of_request(step: Step, attempt: Attempt, call: Call) -> Call:
    own = _trace(attempt)
    stan, is_repeat = own.stan, attempt.sends_in_doubt > 2
    # The request may have come since the last reversal, whose answer a repeat would get.
    if not attempt.acquirer.bars_cancelled_keys or _trace_was_refused(attempt):
        stan, is_repeat = next_trace_numbers(step.now)[0], False
    trace = replace(own, type=CallType.CANCEL, stan=stan, sent_at=attempt.sent_at)
    return replace(
        call, type=CallType.CANCEL, amount=attempt.amount_at_bank, is_repeat=is_repeat, trace=trace
    )


def _trace_was_refused(attempt: Attempt) -> bool:
    """A reversal names what it takes back, so under a new trace it still takes back only that."""
    return attempt.raw_code == DUPLICATE_TRACE.reason


def _with_original(original: Attempt, call: Call) -> Call:
    """The payment's approval code and network id are those of its approved hold. On the reversal
    of any other message, they could make the bank release that hold instead."""
    if original.stan is None:  # It was rebuilt from a record that gave no trace.
        return call
    call = replace(call, original=_trace(original))
    if original.type == CallType.INCREMENT:  # It shares the hold's id, but not its approval.
        return replace(call, approval_code=None)
    if original.type == CallType.AUTHORIZE and original.status == Attempt.Status.SUCCESS:
        return call
    return replace(call, approval_code=None, network_transaction_id=None)


def is_reversible(attempt: Attempt) -> bool:
    """Its next send would be its reversal."""
    return attempt.type in REQUESTS and attempt.acquirer.is_traced


def is_reversal(attempt: Attempt, call: Call) -> bool:
    return attempt.type in REQUESTS and call.type == CallType.CANCEL


def reversal_is_sure_from(attempt: Attempt) -> datetime:
    """A reversal that is sent before this may overtake the request, which would then stand."""
    assert attempt.traced_at
    if attempt.acquirer.bars_cancelled_keys:
        return attempt.traced_at
    return attempt.arrives_by(attempt.traced_at)


def _trace(attempt: Attempt) -> Trace:
    assert attempt.stan
    assert attempt.rrn
    assert attempt.traced_at
    return Trace(
        type=CallType(attempt.type), stan=attempt.stan, rrn=attempt.rrn, sent_at=attempt.traced_at
    )
