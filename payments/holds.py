"""The tap: ask the bank to hold an amount on a card. A sale goes straight on to its capture."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from acquirers.models import Acquirer, Route
from acquirers.problems import AcquirerUnavailable
from acquirers.protocol import Approved, Card, Declined, NotSent
from core.api import problems
from core.api.problems import Reply
from core.db.rows import Read
from core.encryption import digest
from merchants.models import Merchant
from payments import captures, journals
from payments.engine import attempts, failures, replays, reversals
from payments.engine.attempts import InterimReply, Outcome, Purpose, Verdict
from payments.engine.steps import NOTHING_SENT, Step
from payments.methods import adopted_holds, offline_sales
from payments.models import Attempt, Payment
from payments.problems import AmountTooLarge
from payments.restores import repeats
from payments.risk import brakes, limits
from webhooks.models import EventType

ROUTE = Read(Route, "merchant_id = %s", related=("primary", "backup"))
GIVEN_UP = (
    "Till gave this sale up, because it was not repeated within two minutes. It will not be "
    "charged, unless someone captures it on the acquirer's own site. Ring it up again with a new "
    "key."
)


@dataclass(frozen=True, kw_only=True)
class HoldOrder:
    kind: Payment.Kind = Payment.Kind.HOLD
    amount: int
    currency: str
    token: str
    allow_partial: bool = False
    reference: str | None = None
    employee: str | None = None
    entry_mode: str | None = None
    application_id: str | None = None
    taken_at: datetime | None = None


def begin(step: Step, order: HoldOrder, tip: int) -> Outcome:
    assert step.request
    if step.request.payment_id:
        is_own = step.attempts[0].request_id == step.request.pk
        return resume(step) if is_own else _stand_for(step, step.payment, order, tip)
    _check_order(step.merchant, order, tip)
    step.request.is_hold = True
    if order.taken_at and (first := _forwarded_before(step, order)):
        return _stand_for(step, first, order, tip)
    step.payment = Payment(
        **vars(order),
        id=repeats.new_payment_id(step),
        merchant=step.merchant,
        terminal_id=step.caller.terminal_id,
        created_at=step.now,
    )
    routes = ROUTE(step.merchant.id)
    brakes.begin_to_read_for_tap(step)  # In the same round trip, as are the next two.
    read_rebuilt = repeats.begin_to_read(step, token=order.token)
    pruned, rebuilt = replays.payment_of_pruned_key(step), read_rebuilt()
    if first := pruned or repeats.same_tap(step, rebuilt):
        del step.payment
        return _stand_for(step, first, order, tip)
    if reply := repeats.refuse_tap_look_alike(step, rebuilt):
        return reply
    if (route := next(iter(routes()), None)) is None:
        raise problems.Forbidden("This store has no acquirer yet.")
    step.payment.acquirer = route.primary
    step.write(step.payment)
    adopted_holds.claim(step, route)
    if acquirers := route.available(step.now):
        return _authorize(step, acquirers, tip)
    if order.taken_at:
        return _keep_for_later(step, route.primary, tip)
    raise AcquirerUnavailable(NOTHING_SENT)


def _stand_for(step: Step, first: Payment, order: HoldOrder, tip: int) -> Outcome:
    """The request repeats an earlier payment. From now on, to cancel its key is to cancel that."""
    assert step.request
    if repeats.has_lost_its_key(step, first):
        return _take_up_rebuilt(step, step.lock(first.id), order, tip)
    if not first.is_open:
        return replays.outcome_of(step, first)
    step.request.payment = first
    step.write(step.request)
    detail = "This sale came under another key, and has no outcome yet."
    return InterimReply.of(problems.RequestInProgress(detail, payment_id=first.id))


def _take_up_rebuilt(step: Step, payment: Payment, order: HoldOrder, tip: int) -> Outcome:
    """A restore has rebuilt the payment from its acquirer's records, which lack the order. A sale
    that had got only as far as its hold goes on to its capture."""
    if step.own_unresolved():
        return captures.resume(step)
    is_idle = payment.is_open and not (payment.release_began_at or payment.cancel_asked_at)
    repeats.take_up(step, vars(order))
    if not (is_idle or payment.is_charged):
        return step.answer_with_problem(replays.made_already(payment))
    if payment.is_charged or order.kind == Payment.Kind.HOLD:
        return step.answer(201)
    step.require_no_change_under_way()
    total = payment.amount_authorized
    return captures.take(step, total=total, tip=tip if total == order.amount else 0)


def _keep_for_later(step: Step, acquirer: Acquirer, tip: int) -> Reply:
    """An offline sale's goods have gone, so Till receives it although its acquirers are skipped."""
    hold = attempts.new(step, Purpose.HOLD, amount=step.payment.amount, acquirer=acquirer, tip=tip)
    if block := brakes.check(step, hold):
        return brakes.stop(step, hold, block)
    hold.raw_code = "skipped"
    hold.resolve(Attempt.Status.FAILED, now=step.now)
    return step.unavailable()


