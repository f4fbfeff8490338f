"""A payout that has come back to an acquirer which says so only by a row of a later report.

It is then treated as any failed payout. Till writes the report of its failure, which holds the
amount as a reserve, and the row releases that reserve.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

from acquirers.capabilities.payouts import FAILED, Payout
from settlement.models import Adjustment, ResultFile
from settlement.payout_reports import downloads, unlisted_payouts

# How far back a row that names no payout may look for one of its amount.
RETURNS_WITHIN = timedelta(days=30)


def tie(row: Adjustment, neighbours: list[Adjustment]) -> None:
    """Requires the acquirer's answers locked. Unless this unsaved row gives back exactly one
    payout that has not come back before, it is left to a person."""
    report = row.result
    assert report.closed_at
    same_amount = unlisted_payouts.stated_reports(report.acquirer).filter(
        currency=row.currency, payout=row.net, payout__gt=0, closed_at__lt=report.closed_at
    )
    found = list(
        same_amount.filter(bank_reference=row.reference)
        or same_amount.filter(closed_at__gt=report.closed_at - RETURNS_WITHIN)
    )
    names = {f"{each.file_id}{FAILED}" for each in found}
    tied = Adjustment.objects.filter(
        result__acquirer=report.acquirer, reference__in=names, amount__gt=0
    )
    names -= {*tied.values_list("reference", flat=True), *(each.reference for each in neighbours)}
    if len(names) == 1 and not (row.original_id or row.fee):
        row.kind, row.reference = Adjustment.Kind.RESERVE, names.pop()
    else:
        row.kind = Adjustment.Kind.OTHER


def failures_shown_by(report: ResultFile, *, now: datetime) -> Iterator[ResultFile]:
    """Opens transactions. Their reports, which must be applied before this one's rows post."""
    rows = report.adjustments.filter(
        kind=Adjustment.Kind.RESERVE, status=Adjustment.Status.NEW, reference__endswith=FAILED
    )
    stated = unlisted_payouts.stated_reports(report.acquirer)
    for name in rows.exclude(reference=report.file_id).values_list("reference", flat=True):
        if failure := stated.filter(file_id=name).first():
            yield failure
        elif original := stated.filter(file_id=name.removesuffix(FAILED)).first():
            whole = unlisted_payouts.failure_of(_payout_of(original), now=now)
            yield downloads.write_report(report.acquirer, name, whole, now)


def _payout_of(report: ResultFile) -> Payout:
    assert report.payout
    assert report.closed_at
    assert report.paid_on
    return Payout(
        id=str(report.file_id),
        currency=str(report.currency),
        amount=report.payout,
        created_at=report.closed_at,
        paid_on=report.paid_on,
        bank_reference=report.bank_reference,
    )
