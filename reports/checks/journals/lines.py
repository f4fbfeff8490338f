"""The journals that the night's lines must have: results, write-offs and real fees."""

from ledger.kinds import JournalKind as Kind
from ledger.models import Account
from reports.checks.journals.rule import ITS_ID, Rule, transfer, when

CLEARING, RECEIVABLE = Account.ACQUIRER_CLEARING, Account.ACQUIRER_RECEIVABLE
PAYABLE = Account.MERCHANT_PAYABLE

# Each time that a line has been posted, or that a posting has been taken back. One that the bank
# has rejected since is taken back by that later result.
POSTINGS = """
    SELECT journal_id, result_id, 1 AS direction, merchant_id, currency, kind, source_id AS line_of,
        amount, amount_posted, fee_posted, difference_to, status = 'written_off' AS is_write_off
    FROM settlement_line WHERE journal_id IS NOT NULL OR status IN ('settled', 'written_off')
UNION ALL
    SELECT posting.*, line.merchant_id, currency, kind, source_id, amount, was.amount_posted,
        was.fee_posted, was.difference_to, was.status = 'written_off'
    FROM settlement_reopening was JOIN settlement_line line ON line.id = line_id,
    LATERAL (VALUES
        (was.journal_id, was.result_id, 1),
        (reversal_id, coalesce(
            (SELECT id FROM settlement_resultfile WHERE id = cause_id), was.result_id
        ), -1)
    ) AS posting (journal_id, result_id, direction)
"""
SETTLEMENTS = f"""
    SELECT result_id AS source_id, journal_id AS occasion, merchant_id, acquirer_id,
        posting.currency, difference_to, direction,
        sum(sign * amount)::bigint AS sent, sum(sign * amount_posted)::bigint AS posted
    FROM ({POSTINGS}) posting LEFT JOIN settlement_resultfile result ON result.id = result_id,
    LATERAL (SELECT direction * CASE kind WHEN 'sale' THEN 1 ELSE -1 END) AS it (sign)
    WHERE NOT is_write_off GROUP BY 1, 2, 3, 4, 5, 6, 7
"""
SETTLED = {
    RECEIVABLE: "posted",
    CLEARING: "-sent",
    **{
        account: when(f"difference_to = '{account}'", "sent - posted")
        for account in (Account.ROUNDING, PAYABLE, Account.SETTLEMENT_LOSS)
    },
}
# By journal: what the acquirer says that it withheld, and what the captures had estimated.
REAL_FEES = f"""
    SELECT journal_id AS source_id, posting.merchant_id, result.acquirer_id, posting.currency,
        funding, payout, sum(direction * fee_posted)::bigint AS fees,
        sum(direction * coalesce(sale.fee + sale.fee_tax, 0))::bigint AS estimate
    FROM ({POSTINGS}) posting JOIN settlement_resultfile result ON result.id = result_id
    JOIN merchants_merchant store ON store.id = posting.merchant_id
    LEFT JOIN payments_payment sale ON sale.id = line_of
    WHERE fee_posted IS NOT NULL AND NOT is_write_off GROUP BY 1, 2, 3, 4, 5, 6
"""
# In stored format 1, a header's fees fell on the first journal that settled any of its lines.
OTHER_FEES = """
    SELECT first.id, first.merchant_id, result.acquirer_id, result.currency, other_fees
    FROM settlement_resultfile result, LATERAL (
        SELECT journal.id, journal.merchant_id FROM ledger_journal journal
        JOIN ledger_entry entry ON journal_id = journal.id
        WHERE source_id = result.id AND journal.kind = 'result' ORDER BY entry.id LIMIT 1
    ) first JOIN merchants_merchant store ON store.id = first.merchant_id
    WHERE other_fees <> 0 AND funding = 'direct'
        AND NOT EXISTS (SELECT FROM settlement_adjustment WHERE result_id = result.id)
"""
# The refunds that failed with a sale had been given back already, and are no loss to anyone.
WRITE_OFFS = """
    SELECT source_id, journal_id AS occasion, line.merchant_id, acquirer_id, line.currency, funding,
        line.amount, difference_to, refunded,
        (fee + fee_tax) * (funding = 'direct')::int AS fee_not_withheld
    FROM settlement_line line JOIN merchants_merchant store ON store.id = line.merchant_id
    LEFT JOIN payments_payment sale ON sale.id = source_id,
    LATERAL (
        SELECT coalesce(sum(amount), 0)::bigint FROM payments_refund
        WHERE payment_id = sale.id AND written_off_at = sale.written_off_at
    ) AS failed (refunded)
    WHERE line.status = 'written_off'
"""

RULES = [
    Rule(
        kind=Kind.RESULT,
        sources=f"SELECT * FROM ({SETTLEMENTS}) it WHERE direction = 1",
        entries=SETTLED,
        counts_in_deposit="true",
        occasion=ITS_ID,
    ),
    Rule(
        kind=Kind.RESULT_REVERSED,
        sources=f"SELECT * FROM ({SETTLEMENTS}) it WHERE direction = -1",
        entries=SETTLED,
        counts_in_deposit="true",
        occasion=ITS_ID,
    ),
    Rule(
        kind=Kind.FEE_CORRECTION,
        sources=f"""
            SELECT source_id, merchant_id, acquirer_id, currency, fees - estimate AS excess
            FROM ({REAL_FEES}) it WHERE funding = 'direct'
            UNION ALL {OTHER_FEES}
        """,
        entries=transfer("excess", debit=PAYABLE, credit=RECEIVABLE),
        counts_in_deposit="true",
    ),
    Rule(
        kind=Kind.WRITE_OFF,
        sources=WRITE_OFFS,
        entries={
            CLEARING: "-amount",
            Account.SETTLEMENT_LOSS: when("difference_to = 'settlement_loss'", "amount - refunded"),
            PAYABLE: f"""
                CASE difference_to WHEN '{PAYABLE}' THEN amount ELSE refunded END - fee_not_withheld
            """,
            Account.FEES_WITHHELD: "fee_not_withheld",
        },
        counts_in_deposit="funding = 'platform'",
        occasion=ITS_ID,
    ),
]
