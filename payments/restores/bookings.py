"""Books one hold's records on its payment, as the answers that Till had and has forgotten.

Each goes through `answers.apply`, at the time that it was given, and no bank is called. A function
here gives the attempt that the record has approved, or None if the books need no change.
"""

from typing import Any

from acquirers.protocol import Approved, CallType, Card
from core.api.problems import Problem
from core.encryption import digest
from core.money import Money
from payments import captures, refunds, releases
from payments.engine import answers, attempts, reversals
from payments.engine.attempts import Purpose
from payments.engine.steps import Step
from payments.models import AcquirerRecord, Attempt, Payment, PaymentState
from payments.models.attempt import REBUILT
from payments.models.payment import UNDECIDED
from payments.refunds import Author, RefundOrder
from payments.restores.matching import HoldRecords, of_type, own_attempt, refund_attempt
from worklist.kinds import ExceptionKind

AUTHOR = Author(name="A restore", is_staff=True)


class Unproved(Exception):
    """The records do not fit the books. The message tells staff why."""


def book(step: Step, record: AcquirerRecord, records: HoldRecords) -> Attempt | None:
    """Requires the step's transaction, with the payment locked and the time set to the record's."""
    if record.currency != step.payment.currency:
        raise Unproved(f"{step.merchant} takes {step.payment.currency}.")
    step.request = None
    capture, cancel = (of_type(records, each) for each in (CallType.CAPTURE, CallType.CANCEL))
    match record.type:
        case CallType.AUTHORIZE:
            return _book_hold(step, record, is_captured=bool(capture), is_cancelled=bool(cancel))
        case CallType.INCREMENT:
            return _book_increment(step, record, capture)
        case CallType.CAPTURE:
            return _book_capture(step, record)
        case CallType.CANCEL:
            return _book_cancel(step, record)
    return _book_refund(step, record)


def begin_payment(step: Step, record: AcquirerRecord) -> Attempt:
    """Authorizes the step's new payment. Its capture's record may stand in for its hold's."""
    payment = step.payment
    step.write(payment)
    hold = _new_hold(step, record, amount=payment.amount + payment.tip_on_reader)
    return _approve_hold(step, hold, record, amount=hold.amount)


def _book_hold(
    step: Step, record: AcquirerRecord, *, is_captured: bool, is_cancelled: bool
) -> Attempt | None:
    """Books the approval of a payment that was under way at the backup.

    - One that was then captured is approved.
    - One that was then cancelled is left to be released, unless that was a reversal, which may have
      made way for another try.
    - A plain hold that still stands is approved, since its register may have been told so.
    - A sale or a checkout that went no further is left to its register and to recovery, since
      nobody can have been told that it was paid.
    """
    payment, own = step.payment, own_attempt(step.attempts, record)
    if payment.state not in UNDECIDED or payment.release_began_at or (own and own.processed_at):
        return None
    if is_cancelled and not record.acquirer.reverses:
        _overtake_all(step)
        releases.commit(step, Payment.ReleaseReason.ABANDONED)
    is_acknowledged = payment.kind == Payment.Kind.HOLD and not payment.is_checkout
    is_undone = is_cancelled or (own is not None and step.was_reversed(own))
    if not is_captured and (is_undone or not is_acknowledged):
        return None
    hold = own or _hold_to_approve(step, record)
    return _approve_hold(step, hold, record, amount=record.amount)


def _hold_to_approve(step: Step, record: AcquirerRecord) -> Attempt:
    """The unanswered one, unless Till has since reversed it and asked again."""
    last = step.hold
    may_be_the_same = not (record.bank_key or record.stan or record.acquirer.reverses)
    if not last.processed_at and last.acquirer_id == record.acquirer_id and may_be_the_same:
        return last
    for attempt in [each for each in step.unresolved if not each.is_precaution]:
        step.supersede(attempt)
        if attempt is last:
            reversals.take_precaution(step, last)
    step.request, step.payment.acquirer = last.request, record.acquirer
    return _new_hold(step, record, amount=step.payment.amount, tip=last.tip)


