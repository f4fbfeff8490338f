"""A store's limits, which `brakes` applies. Each is one indexed query at most."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, Q, Sum

from acquirers.declines import Advice
from core.api.problems import Reply
from core.db.locks import Lock
from core.money import Money
from payments.engine.steps import Step
from payments.models import Payment, PaymentState, Refund, RefundState, RiskDecision
from payments.problems import RiskBlocked
from payments.risk.rules import RiskRule

CARD_WINDOW = timedelta(minutes=10)
REFUND_WINDOW = timedelta(hours=1)
OFFLINE_WINDOW = timedelta(hours=24)
# A terminal that is set to the wrong time zone still has its sales taken.
CLOCK_SKEW = timedelta(hours=24)

# The store's scope shows only its own.
OTHER_TAPS = (
    "SELECT 1 FROM payments_payment WHERE token = %s AND created_at > %s AND id <> %s LIMIT %s"
)


@dataclass(frozen=True)
class Breach:
    rule: RiskRule
    detail: str
    advice: Advice = Advice.NEVER_RETRY


def begin_to_count_taps(step: Step) -> Callable[[], list[Any]]:
    payment, most = step.payment, step.merchant.max_taps_per_card
    Lock.TAPS_OF_CARD.take(step.merchant.id, payment.token)
    return step.queue_once(OTHER_TAPS, payment.token, step.now - CARD_WINDOW, payment.id, most)


def screen_tap(step: Step) -> Breach | None:
    if step.payment.taken_at:
        return next(_offline_rules(step), None)
    if len(begin_to_count_taps(step)()) >= (most := step.merchant.max_taps_per_card):
        detail = f"A card may be tapped {most} times in ten minutes."
        return Breach(RiskRule.CARD_VELOCITY, detail, Advice.TRY_LATER)
    return None


def screen_amount(step: Step, amount: int) -> Breach | None:
    if amount > (ceiling := step.merchant.limit("max_amount")):
        return Breach(
            RiskRule.AMOUNT_CEILING,
            f"This store takes at most {_money(step, ceiling)}.",
            Advice.TRY_LESS,
        )
    return None


def screen_refund(step: Step, refund: Refund) -> Breach | None:
    """The store's API key counts as one more terminal."""
    store, terminal_id = step.merchant, refund.terminal_id
    Lock.REFUNDS_OF_TERMINAL.take(store.id, terminal_id)
    recent = Refund.objects.filter(
        merchant=store, terminal_id=terminal_id, created_at__gt=step.now - REFUND_WINDOW
    ).exclude(Q(state=RefundState.FAILED) | Q(pk=refund.pk))
    count, total = recent.aggregate(count=Count("*"), total=Sum("amount", default=0)).values()
    if count >= store.max_refunds:
        detail = f"A terminal may give {store.max_refunds} refunds an hour."
        return Breach(RiskRule.REFUND_COUNT, detail, Advice.TRY_LATER)
    if total + refund.amount > (most := store.limit("max_refunded")):
        return Breach(
            RiskRule.REFUND_TOTAL,
            f"A terminal may refund {_money(step, most)} an hour.",
            Advice.TRY_LATER,
        )
    return None


def refuse(step: Step, breach: Breach) -> Reply:
    record(step, breach.rule, RiskDecision.Action.BLOCKED, breach.detail)
    return step.refuse(RiskBlocked, breach.detail, breach.rule, breach.advice)


def record(step: Step, rule: RiskRule, action: RiskDecision.Action, detail: str) -> None:
    subject = {"merchant": step.merchant, "payment": step.payment}
    step.write(
        RiskDecision(**subject, rule=rule, action=action, detail=detail, decided_at=step.now)
    )


def lock_offline_sales(step: Step) -> None:
    Lock.OFFLINE_SALES.take(step.merchant.id)


def _offline_rules(step: Step) -> Iterator[Breach]:
    """A day's offline sales arrive all at once, so a card's pace says nothing here."""
    store, payment = step.merchant, step.payment
    assert payment.taken_at
    if payment.taken_at > payment.created_at + CLOCK_SKEW:
        yield Breach(
            RiskRule.OFFLINE_CLOCK, "It was taken in the future; check the terminal's clock."
        )
    if payment.amount > (most := store.limit("max_offline_amount")):
        yield Breach(
            RiskRule.OFFLINE_AMOUNT, f"An offline sale may be for at most {_money(step, most)}."
        )
    if payment.created_at - payment.taken_at > store.max_offline_age:
        yield Breach(RiskRule.OFFLINE_AGE, "This offline sale is too old to forward.")
    if len(step.attempts) > 1:  # It was within the total when it came, and counts toward it.
        return
    lock_offline_sales(step)
    recent = Payment.objects.filter(
        merchant=store, kind=Payment.Kind.OFFLINE, created_at__gt=step.now - OFFLINE_WINDOW
    ).exclude(Q(state__in=[PaymentState.FAILED, PaymentState.CANCELLED]) | Q(pk=payment.pk))
    total = recent.aggregate(total=Sum("amount", default=0))["total"]
    if total + payment.amount > (most := store.limit("max_offline_total")):
        yield Breach(
            RiskRule.OFFLINE_TOTAL,
            f"At most {_money(step, most)} may be forwarded a day.",
            Advice.TRY_LATER,
        )


def _money(step: Step, amount: int) -> Money:
    return Money(amount, step.merchant.currency)
