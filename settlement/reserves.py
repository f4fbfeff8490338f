"""Which of the direct stores on one account bear a reserve that their acquirer holds or releases.

A row first undoes what earlier payouts have left standing, and for no store more than that. Any
rest falls on the payout's sales. A failed payout is held as a reserve too, but is counted apart.
This module only reads.
"""

from collections import Counter
from collections.abc import Mapping

from django.db.models import Q, QuerySet

from acquirers.payouts import FAILED
from ledger.models import Account, Entry
from merchants.models import Merchant
from settlement import payees
from settlement.models import Adjustment

Shares = Mapping[Merchant, int]


def shares_of(row: Adjustment, sales: Shares) -> Shares:
    """They add up to the row's amount, so a release is positive."""
    report = row.result
    rows = Adjustment.objects.filter(
        result__acquirer=report.acquirer, currency=row.currency, kind=Adjustment.Kind.RESERVE
    )
    if not row.reference.endswith(FAILED):
        return _share_out(row.amount, _standing(row, rows), sales)
    if row.reference == report.file_id:  # It takes back what each store had in the payout.
        shares = Counter({store: -each for store, each in payees.shares_by_store(report).items()})
        shares.update(payees.split(row.amount - shares.total(), sales))
        return shares
    taken = Counter(_held_by(rows.filter(result__file_id=row.reference)))
    if taken.total() == row.amount:  # It brings that payout back, negative shares and all.
        return taken
    return _share_out(row.amount, [+taken if row.amount > 0 else -taken], sales)


def _standing(row: Adjustment, rows: QuerySet[Adjustment]) -> list[Counter[Merchant]]:
    """What the row may undo, in that order. A hold pays back advances. A release gives back holds,
    and then failed payouts that no row has named."""
    is_of_a_failure, is_beside_it = Q(reference__endswith=FAILED), Q(result=row.result)
    is_opposite = Q(amount__lt=0) if row.amount > 0 else Q(amount__gt=0)
    held = Counter(_held_by(rows.exclude(is_of_a_failure).exclude(is_beside_it & is_opposite)))
    failures = rows.filter(is_of_a_failure)
    coming_back = failures.filter(is_beside_it).values("reference")
    failed = +Counter(_held_by(failures.exclude(reference__in=coming_back)))
    # What was released beyond a store's holds was its failed payout, and so no advance.
    given_back = -held & failed
    held.update(given_back)
    return [+held, failed - given_back] if row.amount > 0 else [-held]


def _share_out(amount: int, standing: list[Counter[Merchant]], sales: Shares) -> Shares:
    shares, rest = Counter[Merchant](), abs(amount)
    for limits in standing:
        undone = min(rest, limits.total())
        shares.update(payees.split(undone, limits))
        rest -= undone
    shares.update(payees.split(rest, sales))
    return {store: each if amount > 0 else -each for store, each in shares.items() if each}


def _held_by(rows: QuerySet[Adjustment]) -> dict[Merchant, int]:
    """An advance is negative."""
    held = Entry.objects.filter(
        journal__source_id__in=rows.values("pk"), account=Account.ACQUIRER_RESERVE
    )
    return payees.by_store(held)
