"""Turns each journal that changes what a store is owed into an item for its deposit."""

from collections import Counter
from datetime import date, datetime

from django.db import transaction
from django.db.models import CharField, Exists, Max, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat

from core.db.locks import Lock
from core.db.sql import execute
from funding.calendars import funding_day
from funding.deposits import pass_throughs
from funding.models import DepositItem, Terms
from funding.models.deposit import COMPONENTS
from funding.reconciliation import acquirer_payouts, failed_payouts, remittances
from ledger.kinds import JournalKind
from ledger.models import Account, Journal, UnfundedJournal
from merchants.business_days import business_date
from merchants.models import Merchant
from settlement.models import Adjustment, Line, Reopening, ResultFile, StrayLine
from settlement.queries import lines_in_journal
from worklist.isolation import Isolation, isolating
from worklist.kinds import ExceptionKind, Work
from worklist.models import WorkException

JOURNALS_PER_ROUND = 100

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

LINES = f"""
    SELECT max(line.business_date), max(line.business_date) FILTER (WHERE line.kind = 'sale'),
        sum(direction * line.amount) FILTER (WHERE line.kind = 'sale'),
        -sum(direction * line.amount) FILTER (WHERE line.kind = 'refund'),
        -sum(direction * sale.fee), -sum(direction * sale.fee_tax)
    FROM {lines_in_journal("%(journal)s")} line
    LEFT JOIN payments_payment sale ON sale.id = line.source_id
"""


def gather(*, now: datetime) -> None:
    """Opens a transaction for each round. A store whose journal fails keeps its place in line."""
    with isolating(Work.GATHERING, now=now) as isolation:
        while _gather_some(isolation):
            pass
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        remittances.expect_header_fees(now=now)
        acquirer_payouts.expect_all(now=now)
        failed_payouts.take_in(now=now)


def _gather_some(isolation: Isolation) -> bool:
    """In the order of posting, so that a journal has its item before its reversal does."""
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        waiting = _ready().exclude(journal__merchant__in=isolation.stopped)
        queued = list(waiting.select_related("journal").order_by("pk")[:JOURNALS_PER_ROUND])
        for each in queued:
            if (merchant_id := str(each.journal.merchant_id)) not in isolation.stopped:
                with isolation.of(merchant_id):
                    if each.journal.kind == JournalKind.REVERSAL:
                        _opposite_item(each.journal, isolation.now).save()
                    else:
                        _item(each.journal, isolation.now).save()
                    each.delete()
    return len(queued) == JOURNALS_PER_ROUND


def _ready() -> QuerySet[UnfundedJournal]:
    """The queued journals, but for those that took back a line which the bank still has posted.

    An acquirer pays a direct store what it has posted, whatever staff have yet to decide. So the
    journal that reopened such a line waits, with that of its fee, and joins the same deposit as the
    line's next posting. It also waits if staff reversed the line's match to a row of the bank's,
    until they have decided that row anew.
    """
    open_exceptions = WorkException.objects.filter(
        kind=ExceptionKind.EXTRA_THEIRS,
        resolved_at=None,
        occasion=Concat(
            OuterRef("result"), Value(" "), OuterRef("position"), output_field=CharField()
        ),
    )
    undecided_rows = StrayLine.objects.filter(
        Exists(open_exceptions)
        | Q(matched_line__status=Line.Status.EXCEPTION, matched_line__amount_posted__isnull=False),
        result=OuterRef("result_id"),
        kind=OuterRef("line__kind"),
        amount_posted=OuterRef("amount_posted"),
    )
    is_reopened_by_bank = Exists(ResultFile.objects.filter(pk=OuterRef("cause_id")))
    is_its_journal = Q(reversal_id=OuterRef("journal"))
    is_its_fees_journal = Q(reversal_id=OuterRef("journal__source_id"))
    line_is_posted = Q(line__status=Line.Status.EXCEPTION, line__amount_posted__isnull=False)
    row_is_undecided = Q(Exists(undecided_rows), ~is_reopened_by_bank)
    still_posted = Reopening.objects.filter(
        is_its_journal | is_its_fees_journal,
        line_is_posted | row_is_undecided,
        merchant__funding=Merchant.Funding.DIRECT,
    )
    return UnfundedJournal.objects.filter(~Exists(still_posted))


def _opposite_item(reversal: Journal, now: datetime) -> DepositItem:
    """It undoes the original's item, in the same payout if that is known, and never before it."""
    original = DepositItem.objects.get(journal__reversed_by__journal=reversal)
    same = ("merchant_id", "acquirer_id", "currency", "reference", "remittance_id", "due_date")
    item = DepositItem(
        source_id=reversal.id,
        journal=reversal,
        **{name: getattr(original, name) for name in same},
        **{name: -getattr(original, name) for name in COMPONENTS},
    )
    if original.remittance_id and original.journal and original.journal.kind == JournalKind.MANUAL:
        item.remittance = remittances.expect(reversal, item, item.net, reversal.book_date, now=now)
    return item


