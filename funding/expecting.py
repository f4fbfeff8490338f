"""Notes what should appear on which bank statement. Each function requires funding's lock."""

from collections import Counter, defaultdict
from datetime import date

from funding.models import Deposit, DepositItem, Expectation, Payout
from ledger.kinds import JournalKind
from merchants.business_days import business_date
from settlement import payees

Kind = Expectation.Kind
OF_LINES = (JournalKind.RESULT, JournalKind.RESULT_REVERSED, JournalKind.FEE_CORRECTION)


def direct_deposit(deposit: Deposit) -> None:
    """An acquirer pays what it has posted without waiting for Till or its staff. So lines that it
    posted in time for an earlier funding day, which they missed, are expected on that day."""
    items = list(deposit.items.select_related("journal"))
    missed_days = {
        item.due_date
        for item in items
        if item.journal
        and item.journal.kind == JournalKind.RESULT
        and business_date(deposit.merchant, item.journal.occurred_at) <= item.due_date
    }
    by_day: dict[date, list[DepositItem]] = defaultdict(list)
    for item in items:
        is_of_lines = item.journal and item.journal.kind in OF_LINES
        is_paid_earlier = is_of_lines and item.due_date in missed_days
        by_day[item.due_date if is_paid_earlier else deposit.funding_date].append(item)
    amounts = Counter({day: sum(item.net for item in own) for day, own in by_day.items()})
    sold = {day: max(0, sum(item.sales for item in own)) for day, own in by_day.items()}
    if deposit.reserve_held:
        amounts.subtract(payees.split(-deposit.reserve_held, sold))
    for day, amount in sorted(amounts.items()):
        if amount:
            Expectation.objects.create(
                kind=Kind.DEPOSIT,
                store_id=deposit.merchant_id,
                acquirer_id=deposit.acquirer_id,
                deposit=deposit,
                reference=deposit.id,
                groups=sorted({item.reference for item in by_day[day]} - {""}),
                expected_on=day,
                currency=deposit.currency,
                amount=amount,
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
