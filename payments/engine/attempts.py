"""An attempt's life: its key, and each send with its lease."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

from acquirers.models import Acquirer
from acquirers.protocol import Approved, Call, CallType, Declined, NotSent
from core.api import problems
from core.api.problems import Reply, to_json
from core.encryption import digest
from payments.engine import traced_calls
from payments.engine.steps import Step
from payments.models import Attempt, KeyedRequest, Payment
from payments.risk import brakes

# A lease outlasts the bank's deadline by this much, which is its owner's time to finish.
LEASE_MARGIN = settings.LOCK_TIMEOUT
NOTHING_TO_SAY = Reply(204, "")
"""The outcome of a step for which no request is waiting."""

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
    is_before_capture: bool
    """Its approval begins the capture."""


@dataclass(frozen=True, kw_only=True)
class InterimReply(Reply):
    """What to tell a request if its outcome, which is coming by another way, does not come soon."""

    payment_id: str

    @classmethod
    def of(cls, problem: problems.Problem) -> "InterimReply":
        return cls(**vars(problem.reply()), payment_id=problem.members["payment_id"])


Outcome = Send | Reply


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
        api_key_id=_api_key_id(step),
        acquirer=acquirer or step.hold.acquirer,
        type=call_type,
        purpose=purpose,
        amount=amount,
        created_at=step.now,
        sent_at=step.now,
        **fields,
    )
    attempt.bank_key = attempt.bank_key or _bank_key(step, attempt)
    step.attempts.append(attempt)
    step.write(attempt)
    return attempt


def _api_key_id(step: Step) -> str | None:
    """The caller's API key. A call that Till makes by itself acts under that of the request which
    it carries on or, if there is none, that of the hold."""
    if step.caller.key:
        return step.caller.key.id
    if not step.request:
        return step.hold.api_key_id if step.attempts else None
    own = (each for each in reversed(step.attempts) if each.request_id == step.request.pk)
    return next((each.api_key_id for each in own), None)


def _bank_key(step: Step, attempt: Attempt) -> str:
    """Derived, not random, so that the same request gives the same key after a restore.

    For that reason too, attempts that never reached the bank use up no number.
    """
    if request := attempt.request:
        origin = _origin(request)
    else:
        origin = [(attempt.undoes or step.hold).bank_key]
    if attempt.undoes_ref:
        origin.append(attempt.undoes_ref)

    def line(each: Attempt) -> tuple[Any, ...]:
        return each.request_id, each.undoes_id, each.undoes_ref, each.type, each.acquirer_id

    earlier = sum(line(each) == line(attempt) and each.sends_in_doubt > 0 for each in step.attempts)
    return _derive(origin, attempt.type, attempt.acquirer_id, earlier + 1)


def first_bank_key(request: KeyedRequest, call_type: CallType, acquirer_id: str) -> str:
    """Of the request's first such call. Attempts keep it after the request has been pruned."""
    return _derive(_origin(request), call_type, acquirer_id, 1)


def _origin(request: KeyedRequest) -> list[str | None]:
    return [request.merchant_id, request.key_digest, request.fingerprint]


def _derive(origin: list[str | None], call_type: str, acquirer_id: str, number: int) -> str:
    return digest(to_json([*origin, call_type, acquirer_id, number]))[:32]


