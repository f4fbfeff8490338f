"""What an acquirer's answer proves, and what follows from it.

`apply` is the one function that applies an answer to an attempt, whoever brings it: the request
that sent the call, recovery, the acquirer's webhook, one of the staff or a restore. It needs
nothing from whoever began the call, since the attempt stores its purpose.
"""

from datetime import timedelta

from acquirers.declines import GENERIC
from acquirers.protocol import (
    NEVER_SEEN,
    Answer,
    Approved,
    CallType,
    Declined,
    NotSent,
    Pending,
    Unknown,
)
from core.api import problems
from core.api.problems import OutcomeUnknown, Reply
from payments import captures, checkouts, holds, refunds, releases
from payments.engine import approvals, attempts, replays, reversals, traced_calls
from payments.engine.attempts import NOTHING_TO_SAY, InterimReply, Outcome, Purpose, Send, Verdict
from payments.engine.steps import Step
from payments.models import Attempt, KeyedRequest, Payment
from payments.notifications import external_changes
from payments.risk import brakes

NO_ANSWER = "The bank has not answered. Repeat the request with the same key."
# A hold does not expire until the issuer has had this long to decide on its tip.
WAIT_FOR_ISSUER = timedelta(minutes=15)


def apply(step: Step, attempt: Attempt, answer: Answer) -> Outcome:
    """Record what the answer proves about this unresolved attempt, and carry on if that ends it.

    Any send that is still running can no longer finish the attempt.
    """
    assert not attempt.processed_at
    step.serve(attempt)
    attempt.lease_ends_at = None
    step.write(attempt)
    match answer:
        case Approved():
            return _take_approval(step, attempt, answer)
        case Declined():
            return _take_decline(step, attempt, answer)
        case Pending():
            return _leave_pending(step, attempt, answer)
        case NotSent():
            attempt.raw_code = answer.reason
            attempt.sends_in_doubt -= 1
            if not attempt.sends_in_doubt and _may_give_up(step, attempt):
                return _fail(step, attempt, answer)
        case Unknown():
            attempt.raw_code = answer.reason
            if answer == NEVER_SEEN and _can_no_longer_arrive(attempt):
                return end_as_never_made(step, attempt)
    return _leave_unresolved(step, attempt)


def end_as_never_made(step: Step, attempt: Attempt) -> Outcome:
    """The bank has not acted on this call, and no send of it can still arrive."""
    payment = step.payment
    step.serve(attempt)
    step.write(attempt)
    attempt.resolve(Attempt.Status.FAILED, now=step.now)
    if attempt.reader:  # Its prompt may be on the reader still, for the next customer to tap.
        reversals.take_precaution(step, attempt)
    if payment.kind == Payment.Kind.OFFLINE and payment.is_open and not payment.release_began_at:
        # Its goods have gone, and nobody has declined it.
        if attempt.type == CallType.AUTHORIZE:
            return holds.authorize_anew(step)
        return captures.take(step, total=attempt.amount, tip=attempt.tip)
    code = "reader_failed" if attempt.reader else GENERIC
    return _carry_on(step, attempt, Declined(code=code, raw_code=NEVER_SEEN.reason))


def queue_for_reply(step: Step, send: Send, answer: Answer) -> None:
    """Queue what `take_reply` will need, so that it comes in the round trip of the lock."""
    step.begin_to_lock(send.payment_id)
    if send.call.type == CallType.CAPTURE:
        step.begin_to_read_fee_plans()
    if isinstance(answer, Approved):
        replays.begin_to_claim(step, send.attempt_id, send.acquirer, send.call.type, answer)
        if send.is_before_capture:
            brakes.begin_to_read_for_capture(step, send.payment_id)


def take_reply(step: Step, send: Send, answer: Answer) -> Outcome:
    """Apply the reply to one send, unless something later has overtaken that send."""
    attempt = step.attempt(send.attempt_id)
    if attempt.sends != send.number or not attempt.lease_ends_at:
        return _give_way(step)
    if traced_calls.is_reversal(attempt, send.call):
        return _take_reply_to_reversal(step, attempt, answer)
    if send.call.is_inquiry or send.call.is_abort:
        if isinstance(answer, NotSent):  # That is true of the question, and not of the call.
            answer = Unknown(answer.reason)
        elif isinstance(answer, Approved | Declined) and not attempt.reader:
            _record_inquiry(step, attempt)
    return apply(step, attempt, answer)


