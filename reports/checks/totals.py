"""Daily totals, monthly statements and locked months."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from core.db.sql import execute
from ledger.periods import month_end
from ledger.totals import ROLLED_UP
from reports.checks import Check, query
from reports.tables import Scope, books

TOTALS_AGREE = f"""
    SELECT concat_ws(' ', merchant_id, book_date, account) FROM (
        SELECT merchant_id, book_date, currency, account, kind, -amount AS amount,
            -entries AS entries
            FROM ledger_daytotal
        UNION ALL {ROLLED_UP}
    ) both_ways GROUP BY merchant_id, book_date, currency, account, kind
    HAVING (sum(amount), sum(entries)) <> (0, 0)
"""

LOCKS_HOLD = """
    SELECT journal.id FROM ledger_journal journal JOIN ledger_periodlock lock
    ON book_date <= through AND journal.posted_at > lock.posted_at
"""

OWED_BY_MONTH = """
    SELECT entry.merchant_id, date_trunc('month', book_date)::date,
        CASE account WHEN 'merchant_reserve' THEN 'reserve' ELSE 'balance' END, -sum(amount)
    FROM ledger_entry entry JOIN ledger_journal journal ON journal.id = journal_id
    WHERE account IN ('merchant_payable', 'merchant_reserve') GROUP BY 1, 2, 3
"""


def wrong_statements() -> Iterator[str]:
    """Each month's statements, as the report gives them, against the entries themselves."""
    moved = execute(OWED_BY_MONTH)
    owed = Counter[tuple[str, str]]()
    for month in sorted({month for _, month, _, _ in moved}):
        opening = owed.copy()
        owed.update(
            {(store, section): amount for store, at, section, amount in moved if at == month}
        )
        stated = _statements(month)
        for key in owed.keys() | stated.keys():
            lines = stated[key]
            ends = (lines.pop("opening", 0), lines.pop("closing", 0))
            if ends != (opening[key], owed[key]) or ends[0] + lines.total() != ends[1]:
                yield f"{key[0]} in {month:%Y-%m}"


def _statements(month: date) -> dict[tuple[str, str], Counter[str]]:
    scope = Scope(store=None, start=month, end=month_end(month), todays="{}")
    stated: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for store, section, line, _, amount in execute(books.STATEMENT.sql, vars(scope)):
        stated[store, section][line] = amount
    return stated


CHECKS = [
    Check("totals_match_entries", "The daily totals agree with the entries.", query(TOTALS_AGREE)),
    Check(
        "statements_match_ledger",
        "Every monthly statement agrees with the ledger.",
        wrong_statements,
    ),
    Check(
        "locked_months_untouched",
        "Nothing was posted to a month after its lock.",
        query(LOCKS_HOLD),
    ),
]
