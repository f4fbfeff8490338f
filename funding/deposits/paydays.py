"""On which days an acquirer that takes files pays a direct store, and how much.

It pays what it has posted without waiting for Till or its staff, so a line that they decide late
belongs to a day that has passed. It never debits the store, but carries a negative day to the next.
A late line can therefore change what it paid on each day since. This module only reads.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from django.db.models import Max, QuerySet, Sum

from funding.models import Deposit, DepositItem, Expectation
from ledger.kinds import JournalKind
from merchants.business_days import business_date
from settlement.queries import split_among_stores

POSTINGS = (JournalKind.RESULT, JournalKind.ACQUIRER_FEE)
OF_LINES = (*POSTINGS, JournalKind.RESULT_REVERSED, JournalKind.FEE_CORRECTION)


@dataclass(frozen=True, kw_only=True)
class Payday:
    day: date
    amount: int
    """What the acquirer pays on that day, beyond what is expected already."""
    references: list[str]


def of_new_deposit(deposit: Deposit, items: QuerySet[DepositItem]) -> list[Payday]:
    """For a deposit that is about to be saved with these items. They come to more than its net by
    whatever debt the acquirer still carries."""
    payer = {"merchant": deposit.merchant_id, "acquirer": deposit.acquirer_id}
    earlier = Deposit.objects.filter(**payer).exclude(items__remittance__isnull=False)
    # A deposit that was carried has expected nothing yet, even for a day that has passed.
    last = earlier.exclude(state=Deposit.State.CARRIED).aggregate(day=Max("funding_date"))["day"]
    carried = earlier.filter(funding_date__gt=last or date.min)
    not_yet_expected, _ = _by_day(deposit, items, carried)
    first = min(not_yet_expected)
    owed, references = _by_day(deposit, items, earlier.filter(funding_date__gte=first))
    movements = Expectation.objects.filter(
        kind=Expectation.Kind.DEPOSIT,
        store=deposit.merchant_id,
        acquirer=deposit.acquirer_id,
        expected_on__gte=first,
    )
    expected = Counter(dict(movements.values_list("expected_on").annotate(Sum("amount"))))

    days = sorted(day for day in owed.keys() | expected.keys() if day >= first)
    # The net is all that is owed and not yet expected. What these days leave of it is older debt.
    balance = deposit.net - sum(owed[day] - expected[day] for day in days)
    paydays = []
    for day in days:
        balance += owed[day]
        paid = max(0, balance)
        balance -= paid
        if amount := paid - expected[day]:
            paydays.append(Payday(day=day, amount=amount, references=sorted(references[day])))
    return paydays


def _by_day(
    new: Deposit, new_items: QuerySet[DepositItem], earlier: QuerySet[Deposit]
) -> tuple[Counter[date], dict[date, set[str]]]:
    """What each day adds to the store's balance at the acquirer, and the acquirer's references."""
    owed, references = Counter[date](), defaultdict[date, set[str]](set)
    deposits = [(new, new_items), *((each, each.items.all()) for each in earlier)]
    for deposit, items in deposits:
        own = list(items.filter(brought_forward=0).select_related("journal"))
        days_paid = {item.due_date for item in own if _was_posted_in_time(item, deposit)}
        # A reversal has its journal's source, so in one deposit the two cancel out on one day.
        passed_on = {item.journal.source_id for item in own if item.journal and _passes_on(item)}
        sold = Counter[date]()
        for item in own:
            is_of_lines = item.journal and item.journal.kind in OF_LINES
            is_passed_on = item.journal and item.journal.source_id in passed_on
            is_paid_earlier = is_passed_on or (is_of_lines and item.due_date in days_paid)
            day = item.due_date if is_paid_earlier else deposit.funding_date
            owed[day] += item.net
            sold[day] += item.sales_paid
            references[day] |= {item.reference} - {""}
        # The deposit's reserve is spread over the days that have sales.
        weights = {day: sold[day] for day in sorted(sold) if sold[day] > 0}
        owed.subtract(
            split_among_stores(-deposit.reserve_held, weights or {deposit.funding_date: 1})
        )
    return owed, references


def _passes_on(item: DepositItem) -> bool:
    """It is a manual journal's, for a posting that the acquirer pays on the item's due date."""
    return bool(item.journal and item.journal.kind == JournalKind.MANUAL and item.reference)


def _was_posted_in_time(item: DepositItem, deposit: Deposit) -> bool:
    return (
        item.journal is not None
        and item.journal.kind in POSTINGS
        and business_date(deposit.merchant, item.journal.occurred_at) <= item.due_date
    )