def _forwarded_before(step: Step, order: HoldOrder) -> Payment | None:
    """The same offline sale under another key, unless it is sure that it will never be charged."""
    limits.lock_offline_sales(step)
    copies = offline_sales.copies(
        merchant_id=step.merchant.id,
        token=order.token,
        amount=order.amount,
        taken_at=order.taken_at,
        reference=order.reference or "",
    )
    return copies.filter(offline_sales.MAY_BE_CHARGED).first()


def resume(step: Step) -> Outcome:
    """Carry on from wherever an earlier try stopped."""
    require_not_released(step)
    hold = step.hold
    if hold.status == Attempt.Status.SUCCESS:
        return captures.resume(step)
    if hold.processed_at:
        return authorize_anew(step)
    if hold.acquirer.reverses and not replays.is_key_spent(step, hold):
        return attempts.send(step, reversals.cancel_of_hold(step))
    return attempts.send(step, hold)


def _authorize(step: Step, acquirers: list[Acquirer], tip: int) -> Outcome:
    if not acquirers:
        return step.unavailable()
    payment = step.payment
    payment.acquirer = acquirers[0]
    step.write(payment)
    hold = attempts.new(step, Purpose.HOLD, amount=payment.amount, acquirer=acquirers[0], tip=tip)
    return attempts.send(step, hold)


def authorize_anew(step: Step, *, after: Acquirer | None = None) -> Outcome:
    """No earlier attempt holds anything. With `after`, only the next in the route may be tried."""
    route = ROUTE.first(step.merchant.id)
    acquirers = route.available(step.now) if route else []
    if route and after:
        backups = [each for each in acquirers if each != route.primary]
        acquirers = backups if after == route.primary else []
    return _authorize(step, acquirers, step.hold.tip)


def finish(step: Step, hold: Attempt, verdict: Verdict) -> Outcome:
    payment = step.payment
    if isinstance(verdict, NotSent):
        return authorize_anew(step, after=hold.acquirer)
    payment.card_brand, payment.card_last4 = verdict.card.brand, verdict.card.last4
    if isinstance(verdict, Declined):
        if verdict.needs_reversal or attempts.may_yet_be_approved(hold):
            reversals.take_precaution(step, hold)
        return decline(step, verdict)

    if payment.adopts_token:
        payment.card_token = token_of(payment, verdict.card)
    tip = hold.tip if verdict.amount == payment.amount else 0  # A partial approval takes no tip.
    approve(step, verdict, payment.tip_on_reader or tip)  # A rebuilt checkout comes this way.
    if payment.kind == Payment.Kind.HOLD:
        return step.answer(201)
    return captures.take(step, total=verdict.amount, tip=tip)


def token_of(payment: Payment, card: Card) -> str | None:
    """The risk rules, and a block, know a card by its token. This is one for a reader's card."""
    if card.fingerprint is None:
        return None
    return "card_" + digest(f"{payment.acquirer_id} {card.fingerprint}")[:32]


def approve(
    step: Step, approved: Approved, tip: int, *, move: Callable[[], None] | None = None
) -> None:
    payment = step.payment
    payment.provider_ref = approved.provider_ref
    payment.approval_code = approved.approval_code
    payment.retrieval_reference = approved.retrieval_reference
    payment.network_transaction_id = approved.network_transaction_id
    payment.amount_authorized, payment.amount_base = approved.amount, approved.amount - tip
    # A capture on expiry must reach the bank well before it drops the hold by itself.
    longest = step.hold.acquirer.longest_hold_life * 9 / 10
    payment.expires_at = step.now + min(step.merchant.hold_life, longest)
    payment.needs_review = True
    step.move(move or payment.authorize)
    step.write(*journals.hold(payment, now=step.now))
    step.announce(EventType.AUTHORIZED)


def decline(step: Step, declined: Declined) -> Reply:
    failures.fail_hold(step, declined.code)
    return step.decline(declined, "The card was declined.")


def require_not_released(step: Step) -> None:
    if step.payment.release_reason == Payment.ReleaseReason.ABANDONED:
        raise step.problem(problems.InvalidState, GIVEN_UP)
    if step.payment.release_began_at:
        raise step.problem(problems.InvalidState, captures.RELEASED)


def require_currency(merchant: Merchant, currency: str) -> None:
    if currency != merchant.currency:
        raise problems.InvalidRequest({"/currency": f"This store takes {merchant.currency}."})


def _check_order(merchant: Merchant, order: HoldOrder, tip: int) -> None:
    require_currency(merchant, order.currency)
    if tip >= order.amount:
        raise problems.InvalidRequest(
            {"/tip": "The amount is the total, so it must exceed the tip."}
        )
    if order.taken_at:
        return  # Its customer has left. Whatever refuses it must leave a record for the owner.
    brakes.require_active(merchant)
    if tip > (limit := captures.tip_limit(merchant, order.amount - tip)):
        raise AmountTooLarge(f"The tip may be at most {limit}.")