def _carry_on(step: Step, attempt: Attempt, verdict: Verdict) -> Outcome:
    """The attempt has just been resolved, and its purpose says what comes next."""
    is_released = step.payment.release_began_at is not None
    match attempt.purpose:
        case Purpose.HOLD | Purpose.CHECKOUT if is_released:
            return releases.finish_authorization(step, attempt, verdict)
        case Purpose.HOLD:
            return holds.finish(step, attempt, verdict)
        case Purpose.CHECKOUT:
            return checkouts.finish(step, verdict)
        case Purpose.RAISE | Purpose.TIP | Purpose.CAPTURE:
            return captures.finish(step, attempt, verdict)
        case Purpose.REFUND:
            return refunds.finish(step, attempt, verdict)
        case Purpose.UNDO:
            reversals.confirm(step, attempt)
            if is_released:
                return releases.close(step)
            if step.request:  # The reversal made way for a tap that still wants its answer.
                return holds.authorize_anew(step)
        case Purpose.PRECAUTION:
            reversals.repeat_if_too_early(step, attempt)
    return NOTHING_TO_SAY


def _take_approval(step: Step, attempt: Attempt, approved: Approved) -> Outcome:
    if approved.is_captured_outside:
        if step.payment.is_open and external_changes.is_bookable(step.payment, approved):
            return external_changes.book_capture(step, approved)
        # The payment has ended, or the capture is of nothing or in another currency. A person
        # follows that money. The call still needs its outcome, so it goes on as any approval.
        external_changes.report_unbooked(step, approved, approved.provider_ref)
    if not replays.claim(step, attempt, approved):
        return approvals.refuse_replay(step, attempt, approved) or _leave_unresolved(step, attempt)
    if not _is_what_was_asked(step.payment, attempt, approved):
        return _refuse_other_amount(step, attempt, approved)
    approvals.record(step, attempt, approved)
    return _carry_on(step, attempt, approved)


def _refuse_other_amount(step: Step, attempt: Attempt, approved: Approved) -> Outcome:
    """Where the bank takes reversals, the call is declined and reversed. Otherwise, and for any
    capture, its outcome stays unknown."""
    attempt.raw_code = "other_amount_approved"
    if attempt.acquirer.is_traced and attempt.type != CallType.CAPTURE:
        attempt.amount_to_reverse = approved.amount
    if traced_calls.is_reversible(attempt):
        return _decline_once_reversed(step, attempt, GENERIC)
    if attempt.type == CallType.AUTHORIZE and attempt.acquirer.is_traced:
        # As unknown, it would be reversed and asked for anew, only to meet the same answer.
        code = "insufficient_funds" if approved.amount < attempt.amount else GENERIC
        declined = Declined(code=code, raw_code=attempt.raw_code, needs_reversal=True)
        return _fail(step, attempt, declined)
    return _leave_unresolved(step, attempt)


def _take_decline(step: Step, attempt: Attempt, declined: Declined) -> Outcome:
    attempt.raw_code = declined.raw_code
    if declined.needs_reversal and traced_calls.is_reversible(attempt):
        return _decline_once_reversed(step, attempt, declined.code)
    if _decline_is_final(step, attempt):
        return _fail(step, attempt, declined)
    return _leave_unresolved(step, attempt)


def _is_what_was_asked(payment: Payment, attempt: Attempt, approved: Approved) -> bool:
    if attempt.type == CallType.CANCEL:
        return True
    if attempt.type == CallType.AUTHORIZE and payment.release_began_at:
        return True  # Whatever it holds is about to be cancelled.
    if attempt.reader:  # The customer may have added a tip, so `checkouts` judges the amount.
        return approved.amount > 0
    if attempt.type == CallType.AUTHORIZE and payment.allow_partial:
        return 0 < approved.amount <= attempt.amount
    return approved.amount == attempt.amount


def _fail(step: Step, attempt: Attempt, verdict: Declined | NotSent) -> Outcome:
    attempt.resolve(Attempt.Status.FAILED, now=step.now)
    return _carry_on(step, attempt, verdict)


def _decline_is_final(step: Step, attempt: Attempt) -> bool:
    if attempt.type == CallType.CANCEL:
        return False
    if attempt.type == CallType.AUTHORIZE or not attempts.may_yet_be_approved(attempt):
        return True
    # Only an authorization's key can be barred. So let every send arrive, and then ask once more.
    if attempt.waited_after_send == attempt.sends - 1 and attempt.had_steady_clock:
        return True
    attempt.waited_after_send = attempt.sends
    attempt.lease_ends_at = step.now + attempt.acquirer.longest_delay
    return False


