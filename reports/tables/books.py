"""The ledger: a store's statement, the trial balance and the journal."""

from ledger.totals import TOTALS
from reports.tables import OF_STORE, Report

# What the store is owed is a credit in the books, and positive here. A capture is shown as its sale
# and its fees, which are the other side of the store's own leg. So is a capture that failed.
STATEMENT = Report(
    title="Statement",
    money=("amount",),
    sql=f"""
        WITH movement AS (
            SELECT merchant_id, currency, book_date < %(start)s AS is_earlier,
                CASE account WHEN 'merchant_reserve' THEN 'reserve' ELSE 'balance' END AS section,
                CASE WHEN NOT is_capture THEN kind
                    WHEN (kind, account) = ('capture', 'acquirer_clearing') THEN 'sales'
                    WHEN account = 'acquirer_clearing' THEN kind
                    WHEN account = 'tax_payable' THEN 'tax' ELSE 'fees'
                END AS line,
                CASE WHEN is_capture THEN amount ELSE -amount END AS amount
            FROM {TOTALS} total,
            LATERAL (SELECT kind IN ('capture', 'capture_failed')) AS it (is_capture)
            WHERE {OF_STORE.format("total")} AND book_date <= %(end)s AND CASE
                WHEN is_capture THEN account IN
                    ('acquirer_clearing', 'fee_revenue', 'fees_withheld', 'tax_payable')
                ELSE account IN ('merchant_payable', 'merchant_reserve')
            END
        )
        SELECT merchant_id, section, place.line, currency, sum(place.amount) AS amount
        FROM movement, LATERAL (VALUES
            (1, 'opening', amount * is_earlier::int),
            (CASE line WHEN 'sales' THEN 2 ELSE 3 END, CASE WHEN NOT is_earlier THEN line END,
                amount),
            (4, 'closing', amount)
        ) AS place (position, line, amount)
        WHERE place.line IS NOT NULL
        GROUP BY merchant_id, section, position, place.line, currency
        ORDER BY merchant_id, section, position, place.line
    """,
)

TRIAL_BALANCE = Report(
    title="Trial balance",
    money=("debit", "credit"),
    is_for_stores=False,
    sql=f"""
        SELECT currency, coalesce(account, 'total') AS account,
            sum(greatest(balance, 0)) AS debit, sum(greatest(-balance, 0)) AS credit
        FROM (
            SELECT currency, account, sum(amount) AS balance FROM {TOTALS} total
            WHERE {OF_STORE.format("total")} AND book_date <= %(end)s GROUP BY 1, 2
        ) account
        GROUP BY currency, ROLLUP (account.account) ORDER BY currency, account.account
    """,
)

JOURNAL = Report(
    title="Journal",
    money=("debit", "credit"),
    is_for_stores=False,
    sql=f"""
        SELECT book_date, journal.id AS journal_id, kind, source_id, journal.merchant_id,
            acquirer_id,
            occurred_at, posted_at, account, currency, greatest(amount, 0) AS debit,
            greatest(-amount, 0) AS credit
        FROM ledger_journal journal JOIN ledger_entry entry ON entry.journal_id = journal.id
        WHERE {OF_STORE.format("journal")} AND book_date BETWEEN %(start)s AND %(end)s
        ORDER BY book_date, journal.id, entry.id
    """,
)

CORRECTIONS = Report(
    title="Corrections",
    money=("amount",),
    is_for_stores=False,
    sql=f"""
        SELECT it.id AS correction_id, kind, state, merchant_id, payment_id, summary, reason,
            debit, credit, currency, amount, proposer.username AS proposed_by, proposed_at,
            decider.username AS decided_by, decided_at
        FROM corrections_correction it
        JOIN merchants_user proposer ON proposer.id = proposed_by_id
        LEFT JOIN merchants_user decider ON decider.id = decided_by_id
        WHERE {OF_STORE.format("it")}
            AND coalesce(decided_at, proposed_at)::date BETWEEN %(start)s AND %(end)s
        ORDER BY it.id
    """,
)
