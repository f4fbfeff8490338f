"""Writes each of Stripe's payouts out as the report of a bank that settles by itself."""

import csv
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from io import TextIOWrapper
from itertools import takewhile
from tempfile import TemporaryFile
from typing import IO, Any

from acquirers.models import Acquirer
from acquirers.stripe import office_of
from acquirers.stripe.records import Movement, Payout
from core.money import Money
from payments import references
from payments.models import Payment
from settlement import failed_refunds
from settlement.formats.delimited import NEEDED_COLUMNS
from settlement.models import ResultFile
from worklist.exceptions import Finding, raise_exceptions

Kind = Movement.Kind
COLUMNS = (*NEEDED_COLUMNS, "fee_withheld", "currency", "closed_at", "paid_on")
# A payout with no sale in it says nothing of the sales that are younger than this.
LONGEST_WAIT = timedelta(days=30)


def collect_next(
    acquirer: Acquirer, receive: Callable[[str, IO[bytes]], object], *, now: datetime
) -> bool:
    """Opens transactions. Takes in the oldest new payout, and says whether there was one."""
    payout = _oldest_new(acquirer)
    if payout is None or not payout.is_itemized:
        return False
    with TextIOWrapper(TemporaryFile(), encoding="utf-8", newline="") as text:
        report = csv.DictWriter(text, COLUMNS)
        report.writeheader()
        report.writerows(_rows(acquirer, payout, now))
        text.flush()
        receive(f"{payout.id}.csv", text.buffer)
    return True


def _oldest_new(acquirer: Acquirer) -> Payout | None:
    """The account may have a past from before Till, which is left alone."""
    taken = ResultFile.objects.filter(acquirer=acquirer, file_id__startswith="po_")
    sales = Payment.objects.filter(acquirer=acquirer)
    has_begun = taken.exists()

    def is_new(payout: Payout) -> bool:
        if has_begun:
            return not taken.filter(file_id=payout.id).exists()
        return sales.filter(created_at__lt=payout.created_at).exists()

    new = list(takewhile(is_new, office_of(acquirer).payouts()))
    return new[-1] if new else None


def _rows(acquirer: Acquirer, payout: Payout, now: datetime) -> Iterator[dict[str, Any]]:
    """The header comes last, since it sums up what is on no line."""
    count = total = other_fees = explained = 0
    last_sale_at = payout.created_at - LONGEST_WAIT
    for each in office_of(acquirer).movements(payout):
        kind = each.kind
        if each.failed_refund and not failed_refunds.take_back(
            acquirer, each.failed_refund, now=now
        ):
            # Till has no line for it. What one payout withholds, the same or a later one returns.
            kind = Kind.FEE
        if kind == Kind.CHARGEBACK:
            sale = references.payments_of(acquirer, each.reference)
            if not sale.filter(amount_disputed__gt=0).exists():
                kind = Kind.OTHER
        explained += each.amount * (kind != Kind.OTHER) - each.fee
        if kind not in (Kind.SALE, Kind.REFUND):
            other_fees += each.fee - each.amount * (kind == Kind.FEE)
            continue
        if kind == Kind.SALE:
            last_sale_at = max(last_sale_at, each.created_at)
        count, total = count + 1, total + abs(each.amount)
        yield {
            "record": kind,
            "id": each.reference,
            "status": "accepted",
            "amount": abs(each.amount),
            "fee_withheld": each.fee,
        }
    if explained != payout.amount:
        _raise_unexplained(payout, payout.amount - explained, now)
    yield {"record": "trailer", "count": count, "amount": total}
    yield {
        "record": "header",
        "id": payout.id,
        "sequence": 1,
        "status": "final",
        "fee_withheld": other_fees,
        "currency": payout.currency,
        "closed_at": last_sale_at.isoformat(),
        "paid_on": payout.arrival_date,
    }


def _raise_unexplained(payout: Payout, amount: int, now: datetime) -> None:
    finding = Finding(
        kind="payout_unexplained",
        subject_id=payout.id,
        detail=(
            f"{Money(amount, payout.currency)} of Stripe's payout {payout.id} is not in the books. "
            "It may be a reserve, a failed payout, or a chargeback whose event must be resent."
        ),
    )
    raise_exceptions([finding], now=now)