def _may_give_up(step: Step, attempt: Attempt) -> bool:
    """Whether a call that never left may fail with a 503, rather than wait for recovery."""
    if attempt.type == CallType.CANCEL or step.payment.release_began_at:
        return False
    if attempt.type == CallType.AUTHORIZE:
        return True
    if step.was_reversed(attempt):  # It has had a 504, after which Till carries on by itself.
        return False
    # A sale's register is never shown the hold, so it cannot be left to deal with one.
    if attempt.leads_to_capture and step.payment.kind != Payment.Kind.HOLD:
        return False
    # With no register here to be told, a change that it asked for must go through.
    return step.caller.is_register


def _can_no_longer_arrive(attempt: Attempt) -> bool:
    """An acquirer that had not seen the call when it was last asked never will."""
    return attempt.last_arrival is not None and attempt.sent_at >= attempt.last_arrival


def _leave_pending(step: Step, attempt: Attempt, pending: Pending) -> Reply:
    payment = step.payment
    if attempt.purpose == Purpose.TIP and pending.provider_ref and not attempt.awaits_the_issuer:
        assert payment.expires_at
        payment.expires_at = max(payment.expires_at, step.now + WAIT_FOR_ISSUER)
        step.write(payment)
    attempt.status, attempt.raw_code = Attempt.Status.PENDING, None
    attempt.provider_ref = pending.provider_ref or attempt.provider_ref
    if attempt.reader and not payment.release_began_at:
        return checkouts.wait_for_customer(step, pending)
    return InterimReply.of(step.problem(OutcomeUnknown, NO_ANSWER))


def _leave_unresolved(step: Step, attempt: Attempt) -> Reply:
    attempt.status = Attempt.Status.RETRYING
    if step.payment.release_began_at and not attempt.sends_in_doubt:
        return step.unavailable()
    return step.problem(OutcomeUnknown, NO_ANSWER).reply()


def _give_way(step: Step) -> Reply:
    """This send has lost its lease. Whoever took it finishes, so nothing changes here."""
    request = step.request and KeyedRequest.objects.get(pk=step.request.pk)
    if request and request.saved_reply:
        return request.saved_reply
    running = step.problem(problems.RequestInProgress, "A later try has taken over.")
    # A webhook often overtakes the reply to a call on a checkout, and will soon have ended it.
    return InterimReply.of(running) if step.payment.is_checkout else running.reply()


def _record_inquiry(step: Step, attempt: Attempt) -> None:
    """Only one that is answered gets a row, since recovery may ask in vain for days."""
    inquiry = attempts.new(step, Purpose.INQUIRY, amount=attempt.amount, acquirer=attempt.acquirer)
    inquiry.sends, inquiry.bank_key = 1, attempt.bank_key
    inquiry.resolve(Attempt.Status.SUCCESS, now=step.now)


def _decline_once_reversed(step: Step, attempt: Attempt, decline_code: str) -> Outcome:
    """The bank may have acted, and would give the same answer if it were asked again."""
    attempt.decline_code = decline_code
    return attempts.send(step, attempt)


def _take_reply_to_reversal(step: Step, attempt: Attempt, answer: Answer) -> Outcome:
    """The send reversed an increment or a refund, so the answer is not about the call itself."""
    attempt.lease_ends_at = None
    step.write(attempt)
    match answer:
        case Approved() if attempt.decline_code:  # It was answered, so nothing has overtaken it.
            _record_reversal(step, attempt)
            return _fail(step, attempt, Declined(code=attempt.decline_code, raw_code="reversed"))
        case Approved() if attempt.sent_at >= traced_calls.reversal_is_sure_from(attempt):
            _record_reversal(step, attempt)
            attempt.sends_in_doubt = 0
            return attempts.send(step, attempt)  # Under a new trace.
        case Approved():
            attempt.sends_in_doubt = 1
            attempt.lease_ends_at = traced_calls.reversal_is_sure_from(attempt)
        case Declined():
            attempt.raw_code = answer.raw_code
        case NotSent() | Unknown():
            attempt.sends_in_doubt -= isinstance(answer, NotSent)
            attempt.raw_code = answer.reason
    return _leave_unresolved(step, attempt)


def _record_reversal(step: Step, attempt: Attempt) -> None:
    """The record keeps the trace of the message that was taken back."""
    old = {name: getattr(attempt, name) for name in ("stan", "rrn", "traced_at")}
    record = attempts.new(
        step, Purpose.PRECAUTION, amount=attempt.amount_at_bank, undoes=attempt, sends=1, **old
    )
    record.resolve(Attempt.Status.SUCCESS, now=step.now)
