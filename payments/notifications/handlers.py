"""What an acquirer's webhook does to a payment.

Each function opens transactions and is safe to repeat. It raises TryLater where the event has come
before Till is ready for it.
"""

from collections.abc import Callable
from datetime import datetime

from django.db.models import QuerySet

from acquirers.capabilities.events import CallEnded, IssuerApproved
from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType, Declined, TryLater
from core.api import problems
from core.money import Money
from payments import checkouts
from payments.engine import answers, attempts, calls, reversals
from payments.engine.attempts import NOTHING_TO_SAY, Outcome, Purpose
from payments.engine.steps import WEBHOOK, Caller, Step
from payments.lookup import references
from payments.models import Attempt, PaymentState, RefundState
from payments.models.attempt import SUPERSEDED
from payments.notifications import external_changes, external_refunds, remakes
from payments.recovery import worker
from webhooks.models import EventType
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

MOVE_MONEY = (CallType.CAPTURE, CallType.REFUND)
END_THE_HOLD = (CallType.CAPTURE, CallType.CANCEL)


def ask_reader(acquirer: Acquirer, reader: str, *, now: datetime) -> None:
    """Something has happened on this reader, so ask how its checkout stands."""

    def ask(step: Step, checkout: Attempt) -> Outcome:
        if checkout.processed_at:
            return NOTHING_TO_SAY
        if step.payment.state == PaymentState.PENDING and not step.payment.release_began_at:
            step.overtake(checkout)  # A question that is already out may have come too early.
        return worker.resend(step, checkout)

    if under_way := _checkouts(acquirer).filter(reader=reader, processed_at=None).first():
        _drive(under_way, ask, now)


def hear_issuer(acquirer: Acquirer, event: IssuerApproved, *, now: datetime) -> None:
    """Make sure that this approval ends as its checkout's hold, or else is cancelled."""
    checkout = _checkouts(acquirer).filter(bank_key=event.key).last()
    if checkout is None:
        _report_unknown_approval(acquirer, event.key, event.approval.provider_ref, now)
        return
    if checkout.reader and not checkout.processed_at:
        _drive(checkout, lambda step, each: _note_reference(step, each, event.approval), now)
        ask_reader(acquirer, checkout.reader, now=now)
    _drive(checkout, lambda step, each: _cancel_if_stray(step, each, event.approval), now)


def end_call(acquirer: Acquirer, event: CallEnded, *, now: datetime) -> Attempt | None:
    """Apply the acquirer's last word on a call.

    Gives the attempt if it is a capture or refund that had succeeded, and that has now failed or
    been made anew. By then the money may be in a payout, so the caller has `settlement` book that.
    """
    attempt = _find_call(acquirer, event)
    if event.is_remade and (remade := _find_remade(acquirer, event, attempt)):
        return remade
    if attempt is None:
        return _hear_outside_call(acquirer, event, now)
    if _is_failure_of_a_spare_copy(attempt, event):
        return None
    _drive(attempt, lambda step, each: _take_last_word(step, each, event.answer), now)
    attempt.refresh_from_db()
    if not (_has_moved_money(attempt) and isinstance(event.answer, Declined)):
        return None
    if remakes.outlasts_failure(attempt, event.provider_ref):
        if attempt.type == CallType.CAPTURE:
            _drive(attempt, external_changes.keep_sale, now)
            external_changes.resolve_unbooked(attempt, by=WEBHOOK, now=now)
        return None
    if event.leaves_hold:
        _drive(attempt, reversals.free_failed_capture, now)
    return attempt


def _hear_outside_call(acquirer: Acquirer, event: CallEnded, now: datetime) -> Attempt | None:
    """It is none of Till's calls. Gives Till's failed capture, if this one takes its place."""
    if not isinstance(approval := event.answer, Approved):
        _require_capture_heard(acquirer, event)
        return None
    if event.type == CallType.AUTHORIZE:
        _report_unknown_approval(acquirer, event.key, approval.provider_ref, now)
        return None
    if event.type == CallType.REFUND:
        _hear_outside_refund(acquirer, event, approval, now)
    if event.type not in END_THE_HOLD:
        return None
    is_capture, reference = event.type == CallType.CAPTURE, event.hold_ref
    if (hold := _find_hold(acquirer, event)) is None:
        if _checkouts(acquirer).filter(processed_at=None, provider_ref=None).exists():
            raise TryLater(f"The {event.type} may be of a checkout whose approval has not come.")
        if is_capture:
            _report_unknown_approval(acquirer, event.key, reference or approval.provider_ref, now)
        return None
    hear = external_changes.hear_capture if is_capture else external_changes.hear_cancel
    _drive(hold, lambda step, each: hear(step, each, approval, reference), now)
    hold.refresh_from_db()
    if not (
        is_capture and external_changes.may_be_the_sale(hold.payment, hold, approval, reference)
    ):
        return None
    made = hold.payment.attempts.filter(type=CallType.CAPTURE, status=Attempt.Status.SUCCESS)
    return made.filter(payment__written_off_at__isnull=False).first()


