"""An acquirer that settles by itself states each payout, and the bank must show just that.

So its report gives one expected movement, whatever is in it, and each deposit item that comes from
the report points at that movement. Each function requires funding's lock.
"""

from datetime import datetime

from django.db.models import F, QuerySet

from funding.models import Deposit, DepositItem, Expectation
from ledger.kinds import JournalKind
from ledger.models import Journal
from settlement.models import Adjustment, ResultFile
from worklist.exceptions import Decision, resolve_exceptions

Kind = Expectation.Kind


def report_behind(journal: Journal) -> ResultFile | None:
    """The payout report whose rows this journal posts, if there is one."""
    source_id = journal.source_id
    if journal.kind == JournalKind.FEE_CORRECTION:
        source_id = Journal.objects.get(pk=source_id).source_id
    if row := Adjustment.objects.filter(pk=source_id).first():
        source_id = row.result_id
    return ResultFile.objects.filter(pk=source_id, payout__isnull=False).first()


def expectation_of(report: ResultFile) -> Expectation:
    movement = {
        "kind": Kind.ACQUIRER_PAYOUT,
        "store_id": report.paid_store_id,
        "acquirer_id": report.acquirer_id,
        "reference": report.bank_reference or report.file_id,
        "expected_on": report.paid_on,
        "currency": report.currency,
        "amount": report.payout,
    }
    return Expectation.objects.get_or_create(report=report, defaults=movement)[0]


def expect_all(*, now: datetime) -> None:
    """A payout must be seen even if none of it is any store's."""
    reports = ResultFile.objects.filter(payout__isnull=False, applied_at__isnull=False)
    for report in reports.filter(expectation=None):
        expectation_of(report)
    _absorb_remittances(now)


def payouts_in(deposit: Deposit) -> QuerySet[Expectation]:
    """Those by which an acquirer pays this deposit to the store."""
    return Expectation.objects.filter(
        kind=Kind.ACQUIRER_PAYOUT, store__isnull=False, pk__in=deposit.items.values("remittance")
    )


def _absorb_remittances(now: datetime) -> None:
    """A chargeback or a returned refund that was booked without waiting for its report was
    expected as a movement of its own. Once a payout has carried it, it is expected only there."""
    unmet = Expectation.objects.unmet().filter(kind=Kind.REMITTANCE)
    carried = Adjustment.objects.filter(earlier_journal__deposit_item__remittance__in=unmet)
    for row in carried:
        items = DepositItem.objects.filter(journal=row.earlier_journal_id)
        own = Expectation.objects.filter(pk=items.get().remittance_id or "")
        if row.refund and row.amount != row.refund.amount:  # Its difference has a second journal.
            items = DepositItem.objects.filter(
                journal__source_id=row.refund.id, journal__kind=JournalKind.REFUND_RETURNED
            )
        own.update(amount=F("amount") - row.amount)
        items.update(remittance=expectation_of(row.result))
        decision = Decision.automatic(
            by="funding", reason=f"It is part of {row.result.file_id}.", now=now
        )
        resolve_exceptions(decision, subject_id__in=own.filter(amount=0).values("pk"))
