"""Payouts for which the acquirer lists no rows: manual ones, and those that have failed.

A manual payout is an amount drawn from the account's balance. Its report takes every row that was
available by then and that no earlier payout had. Whatever that leaves at the acquirer, or draws in
advance, is a reserve. The next automatic payout lists those rows again, and there they count only
as the release of that reserve. So each row is posted once, however the schedule changes.

A failed payout has a second report, which takes its amount back into the reserve.

Each function forbids a transaction, and may raise TryLater.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Min, QuerySet

from acquirers.capabilities.payouts import FAILED, Movement, Payout, PayoutListing, settles_within
from acquirers.models import Acquirer
from core.files.storage import fetched
from payments.models import Payment
from payments.queries import unsettled_sales
from settlement.formats.records import ResultAdjustment, ResultLine
from settlement.models import ResultFile
from settlement.results import intake

Kind = Movement.Kind
RowKey = str | tuple[str, str, int] | None
# A payout's own row may be dated a moment after it.
SLACK = timedelta(minutes=10)


def stated_reports(acquirer: Acquirer) -> QuerySet[ResultFile]:
    return ResultFile.objects.filter(acquirer=acquirer, payout__isnull=False, refusal=None)


def failure_of(payout: Payout, *, now: datetime) -> list[Payout | Movement]:
    """The whole of its report. The bank statement would quote the payout itself."""
    undone = replace(
        payout,
        id=payout.id + FAILED,
        amount=-payout.amount,
        paid_on=max(payout.paid_on, now.date()),
        bank_reference=payout.bank_reference or payout.id,
    )
    return [_reserve(undone, undone.amount, "The payout has failed"), undone]


def rows_of(
    acquirer: Acquirer, listing: PayoutListing, payout: Payout, earlier: list[Payout]
) -> Iterator[Movement]:
    """Those that this payout is to post. `earlier` has the payouts before it, newest first."""
    earlier = [each for each in earlier if each.currency == payout.currency]
    rows = _drawn if payout.is_manual else _swept
    for row in rows(acquirer, listing, payout, earlier):
        has_failed = row.returns and stated_reports(acquirer).filter(file_id=row.returns).exists()
        if has_failed:
            yield replace(row, kind=Kind.RESERVE, reference=f"{row.returns}{FAILED}")
        else:
            yield row


def _drawn(
    acquirer: Acquirer, listing: PayoutListing, payout: Payout, earlier: list[Payout]
) -> Iterator[Movement]:
    taken, rest = _EarlierRows(acquirer, listing, earlier), payout.amount
    for row in listing.balance(payout, since=_oldest_unpaid(acquirer, payout, earlier)):
        if not taken.has(row):
            rest -= row.amount - row.fee
            yield row
    if rest:
        yield _reserve(
            payout, rest, "Drawn from the balance" if rest > 0 else "Left in the balance"
        )


def _swept(
    acquirer: Acquirer, listing: PayoutListing, payout: Payout, earlier: list[Payout]
) -> Iterator[Movement]:
    taken, left = _EarlierRows(acquirer, listing, (each for each in earlier if each.is_manual)), 0
    for row in listing.movements(payout):
        if taken.has(row):
            left += row.amount - row.fee
        else:
            yield row
    if left:
        yield _reserve(payout, left, "What manual payouts left in the balance")


def _oldest_unpaid(acquirer: Acquirer, payout: Payout, earlier: list[Payout]) -> datetime:
    """How far back to read the balance: to whatever was still pending at the last payout, and to
    any sale that is unsettled, but not into the account's past from before Till."""
    first = {"it": Min("created_at", default=payout.created_at)}
    start: datetime = Payment.objects.filter(acquirer=acquirer).aggregate(**first)["it"]
    reports = stated_reports(acquirer)
    if earlier and reports.filter(file_id=earlier[0].id).exists():
        unsettled = unsettled_sales().filter(acquirer=acquirer).aggregate(**first)["it"]
        pending_for = settles_within(acquirer) or timedelta()
        start = max(start, min(unsettled, earlier[0].created_at) - pending_for)
    return start - intake.CLOCK_SKEW


def _reserve(payout: Payout, released: int, description: str) -> Movement:
    return Movement(
        kind=Kind.RESERVE,
        reference=payout.id,
        amount=released,
        fee=0,
        created_at=payout.created_at,
        description=description,
    )


class _EarlierRows:
    """The rows of some payouts, which are given newest first. No payout has a row that was made
    after it, so each is read only once a row turns up that is old enough to be in it."""

    def __init__(
        self, acquirer: Acquirer, listing: PayoutListing, payouts: Iterable[Payout]
    ) -> None:
        self.acquirer, self.listing = acquirer, listing
        self.unread = list(payouts)[::-1]
        self.keys: set[RowKey] = set()

    def has(self, row: Movement) -> bool:
        while self.unread and self.unread[-1].created_at + SLACK >= row.created_at:
            self.keys.update(filter(None, self._keys_of(self.unread.pop())))
        return _key(row) in self.keys

    def _keys_of(self, payout: Payout) -> Iterator[RowKey]:
        """Only Till's own report says what was in a manual payout."""
        if not payout.is_manual:
            yield from map(_key, self.listing.movements(payout))
        elif report := stated_reports(self.acquirer).filter(file_id=payout.id).first():
            with fetched(report.path) as file:
                for _, record in intake.records_of(report, file):
                    if isinstance(record, ResultLine):
                        yield record.kind, record.source_id, record.amount
                    elif isinstance(record, ResultAdjustment):
                        yield record.row_id


def _key(row: Movement) -> RowKey:
    """A report keeps no id for the row of a sale or a refund."""
    is_line = row.kind in (Kind.SALE, Kind.REFUND)
    return (row.kind.value, row.reference, abs(row.amount)) if is_line else row.id
