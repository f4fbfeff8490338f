"""What an acquirer that takes files owes the operator. Each function requires funding's lock."""

from datetime import date, datetime

from django.db.models import Q

from acquirers.models import Acquirer
from core.db.sql import execute
from core.money import share
from disputes.models import Dispute
from funding.calendars import bank_day
from funding.models import DepositItem, Expectation
from funding.reconciliation import void_movements
from ledger.kinds import JournalKind
from ledger.models import Journal
from payments.models import Payment, Refund
from settlement.models import Adjustment, Channel, Part, Reopening, ResultFile
from settlement.queries import lines_in_journal

LINES = lines_in_journal("%(journal)s")


def acquirers_reference(journal: Journal) -> tuple[str, date]:
    """What the acquirer knows this money by, its batch or its case, and the day of that."""
    if journal.kind in (JournalKind.CHARGEBACK, JournalKind.CHARGEBACK_FEE):
        return Dispute.objects.get(pk=journal.source_id).case, journal.book_date
    if journal.kind == JournalKind.REFUND_RETURNED:
        return str(Refund.objects.get(pk=journal.source_id).provider_ref), journal.book_date
    if journal.kind == JournalKind.CAPTURE_RETURNED:
        return str(Payment.objects.get(pk=journal.source_id).provider_ref), journal.book_date
    if row := Adjustment.objects.filter(pk=journal.source_id).first():  # A header's fees.
        return row.reference, journal.book_date
    # The bank pays with the file that it answered, even if the line was sent again in another.
    answered = ResultFile.objects.filter(pk=journal.source_id).values_list("part", flat=True)
    if not (part_id := answered.first()):
        [(part_id,)] = execute(f"SELECT part_id FROM {LINES} line LIMIT 1", {"journal": journal.id})
    part = Part.objects.select_related("batch").get(pk=part_id)
    batch = part.batch
    if part.path is None:  # It settles by itself, so the batch has the bank's own name.
        return ResultFile.objects.get(pk=journal.source_id).file_id or batch.id, batch.business_date
    return batch.id, batch.business_date


def real_fees(journal: Journal) -> int | None:
    """What the acquirer says that it withheld on this journal's lines, if it says."""
    query = f"SELECT sum(direction * fee_posted)::bigint FROM {LINES} line"
    [(fees,)] = execute(query, {"journal": journal.id})
    return None if fees is None else int(fees)


def expect(
    journal: Journal, item: DepositItem, posted: int, day: date, *, now: datetime
) -> Expectation:
    """Add a platform store's share to what the acquirer owes the operator under one reference."""
    reference, currency = item.reference, item.currency
    channel = Channel.of(Acquirer.objects.get(pk=journal.acquirer_id))
    key = {
        "kind": Expectation.Kind.REMITTANCE,
        "acquirer_id": journal.acquirer_id,
        "reference": reference,
        "currency": currency,
    }
    report = ResultFile.objects.filter(pk=journal.source_id).first()
    earlier = Expectation.objects.filter(**key)
    usual_day = bank_day(currency, "", day, after=channel.pays_after_days)
    # News that comes once a movement is due cannot be part of it, and is paid apart.
    heard_on = journal.occurred_at.date()
    is_in_time = Q(expected_on__gt=heard_on) | Q(deposititem__journal__occurred_at__date=heard_on)
    if earlier.exists():
        usual_day = max(usual_day, bank_day(currency, "", heard_on))
    unmet = earlier.unmet()
    # A refund comes back in one movement, however late Till hears of a part of it. And staff put
    # right what the acquirer has already posted, however late they do so.
    is_by_staff = journal.kind in (JournalKind.MANUAL, JournalKind.REVERSAL)
    is_never_apart = is_by_staff or journal.kind == JournalKind.REFUND_RETURNED
    joinable = unmet if is_never_apart else unmet.filter(is_in_time)
    expected = (
        unmet.filter(deposititem__journal__in=_reversals_made_good(journal)).last()
        or joinable.first()
        or Expectation(**key, amount=0, expected_on=(report and report.paid_on) or usual_day)
    )
    gross = expected.amount + expected.fee + posted
    if report and (fees := real_fees(journal)) is not None:
        # Stored format 1 kept no adjustment for the header's fees, and expected them here.
        are_expected_elsewhere = earlier.exists() or report.adjustments.exists()
        expected.fee += fees + (0 if are_expected_elsewhere else report.other_fees)
    elif report:
        header_fees = expected.report.other_fees if expected.report else 0
        expected.fee = share(max(0, gross + header_fees), channel.fee_basis_points)
    elif is_by_staff:
        rate = channel.fee_basis_points
        expected.fee += share(max(0, gross), rate) - share(max(0, gross - posted), rate)
    expected.amount = gross - expected.fee
    _save(expected, now)
    return expected


def expect_header_fees(*, now: datetime) -> None:
    """Where the operator bears them, it is paid that much less for the batch, or is debited."""
    reports = ResultFile.objects.filter(
        payout=None, paid_store=None, adjustments__status=Adjustment.Status.POSTED, expectation=None
    )
    for report in reports.exclude(other_fees=0).order_by("pk"):
        assert report.closed_at
        key = {
            "kind": Expectation.Kind.REMITTANCE,
            "acquirer_id": report.acquirer_id,
            "reference": report.file_id,
            "currency": report.currency,
        }
        wait = Channel.of(report.acquirer).pays_after_days
        usual_day = bank_day(str(report.currency), "", report.closed_at.date(), after=wait)
        of_its_lines = Expectation.objects.unmet().filter(
            **key, report=None, deposititem__journal__source_id=report.id
        )
        expected = of_its_lines.first() or Expectation(
            **key, amount=0, expected_on=report.paid_on or usual_day
        )
        expected.report = report
        expected.amount -= report.other_fees
        _save(expected, now)


def _save(expected: Expectation, now: datetime) -> None:
    expected.save()
    if not expected.amount:
        void_movements.resolve_missing([expected.id], now=now)


def _reversals_made_good(journal: Journal) -> list[str]:
    """Staff took this journal's line back, and it now settles by the same result. The acquirer
    knows of neither step, so the two belong in one movement, where they cancel out."""
    its_line = Q(line__journal_id=journal.id) | Q(line__reopenings__journal_id=journal.id)
    reopenings = Reopening.objects.filter(its_line, result_id=journal.source_id)
    return list(reopenings.values_list("reversal_id", flat=True))
