"""Give back some or all of a sale. The store still pays the sale's fee."""

from dataclasses import dataclass
from itertools import permutations

from django.db.models import Count, Q, Sum
from django.db.models.functions import Least

from acquirers.protocol import CallType, Declined, NotSent
from core.api import problems
from core.db import restores
from core.money import Money
from merchants.business_days import business_date
from payments import journals
from payments.documents import refund_document
from payments.engine import attempts, failures, refused_refunds, replays
from payments.engine.attempts import Outcome, Purpose, Verdict
from payments.engine.steps import Caller, Step
from payments.models import Attempt, Payment, PaymentState, Refund, RefundState
from payments.models.refund import AMOUNT_POSTED
from payments.problems import AmountTooLarge
from payments.restores import repeats
from webhooks.models import EventType
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

MAY_HAVE_BEEN_REFUNDED = (
    "This sale may have been refunded in a time that a restore has lost. Its refunds wait until "
    "staff have brought the acquirer's report."
)


@dataclass(frozen=True, kw_only=True)
class Author:
    """Who gives a refund, as Till has authenticated them."""

    name: str
    access_from: str | None = None
    is_staff: bool = False


@dataclass(frozen=True, kw_only=True)
class RefundOrder:
    amount: int
    tip: int | None = None
    employee: str | None = None
    reason: str | None = None
    author: Author | None = None
    """A person's, where it is asked for on a page. Otherwise its author is the caller's key."""


def begin(step: Step, payment_id: str, order: RefundOrder) -> Outcome:
    payment = step.lock(payment_id)
    if restores.is_paused():
        raise problems.ServiceUnavailable("Refunds are paused until a restore is reconciled.")
    unknown_until = step.hold.acquirer.unknown_until
    if unknown_until and payment.created_at < unknown_until:
        raise problems.ServiceUnavailable(MAY_HAVE_BEEN_REFUNDED)
    if attempt := step.own_unresolved():
        return attempts.send(step, attempt)
    if first := replays.repeated_refund(step):
        if first.was_refused:
            raise step.problem(problems.InvalidState, "This refund was refused when it first came.")
        return step.answer(201, refund_document(first.refund))
    if reply := repeats.refuse_refund_look_alike(step, order.amount):
        return reply
    if not payment.captured_at:
        raise _not_refundable(step)
    if payment.written_off_at:
        return refused_refunds.refuse(step, _not_refundable(step))
    try:
        tip = tip_share(step, order)
    except AmountTooLarge as refusal:
        return refused_refunds.refuse(step, refusal)
    refused_refunds.require_not_refused(step)
    return attempts.send(step, new_attempt(step, order, tip=tip))


def new_attempt(
    step: Step, order: RefundOrder, *, tip: int, refund_id: str | None = None
) -> Attempt:
    """With its pending refund. The order has passed `tip_share`."""
    payment, author = step.payment, order.author or _author_of(step.caller)
    refund = Refund(
        merchant=step.merchant,
        payment=payment,
        terminal_id=step.caller.terminal_id,
        currency=payment.currency,
        amount=order.amount,
        tip=tip,
        employee=order.employee,
        given_by=author.name,
        access_from=author.access_from,
        is_by_staff=author.is_staff,
        reason=order.reason,
        created_at=step.now,
    )
    refund.id = refund_id or refund.id
    step.write(refund)
    return attempts.new(step, Purpose.REFUND, amount=refund.amount, refund=refund)


def finish(step: Step, attempt: Attempt, verdict: Verdict) -> Outcome:
    payment, refund = step.payment, attempt.refund
    assert refund
    step.write(refund)
    if isinstance(verdict, NotSent):
        refund.fail()
        return step.unavailable()
    if isinstance(verdict, Declined):
        failures.fail_refund(step, attempt, verdict.code, was_promised=attempt.sends > 1)
        return step.decline(verdict, "The refund was declined.")

    refund.provider_ref = verdict.provider_ref
    refund.refunded_at, refund.business_date = step.now, business_date(step.merchant, step.now)
    refund.succeed()
    payment.amount_refunded = min(payment.amount_refunded + refund.amount, payment.amount_captured)
    is_in_full = payment.amount_refunded == payment.amount_captured
    if is_in_full and payment.state != PaymentState.REFUNDED:
        step.move(payment.refund_in_full)
    step.write(*journals.refund(payment, refund, now=step.now))
    step.announce(EventType.REFUNDED, refund_id=refund.id)
    _report_if_given_twice(step, attempt)
    return step.answer(201, refund_document(refund))


def _report_if_given_twice(step: Step, made: Attempt) -> None:
    """An owner may refund on the acquirer's own site because the register's refund seemed not to
    go through. Either may be made first. Till never sends the site's."""
    calls = [each for each in step.attempts if each.type == CallType.REFUND]
    succeeded = [each for each in calls if each.status == Attempt.Status.SUCCESS]
    for sites, ours in permutations(succeeded, 2):
        if made not in (sites, ours) or sites.sends or not ours.sends:
            continue
        sends = sum(each.sends for each in calls if each.request_id == ours.request_id)
        if sends > 1 or ours.amount == sites.amount:
            detail = (
                f"{Money(sites.amount, step.payment.currency)} was refunded outside Till, besides "
                f"{ours.refund_id}. Ask the store whether the customer was to have both."
            )
            step.raise_exception(ExceptionKind.REFUND_EXCESSIVE, f"{sites.id} {ours.id}", detail)


def _author_of(caller: Caller) -> Author:
    if not (key := caller.key):
        return Author(name=caller.name)
    kind = "Terminal key" if key.terminal_id else "API key"
    return Author(name=f"{kind} ending {key.last4}", access_from=key.issued_by)


def _not_refundable(step: Step) -> problems.Problem:
    detail = f"It is {step.payment.state}, and cannot be refunded."
    return step.problem(problems.InvalidState, detail)


def tip_share(step: Step, order: RefundOrder) -> int:
    """Check the order against what is left, pending refunds included. By default, the tip is
    the last thing to go back."""
    payment = step.payment
    counts = ~Q(state=RefundState.FAILED)
    taken = payment.refunds.aggregate(
        total=Sum(AMOUNT_POSTED, filter=counts, default=0),
        tips=Sum(Least("tip", AMOUNT_POSTED), filter=counts, default=0),
        earlier=Count("pk"),
    )
    left, tip_left = payment.amount_captured - taken["total"], payment.tip - taken["tips"]
    least_tip = max(0, order.amount - (left - tip_left))
    tip = least_tip if order.tip is None else order.tip
    if tip > order.amount:
        fault = {"/tip": "The amount is the total, so the tip cannot exceed it."}
        raise problems.InvalidRequest(fault, payment_id=payment.id)
    given_back = taken["total"] + payment.amount_disputed
    if taken["earlier"]:  # A first refund is spared the query.
        given_back += undecided_postings(payment)
    still_paid = max(0, payment.amount_paid - given_back)
    if order.amount > still_paid:
        detail = f"At most {still_paid} may still be refunded."
    elif not least_tip <= tip <= tip_left:
        detail = f"{left - tip_left} of the sale and {tip_left} of the tip may still be refunded."
    else:
        return int(tip)
    raise step.problem(AmountTooLarge, detail)


def undecided_postings(payment: Payment) -> int:
    """What the bank has posted of its refunds late or twice, and staff have yet to decide."""
    waiting = WorkException.objects.filter(
        kind=ExceptionKind.EXTRA_THEIRS,
        subject_id__in=payment.refunds.values("pk"),
        resolved_at=None,
    )
    return int(waiting.aggregate(total=Sum("amount_posted", default=0))["total"])
