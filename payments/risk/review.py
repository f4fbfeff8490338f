"""The slower rules. They run after the authorization, off the tap's path, and see every store."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, Subquery

from payments import releases
from payments.engine.steps import Caller, Step
from payments.models import BlockedToken, Payment, PaymentState, RiskDecision
from payments.risk import limits
from payments.risk.rules import RiskRule
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind

# Few, because a capture waits for a round that has locked its payment.
PAYMENTS_PER_ROUND = 50
WINDOW = timedelta(hours=1)
MOST_DECLINES = 5
MOST_STORES = 5


class RiskFlag(NamedTuple):
    rule: RiskRule
    detail: str
    releases: bool


def block_token(blocked: BlockedToken) -> None:
    """Opens a transaction. The card's open holds come up for review again."""
    with transaction.atomic():
        blocked.save()
        is_of_card = Q(token=blocked.token) | Q(card_token=blocked.token)
        held = Payment.objects.filter(is_of_card, state=PaymentState.AUTHORIZED)
        held.update(needs_review=True)


def review(*, now: datetime) -> bool:
    """Opens a transaction. Does one small round, and says whether there may be more."""
    with transaction.atomic(durable=True):
        waiting = Payment.objects.filter(needs_review=True).order_by("pk")
        locked = waiting.select_for_update(skip_locked=True, no_key=True)
        ids = list(locked.values_list("pk", flat=True)[:PAYMENTS_PER_ROUND])
        Payment.objects.filter(pk__any=ids).update(needs_review=False)
        for payment in _with_evidence(ids):
            if not payment.release_began_at and (flag := _flag(payment)):
                _act(payment, flag, now)
    return len(ids) == PAYMENTS_PER_ROUND


def _with_evidence(ids: list[str]) -> list[Payment]:
    tapped_at = OuterRef("created_at")
    same_card = Payment.objects.filter(
        token=OuterRef("token"), created_at__range=(tapped_at - WINDOW, tapped_at)
    ).values("token")
    declines = same_card.filter(state=PaymentState.FAILED, card_last4__isnull=False)
    blocks = BlockedToken.objects.filter(
        Q(merchant=None) | Q(merchant=OuterRef("merchant")),
        Q(token=OuterRef("token")) | Q(token=OuterRef("card_token")),
    )
    return list(
        Payment.objects.filter(pk__any=ids)
        .select_related("merchant")
        .annotate(
            is_blocked=Exists(blocks),
            declines=Subquery(declines.annotate(n=Count("*")).values("n")),
            stores=Subquery(same_card.annotate(n=Count("merchant", distinct=True)).values("n")),
        )
    )


def _flag(payment: Payment) -> RiskFlag | None:
    evidence = vars(payment)
    if evidence["is_blocked"]:
        return RiskFlag(
            RiskRule.BLOCKED_TOKEN, "The card was blocked after the tap.", releases=True
        )
    if (declines := evidence["declines"] or 0) > MOST_DECLINES:
        return RiskFlag(
            RiskRule.MANY_DECLINES, f"It follows {declines} declines in an hour.", releases=True
        )
    if (stores := evidence["stores"]) > MOST_STORES:
        return RiskFlag(
            RiskRule.MANY_STORES, f"The card was at {stores} stores in an hour.", releases=False
        )
    if payment.amount_authorized >= payment.merchant.limit("review_amount"):
        return RiskFlag(RiskRule.LARGE_AMOUNT, "The amount is unusually large.", releases=False)
    return None


def _act(seen: Payment, flag: RiskFlag, now: datetime) -> None:
    with Step.within(Caller(merchant=seen.merchant, name="review"), now) as step:
        payment = step.lock(seen.id)
        is_idle_hold = payment.is_open and not any(a.changes_the_hold for a in step.unresolved)
        if flag.releases and is_idle_hold:
            releases.commit(step, Payment.ReleaseReason.RISK)  # Recovery takes it to the bank.
            limits.record(step, flag.rule, RiskDecision.Action.RELEASED, flag.detail)
        else:
            limits.record(step, flag.rule, RiskDecision.Action.FLAGGED, flag.detail)
            finding = Finding(
                kind=ExceptionKind.RISK_REVIEW,
                merchant_id=payment.merchant_id,
                subject_id=payment.id,
                occasion=flag.rule,
                detail=flag.detail,
            )
            raise_exceptions([finding], now=now)
