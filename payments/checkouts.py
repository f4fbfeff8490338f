"""Ring up a sale on a reader that the acquirer drives, and wait for the customer's card.

A checkout is sent once. From then on Till only asks how it stands, or asks to abort it, so a lost
reply can never put a second prompt on the reader. An approval makes it an ordinary hold.
"""

from dataclasses import dataclass

from django.conf import settings
from django.db import IntegrityError

from acquirers.models import Reader
from acquirers.problems import AcquirerUnavailable
from acquirers.protocol import (
    READER_BUSY,
    READER_OFFLINE,
    Approved,
    Card,
    Declined,
    NotSent,
    Pending,
)
from core.api import problems
from core.api.problems import Reply
from core.db.rows import Read
from core.money import Money
from merchants.models import Terminal
from payments import captures, holds, releases
from payments.engine import attempts, replays, reversals
from payments.engine.attempts import Outcome, Purpose, Verdict
from payments.engine.steps import NOTHING_SENT, Step
from payments.models import Attempt, KeyedRequest, Payment, PaymentState, RiskDecision
from payments.models.attempt import ONE_CHECKOUT_PER_READER
from payments.problems import ReaderBusy, ReaderNotPaired, ReaderOffline
from payments.restores import repeats
from payments.risk import brakes, limits
from payments.risk.rules import RiskRule
from webhooks.models import EventType

TERMINAL = Read(Terminal, "id = %s")
READER = Read(Reader, "terminal_id = %s", related=["acquirer"])
UNDER_WAY = Read(Attempt, "acquirer_id = %s AND reader = %s AND processed_at IS NULL")

BUSY = "The reader is busy with another sale. Nothing was charged."
OFFLINE = "The reader is offline. Nothing was charged."
NOT_PAIRED = "This terminal is not paired with a reader of one of the store's acquirers."
NOT_AS_ORDERED = Payment.ReleaseReason.NOT_AS_ORDERED


@dataclass(frozen=True, kw_only=True)
class CheckoutOrder:
    kind: Payment.Kind = Payment.Kind.HOLD
    """A sale is captured as soon as it is approved."""
    amount: int
    currency: str
    terminal_id: str | None
    asks_for_tip: bool = False
    allow_partial: bool = False
    reference: str | None = None
    employee: str | None = None


def begin(step: Step, order: CheckoutOrder) -> Outcome:
    assert step.request
    step.request.is_hold = True
    if step.request.payment_id:
        is_own = step.attempts[0].request_id == step.request.pk
        return _resume(step) if is_own else replays.outcome_of(step, step.payment)
    if first_id := replays.repeated_checkout(step):
        return replays.outcome_of(step, step.lock(first_id))
    holds.require_currency(step.merchant, order.currency)
    brakes.require_active(step.merchant)
    reader = _paired_reader(step, order.terminal_id)
    if first := repeats.same_checkout(step, reader.acquirer_id):
        return replays.outcome_of(step, step.lock(first.id))
    payment = step.payment = Payment(
        **vars(order),
        id=repeats.new_payment_id(step),
        is_checkout=True,
        merchant=step.merchant,
        acquirer=reader.acquirer,
        created_at=step.now,
    )
    payment.token = payment.id  # Until the reader has seen a card.
    step.write(payment)
    return _start(step, reader)


def _resume(step: Step) -> Outcome:
    """An earlier try with this key got no 202."""
    holds.require_not_released(step)
    if step.hold.processed_at:  # It never left Till, or the reader turned it away.
        return _start(step, _paired_reader(step, step.payment.terminal_id))
    return attempts.send(step, step.hold)


def _paired_reader(step: Step, terminal_id: str | None) -> Reader:
    if terminal_id is None:
        raise problems.InvalidRequest({"/terminal_id": "A store's key must name a terminal."})
    terminals, readers = TERMINAL(terminal_id), READER(terminal_id)
    route = holds.ROUTE.first(step.merchant.id)
    if not terminals():
        raise problems.InvalidRequest({"/terminal_id": "This store has no such terminal."})
    reader = next(iter(readers()), None)
    if not reader or not route or not route.includes(reader.acquirer_id):
        raise ReaderNotPaired(NOT_PAIRED)
    if reader.acquirer not in route.available(step.now):
        raise AcquirerUnavailable(NOTHING_SENT)
    return reader


def _start(step: Step, reader: Reader) -> Outcome:
    if other := UNDER_WAY.first(reader.acquirer_id, reader.reference):
        raise ReaderBusy(BUSY, busy_with=other.payment_id)
    payment = step.payment
    payment.acquirer, payment.expires_at = reader.acquirer, step.now + settings.CHECKOUT_LIFE
    step.write(payment)
    hold = attempts.new(
        step,
        Purpose.CHECKOUT,
        amount=payment.amount,
        acquirer=reader.acquirer,
        reader=reader.reference,
    )
    outcome = attempts.send(step, hold)
    try:
        step.flush()
    except IntegrityError as error:  # Another checkout began at the same moment.
        if ONE_CHECKOUT_PER_READER not in str(error):
            raise
        raise ReaderBusy(BUSY) from None
    return outcome


