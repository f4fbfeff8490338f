"""Movements that have come to nothing, and so will show on no statement.

One may fall to zero. A direct store's may also cancel out, since its acquirer pays one sum a day.
"""

from collections.abc import Iterable
from datetime import datetime

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import QuerySet, Sum

from funding.models import Deposit, Expectation, StatementAccount
from worklist.exceptions import Decision, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def _cancelled_out(movements: QuerySet[Expectation]) -> list[str]:
    """The ids of the unmet deposit movements that sum to zero for a store, acquirer and day.
    `movements` must hold all of each such day's."""
    unmet = movements.filter(kind=Expectation.Kind.DEPOSIT, entry=None)
    days = unmet.values("store", "acquirer", "expected_on").annotate(
        total=Sum("amount"), ids=ArrayAgg("pk")
    )
    return [each for day in days.filter(total=0) for each in day["ids"]]


def on_account(account: StatementAccount) -> list[str]:
    """Those that cancel out for the stores that are paid into it."""
    return _cancelled_out(Expectation.objects.filter(store__in=account.stores.all()))


def on_days_of(deposit: Deposit) -> list[str]:
    """Those that cancel out on the days of this deposit's movements."""
    days = deposit.expectations.values("expected_on")
    return _cancelled_out(
        Expectation.objects.filter(store=deposit.merchant_id, expected_on__in=days)
    )


def resolve_missing(movement_ids: Iterable[str], *, now: datetime) -> None:
    """Requires the transaction in which they come to nothing."""
    decision = Decision.automatic(by="funding", reason="Nothing is expected any more.", now=now)
    resolve_exceptions(decision, kind=ExceptionKind.DEPOSIT_MISSING, subject_id__in=movement_ids)


def next_occasion(movement: Expectation) -> str:
    """For its next `deposit_missing`. Once Till has cleared one, the movement can go missing again.
    One that is open, or that a person has closed, is not raised twice."""
    raised = WorkException.objects.filter(
        kind=ExceptionKind.DEPOSIT_MISSING, subject_id=movement.id
    )
    if not (last := raised.order_by("number").last()):
        return ""
    return last.id if last.is_resolved_by_till else last.occasion
