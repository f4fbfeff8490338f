"""The register is done: take the held money, with the tip. Or, for a tab, hold more."""

from acquirers.protocol import CallType, Declined, NotSent
from core.api import problems
from core.money import MAX_AMOUNT, share
from merchants.business_days import business_date
from merchants.fees import fee_on
from merchants.models import Merchant
from payments import journals
from payments.engine import attempts, failures
from payments.engine.attempts import Outcome, Purpose, Verdict
from payments.engine.steps import Step
from payments.models import Attempt, Payment, PaymentState
from payments.problems import AmountTooLarge
from payments.risk import brakes
from webhooks.models import EventType

RELEASED = "This hold has been released, or its release has begun."


def begin_to_read(step: Step, payment_id: str) -> None:
    """Queue what `begin` will need, so that it comes in the round trip of the key."""
    step.begin_to_lock(payment_id)
    brakes.begin_to_read_for_capture(step, payment_id)


def begin(step: Step, payment_id: str, total: int | None, tip: int | None) -> Outcome:
    payment = step.lock(payment_id)
    if step.own_unresolved():
        return resume(step)
    if code := _unheard_decline(step):
        _require_live_hold(step)
        return step.decline(Declined(code=code, raw_code=code), "The increment was declined.")
    names_a_tip = tip is not None
    if total is None and tip is None:
        tip = payment.tip_on_reader
    total = payment.amount_base + (tip or 0) if total is None else total
    tip = max(0, total - payment.amount_base) if tip is None else tip
    if _is_captured_without_a_request(step, total):
        return step.answer(200)
    if payment.state == PaymentState.AUTHORIZED and _needs_no_increment(step, total):
        step.give_up_pending_increment()
    _require_live_hold(step)
    if tip < payment.tip_on_reader and not names_a_tip:
        fault = (
            f"The customer tipped {payment.tip_on_reader} on the reader, and this amount leaves "
            "too little for that. The amount is the total. Say how much of it is the tip."
        )
        raise problems.InvalidRequest({"/tip": fault}, payment_id=payment.id)
    _check_amounts(step, total, tip)
    return take(step, total=total, tip=tip)


def _unheard_decline(step: Step) -> str | None:
    """The code with which this request's tip was declined while its register was away."""
    assert step.request
    own = [each for each in step.attempts if each.request_id == step.request.pk]
    return own[-1].decline_code if own and own[-1].was_refused else None


def begin_raise(step: Step, payment_id: str, total: int) -> Outcome:
    payment = step.lock(payment_id)
    if step.own_unresolved():
        return resume(step)
    _require_live_hold(step)
    last = step.attempts[-1]
    if last.was_rebuilt and (last.purpose, last.amount) == (Purpose.RAISE, total):
        return step.answer(200)
    if total <= payment.amount_authorized:
        fault = {"/amount": f"The new total must exceed the {payment.amount_authorized} on hold."}
        raise problems.InvalidRequest(fault, payment_id=payment.id)
    if payment.amount_base < payment.amount:
        raise step.problem(AmountTooLarge, "A partial approval cannot be raised.")
    return attempts.send(step, attempts.new(step, Purpose.RAISE, amount=total))


def take_as_held(step: Step) -> Outcome:
    """The base, and whatever tip the customer chose on the reader. That needs no increment."""
    step.give_up_pending_increment()
    return take(step, total=step.payment.amount_as_held, tip=step.payment.tip_on_reader)


def take_bill(step: Step, asked: Attempt) -> Outcome | None:
    """What the register asked for, without the tip that it added. That may leave nothing."""
    step.give_up_pending_increment()
    tip = min(asked.tip, step.payment.tip_on_reader)
    total = asked.amount - asked.tip + tip
    return take(step, total=total, tip=tip) if total else None


def made_outside(step: Step, total: int) -> Attempt:
    """The attempt for a capture on the acquirer's own site, of a hold that Till has not captured.
    The caller records its approval, and it is never sent."""
    payment = step.payment
    tip = max(0, total - payment.amount_base)
    return attempts.new(step, Purpose.CAPTURE, amount=total, tip=tip, sends_in_doubt=1)


