"""What an acquirer's webhook does to a payment.

Each function opens transactions and is safe to repeat. It raises TryLater where the event has come
before Till is ready for it.
"""

from collections.abc import Callable
from datetime import datetime

from django.db.models import QuerySet

from acquirers.events import CallEnded, IssuerApproved
from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType, Declined, TryLater
from core import problems
from core.money import Money
from payments import answers, attempts, calls, captures, recovery, references, reversals
from payments.attempts import NOTHING_TO_SAY, Outcome, Purpose
from payments.models import Attempt, PaymentState
from payments.models.attempt import SUPERSEDED
from payments.steps import WEBHOOK, Caller, Step
from webhooks.models import EventType
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

MOVE_MONEY = (CallType.CAPTURE, CallType.REFUND)


def ask_reader(acquirer: Acquirer, reader: str, *, now: datetime) -> None:
    """Something has happened on this reader, so ask how its checkout stands."""

    def ask(step: Step, checkout: Attempt) -> Outcome:
        if checkout.processed_at:
            return NOTHING_TO_SAY
        if step.payment.state == PaymentState.PENDING and not step.payment.release_began_at:
            step.overtake(checkout)  # A question that is already out may have come too early.
        return recovery.resend(step, checkout)

    if under_way := _checkouts(acquirer).filter(reader=reader, processed_at=None).first():
        _drive(under_way, ask, now)


def hear_issuer(acquirer: Acquirer, event: IssuerApproved, *, now: datetime) -> None:
    """Make sure that this approval ends as its checkout's hold, or else is cancelled."""
    checkout = _checkouts(acquirer).filter(bank_key=event.key).last()
    if checkout is None:
        _report_unknown_approval(acquirer, event.key, event.approval, now)
        return
    if checkout.reader and not checkout.processed_at:
        ask_reader(acquirer, checkout.reader, now=now)
    _drive(checkout, lambda step, each: _cancel_if_stray(step, each, event.approval), now)


def end_call(acquirer: Acquirer, event: CallEnded, *, now: datetime) -> Attempt | None:
    """Apply the acquirer's last word on a call.

    Gives the attempt if it is a capture or refund that had succeeded and has now failed. By then
    the money may be in a payout, so the caller has `settlement` take it back.
    """
    attempt = _find_call(acquirer, event)
    if attempt is None:
        if event.type == CallType.AUTHORIZE and isinstance(event.answer, Approved):
            _report_unknown_approval(acquirer, event.key, event.answer, now)
        elif event.type == CallType.CAPTURE and isinstance(event.answer, Approved):
            _hear_outside_capture(acquirer, event.hold_ref, event.answer, now)
        return None
    _drive(attempt, lambda step, each: _take_last_word(step, each, event.answer), now)
    attempt.refresh_from_db()
    has_failed_late = attempt.status == Attempt.Status.SUCCESS and isinstance(
        event.answer, Declined
    )
    if has_failed_late and event.leaves_hold:
        _drive(attempt, reversals.free_failed_capture, now)
    return attempt if has_failed_late and attempt.type in MOVE_MONEY else None


def _hear_outside_capture(
    acquirer: Acquirer, hold_ref: str | None, approval: Approved, now: datetime
) -> None:
    """Someone has captured one of Till's holds on the acquirer's own site."""

    def book(step: Step, hold: Attempt) -> Outcome:
        payment = step.payment
        if any(each.provider_ref == approval.provider_ref for each in step.attempts):
            return NOTHING_TO_SAY
        is_live = payment.state == PaymentState.AUTHORIZED and not payment.release_began_at
        currency = approval.currency or payment.currency
        if is_live and currency == payment.currency and approval.amount > 0:
            capture = captures.made_outside(step, approval.amount)
            return answers.apply(step, capture, approval)
        detail = (
            f"{Money(approval.amount, currency)} of {hold_ref} was captured outside Till, as "
            f"{approval.provider_ref}. Till has not booked it, since it had itself begun to "
            "capture or release the hold, or holds another currency."
        )
        _tell_people(step, ExceptionKind.STRAY_APPROVAL, hold, detail)
        return NOTHING_TO_SAY

    held = references.payments_of(acquirer, hold_ref).filter(amount_authorized__gt=0)
    holds = Attempt.objects.filter(payment__in=held, type=CallType.AUTHORIZE)
    if hold := holds.order_by("number").last():
        _drive(hold, book, now)


def _checkouts(acquirer: Acquirer) -> QuerySet[Attempt]:
    """Oldest first. One that never left Till shares its key with the next, so take the last."""
    return Attempt.objects.filter(acquirer=acquirer, reader__isnull=False).order_by("created_at")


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
        is_named = event.provider_ref is not None and attempt.provider_ref == event.provider_ref
        if is_named or attempt.bank_key == event.key:
            return attempt
    if any(not attempt.processed_at for attempt in calls_on_hold + cancels):
        raise TryLater(f"A {event.type} on this hold has no answer yet.")
    # Otherwise it was made on the acquirer's own site, and its payout report will show it.
    return cancels[-1] if cancels else None


def _calls_on_hold(acquirer: Acquirer, call_type: CallType, hold_ref: str) -> list[Attempt]:
    of_type = Attempt.objects.filter(acquirer=acquirer, type=call_type).order_by("number")
    payments = references.payments_of(acquirer, hold_ref)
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
            _tell_people(step, ExceptionKind.STRAY_APPROVAL, attempt, detail)
        case Declined() if has_succeeded and attempt.type == CallType.CANCEL:
            return _cancel_again(step, attempt, answer)
    return NOTHING_TO_SAY


def _cancel_if_stray(step: Step, checkout: Attempt, approval: Approved) -> Outcome:
    if not checkout.processed_at:
        raise TryLater("The reader has not yet said how this checkout ended.")
    if checkout.status == Attempt.Status.SUCCESS and checkout.provider_ref == approval.provider_ref:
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
    _tell_people(step, ExceptionKind.CANCEL_FAILED, cancel, detail)
    is_first_failure = not any(each.undoes_ref == reference for each in step.attempts)
    if cancel.purpose != Purpose.UNDO or reference is None or not is_first_failure:
        return NOTHING_TO_SAY
    step.announce(EventType.CANCEL_FAILED)
    return reversals.cancel_approval(step, step.hold, reference=reference, amount=cancel.amount)


def _tell_people(step: Step, kind: ExceptionKind, attempt: Attempt, detail: str) -> None:
    finding = Finding(
        kind=kind,
        merchant_id=step.merchant.id,
        subject_id=step.payment.id,
        occasion=attempt.id,
        detail=detail,
        severity=WorkException.Severity.HIGH,
    )
    raise_exceptions([finding], now=step.now)


def _report_unknown_approval(
    acquirer: Acquirer, key: str | None, approval: Approved, now: datetime
) -> None:
    """Till leaves it alone: it may be a sale that a restore forgot, or another program's."""
    finding = Finding(
        kind=ExceptionKind.STRAY_APPROVAL,
        subject_id=acquirer.id,
        occasion=approval.provider_ref,
        detail=f"{acquirer.id} approved {approval.provider_ref} for {key}, an unknown checkout.",
        severity=WorkException.Severity.HIGH,
    )
    raise_exceptions([finding], now=now)