def send(step: Step, attempt: Attempt, *, only_ask: bool = False) -> Outcome:
    """Take the attempt's lease and count the send, before anything is sent.

    Nothing else makes a `Send`, so this is where every call meets the brakes.
    """
    step.take_over(attempt)
    step.remember_request()
    if not only_ask and (block := brakes.check(step, attempt)):
        return brakes.stop(step, attempt, block)
    # A checkout that may have reached its reader is never sent again.
    follows_checkout = attempt.reader is not None and attempt.sends_in_doubt > 0
    is_abort = follows_checkout and step.payment.release_began_at is not None
    is_withheld = attempt.sends_stopped_at is not None or is_past_retention(step, attempt)
    is_inquiry = not is_abort and (only_ask or follows_checkout or is_withheld)
    if attempt.sends and attempt.status == Attempt.Status.INITIATED:
        attempt.status = Attempt.Status.RETRYING
    attempt.sends += 1
    attempt.sends_in_doubt += not (is_inquiry or is_abort)
    attempt.sent_at = step.now
    attempt.lease_ends_at = step.now + settings.BANK_DEADLINE + LEASE_MARGIN
    is_repeat = follows_checkout or attempt.sends_in_doubt > 1
    call = _call(step, attempt, is_inquiry=is_inquiry, is_abort=is_abort, is_repeat=is_repeat)
    if attempt.acquirer.is_traced and not is_inquiry:
        call = traced_calls.traced(step, attempt, call)
    return Send(
        payment_id=step.payment.id,
        attempt_id=attempt.id,
        number=attempt.sends,
        acquirer=attempt.acquirer,
        call=call,
        request=step.request,
        is_before_capture=attempt.purpose == Purpose.TIP
        or (attempt.type == CallType.AUTHORIZE and step.payment.kind != Payment.Kind.HOLD),
    )


def _call(
    step: Step, attempt: Attempt, *, is_inquiry: bool, is_abort: bool, is_repeat: bool
) -> Call:
    payment = step.payment
    is_of_the_hold = not attempt.is_precaution or frees_failed_capture(step, attempt)
    return Call(
        type=CallType(attempt.type),
        key=attempt.bank_key,
        is_inquiry=is_inquiry,
        is_abort=is_abort,
        is_repeat=is_repeat,
        payment_id=payment.id,
        merchant_id=payment.merchant_id,
        terminal_id=payment.terminal_id,
        currency=payment.currency,
        amount=attempt.amount,
        tip=attempt.refund.tip if attempt.refund else attempt.tip,
        amount_on_hold=payment.amount_authorized,
        token=payment.token,
        allow_partial=payment.allow_partial,
        entry_mode=payment.entry_mode,
        chip_data=None,
        is_offline=payment.kind == Payment.Kind.OFFLINE,
        hold_ref=payment.provider_ref if is_of_the_hold else attempt.undoes_ref,
        hold_key=step.attempt(attempt.undoes_id).bank_key if attempt.undoes_id else None,
        approval_code=payment.approval_code,
        network_transaction_id=payment.network_transaction_id,
        at=attempt.created_at.astimezone(step.merchant.time_zone),
        reader=step.hold.reader,
        ask_for_tip=payment.asks_for_tip,
        pending_ref=attempt.provider_ref,
        is_reversal=payment.is_checkout and may_refund(payment, attempt),
    )


def may_refund(payment: Payment, attempt: Attempt) -> bool:
    """Whether a cancel also gives back what turns out to be captured. Of a hold that the store was
    told of, that may be its owner's own capture, which only a cancel on request takes back."""
    if not payment.amount_authorized:
        return attempt.purpose == Purpose.UNDO or attempt.undoes_ref is not None
    if attempt.undoes_ref == payment.provider_ref:
        return payment.is_cancel_asked
    return attempt.undoes_ref is not None


def frees_failed_capture(step: Step, cancel: Attempt) -> bool:
    return bool(cancel.undoes_id) and step.attempt(cancel.undoes_id).type == CallType.CAPTURE


def is_past_retention(step: Step, attempt: Attempt) -> bool:
    """The bank may have forgotten the key, and would act again. To cancel twice does no harm."""
    forgotten_at = attempt.created_at + attempt.acquirer.key_retention
    is_at_risk = attempt.type != CallType.CANCEL and attempt.sends_in_doubt > 0
    return (
        is_at_risk
        and step.now + settings.BANK_DEADLINE + attempt.acquirer.longest_delay >= forgotten_at
    )


def may_yet_be_approved(attempt: Attempt) -> bool:
    """After a decline: at this bank, an earlier send that arrives late would be judged afresh."""
    return attempt.sends_in_doubt > 1 and not attempt.acquirer.remembers_declines