def _is_captured_without_a_request(step: Step, total: int) -> bool:
    """A capture of this very total stands, and no request has its answer. It was made on the
    acquirer's own site, or rebuilt after a restore, or staff have confirmed an earlier send in
    place of a release."""
    captures = (each for each in step.attempts if each.type == CallType.CAPTURE)
    made = (each for each in captures if not each.sends or each.was_rebuilt)
    is_made = any(each.status == Attempt.Status.SUCCESS and each.amount == total for each in made)
    return is_made and not step.payment.written_off_at


def take(step: Step, *, total: int, tip: int) -> Outcome:
    if _needs_no_increment(step, total):
        return attempts.send(step, attempts.new(step, Purpose.CAPTURE, amount=total, tip=tip))
    return attempts.send(step, attempts.new(step, Purpose.TIP, amount=total, tip=tip))


def _needs_no_increment(step: Step, total: int) -> bool:
    hold, on_hold = step.hold, step.payment.amount_authorized
    if hold.most_capturable is None:
        return hold.acquirer.tolerates(capture=total, on_hold=on_hold)
    return total <= max(hold.most_capturable, on_hold)


def resume(step: Step) -> Outcome:
    attempt = step.own_unresolved()
    assert attempt
    return attempts.send(step, attempt)


def finish(step: Step, attempt: Attempt, verdict: Verdict) -> Outcome:
    payment, is_sale = step.payment, step.payment.kind != Payment.Kind.HOLD
    if isinstance(verdict, NotSent):
        return step.unavailable()
    if isinstance(verdict, Declined):
        failures.fail_capture(step, verdict.code)
        if attempt.purpose == Purpose.TIP:
            attempt.decline_code = verdict.code
            step.save_no_answer_unless_heard()
        return step.decline(verdict, f"The {attempt.type} was declined.")
    if attempt.type == CallType.INCREMENT:
        return _finish_increment(step, attempt)

    payment.amount_captured, payment.tip = attempt.amount, attempt.tip
    payment.captured_at = step.now
    payment.business_date = day = business_date(step.merchant, step.now)
    fee = fee_on(attempt.amount, plans=step.fee_plans, business_date=day)
    payment.fee, payment.fee_tax = fee.amount, fee.tax
    step.move(payment.capture)
    step.write(*journals.capture(payment, funding=step.merchant.funding, now=step.now))
    step.announce(EventType.CAPTURED)
    return step.answer(201 if is_sale else 200)


def _finish_increment(step: Step, attempt: Attempt) -> Outcome:
    payment = step.payment
    rise, payment.amount_authorized = attempt.amount - payment.amount_authorized, attempt.amount
    step.write(payment, *journals.increment(payment, by=rise, now=step.now))
    if attempt.purpose == Purpose.TIP:
        return take(step, total=attempt.amount, tip=attempt.tip)
    payment.amount_base, payment.needs_review = attempt.amount - payment.tip_on_reader, True
    step.announce(EventType.AUTHORIZED)
    return step.answer(200)


def tip_limit(merchant: Merchant, base: int) -> int:
    """A tip above this is taken for a typing slip."""
    return max(merchant.limit("tip_limit_amount"), share(base, merchant.tip_limit_basis_points))


def _require_live_hold(step: Step) -> None:
    payment = step.payment
    if payment.release_began_at:
        raise step.problem(problems.InvalidState, RELEASED)
    if payment.state != PaymentState.AUTHORIZED:
        raise step.problem(problems.InvalidState, f"It is {payment.state}, not authorized.")
    if payment.cancel_asked_at:
        raise step.problem(problems.InvalidState, "This hold is being cancelled.")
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
    elif tip > (limit := max(tip_limit(step.merchant, base), payment.tip_on_reader)):
        detail = f"The tip may be at most {limit}."
    else:
        return
    raise step.problem(AmountTooLarge, detail)