def _new_hold(step: Step, record: AcquirerRecord, **fields: Any) -> Attempt:
    is_its_own = record.type == CallType.AUTHORIZE
    if record.stan and is_its_own:
        fields |= {"stan": record.stan, "rrn": record.hold_ref, "traced_at": record.occurred_at}
    bank_key = record.bank_key if is_its_own else None
    fields |= {"bank_key": bank_key or digest(record.id)[:32], "acquirer": record.acquirer}
    hold = _sent(step, Purpose.HOLD, **fields)
    step.flush()
    return hold


def _approve_hold(step: Step, hold: Attempt, record: AcquirerRecord, *, amount: int) -> Attempt:
    approval = Approved(
        provider_ref=record.reference,
        amount=amount,
        tip=(record.tip or 0) if hold.reader else 0,
        raw_code=REBUILT,
        approval_code=record.approval_code,
        retrieval_reference=record.reference if record.acquirer.is_traced else None,
        network_transaction_id=record.network_transaction_id,
        card=Card(brand=record.card_brand, last4=record.card_last4),
    )
    for cancel in [each for each in step.unresolved if each.purpose == Purpose.UNDO]:
        step.supersede(cancel)
    answers.apply(step, hold, approval)
    if step.payment.state != PaymentState.AUTHORIZED:
        raise Unproved("Its amount or its reference does not fit the payment's hold.")
    step.flush()  # PostgreSQL, too, must see each move by itself.
    return hold


def _book_increment(
    step: Step, record: AcquirerRecord, capture: AcquirerRecord | None
) -> Attempt | None:
    """Books an increment that the books lack.

    - The one that was unanswered at the backup is approved, unless Till may be reversing it.
    - A raise is booked as one.
    - One for a tip is booked only with its capture. Without that, its register has had no answer,
      and asks again.
    """
    payment, asked = step.payment, _change_under_way(step)
    if payment.state != PaymentState.AUTHORIZED or record.amount <= payment.amount_authorized:
        return None
    is_asked = asked and (asked.type, asked.amount) == (CallType.INCREMENT, record.amount)
    if asked and is_asked and (capture or asked.sends == 1 or not asked.acquirer.is_traced):
        return _approve(step, asked, record)
    if not capture and (asked or own_attempt(step.attempts, record)):
        return None  # The register or recovery is dealing with it.
    if not _is_for_the_tip(record, capture):
        _clear_the_way(step)
        return _approve(step, _sent(step, Purpose.RAISE, amount=record.amount), record)
    if not capture:
        return None
    _clear_the_way(step)
    _book_implied_raise(step, capture)
    tip = _tip_of(step.payment, capture)
    return _approve(step, _sent(step, Purpose.TIP, amount=record.amount, tip=tip), record)


def _is_for_the_tip(increment: AcquirerRecord, capture: AcquirerRecord | None) -> bool:
    """Only if a record says so."""
    if capture is None:
        return bool(increment.tip)
    tip = capture.tip if increment.tip is None else increment.tip
    return capture.amount == increment.amount and bool(tip)


def _book_capture(step: Step, record: AcquirerRecord) -> Attempt | None:
    payment = step.payment
    if payment.amount_captured == record.amount:
        return None
    if payment.state in UNDECIDED:
        _book_hold_of_capture(step, record)
    if payment.state != PaymentState.AUTHORIZED:
        shown = Money(payment.shown_amount, payment.currency)
        raise Unproved(f"The books have {payment.id} as {payment.state}, for {shown}.")
    if payment.is_cancel_asked:
        _report_cancel_of_a_sale(step)
    # An increment for a tip begins its capture, which is then the call under way.
    while (asked := _change_under_way(step)) and asked.leads_to_capture:
        if asked.amount != record.amount:
            break
        _approve(step, asked, record)
        if asked.type == CallType.CAPTURE:
            step.flush()
            return asked
    _clear_the_way(step)
    _book_implied_raise(step, record)
    tip = _tip_of(payment, record)
    capture = _approve(step, _sent(step, Purpose.CAPTURE, amount=record.amount, tip=tip), record)
    step.flush()
    return capture


def _book_hold_of_capture(step: Step, capture: AcquirerRecord) -> None:
    """No record tells of the approval, but the capture proves it."""
    hold = step.hold
    if not (hold.processed_at or step.payment.release_began_at):
        amount = capture.amount if hold.reader else hold.amount
        _approve_hold(step, hold, capture, amount=amount)


