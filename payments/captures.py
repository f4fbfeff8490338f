"""The register is done: take the held money, with the tip. Or, for a tab, hold more."""

from collections.abc import Callable
from functools import partial

from acquirers.protocol import CallType, Declined, NotSent
from core import problems
from core.money import MAX_AMOUNT, share
from core.problems import Reply
from merchants.business_days import business_date
from merchants.fees import PLANS, fee_on
from merchants.models import FeePlan, Merchant
from payments import attempts, calls, postings, risk
from payments.attempts import Outcome, Purpose, Verdict
from payments.models import Attempt, Payment, PaymentState
from payments.steps import Step
from webhooks.models import EventType


def capture(
    ask: calls.Ask, *, payment_id: str, amount: int | None = None, tip: int | None = None
) -> Reply:
    return calls.run(
        ask, lambda step: _begin_capture(step, payment_id, amount, tip), payment_id=payment_id
    )


def raise_hold(ask: calls.Ask, *, payment_id: str, amount: int) -> Reply:
    """The tab has grown to this amount, which becomes the base that tips count from."""
    return calls.run(ask, lambda step: _begin_raise(step, payment_id, amount))


def _begin_capture(step: Step, payment_id: str, total: int | None, tip: int | None) -> Outcome:
    payment = step.lock(payment_id)
    if step.own_unresolved():
        return resume(step)
    _require_live_hold(step)
    total = payment.amount_base + (tip or 0) if total is None else total
    tip = max(0, total - payment.amount_base) if tip is None else tip
    _check_amounts(step, total, tip)
    return begin(step, total=total, tip=tip)


def _begin_raise(step: Step, payment_id: str, total: int) -> Outcome:
    payment = step.lock(payment_id)
    if step.own_unresolved():
        return resume(step)
    _require_live_hold(step)
    if total <= payment.amount_authorized:
        fault = {"/amount": f"The new total must exceed the {payment.amount_authorized} on hold."}
        raise problems.InvalidRequest(fault, payment_id=payment.id)
    if payment.amount_base < payment.amount:
        raise step.problem(problems.AmountTooLarge, "A partial approval cannot be raised.")
    if block := risk.screen_raise(step, total):
        return risk.refuse(step, block)
    return send(step, attempts.new(step, Purpose.RAISE, amount=total))


def begin(step: Step, *, total: int, tip: int) -> Outcome:
    if _needs_no_increment(step, total):
        return send(step, attempts.new(step, Purpose.CAPTURE, amount=total, tip=tip))
    return send(step, attempts.new(step, Purpose.TIP, amount=total, tip=tip))


def _needs_no_increment(step: Step, total: int) -> bool:
    hold, on_hold = step.hold, step.payment.amount_authorized
    if hold.most_capturable is None:
        return hold.acquirer.tolerates(capture=total, on_hold=on_hold)
    return total <= max(hold.most_capturable, on_hold)


def resume(step: Step) -> Outcome:
    attempt = step.own_unresolved()
    assert attempt
    return send(step, attempt)


def send(step: Step, attempt: Attempt, *, only_ask: bool = False) -> Outcome:
    # A sale's reader is never shown the hold, so it cannot be left to deal with one.
    is_sale = step.payment.kind != Payment.Kind.HOLD
    finish = partial(_finish, PLANS(step.merchant.id))  # They come with this step's commit.
    return attempts.send(step, attempt, finish, insists=is_sale, only_ask=only_ask)


def _finish(
    plans: Callable[[], list[FeePlan]], step: Step, attempt: Attempt, verdict: Verdict
) -> Outcome:
    payment, is_sale = step.payment, step.payment.kind != Payment.Kind.HOLD
    if isinstance(verdict, NotSent):
        return step.unavailable()
    if isinstance(verdict, Declined):
        if is_sale:
            payment.expires_at, payment.decline_code = step.now, verdict.code
            step.write(payment)
        return step.decline(verdict, f"The {attempt.type} was declined.")
    if attempt.type == CallType.INCREMENT:
        return _finish_increment(step, attempt)

    payment.amount_captured, payment.tip = attempt.amount, attempt.tip
    payment.captured_at = step.now
    payment.business_date = day = business_date(step.merchant, step.now)
    fee = fee_on(attempt.amount, plans=plans(), business_date=day)
    payment.fee, payment.fee_tax = fee.amount, fee.tax
    step.move(payment.capture)
    step.write(*postings.capture(payment, funding=step.merchant.funding, now=step.now))
    step.announce(EventType.CAPTURED)
    return step.answer(201 if is_sale else 200)


def _finish_increment(step: Step, attempt: Attempt) -> Outcome:
    payment = step.payment
    rise, payment.amount_authorized = attempt.amount - payment.amount_authorized, attempt.amount
    step.write(payment, *postings.increment(payment, by=rise, now=step.now))
    if attempt.leads_to_capture:
        return begin(step, total=attempt.amount, tip=attempt.tip)
    payment.amount_base, payment.needs_review = attempt.amount, True
    step.announce(EventType.AUTHORIZED)
    return step.answer(200)


def tip_limit(merchant: Merchant, base: int) -> int:
    """A tip above this is taken for a typing slip."""
    return max(merchant.limit("tip_limit_amount"), share(base, merchant.tip_limit_basis_points))


def _require_live_hold(step: Step) -> None:
    payment = step.payment
    if payment.release_began_at:
        raise step.problem(problems.InvalidState, "This hold has been released.")
    if payment.state != PaymentState.AUTHORIZED:
        raise step.problem(problems.InvalidState, f"It is {payment.state}, not authorized.")
    step.require_no_change_under_way()
    if payment.kind != Payment.Kind.HOLD:
        raise step.problem(problems.InvalidState, "This sale was declined.")


def _check_amounts(step: Step, total: int, tip: int) -> None:
    payment, base = step.payment, step.payment.amount_base
    if tip > total:
        fault = {"/tip": "The amount is the total, so the tip cannot exceed it."}
        raise problems.InvalidRequest(fault, payment_id=payment.id)
    if total - tip > base:
        detail = f"At most {base} may be captured besides the tip."
    elif total > MAX_AMOUNT:
        detail = f"No amount may exceed {MAX_AMOUNT}."
    elif tip and base < payment.amount:
        detail = "A partial approval takes no tip."
    elif tip > (limit := tip_limit(step.merchant, base)):
        detail = f"The tip may be at most {limit}."
    else:
        return
    raise step.problem(problems.AmountTooLarge, detail)
