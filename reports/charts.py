"""The last two weeks, from the ledger's daily totals. A day is each store's own business day."""

import json
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef, Q

from core.db.sql import execute
from core.money import Money
from ledger.kinds import JournalKind
from ledger.models import Journal
from ledger.totals import TOTALS
from merchants.business_days import DAY, business_date, closes_at
from merchants.models import Merchant
from payments.queries import by_closing_time
from reports.tables.trade import CAPTURE_FAILED

DAYS = 14

SALES = f"""
    SELECT currency, book_date, sum(amount)::bigint FROM (
        SELECT merchant_id, currency, book_date, amount FROM {TOTALS} total
        WHERE (kind, account) = ('capture', 'acquirer_clearing')
    UNION ALL
        SELECT merchant_id, currency, business_date, -amount_captured FROM payments_payment sale
        WHERE state IN ('written_off', 'refunded') AND created_at >= %(start)s::date - 35
            AND {CAPTURE_FAILED}
    ) sold
    WHERE book_date BETWEEN %(start)s AND %(end)s
        AND (%(stores)s::text[] IS NULL OR merchant_id = ANY (%(stores)s))
    GROUP BY 1, 2 HAVING sum(amount) > 0 ORDER BY 1
"""
APPROVALS = f"""
    SELECT day, sum(approved)::bigint, sum(declined)::bigint FROM (
        SELECT book_date, entries, 0 FROM {TOTALS} total
        WHERE (kind, account) = ('hold', 'customer_hold') AND book_date >= %(start)s
    UNION ALL
        SELECT %(start)s::date + width_bucket(created_at, closings) - 1, 0, 1
        FROM payments_payment JOIN (
            SELECT unnest(ids), closings
            FROM jsonb_to_recordset(%(groups)s::jsonb) AS each (ids text[], closings timestamptz[])
        ) AS store (merchant_id, closings) USING (merchant_id)
        WHERE state = 'failed' AND created_at >= %(start)s::date - 2
    ) AS tap (day, approved, declined) WHERE day BETWEEN %(start)s AND %(end)s GROUP BY day
"""


class Bar(NamedTuple):
    day: date
    label: str
    percent: int


class Chart(NamedTuple):
    title: str
    summary: str
    bars: list[Bar]
    currency: str = ""


def latest_day(now: datetime) -> date:
    """The business day of whichever store is furthest ahead."""
    groups = by_closing_time(Merchant.objects.all())
    return max((business_date(store, now) for store, _ in groups), default=now.date())


def sales(today: date, stores: list[str] | None = None) -> list[Chart]:
    """One for each currency."""
    sold: dict[str, dict[date, int]] = defaultdict(dict)
    for currency, day, amount in execute(SALES, _span(today) | {"stores": stores}):
        sold[currency][day] = amount
    return [_money_chart(currency, amounts, today) for currency, amounts in sold.items()]


def approval_rate(today: date) -> Chart:
    groups = [
        {
            "ids": ids,
            "closings": [closes_at(store, day - DAY) for day in (*_days(today), today + DAY)],
        }
        for store, ids in by_closing_time(Merchant.objects.all())
    ]
    rows = execute(APPROVALS, _span(today) | {"groups": json.dumps(groups, default=str)})
    taps = {day: (yes, no) for day, yes, no in rows}

    def rate(approved: int = 0, declined: int = 0) -> int:
        return 100 * approved // max(1, approved + declined)

    bars = [
        Bar(day, f"{rate(*taps.get(day, ()))}%", rate(*taps.get(day, ()))) for day in _days(today)
    ]
    return Chart("Approval rate", f"{rate(*map(sum, zip(*taps.values(), strict=True)))}%", bars)


def sold_on(day: date) -> Q:
    """The payments behind one bar. The bounds let an index find them, whatever the zone."""
    midnight, slack = datetime.combine(day, time(), UTC), timedelta(days=2)
    longest_hold = Merchant.objects.aggregate(life=Max("hold_life"))["life"] or timedelta()
    tapped = (midnight - slack - longest_hold, midnight + slack)
    return Q(business_date=day, created_at__range=tapped) & capture_stands()


def capture_stands() -> Q:
    """Leaves out the sales whose capture has failed, as the day report does."""
    failure = Journal.objects.filter(source_id=OuterRef("pk"), kind=JournalKind.CAPTURE_FAILED)
    return Q(written_off_at=None) | Q(~Exists(failure.filter(reversed_by=None)))


def day_of(text: str | None) -> date | None:
    """The day that a bar's link names."""
    try:
        day = date.fromisoformat(text or "")
    except ValueError:
        return None
    return day if 2000 <= day.year < 3000 else None


def _money_chart(currency: str, amounts: dict[date, int], today: date) -> Chart:
    highest = max(amounts.values())
    days = ((day, amounts.get(day, 0)) for day in _days(today))
    bars = [Bar(day, str(Money(amount, currency)), 100 * amount // highest) for day, amount in days]
    return Chart(
        f"Sales in {currency}", str(Money(sum(amounts.values()), currency)), bars, currency
    )


def _span(today: date) -> dict[str, object]:
    return {"start": _days(today)[0], "end": today}


def _days(today: date) -> list[date]:
    return [today - timedelta(days=ago) for ago in reversed(range(DAYS))]
