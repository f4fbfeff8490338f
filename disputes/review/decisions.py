"""Second looks at a dispute: a person's, and Till's own when its sale has changed under it."""

from datetime import datetime

from django.db import transaction

from acquirers.models import Acquirer
from core.money import Money
from core.refusals import Refusal
from disputes import cases
from disputes.models import Dispute
from disputes.review import double_credits, plausibility
from payments.services import Caller, payment_locked
from worklist.exceptions import Decision, resolve_exceptions
from worklist.isolation import Isolation
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def is_open_to_review(dispute: Dispute) -> bool:
    """A decision can be made again, and so a wrong one can be put right."""
    is_decided = dispute.amount_agreed is not None
    return dispute.stands_charged_back and (
        dispute.awaits_review
        or is_decided
        or not plausibility.is_plausible(dispute, dispute.payment)
    )


def decide(seen: Dispute, amount: int, decision: Decision) -> None:
    """Opens a transaction. The store bears this much of the chargeback, which may be nothing."""
    caller = Caller(merchant=seen.merchant, name=decision.by)
    with (
        transaction.atomic(durable=True),
        payment_locked(seen.payment_id, caller, decision.now) as locked,
    ):
        sale = locked.payment
        dispute = sale.disputes.get(pk=seen.pk)
        if not is_open_to_review(dispute):
            raise Refusal("Only a chargeback that its sale cannot explain needs a decision.")
        most = plausibility.most_explained(sale)
        if not dispute.foreign_currency:
            most = min(most, dispute.amount)
        if amount > most and Money(amount, dispute.currency) != dispute.as_stated:
            raise Refusal(
                f"The bank states {dispute.as_stated}. Any other amount can be at most "
                f"{Money(most, dispute.currency)}."
            )
        dispute.amount_agreed = amount
        cases.record(locked, dispute)
        resolve_exceptions(decision, kind=ExceptionKind.CHARGEBACK_IMPLAUSIBLE, subject_id=seen.id)


def catch_up(acquirer: Acquirer, isolation: Isolation) -> None:
    """Opens transactions. A refund, a write-off or another case can change what a dispute means.
    None of them knows of disputes, so this compares each dispute with its payment."""
    own = Dispute.objects.filter(acquirer=acquirer)
    waiting = own.filter(awaits_review=True)
    stale = double_credits.out_of_date().filter(acquirer=acquirer)
    for dispute in {*waiting, *stale}:
        with isolation.of(dispute.id):
            _look_again(dispute, isolation.now)
    decision = Decision.automatic(
        by="disputes", reason="Its sale now explains it.", now=isolation.now
    )
    for kind, unexplained in (
        (ExceptionKind.CHARGEBACK_IMPLAUSIBLE, waiting),
        (ExceptionKind.CHARGEBACK_EXCESSIVE, own.filter(double_credits.EXCESSIVE)),
    ):
        raised = WorkException.objects.filter(kind=kind, resolved_at=None)
        explained = own.filter(pk__in=raised.values("subject_id")).exclude(pk__in=unexplained)
        resolve_exceptions(decision, kind=kind, subject_id__in=explained.values("pk"))


def _look_again(seen: Dispute, now: datetime) -> None:
    """The store is told if its money changes, or if it has new evidence and can still answer."""
    caller = Caller(merchant=seen.merchant, name=seen.acquirer_id)
    with cases.dispute_locked(caller, seen.id, now) as (locked, dispute):
        evidence = dispute.suggested_evidence
        double_credits.flag(locked, dispute)
        has_changed = dispute.suggested_evidence != evidence
        is_explained = dispute.awaits_review and not plausibility.needs_review(
            dispute, locked.payment
        )
        if is_explained or (has_changed and dispute.state == Dispute.State.OPEN):
            cases.record(locked, dispute)
        elif has_changed:
            locked.write(dispute)