def _book_implied_raise(step: Step, capture: AcquirerRecord) -> None:
    """A capture proves that its hold was raised, if it exceeds it by more than its stated tip, or
    by more than any tip that the store may take."""
    payment, tip = step.payment, capture.tip
    excess = capture.amount - payment.amount_base
    if tip is None and excess > captures.tip_limit(step.merchant, payment.amount_base):
        tip = payment.tip_on_reader
    if tip is not None:
        raised = capture.amount - tip + payment.tip_on_reader
        if raised > payment.amount_authorized:
            _approve(step, _sent(step, Purpose.RAISE, amount=raised), capture)


def _tip_of(payment: Payment, capture: AcquirerRecord) -> int:
    """What the record states, and at least whatever exceeds the base."""
    return max(capture.tip or 0, capture.amount - payment.amount_base)


def _report_cancel_of_a_sale(step: Step) -> None:
    detail = (
        "The store asked to cancel this hold, which had been captured in the gap of a restore. "
        "Till has booked the sale. If the customer has paid in another way too, refund it."
    )
    step.raise_exception(ExceptionKind.CAPTURED_OUTSIDE, step.hold.id, detail)


def _book_cancel(step: Step, record: AcquirerRecord) -> Attempt | None:
    payment = step.payment
    if payment.state != PaymentState.AUTHORIZED or payment.provider_ref != record.hold_ref:
        return None
    _overtake_all(step)
    if (asked := _change_under_way(step)) and asked.purpose != Purpose.UNDO:
        step.supersede(asked)
    has_expired = payment.expires_at is not None and payment.expires_at <= step.now
    reasons = Payment.ReleaseReason
    releases.commit(step, reasons.EXPIRED if has_expired else reasons.REQUESTED)
    cancel = reversals.cancel_of_hold(step)
    cancel.sends = cancel.sends_in_doubt = cancel.sends or 1
    return _approve(step, cancel, record)


def _book_refund(step: Step, record: AcquirerRecord) -> Attempt | None:
    payment = step.payment
    attempt = refund_attempt(payment, step.attempts, record)
    if attempt and attempt.processed_at:
        record.attempt = attempt
        return None
    if attempt and attempt.type != CallType.REFUND:
        raise Unproved(f"A cancel of {payment.id} has made it, and has no answer yet.")
    if not attempt:
        if not payment.is_charged:
            raise Unproved(f"The books have {payment.id} as {payment.state}.")
        order = RefundOrder(amount=record.amount, tip=record.tip, author=AUTHOR)
        try:
            tip = refunds.tip_share(step, order)
        except Problem as refusal:
            raise Unproved(f"It does not fit {payment.id}. {refusal}") from None
        attempt = refunds.new_attempt(step, order, tip=tip, refund_id=record.stated_refund_id)
        attempt.sends = attempt.sends_in_doubt = 1
        attempt.bank_key = record.bank_key or attempt.bank_key
        step.flush()  # A refund enters its table as pending.
    _approve(step, attempt, record)
    step.flush()
    return attempt


def _sent(step: Step, purpose: Purpose, **fields: Any) -> Attempt:
    step.request = step.request if purpose == Purpose.HOLD else None
    return attempts.new(step, purpose, sends=1, sends_in_doubt=1, **fields)


def _approve(step: Step, attempt: Attempt, record: AcquirerRecord) -> Attempt:
    if attempt._state.adding and attempt.type == record.type:
        attempt.bank_key = record.bank_key or attempt.bank_key
    approval = Approved(provider_ref=record.reference, amount=attempt.amount, raw_code=REBUILT)
    answers.apply(step, attempt, approval)
    if attempt.status != Attempt.Status.SUCCESS:
        raise Unproved(f"Its reference, {record.reference}, belongs to another {attempt.type}.")
    return attempt


def _change_under_way(step: Step) -> Attempt | None:
    return next((each for each in step.unresolved if each.changes_the_hold), None)


def _clear_the_way(step: Step) -> None:
    """The hold went on to something else, so neither a release nor this call can have succeeded."""
    if step.payment.release_began_at:
        releases.withdraw(step)
    if asked := _change_under_way(step):
        step.supersede(asked)


def _overtake_all(step: Step) -> None:
    for attempt in step.unresolved:
        if not attempt.is_precaution:
            step.overtake(attempt)
