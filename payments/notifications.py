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
from payments.models import Attempt, PaymentState, RefundState
from payments.models.attempt import MADE_OUTSIDE, REMADE, SUPERSEDED
from payments.steps import WEBHOOK, Caller, Step
from webhooks.models import EventType
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

MOVE_MONEY = (CallType.CAPTURE, CallType.REFUND)
TO_PUT_RIGHT = (
    "Till's books still have it as failed. They are put right as its payout comes: book the "
    "payout's row to the store, or accept the bank's amount if an adjustment_missing names it."
)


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
    if event.is_remade and _hear_remake(acquirer, event, attempt, now):
        return None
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
        if _stands_as_captured_outside(attempt, now):
            return None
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
        is_usable = currency == payment.currency and approval.amount > 0
        if is_live and is_usable:
            if own := next((it for it in step.unresolved if it.type == CallType.CAPTURE), None):
                return answers.take_outside_capture(step, own, approval)
            return answers.apply(step, captures.made_outside(step, approval.amount), approval)
        if payment.captured_at and is_usable:
            record = _record(step, approval, MADE_OUTSIDE)
            if payment.written_off_at:
                return _tell_of_remade_capture(step, record)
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


def _stands_as_captured_outside(failed: Attempt, now: datetime) -> bool:
    """Till's capture has failed because one on the acquirer's own site came first. The customer
    has paid, so the sale stays, and its payout brings any difference before a person."""
    records = failed.payment.attempts.filter(raw_code=MADE_OUTSIDE)
    if failed.payment.written_off_at or not (outside := records.order_by("number").first()):
        return False
    paid, booked = Money(outside.amount, failed.currency), Money(failed.amount, failed.currency)

    def tell(step: Step, capture: Attempt) -> Outcome:
        detail = (
            f"The customer has paid {paid}, which was captured outside Till as "
            f"{outside.provider_ref}, and not the {booked} that Till has booked. Do not refund "
            "it. When its payout raises an amount_mismatch, accept the bank's amount."
        )
        _tell_people(step, ExceptionKind.STRAY_APPROVAL, capture, detail)
        return NOTHING_TO_SAY

    if paid != booked:
        _drive(failed, tell, now)
    resolve_exceptions(
        Decision(by=WEBHOOK, reason="That capture stands as the sale.", now=now),
        kind=ExceptionKind.STRAY_APPROVAL,
        subject_id=failed.payment_id,
        occasion__in=failed.payment.attempts.filter(type=CallType.AUTHORIZE).values("pk"),
        detail__contains=outside.provider_ref,
    )
    return True


def _hear_remake(
    acquirer: Acquirer, event: CallEnded, named: Attempt | None, now: datetime
) -> bool:
    """The acquirer has made a capture or refund that it had failed. The store must hear at once,
    or it will charge or refund its customer again. Says whether that call was Till's."""
    approval = event.answer
    assert isinstance(approval, Approved)
    made = [named] if named else _calls_on_hold(acquirer, event.type, event.hold_ref or "")
    made = [it for it in made if it.status == Attempt.Status.SUCCESS]
    made = [it for it in made if it.amount == approval.amount]
    if not made:
        return False
    if not (failed := [it for it in made if _has_failed_late(it)]):
        raise TryLater(f"Till has not heard of the failure of the {event.type} that is remade.")

    def tell(step: Step, call: Attempt) -> Outcome:
        records = (each for each in step.attempts if each.raw_code in (MADE_OUTSIDE, REMADE))
        if any(each.provider_ref == approval.provider_ref for each in records):
            return NOTHING_TO_SAY
        if not call.refund_id:
            return _tell_of_remade_capture(step, _record(step, approval, MADE_OUTSIDE))
        detail = (
            f"{acquirer.id} has made the failed refund {call.refund_id} after all, as "
            f"{approval.provider_ref}. The customer has {Money(call.amount, call.currency)} back, "
            f"and has had it twice if the store has given it anew. {TO_PUT_RIGHT}"
        )
        _tell_people(step, ExceptionKind.STRAY_APPROVAL, _record(step, approval, REMADE), detail)
        step.announce(EventType.REFUND_REMADE, refund_id=call.refund_id)
        return NOTHING_TO_SAY

    _drive(failed[-1], tell, now)
    return True


def _has_failed_late(call: Attempt) -> bool:
    if call.refund:
        return bool(call.refund.state == RefundState.FAILED)
    return call.payment.written_off_at is not None


def _tell_of_remade_capture(step: Step, record: Attempt) -> Outcome:
    detail = (
        f"{record.acquirer_id} has captured {Money(record.amount, step.payment.currency)} of this "
        f"written-off sale after all, as {record.provider_ref}. The customer has paid, and has "
        f"paid twice if the store has charged them anew. {TO_PUT_RIGHT}"
    )
    _tell_people(step, ExceptionKind.STRAY_APPROVAL, record, detail)
    step.announce(EventType.CAPTURE_REMADE)
    return NOTHING_TO_SAY


def _record(step: Step, approval: Approved, raw_code: str) -> Attempt:
    """Keep with the payment what the acquirer has done, and the books do not have."""
    record = attempts.new(step, Purpose.INQUIRY, amount=approval.amount, raw_code=raw_code)
    record.provider_ref = approval.provider_ref
    record.resolve(Attempt.Status.SUCCESS, now=step.now)
    return record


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
    # A capture that has been made is the sale, whatever becomes of one that Till has under way.
    is_captured = event.type == CallType.CAPTURE and isinstance(event.answer, Approved)
    if not is_captured and any(not attempt.processed_at for attempt in calls_on_hold + cancels):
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