def _hear_outside_refund(
    acquirer: Acquirer, event: CallEnded, made: Approved, now: datetime
) -> None:
    """Only where payouts are reported. Elsewhere Till would file it, and so make it twice."""
    hold = _find_hold(acquirer, event) if reports_payouts(acquirer) else None
    if hold and hold.provider_ref == event.hold_ref:
        if event.is_remade:
            raise TryLater("Till has not heard of the refund that is remade.")
        _drive(hold, lambda step, _: external_refunds.hear(step, made), now)


def _require_capture_heard(acquirer: Acquirer, failure: CallEnded) -> None:
    """The late failure of a capture on the acquirer's own site may overtake that capture. If Till
    dropped it, and then booked the capture, the books would have a sale that the bank has not."""
    if failure.type != CallType.CAPTURE or failure.leaves_hold:
        return
    hold = _find_hold(acquirer, failure)
    if hold and (hold.payment.is_open or hold.payment.captured_at):
        raise TryLater("Till has not heard of the capture that has failed.")


def _is_failure_of_a_spare_copy(call: Attempt, event: CallEnded) -> bool:
    """A reversal that a reader leaves unanswered is sent to its acquirer as well. If both arrive,
    the second fails under a reference of its own, because the first has freed the money."""
    is_failed_cancel = event.type == CallType.CANCEL and isinstance(event.answer, Declined)
    has_own_reference = call.provider_ref not in (None, event.hold_ref, call.bank_key)
    is_anothers = event.provider_ref not in (None, call.provider_ref)
    return is_failed_cancel and has_own_reference and is_anothers


def _find_hold(acquirer: Acquirer, event: CallEnded) -> Attempt | None:
    """Until Till has heard of a checkout's approval, only its key tells which one it is."""
    approved = Attempt.objects.filter(
        payment__in=references.payments_by_reference(acquirer, event.hold_ref),
        type=CallType.AUTHORIZE,
        status=Attempt.Status.SUCCESS,
    )
    under_way = _checkouts(acquirer).filter(processed_at=None, provider_ref__isnull=False)
    return (
        approved.first()
        or under_way.filter(provider_ref=event.hold_ref).last()
        or _checkouts(acquirer).filter(bank_key=event.key).last()
    )


def _note_reference(step: Step, checkout: Attempt, approval: Approved) -> Outcome:
    """A capture on the acquirer's own site names it, and the reader may stay silent until then."""
    if not checkout.processed_at:
        checkout.provider_ref = approval.provider_ref
        step.write(checkout)
    return NOTHING_TO_SAY


def _find_remade(acquirer: Acquirer, event: CallEnded, named: Attempt | None) -> Attempt | None:
    """The call of Till's that the acquirer had failed and has now made, if it was Till's."""
    assert isinstance(event.answer, Approved)
    if named and not named.processed_at:
        raise TryLater(f"The {event.type} that is remade has no answer yet.")
    candidates = [named] if named else _calls_on_hold(acquirer, event.type, event.hold_ref or "")
    made = [
        each
        for each in candidates
        if each.status == Attempt.Status.SUCCESS and each.amount == event.answer.amount
    ]
    if made and not named and event.type == CallType.REFUND:  # Only its failure tells which.
        made = [it for it in made if it.refund and it.refund.state == RefundState.FAILED]
        if not made:
            raise TryLater("Till has not heard of the failure of the refund that is remade.")
    return made[-1] if made else None


def _checkouts(acquirer: Acquirer) -> QuerySet[Attempt]:
    """One that never left Till shares its key with its payment's next, so take the last. Their
    numbers give the order, since a clock may have gone back between them."""
    return Attempt.objects.filter(acquirer=acquirer, reader__isnull=False).order_by("number")


def _find_call(acquirer: Acquirer, event: CallEnded) -> Attempt | None:
    if event.type == CallType.AUTHORIZE:
        return _checkouts(acquirer).filter(bank_key=event.key).last() if event.key else None
    if event.hold_ref is None:
        return None
    calls_on_hold = _calls_on_hold(acquirer, event.type, event.hold_ref)
    # A cancel of what the acquirer had captured by itself is a refund there, and fails as one.
    is_failed_refund = event.type == CallType.REFUND and isinstance(event.answer, Declined)
    cancels = _calls_on_hold(acquirer, CallType.CANCEL, event.hold_ref) if is_failed_refund else []
    for attempt in reversed(calls_on_hold + cancels):
        if event.provider_ref in _references_of(attempt) or attempt.bank_key == event.key:
            return attempt
    # A capture or cancel that has been made ends the hold, whatever Till has under way.
    has_ended = event.type in END_THE_HOLD and isinstance(event.answer, Approved)
    if not has_ended and any(not attempt.processed_at for attempt in calls_on_hold + cancels):
        raise TryLater(f"A {event.type} on this hold has no answer yet.")
    # Unless it is a cancel's refund, it was made on the acquirer's own site.
    return cancels[-1] if cancels else None


