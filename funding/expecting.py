"""Notes what should appear on which bank statement. Each function requires funding's lock."""

from datetime import date

from django.db.models import Sum

from acquirers.models import Acquirer
from core.money import share
from disputes.models import Dispute
from funding.calendars import bank_day
from funding.models import Deposit, DepositItem, Expectation, Payout
from ledger.kinds import JournalKind
from ledger.models import Journal
from payments.models import Payment, Refund
from settlement.models import Channel, Line, ResultFile

Kind = Expectation.Kind


def acquirers_reference(journal: Journal) -> tuple[str, date]:
    """What the acquirer knows this money by, its batch or its case, and the day of that."""
    if journal.kind in (JournalKind.CHARGEBACK, JournalKind.CHARGEBACK_FEE):
        return Dispute.objects.get(pk=journal.source_id).case, journal.book_date
    if journal.kind == JournalKind.REFUND_RETURNED:
        return str(Refund.objects.get(pk=journal.source_id).provider_ref), journal.book_date
    if journal.kind == JournalKind.CAPTURE_RETURNED:
        return str(Payment.objects.get(pk=journal.source_id).provider_ref), journal.book_date
    line = Line.objects.filter(journal_id=journal.id).select_related("part__batch")[0]
    batch = line.part.batch
    if line.part.path is None:  # It settles by itself, so the batch has the bank's own name.
        return ResultFile.objects.get(pk=line.result_id).file_id or batch.id, batch.business_date
    return batch.id, batch.business_date


def real_fees(journal: Journal) -> int | None:
    """What the acquirer says that it withheld on this journal's lines, if it says."""
    lines = Line.objects.filter(journal_id=journal.id)
    fees: int | None = lines.aggregate(fees=Sum("fee_posted"))["fees"]
    return fees


def remittance(journal: Journal, item: DepositItem, posted: int, day: date) -> Expectation:
    """Add a platform store's share to what the acquirer owes the operator under one reference."""
    reference, currency = item.reference, item.currency
    channel = Channel.of(Acquirer.objects.get(pk=journal.acquirer_id))
    key = {
        "kind": Kind.REMITTANCE,
        "acquirer_id": journal.acquirer_id,
        "reference": reference,
        "currency": currency,
    }
    report = ResultFile.objects.filter(pk=journal.source_id).first()
    earlier = Expectation.objects.filter(**key)
    usual_day = bank_day(currency, "", day, after=channel.pays_after_days)
    expected = earlier.filter(entry=None).first() or Expectation(
        **key, amount=0, expected_on=(report and report.paid_on) or usual_day
    )
    gross = expected.amount + expected.fee + posted
    if report and (fees := real_fees(journal)) is not None:
        expected.fee += fees + (0 if earlier.exists() else report.other_fees)
    elif report:
        expected.fee = share(max(0, gross), channel.fee_basis_points)
    expected.amount = gross - expected.fee
    expected.save()
    return expected


def direct_deposit(deposit: Deposit) -> None:
    Expectation.objects.create(
        kind=Kind.DEPOSIT,
        store_id=deposit.merchant_id,
        acquirer_id=deposit.acquirer_id,
        deposit=deposit,
        reference=deposit.id,
        groups=sorted(set(deposit.items.exclude(reference="").values_list("reference", flat=True))),
        expected_on=deposit.funding_date,
        currency=deposit.currency,
        amount=deposit.amount,
    )


def payout(sent: Payout, *, returned_on: date | None = None) -> None:
    deposit = sent.deposit
    Expectation.objects.create(
        kind=Kind.RETURN if returned_on else Kind.PAYOUT,
        deposit=deposit,
        reference=sent.reference,
        groups=[sent.file_id],
        expected_on=returned_on or sent.file.effective_date,
        currency=deposit.currency,
        amount=deposit.amount if returned_on else -deposit.amount,
    )
