"""Captures and cancels that someone makes on the acquirer's own site, whoever tells Till of them.

1. The books follow the site while the payment is open, and only for the payment's own hold.
2. A capture that a webhook reports is not booked if the store has asked to cancel, or a reversal
   has left. Neither stops one that an answer or the staff report.
3. What Till books while the register may believe otherwise also goes before a person.
4. What Till cannot book goes before a person, unless the books agree with it already.

docs/explanation/changes-at-the-acquirer.md has the whole table.
A `step` here has its payment locked.
"""

from dataclasses import replace
from datetime import datetime

from acquirers.protocol import Approved
from core.api import problems
from core.api.problems import Reply
from core.money import Money
from payments import captures, checkouts, holds, releases
from payments.engine import approvals, attempts, replays, reversals
from payments.engine.attempts import NOTHING_TO_SAY, Outcome, Purpose
from payments.engine.steps import Step
from payments.models import Attempt, Payment, PaymentState
from payments.notifications import remakes
from worklist.exceptions import Decision, resolve_exceptions
from worklist.kinds import ExceptionKind


def hear_capture(step: Step, hold: Attempt, capture: Approved, hold_ref: str | None) -> Outcome:
    """A webhook tells of the capture of `hold_ref`, which is an approval of this authorization."""
    payment = step.payment
    if any(each.provider_ref == capture.provider_ref for each in step.attempts):
        return NOTHING_TO_SAY
    if may_be_the_sale(payment, hold, capture, hold_ref):
        if payment.is_open and not _is_given_back(step):
            return book_capture(step, capture, hold_ref=hold_ref)
        if payment.written_off_at:
            return NOTHING_TO_SAY  # `settlement` records it, as it puts the sale back.
        if payment.captured_at:
            # Till's own capture should now fail, and `keep_sale` then lets this one stand for it.
            remakes.record(step, capture, is_outside=True)
    # It cannot be the sale, or Till is giving the hold back, or has released or captured it.
    report_unbooked(step, capture, hold_ref)
    return NOTHING_TO_SAY


def hear_cancel(step: Step, hold: Attempt, cancel: Approved, hold_ref: str | None) -> Outcome:
    """A webhook tells of the cancel of `hold_ref`, which is an approval of this authorization."""
    payment = step.payment
    if not payment.is_open and (not payment.captured_at or payment.written_off_at):
        return NOTHING_TO_SAY  # The books, too, say that the customer is not charged.
    if _is_the_hold(hold, hold_ref) and payment.is_open:
        return _book_cancel(step, cancel)
    if hold_ref and not _is_the_hold(hold, hold_ref):
        # If the reader has yet to speak, this approval may turn out to be the hold.
        reversals.record_cancelled(step, hold, cancel, reference=hold_ref)
        return NOTHING_TO_SAY
    detail = (
        f"{hold_ref or 'An approval of this payment'} was cancelled outside Till, as "
        f"{cancel.provider_ref}. Till has not booked that, and has the payment as {payment.state}. "
        "See at the acquirer whether the customer has paid, and tell the store if not."
    )
    step.raise_exception(ExceptionKind.CANCELLED_OUTSIDE, cancel.provider_ref, detail)
    return NOTHING_TO_SAY


def book_capture(step: Step, capture: Approved, *, hold_ref: str | None = None) -> Outcome:
    """Book it as the sale, however far Till has got with the open payment. It ends any release,
    and any call that has no answer. `hold_ref` names the hold, where the capture has a reference
    of its own."""
    payment, hold = step.payment, step.hold
    doubt = _doubt_about_sale(step)
    approval = replace(capture, provider_ref=hold_ref or capture.provider_ref)
    # The capture proves an approval, even one of which Till has not heard.
    if not hold.processed_at and (refusal := _take_proven_approval(step, hold, approval)):
        return refusal
    if payment.state != PaymentState.AUTHORIZED:
        _authorize(step, approval)
    if payment.release_began_at:
        releases.withdraw(step)
    if overtaken := next((each for each in step.unresolved if each.changes_the_hold), None):
        step.supersede(overtaken)
    # The capture's finish must not answer the request, which may have asked for something else.
    with step.answering(None):
        made = captures.made_outside(step, capture.amount)
        approvals.record(step, made, capture)
        captures.finish(step, made, capture)
    if doubt:
        detail = (
            f"{Money(capture.amount, payment.currency)} was captured outside Till, which has "
            f"booked it as the sale. But {doubt}, so the store may have taken another payment. "
            "Ask the store. If the customer has paid twice, refund this sale through Till."
        )
        step.raise_exception(ExceptionKind.CAPTURED_OUTSIDE, hold.id, detail)
    return _answer_requests(step, overtaken)


def report_unbooked(step: Step, capture: Approved, hold_ref: str | None) -> None:
    detail = (
        f"{Money(capture.amount, capture.currency or step.payment.currency)} of {hold_ref} was "
        f"captured outside Till, as {capture.provider_ref}. Till has not booked it, since it had "
        "itself captured or released the hold, was asked to cancel it, or holds another approval "
        "or currency. A release may have refunded it, or may yet, so look it up at the acquirer. "
        "If it stands, tell the store that the customer has paid. Its payout brings the money."
    )
    step.raise_exception(ExceptionKind.CAPTURE_UNBOOKED, capture.provider_ref, detail)


