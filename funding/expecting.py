"""Notes what should appear on which bank statement. Each function requires funding's lock."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from django.db.models import Sum

from funding.models import Deposit, DepositItem, Expectation, Payout
from ledger.kinds import JournalKind
from merchants.business_days import business_date
from settlement import payees

Kind = Expectation.Kind
OF_LINES = (JournalKind.RESULT, JournalKind.RESULT_REVERSED, JournalKind.FEE_CORRECTION)


def direct_deposit(deposit: Deposit) -> None:
    """An acquirer pays what it has posted without waiting for Till or its staff. So lines that it
    posted in time for an earlier funding day, which they missed, are expected on that day."""
    items = _items_behind(deposit)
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
        assert item.deposit
        by_day[item.due_date if is_paid_earlier else item.deposit.funding_date].append(item)
    amounts = Counter({day: sum(item.net for item in own) for day, own in by_day.items()})
    sold = {
        day: max(0, sum(item.sales_paid for item in own if item.deposit_id == deposit.id))
        for day, own in by_day.items()
    }
    if deposit.reserve_held:
        amounts.subtract(payees.split(-deposit.reserve_held, sold))
    for day, amount in _with_debts_carried(deposit, amounts):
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


def _items_behind(deposit: Deposit) -> list[DepositItem]:
    """Its items, with those of each negative deposit in place of the debt that it carried."""
    items, unread = [], [deposit.id]
    while unread:
        own = DepositItem.objects.filter(deposit__in=unread).select_related("journal", "deposit")
        items += [item for item in own if item.brought_forward >= 0]
        unread = [item.source_id for item in own if item.brought_forward < 0]
    return items


def _with_debts_carried(deposit: Deposit, amounts: Counter[date]) -> Iterator[tuple[date, int]]:
    """The acquirer sets an earlier day's debt against what it paid on that day, and carries the
    rest to the next."""
    movements = Expectation.objects.filter(
        kind=Kind.DEPOSIT,
        store=deposit.merchant_id,
        acquirer=deposit.acquirer_id,
        expected_on__in=list(amounts),
    )
    paid = dict(movements.values_list("expected_on").annotate(Sum("amount")))
    debt = 0
    for day in sorted(amounts.keys() - {deposit.funding_date}):
        owed = amounts[day] + debt
        debt = min(0, owed + max(0, paid.get(day, 0)))
        yield day, owed - debt
    yield deposit.funding_date, amounts[deposit.funding_date] + debt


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
