"""Which of the direct stores on one account bear a reserve that their acquirer holds or releases.

A row first undoes what earlier payouts have left standing, and for no store more than that. Any
rest falls on the payout's sales. A failed payout is held as a reserve too, but is counted apart:
only a row that names it brings it back.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from django.db.models import Q, QuerySet

from acquirers.capabilities.payouts import FAILED
from core.money import Money
from ledger.models import Account, Entry
from merchants.models import Merchant
from settlement.models import Adjustment, ResultFile
from settlement.payout_reports import payees
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

Shares = Mapping[Merchant, int]

OF_A_FAILURE = Q(reference__endswith=FAILED)


def shares_of(row: Adjustment, sales: Shares) -> Shares:
    """They add up to the row's amount, so a release is positive."""
    if not row.reference.endswith(FAILED):
        return _share_out(row.amount, _standing(row), sales)
    if row.reference == row.result.file_id:
        return _shares_of_failure(row, sales)
    return _shares_of_return(row, sales)


def _shares_of_failure(row: Adjustment, sales: Shares) -> Shares:
    """It takes back what each store had in the payout."""
    shares = Counter({store: -each for store, each in payees.shares_by_store(row.result).items()})
    shares.update(payees.split_among_stores(row.amount - shares.total(), sales))
    return shares


def _shares_of_return(row: Adjustment, sales: Shares) -> Shares:
    """If it brings the whole failed payout back, each store has its share, even a negative one."""
    taken = _held_by(_rows(row.result).filter(result__file_id=row.reference))
    if sum(taken.values()) == row.amount:
        return taken
    return _share_out(row.amount, taken, sales)


def _standing(row: Adjustment) -> Shares:
    """What is held of each store, apart from failed payouts and this payout's opposite rows."""
    is_opposite = Q(amount__lt=0) if row.amount > 0 else Q(amount__gt=0)
    return _held_by(_rows(row.result).exclude(OF_A_FAILURE).exclude(is_opposite, result=row.result))


def _share_out(amount: int, held: Shares, sales: Shares) -> Shares:
    """A release first gives back holds, and a hold first pays back advances."""
    sign = 1 if amount > 0 else -1
    limits = {store: abs(each) for store, each in held.items() if sign * each > 0}
    undone = min(abs(amount), sum(limits.values()))
    shares = Counter(payees.split_among_stores(undone, limits))
    shares.update(payees.split_among_stores(abs(amount) - undone, sales))
    return {store: sign * each for store, each in shares.items() if each}


def raise_if_crossed(report: ResultFile, *, now: datetime) -> None:
    """Once the acquirer's holds and releases cancel out, so must each store's."""
    rows = _rows(report).exclude(OF_A_FAILURE)
    held = _held_by(rows) if rows.filter(result=report).exists() else {}
    if any(held.values()) and not sum(held.values()):
        amounts = (f"{it} {Money(each, it.currency)}" for it, each in held.items() if each)
        finding = Finding(
            kind=ExceptionKind.RESERVES_CROSSED,
            severity=WorkException.Severity.HIGH,
            subject_id=report.id,
            detail=(
                f"After {report.name}, {report.acquirer} holds no reserve, yet its stores have "
                f"these: {', '.join(amounts)}. One with a negative reserve has been paid the "
                "others' money. Later holds and releases undo that first. Tell the stores."
            ),
        )
        raise_exceptions([finding], now=now)


def _rows(report: ResultFile) -> QuerySet[Adjustment]:
    """All the reserve's rows at its acquirer, in its currency."""
    return Adjustment.objects.filter(
        result__acquirer=report.acquirer, currency=report.currency, kind=Adjustment.Kind.RESERVE
    )


def _held_by(rows: QuerySet[Adjustment]) -> dict[Merchant, int]:
    """An advance is negative."""
    held = Entry.objects.filter(
        journal__source_id__in=rows.values("pk"), account=Account.ACQUIRER_RESERVE
    )
    return payees.by_store(held)