def wait_for_customer(step: Step, pending: Pending) -> Reply:
    """The reader has the checkout. The 202 that this saves is the request's only answer."""
    payment = step.payment
    payment.next_action = pending.next_action
    if pending.expires_at and payment.expires_at:
        payment.expires_at = min(payment.expires_at, pending.expires_at)
    step.write(payment)
    if payment.state == PaymentState.CREATED:
        step.move(payment.wait_for_customer)
        step.announce(EventType.PENDING)
    return step.answer(202)


def finish(step: Step, verdict: Verdict) -> Outcome:
    if isinstance(verdict, NotSent):
        return _turn_away(step, verdict)
    record_tap(step, verdict.card)
    if isinstance(verdict, Declined):
        return holds.decline(step, verdict)
    return _accept(step, verdict)


def record_tap(step: Step, card: Card) -> None:
    _pass_through_pending(step)
    _record_card(step.payment, card)


def complete_card(step: Step, approval: Approved) -> None:
    """A sale that was booked from its capture learns its card from the approval that follows."""
    payment, card = step.payment, approval.card
    payment.card_brand = payment.card_brand or card.brand
    payment.card_last4 = payment.card_last4 or card.last4
    payment.entry_mode = payment.entry_mode or card.entry_mode
    payment.application_id = payment.application_id or card.application_id
    payment.approval_code = payment.approval_code or approval.approval_code
    step.write(payment)


def _pass_through_pending(step: Step) -> None:
    """The outcome may overtake the first answer. Every checkout gets its 202 and its
    `payment.pending` event all the same."""
    if step.payment.state != PaymentState.CREATED:
        return
    request = step.request  # It may be a cancel, or none at all once a release has begun.
    if not request or request.pk != step.hold.request_id:
        request = KeyedRequest.objects.filter(pk=step.hold.request_id).first()
    with step.answering(request):
        wait_for_customer(step, Pending())
        step.flush()


def _turn_away(step: Step, verdict: NotSent) -> Reply:
    """Nothing is saved, so the same key may try again."""
    if verdict == READER_BUSY:
        return step.problem(ReaderBusy, BUSY).reply()
    if verdict == READER_OFFLINE:
        return step.problem(ReaderOffline, OFFLINE).reply()
    return step.unavailable()


def _record_card(payment: Payment, card: Card) -> None:
    payment.card_brand, payment.card_last4 = card.brand, card.last4
    payment.entry_mode, payment.application_id = card.entry_mode, card.application_id
    payment.token = holds.token_of(payment, card) or payment.token


def _accept(step: Step, approved: Approved) -> Outcome:
    payment = step.payment
    if reversals.is_cancelled(step, approved.provider_ref):  # On the acquirer's own site.
        releases.commit(step, Payment.ReleaseReason.REQUESTED)
        return releases.finish_authorization(step, step.hold, approved)
    # Of a partial approval, the sale is paid before the tip.
    tip = max(0, min(approved.tip, approved.amount - payment.amount))
    if difference := _difference_from_order(payment, approved, tip):
        return _give_back(step, approved, NOT_AS_ORDERED, difference)
    if breach := brakes.check_approval(step, total=approved.amount, tip=tip):
        return _give_back(step, approved, Payment.ReleaseReason.RISK, breach)
    payment.tip_on_reader = tip
    holds.approve(step, approved, tip)
    if payment.kind == Payment.Kind.HOLD:
        return step.answer(202)
    return captures.take(step, total=approved.amount, tip=tip)


def _difference_from_order(payment: Payment, approved: Approved, tip: int) -> limits.Breach | None:
    """A reader can be set to add a surcharge, to convert the currency, or to take a method that
    cannot be held. Till has no books for any of these."""
    if approved.is_captured:
        return limits.Breach(
            RiskRule.NOT_AS_ORDERED, f"A payment by {approved.card.brand} cannot be held."
        )
    base, currency = approved.amount - tip, approved.currency or payment.currency
    is_covered = base == payment.amount or (payment.allow_partial and base < payment.amount)
    if is_covered and currency == payment.currency:
        return None
    asked = Money(payment.amount, payment.currency)
    detail = f"Till asked for {asked}, and the reader took {base} minor units of {currency}."
    return limits.Breach(RiskRule.NOT_AS_ORDERED, detail)


def _give_back(
    step: Step, approved: Approved, reason: Payment.ReleaseReason, breach: limits.Breach
) -> Outcome:
    """The register is never told of this approval. The payment is pending until it is undone."""
    limits.record(step, breach.rule, RiskDecision.Action.RELEASED, breach.detail)
    releases.commit(step, reason)
    return releases.finish_authorization(step, step.hold, approved)