def _item(journal: Journal, now: datetime) -> DepositItem:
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
    if journal.kind == JournalKind.MANUAL:
        if posted and is_direct:
            _pay_with_its_batch(item, journal, posted, terms)
        elif posted:
            item.reference = _batch_passed_on(journal, posted) or journal.source_id
            item.remittance = remittances.expect(journal, item, posted, journal.book_date, now=now)
    elif (
        not report
        and journal.kind != JournalKind.FEE_CORRECTION
        and (posted or remittances.real_fees(journal))
    ):
        item.reference, day = remittances.acquirers_reference(journal)
        if not is_direct:
            item.remittance = remittances.expect(journal, item, posted, day, now=now)
    _fill_in(item, journal, credited, terms, is_in_payout=report is not None)
    if report:
        _tie_to_payout(item, report, is_direct=is_direct)
    return item


def _fill_in(
    item: DepositItem, journal: Journal, credited: Counter[str], terms: Terms, *, is_in_payout: bool
) -> None:
    """What the item is made of and, if it is paid with lines, their due date."""
    store, posted = terms.merchant, -credited[Account.ACQUIRER_RECEIVABLE]
    is_direct = store.funding == Merchant.Funding.DIRECT
    if journal.kind == JournalKind.CHARGEBACK:
        item.chargebacks = credited[Account.MERCHANT_PAYABLE]
    elif journal.kind == JournalKind.CHARGEBACK_FEE:
        item.tax = -credited[Account.TAX_PAYABLE]
        item.fees = credited[Account.MERCHANT_PAYABLE] - item.tax
    elif journal.kind == JournalKind.ACQUIRER_FEE and not is_in_payout:  # It is a header's.
        item.due_date = _funding_day_of(
            ResultFile.objects.get(adjustments=journal.source_id), terms
        )
        item.adjustments = posted
    elif journal.kind in ADJUSTMENTS:
        rows = Adjustment.objects.filter(pk=journal.source_id, kind=Adjustment.Kind.CHARGEBACK)
        is_chargeback = journal.kind == JournalKind.ADJUSTMENT_CLEARED and rows.exists()
        item.chargebacks, item.adjustments = (posted, 0) if is_chargeback else (0, posted)
    elif journal.kind in (*LATE_FAILURES, JournalKind.ADJUSTMENT_WAIVED, JournalKind.MANUAL):
        item.adjustments = credited[Account.MERCHANT_PAYABLE]
    elif journal.kind == JournalKind.FEE_CORRECTION:  # It is paid with the lines that it corrects.
        [(traded_on, *_)] = execute(LINES, {"journal": journal.source_id})
        item.due_date = funding_day(terms, traded_on, after=terms.delay_days)
        item.adjustments = credited[Account.MERCHANT_PAYABLE]
    else:
        [(traded_on, sold_on, *sums)] = execute(LINES, {"journal": journal.id})
        item.sales, item.refunds, item.fees, item.tax = (int(each or 0) for each in sums)
        if sold_on and not is_direct:  # The operator's delay is for sales, whatever is refunded.
            traded_on = sold_on
        item.due_date = funding_day(terms, traded_on, after=terms.delay_days)
        # An acquirer pays what it posted. The operator passes on only what the store is to bear.
        item.adjustments = (
            posted - item.sales - item.refunds if is_direct else credited[Account.MERCHANT_PAYABLE]
        )


def _batch_passed_on(journal: Journal, posted: int) -> str | None:
    if result := pass_throughs.result_with_extra_posting(journal, posted):
        return pass_throughs.batch_of(result)
    last = pass_throughs.last_settled_item(journal, posted)
    return last.reference if last else None


def _pay_with_its_batch(item: DepositItem, journal: Journal, posted: int, terms: Terms) -> None:
    """Dates the item of a direct store's manual journal. The acquirer does not wait for staff: it
    pays an extra posting with its batch or, if it posted it later, on the next funding day. Only
    an item for such a posting gets a reference, which is how `paydays` knows it."""
    if result := pass_throughs.result_with_extra_posting(journal, posted):
        posted_on = business_date(terms.merchant, result.received_at)
        item.reference = pass_throughs.batch_of(result)
        item.due_date = max(_funding_day_of(result, terms), funding_day(terms, posted_on))
    elif last := pass_throughs.last_settled_item(journal, posted):
        item.due_date = max(item.due_date, last.due_date)


def _funding_day_of(result: ResultFile, terms: Terms) -> date:
    """The day on which the store is paid for its lines in this result's batch."""
    store = terms.merchant
    in_batch = Q(part=result.part_id) if result.part_id else Q(result_id=result.id)
    last = Line.objects.filter(in_batch, merchant=store).aggregate(it=Max("business_date"))["it"]
    traded_on = last or business_date(store, result.closed_at or result.received_at)
    return funding_day(terms, traded_on, after=terms.delay_days)


def _tie_to_payout(item: DepositItem, report: ResultFile, *, is_direct: bool) -> None:
    """A direct store is paid when the payout arrives, and the operator pays no sooner."""
    assert report.paid_on
    item.reference = str(report.file_id)
    item.due_date = report.paid_on if is_direct else max(item.due_date, report.paid_on)
    if is_direct == bool(report.paid_store_id):  # Otherwise `mixed_funding` has been raised.
        item.remittance = acquirer_payouts.expectation_of(report)