def keep_sale(step: Step, failed: Attempt) -> Outcome:
    """Till's capture has failed, but the acquirer has made another. The customer has paid, so the
    sale stays, and its payout brings any difference before a person."""
    made, currency = remakes.remakes_of(step.payment)[-1], step.payment.currency
    if made.amount != failed.amount:
        detail = (
            f"The customer has paid {Money(made.amount, currency)}, which was captured outside "
            f"Till as {made.provider_ref}, and not the {Money(failed.amount, currency)} that Till "
            "has booked. Do not refund it. When its payout raises an amount_mismatch, accept the "
            "bank's amount."
        )
        step.raise_exception(ExceptionKind.REMADE, failed.id, detail)
    return NOTHING_TO_SAY


def resolve_unbooked(failed: Attempt, *, by: str, now: datetime) -> None:
    """The capture that `keep_sale` has kept is in the books after all. This follows that step,
    since a store's scope may raise exceptions but not resolve them."""
    resolve_exceptions(
        Decision.automatic(by=by, reason="That capture stands as the sale.", now=now),
        kind=ExceptionKind.CAPTURE_UNBOOKED,
        subject_id=failed.payment_id,
        occasion=remakes.remakes_of(failed.payment)[-1].provider_ref,
    )


def may_be_the_sale(
    payment: Payment, hold: Attempt, capture: Approved, hold_ref: str | None
) -> bool:
    """Whether a capture of `hold_ref` that a webhook reports can stand as this payment's sale.
    While the authorization has no answer, the approval that was captured becomes its hold."""
    is_of_the_hold = _is_the_hold(hold, hold_ref) or not hold.processed_at
    return is_of_the_hold and is_bookable(payment, capture)


def is_bookable(payment: Payment, capture: Approved) -> bool:
    return capture.currency in (None, payment.currency) and capture.amount > 0


def _is_the_hold(hold: Attempt, reference: str | None) -> bool:
    """One checkout may have several approvals under its key, and only one of them is its hold."""
    return hold.status == Attempt.Status.SUCCESS and hold.provider_ref == reference


def _is_given_back(step: Step) -> bool:
    """A cancel that the store has asked for refunds it, and so may a reversal that has left."""
    payment = step.payment
    return payment.is_cancel_asked or any(
        each.purpose == Purpose.UNDO and each.sends_in_doubt and attempts.may_refund(payment, each)
        for each in step.unresolved
    )


def _doubt_about_sale(step: Step) -> str | None:
    """Why the register may take the payment for unpaid. There is no doubt only if all that it can
    have heard is that the checkout is pending, or that the money is on hold."""
    payment = step.payment
    if payment.is_cancel_asked:
        return "the store had asked to cancel it"
    if payment.release_began_at:
        return f"Till had begun to release it ({payment.release_reason})"
    if payment.state == PaymentState.CREATED:
        return "its first request had had no answer"
    return _doubt_about_calls(step)


def _doubt_about_calls(step: Step) -> str | None:
    for each in reversed(step.attempts):
        if each.changes_the_hold and each.status != Attempt.Status.SUCCESS:
            return f"the {each.type} that was asked for had not succeeded"
    return None


def _take_proven_approval(step: Step, hold: Attempt, approval: Approved) -> Reply | None:
    """Gives a reply only if the approval is another payment's, which ends this one."""
    step.overtake(hold)
    if not replays.claim(step, hold, approval):
        return approvals.refuse_replay(step, hold, approval)
    approvals.record(step, hold, approval)
    return None


def _authorize(step: Step, approval: Approved) -> None:
    """It was a hold, whatever Till would have made of its approval."""
    payment, hold = step.payment, step.hold
    tip = hold.tip if hold.amount == payment.amount else 0
    if payment.is_checkout:
        checkouts.record_tap(step, approval.card)
        payment.tip_on_reader = tip = max(0, hold.amount - payment.amount)
    payment.release_reason = payment.decline_code = None
    held = replace(approval, provider_ref=str(hold.provider_ref), amount=hold.amount)
    holds.approve(step, held, tip, move=payment.authorize_as_captured)
    step.flush()  # PostgreSQL, too, must see this move before the capture.


def _answer_requests(step: Step, overtaken: Attempt | None) -> Reply:
    """Save an answer for the tap and for the overtaken call, if they have none, and give the
    step's own request its answer."""
    own = step.request
    asked = {each.request_id: each for each in (step.hold, overtaken) if each and each.request_id}
    for request_id, attempt in asked.items():
        if not own or own.pk != request_id:
            with step.answering(attempt.request):
                _answer(step, attempt)
    return _answer(step, asked.get(own.pk) if own else None)


def _answer(step: Step, asked: Attempt | None) -> Reply:
    """A register that asked for anything but a capture of this total is told what has happened."""
    payment = step.payment
    is_sale = payment.kind != Payment.Kind.HOLD
    if asked and (asked.leads_to_capture or is_sale) and asked.amount == payment.amount_captured:
        return step.answer(201 if is_sale else 200)
    detail = f"It has been captured on the acquirer's own site, for {payment.amount_captured}."
    return step.answer_with_problem(step.problem(problems.InvalidState, detail))


def _book_cancel(step: Step, cancel: Approved) -> Outcome:
    """No call on the hold can succeed now."""
    payment = step.payment
    is_expected = payment.is_cancel_asked or payment.release_began_at
    if not is_expected and (doubt := _doubt_about_calls(step)):
        detail = (
            f"The hold was cancelled outside Till, as {cancel.provider_ref}, and Till has released "
            f"it. But {doubt}, so the store may take the bill for paid. Tell it that it is not."
        )
        step.raise_exception(ExceptionKind.CANCELLED_OUTSIDE, step.hold.id, detail)
    for attempt in step.unresolved:
        if attempt.changes_the_hold:
            step.supersede(attempt)
    releases.commit(step, Payment.ReleaseReason.REQUESTED)
    made = reversals.cancel_of_hold(step)
    approvals.record(step, made, cancel)
    reversals.confirm(step, made)
    return releases.close(step)