def _has_moved_money(call: Attempt) -> bool:
    return call.type in MOVE_MONEY and call.status == Attempt.Status.SUCCESS


def _references_of(call: Attempt) -> set[str]:
    """Its own, and those under which the acquirer has made it anew."""
    made_anew = remakes.remakes_of(call.refund or call.payment) if _has_moved_money(call) else []
    return {each.provider_ref for each in (call, *made_anew) if each.provider_ref}


def _calls_on_hold(acquirer: Acquirer, call_type: CallType, hold_ref: str) -> list[Attempt]:
    of_type = Attempt.objects.filter(acquirer=acquirer, type=call_type).order_by("number")
    payments = references.payments_by_reference(acquirer, hold_ref)
    return [
        *of_type.filter(payment__in=payments, undoes_ref=None),
        *of_type.filter(undoes_ref=hold_ref),
    ]


def _drive(seen: Attempt, begin: Callable[[Step, Attempt], Outcome], now: datetime) -> None:
    def lock_and_begin(step: Step) -> Outcome:
        step.lock(seen.payment_id)
        return begin(step, step.attempt(seen.id))

    try:
        calls.drive(Caller(merchant=seen.merchant, name=WEBHOOK), lock_and_begin, now=now)
    except problems.RequestInProgress as error:
        raise TryLater(error.detail) from None


def _take_last_word(step: Step, attempt: Attempt, answer: Approved | Declined) -> Outcome:
    if not attempt.processed_at:
        if attempt.type in (*MOVE_MONEY, CallType.CANCEL) and isinstance(answer, Declined):
            # It may have succeeded first, and then a payout lists both it and its undoing. So the
            # call gets its own answer, and the books are the same whichever of the two came first.
            raise TryLater(f"The {attempt.type} that has failed has no answer yet.")
        return answers.apply(step, attempt, answer)
    has_succeeded = attempt.status == Attempt.Status.SUCCESS
    match answer:
        case Approved() if attempt.type == CallType.AUTHORIZE:
            return _cancel_if_stray(step, attempt, answer)
        case Approved() if attempt.type == CallType.INCREMENT and (
            attempt.raw_code == SUPERSEDED or not step.payment.is_open
        ):
            pass  # The capture or cancel that followed it frees the rest of the hold.
        case Approved() if not has_succeeded:
            detail = (
                f"Till took the {attempt.type} of {Money(attempt.amount, step.payment.currency)} "
                f"for failed, but {attempt.acquirer_id} has made it as {answer.provider_ref}."
            )
            step.raise_exception(ExceptionKind.STRAY_APPROVAL, attempt.id, detail)
        case Declined() if has_succeeded and attempt.type == CallType.CANCEL:
            return _cancel_again(step, attempt, answer)
    return NOTHING_TO_SAY


def _cancel_if_stray(step: Step, checkout: Attempt, approval: Approved) -> Outcome:
    if not checkout.processed_at:
        raise TryLater("The reader has not yet said how this checkout ended.")
    if checkout.status == Attempt.Status.SUCCESS and checkout.provider_ref == approval.provider_ref:
        if step.payment.captured_at and not step.payment.entry_mode:
            checkouts.complete_card(step, approval)
        return NOTHING_TO_SAY
    return reversals.cancel_approval(
        step, checkout, reference=approval.provider_ref, amount=approval.amount
    )


def _cancel_again(step: Step, cancel: Attempt, declined: Declined) -> Outcome:
    """The release stands, and so does its journal, since Till will never capture this hold. But
    the customer's money may still be held, so Till tries once more and tells the store."""
    if attempts.frees_failed_capture(step, cancel):
        return NOTHING_TO_SAY  # Most often the capture failed because the hold had gone.
    reference = cancel.undoes_ref or step.payment.provider_ref
    detail = (
        f"{cancel.acquirer_id} acknowledged the cancel of {reference}, and then failed it "
        f"({declined.raw_code}). See on its site that the customer is not charged."
    )
    step.raise_exception(ExceptionKind.CANCEL_FAILED, cancel.id, detail)
    is_first_failure = not any(each.undoes_ref == reference for each in step.attempts)
    if cancel.purpose != Purpose.UNDO or reference is None or not is_first_failure:
        return NOTHING_TO_SAY
    step.announce(EventType.CANCEL_FAILED)
    return reversals.cancel_approval(step, step.hold, reference=reference, amount=cancel.amount)


def _report_unknown_approval(
    acquirer: Acquirer, key: str | None, reference: str, now: datetime
) -> None:
    """Till leaves it alone: it may be a sale that a restore forgot, or another program's."""
    finding = Finding(
        kind=ExceptionKind.STRAY_APPROVAL,
        subject_id=acquirer.id,
        occasion=reference,
        detail=f"{acquirer.id} approved {reference} for {key}, an unknown checkout.",
        severity=WorkException.Severity.HIGH,
    )
    raise_exceptions([finding], now=now)
