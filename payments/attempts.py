"""An attempt's life: its key, each send and its lease, and what each answer proves."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings

from acquirers.models import Acquirer
from acquirers.protocol import Answer, Approved, Call, CallType, Declined, NotSent, Unknown
from core import problems
from core.encryption import digest
from core.problems import Reply, to_json
from payments import tracing
from payments.models import Attempt, KeyedRequest, Payment
from payments.steps import Step

# A lease outlasts the bank's deadline by this much, which is its owner's time to finish.
LEASE_MARGIN = timedelta(seconds=3)
NO_ANSWER = "The bank has not answered. Repeat the request with the same key."

Purpose = Attempt.Purpose
CALL_TYPES = {
    Purpose.HOLD: CallType.AUTHORIZE,
    Purpose.CHECKOUT: CallType.AUTHORIZE,
    Purpose.RAISE: CallType.INCREMENT,
    Purpose.TIP: CallType.INCREMENT,
    Purpose.CAPTURE: CallType.CAPTURE,
    Purpose.REFUND: CallType.REFUND,
    Purpose.UNDO: CallType.CANCEL,
    Purpose.PRECAUTION: CallType.CANCEL,
    Purpose.INQUIRY: CallType.INQUIRE,
}

Verdict = Approved | Declined | NotSent
"""An answer that resolves an attempt. Here, NotSent is true of every one of its sends."""


@dataclass(frozen=True, kw_only=True)
class Send:
    """A send that has been counted and committed, and that its caller must now make."""

    payment_id: str
    attempt_id: str
    number: int
    acquirer: Acquirer
    call: Call
    request: KeyedRequest | None
    finish: "Finish"
    insists: bool


Outcome = Send | Reply
Finish = Callable[[Step, Attempt, Verdict], Outcome]


def new(
    step: Step, purpose: Purpose, *, amount: int, acquirer: Acquirer | None = None, **fields: Any
) -> Attempt:
    call_type = CALL_TYPES[purpose]
    step.remember_request()
    attempt = Attempt(
        merchant_id=step.merchant.id,
        payment=step.payment,
        number=len(step.attempts) + 1,
        # A cancel belongs to its hold, so that whoever comes by next can carry it on.
        request=None if call_type == CallType.CANCEL else step.request,
        acquirer=acquirer or step.hold.acquirer,
        type=call_type,
        purpose=purpose,
        amount=amount,
        created_at=step.now,
        sent_at=step.now,
        **fields,
    )
    attempt.bank_key = _bank_key(step, attempt)
    step.attempts.append(attempt)
    step.write(attempt)
    return attempt


def _bank_key(step: Step, attempt: Attempt) -> str:
    """Derived, not random, so that the same request gives the same key after a restore.

    For that reason too, attempts that never reached the bank use up no number.
    """
    if request := attempt.request:
        origin = [step.merchant.id, request.key_digest, request.fingerprint]
    else:
        origin = [(attempt.undoes or step.hold).bank_key]

    def line(each: Attempt) -> tuple[Any, ...]:
        return each.request_id, each.undoes_id, each.type, each.acquirer_id

    earlier = sum(line(each) == line(attempt) and each.sends_in_doubt > 0 for each in step.attempts)
    return digest(to_json([*origin, attempt.type, attempt.acquirer_id, earlier + 1]))[:32]


def send(
    step: Step, attempt: Attempt, finish: Finish, *, insists: bool = False, only_ask: bool = False
) -> Send:
    """Take the attempt's lease and count the send, before anything is sent.

    A send that insists leaves the attempt to recovery, where another would give up with a 503.
    """
    step.take_over(attempt)
    step.remember_request()
    is_inquiry = only_ask or is_past_retention(step, attempt)
    if attempt.sends:
        attempt.status = Attempt.Status.RETRYING
    attempt.sends += 1
    attempt.sends_in_doubt += not is_inquiry
    attempt.sent_at = step.now
    attempt.lease_ends_at = step.now + settings.BANK_DEADLINE + LEASE_MARGIN
    payment = step.payment
    call = Call(
        type=CallType(attempt.type),
        key=attempt.bank_key,
        is_inquiry=is_inquiry,
        is_repeat=attempt.sends_in_doubt > 1,
        payment_id=payment.id,
        merchant_id=payment.merchant_id,
        terminal_id=payment.terminal_id,
        currency=payment.currency,
        amount=attempt.amount,
        amount_on_hold=payment.amount_authorized,
        token=payment.token,
        allow_partial=payment.allow_partial,
        entry_mode=payment.entry_mode,
        chip_data=None,
        is_offline=payment.kind == Payment.Kind.OFFLINE,
        hold_ref=None if attempt.is_precaution else payment.provider_ref,
        hold_key=step.attempt(attempt.undoes_id).bank_key if attempt.undoes_id else None,
        approval_code=payment.approval_code,
        at=attempt.created_at.astimezone(step.merchant.time_zone),
    )
    if attempt.acquirer.is_traced and not is_inquiry:
        call = tracing.traced(step, attempt, call)
    return Send(
        payment_id=payment.id,
        attempt_id=attempt.id,
        number=attempt.sends,
        acquirer=attempt.acquirer,
        call=call,
        request=step.request,
        finish=finish,
        insists=insists or attempt.type == CallType.CANCEL,
    )


def is_past_retention(step: Step, attempt: Attempt) -> bool:
    """The bank may have forgotten the key, and would act again. To cancel twice does no harm."""
    forgotten_at = attempt.created_at + attempt.acquirer.key_retention
    is_at_risk = attempt.type != CallType.CANCEL and attempt.sends_in_doubt > 0
    return (
        is_at_risk
        and step.now + settings.BANK_DEADLINE + attempt.acquirer.longest_delay >= forgotten_at
    )


def take_answer(step: Step, send: Send, answer: Answer) -> Outcome:
    """Record what the answer proves. If that resolves the attempt, finish it."""
    attempt = step.attempt(send.attempt_id)
    if attempt.sends != send.number or not attempt.lease_ends_at:
        # We were too slow and lost the lease. Whoever took it finishes; we change nothing.
        running = step.problem(problems.RequestInProgress, "A later try has taken over.")
        request = step.request and KeyedRequest.objects.get(pk=step.request.pk)
        return (request and request.saved_reply) or running.reply()
    attempt.lease_ends_at = None
    step.write(attempt)
    if send.call.is_inquiry:
        answer = _record_inquiry(step, attempt, answer)
    if tracing.is_reversal(attempt, send.call):
        return _after_reversal(step, attempt, send, answer)

    match answer:
        case Approved():
            attempt.provider_ref, attempt.raw_code = answer.provider_ref, answer.raw_code
            attempt.most_capturable = answer.most_capturable
            if attempt.type == CallType.AUTHORIZE:
                attempt.amount = answer.amount
            attempt.resolve(Attempt.Status.SUCCESS, now=step.now)
            return send.finish(step, attempt, answer)
        case Declined():
            attempt.raw_code = answer.raw_code
            is_final = _decline_is_final(step, attempt)
        case NotSent():
            attempt.raw_code = answer.reason
            attempt.sends_in_doubt -= 1
            # With no reader here to be told, a change that it asked for must go through.
            may_give_up = step.caller.is_reader or attempt.type == CallType.AUTHORIZE
            is_final = may_give_up and not attempt.sends_in_doubt and not send.insists
        case Unknown():
            attempt.raw_code = answer.reason
            return _leave_unresolved(step, attempt)
    if not is_final:
        return _leave_unresolved(step, attempt)
    attempt.resolve(Attempt.Status.FAILED, now=step.now)
    return send.finish(step, attempt, answer)


def may_yet_be_approved(attempt: Attempt) -> bool:
    """After a decline: at this bank, an earlier send that arrives late would be judged afresh."""
    return attempt.sends_in_doubt > 1 and not attempt.acquirer.remembers_declines


def _decline_is_final(step: Step, attempt: Attempt) -> bool:
    if attempt.type == CallType.CANCEL:
        return False
    if attempt.type == CallType.AUTHORIZE or not may_yet_be_approved(attempt):
        return True
    # Only an authorization's key can be barred. So let every send arrive, and then ask once more.
    if attempt.waited_after_send == attempt.sends - 1:
        return True
    attempt.waited_after_send = attempt.sends
    attempt.lease_ends_at = step.now + attempt.acquirer.longest_delay
    return False


def _after_reversal(step: Step, attempt: Attempt, reversal: Send, answer: Answer) -> Outcome:
    if not isinstance(answer, Approved):
        attempt.sends_in_doubt -= isinstance(answer, NotSent)
        attempt.raw_code = answer.raw_code if isinstance(answer, Declined) else answer.reason
        return _leave_unresolved(step, attempt)
    if attempt.sent_at < (sure_from := tracing.reversal_is_sure_from(attempt)):
        attempt.sends_in_doubt, attempt.lease_ends_at = 1, sure_from
        return _leave_unresolved(step, attempt)
    # This row keeps the old trace.
    old = {name: getattr(attempt, name) for name in ("stan", "rrn", "traced_at", "amount")}
    record = new(step, Purpose.PRECAUTION, undoes=attempt, sends=1, **old)
    record.resolve(Attempt.Status.SUCCESS, now=step.now)
    attempt.sends_in_doubt = 0
    return send(step, attempt, reversal.finish, insists=reversal.insists)


def _record_inquiry(step: Step, attempt: Attempt, answer: Answer) -> Answer:
    """Only one that is answered gets a row, since recovery may ask in vain for days."""
    if isinstance(answer, NotSent | Unknown):
        return Unknown(answer.reason)
    inquiry = new(step, Purpose.INQUIRY, amount=attempt.amount, acquirer=attempt.acquirer)
    inquiry.sends, inquiry.bank_key = 1, attempt.bank_key
    inquiry.resolve(Attempt.Status.SUCCESS, now=step.now)
    return answer


def _leave_unresolved(step: Step, attempt: Attempt) -> Reply:
    attempt.status = Attempt.Status.RETRYING
    if step.payment.release_began_at and not attempt.sends_in_doubt:
        return step.unavailable()
    return step.problem(problems.OutcomeUnknown, NO_ANSWER).reply()
