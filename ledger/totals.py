"""Daily totals, which keep balances quick. They come from the entries, and can be rebuilt."""

from django.db import OperationalError, transaction

from core.db.locks import Lock
from core.db.sql import execute
from ledger.models import DayTotal, TotalsMark

ENTRIES_PER_ROUND = 200_000

_GROUPED = """
    SELECT entry.merchant_id, book_date, currency, account, kind, sum(amount)::bigint AS amount,
        count(*) AS entries
    FROM ledger_entry entry JOIN ledger_journal journal ON journal.id = journal_id
    WHERE {} GROUP BY 1, 2, 3, 4, 5
"""
MARK = "(SELECT coalesce(max(last_entry_id), 0) FROM ledger_totalsmark)"
ROLLED_UP = _GROUPED.format(f"entry.id <= {MARK}")
# Every entry, exactly once, as of one moment: the totals, and the entries that came after them.
TOTALS = f"""(
    SELECT merchant_id, book_date, currency, account, kind, amount, entries FROM ledger_daytotal
    UNION ALL {_GROUPED.format(f"entry.id > {MARK} AND entry.id <= 9223372036854775807")}
)"""


def roll_up() -> None:
    """Opens transactions."""
    try:
        with transaction.atomic(durable=True):
            # Entries commit out of order. With writers shut out for an instant, none is in flight.
            execute("SET LOCAL lock_timeout = '20ms'; SELECT pause_ledger_writers()")
            [(newest,)] = execute("SELECT coalesce(max(id), 0) FROM ledger_entry")
    except OperationalError:
        return  # No tap waits longer for this. The next round will do.
    while _roll_some(newest):
        pass


def rebuild() -> None:
    with transaction.atomic(durable=True):
        Lock.DAY_TOTALS.take()
        DayTotal.objects.all().delete()
        TotalsMark.objects.all().delete()
    roll_up()


def _roll_some(newest: int) -> bool:
    with transaction.atomic(durable=True):
        Lock.DAY_TOTALS.take()
        mark = TotalsMark.objects.first() or TotalsMark()
        after, mark.last_entry_id = (
            mark.last_entry_id,
            min(newest, mark.last_entry_id + ENTRIES_PER_ROUND),
        )
        if mark.last_entry_id <= after:
            return False
        execute(
            f"""
            INSERT INTO ledger_daytotal AS total (merchant_id, book_date, currency, account, kind,
                amount, entries)
            {_GROUPED.format("entry.id > %s AND entry.id <= %s")}
            ON CONFLICT (merchant_id, book_date, currency, account, kind)
            DO UPDATE SET amount = total.amount + excluded.amount,
                entries = total.entries + excluded.entries
            """,
            [after, mark.last_entry_id],
        )
        mark.save()
        return True
