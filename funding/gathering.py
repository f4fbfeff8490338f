"""Turns each journal that changes what a store is owed into an item for its deposit."""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction

from core.db import execute
from funding import acquirer_payouts, expecting
from funding.calendars import funding_day
from funding.models import DepositItem, Terms
from funding.records import lock_funding
from ledger.kinds import JournalKind
from ledger.models import Account, Journal
from merchants.business_days import business_date
from merchants.models import Merchant
from settlement.models import Adjustment, ResultFile

JOURNALS_PER_ROUND = 100
# Journals commit out of order, but none this much later than it was written.
OVERLAP = timedelta(hours=1)

# These follow a payout report's rows. Each is worth what the acquirer pays or takes for it.
ADJUSTMENTS = (
    JournalKind.ADJUSTMENT_CLEARED,
    JournalKind.ADJUSTMENT_BOOKED,
    JournalKind.ACQUIRER_FEE,
    JournalKind.ACQUIRER_RESERVE,
)
LATE_FAILURES = (
    JournalKind.REFUND_FAILED,
    JournalKind.REFUND_RETURNED,
    JournalKind.CAPTURE_FAILED,
    JournalKind.CAPTURE_RETURNED,
)

LINES = """
    SELECT max(line.business_date),
        sum(line.amount) FILTER (WHERE line.kind = 'sale'),
        -sum(line.amount) FILTER (WHERE line.kind = 'refund'),
        -sum(sale.fee), -sum(sale.fee_tax)
    FROM settlement_line line LEFT JOIN payments_payment sale ON sale.id = line.source_id
    WHERE journal_id = %s
"""


def gather(*, now: datetime) -> bool:
    """Opens a transaction. Does one bounded round, and says whether there may be more."""
    with transaction.atomic(durable=True):
        lock_funding()
        journals = Journal.objects.filter(counts_in_deposit=True).order_by("posted_at")
        if latest := journals.exclude(deposit_item=None).last():
            journals = journals.filter(posted_at__gte=latest.posted_at - OVERLAP)
        new = (
            journals.filter(deposit_item=None)
            .select_related("merchant")
            .prefetch_related("entries")
        )
        items = DepositItem.objects.bulk_create(map(_item, new[:JOURNALS_PER_ROUND]))
        acquirer_payouts.expect_all(now=now)
    return len(items) == JOURNALS_PER_ROUND


def _item(journal: Journal) -> DepositItem:
    store, credited = journal.merchant, Counter[str]()
    assert store
    for entry in journal.entries.all():
        credited[entry.account] -= entry.amount
    is_direct, terms = store.funding == Merchant.Funding.DIRECT, Terms.of(store)
    item = DepositItem(
        merchant=store,
        acquirer_id=journal.acquirer_id if is_direct else None,
        currency=store.currency,
        source_id=journal.id,
        journal=journal,
        due_date=funding_day(terms, business_date(store, journal.occurred_at)),
    )
    posted = -credited[Account.ACQUIRER_RECEIVABLE]
    report = acquirer_payouts.report_behind(journal)
    if (
        not report
        and journal.kind != JournalKind.FEE_CORRECTION
        and (posted or expecting.real_fees(journal))
    ):
        item.reference, day = expecting.acquirers_reference(journal)
        if not is_direct:
            item.remittance = expecting.remittance(journal, item, posted, day)
    if journal.kind == JournalKind.CHARGEBACK:
        item.chargebacks = credited[Account.MERCHANT_PAYABLE]
    elif journal.kind == JournalKind.CHARGEBACK_FEE:
        item.tax = -credited[Account.TAX_PAYABLE]
        item.fees = credited[Account.MERCHANT_PAYABLE] - item.tax
    elif journal.kind in ADJUSTMENTS:
        rows = Adjustment.objects.filter(pk=journal.source_id, kind=Adjustment.Kind.CHARGEBACK)
        is_chargeback = journal.kind == JournalKind.ADJUSTMENT_CLEARED and rows.exists()
        item.chargebacks, item.adjustments = (posted, 0) if is_chargeback else (0, posted)
    elif journal.kind in (*LATE_FAILURES, JournalKind.ADJUSTMENT_WAIVED):
        item.adjustments = credited[Account.MERCHANT_PAYABLE]
    elif journal.kind == JournalKind.FEE_CORRECTION:  # It is paid with the lines that it corrects.
        [(traded_on, *_)] = execute(LINES, [journal.source_id])
        item.due_date = funding_day(terms, traded_on, after=terms.delay_days)
        item.adjustments = credited[Account.MERCHANT_PAYABLE]
    else:
        [(traded_on, *sums)] = execute(LINES, [journal.id])
        item.sales, item.refunds, item.fees, item.tax = (int(each or 0) for each in sums)
        item.due_date = funding_day(terms, traded_on, after=terms.delay_days)
        # An acquirer pays what it posted. The operator passes on only what the store is to bear.
        item.adjustments = (
            posted - item.sales - item.refunds if is_direct else credited[Account.MERCHANT_PAYABLE]
        )
    if report:
        _tie_to_payout(item, report, is_direct=is_direct)
    return item


def _tie_to_payout(item: DepositItem, report: ResultFile, *, is_direct: bool) -> None:
    """A direct store is paid when the payout arrives, and the operator pays no sooner."""
    assert report.paid_on
    item.reference = str(report.file_id)
    item.due_date = report.paid_on if is_direct else max(item.due_date, report.paid_on)
    if is_direct == bool(report.paid_store_id):  # Otherwise `mixed_funding` has been raised.
        item.remittance = acquirer_payouts.expectation_of(report)
