"""The journals that a payout report's other rows must have."""

from ledger.kinds import JournalKind as Kind
from ledger.models import Account
from reports.checks.journals.lines import REAL_FEES
from reports.checks.journals.rule import SECOND_PART_OF_KEY, Rule, transfer, when

CLEARING, RECEIVABLE = Account.ACQUIRER_CLEARING, Account.ACQUIRER_RECEIVABLE
PAYABLE = Account.MERCHANT_PAYABLE
IS_A_STORES, IS_THE_OPERATORS = "merchant_id IS NOT NULL", "merchant_id IS NULL"

ROWS = """
    SELECT it.*, it.id AS source_id, report.acquirer_id, paid_store_id, sale.merchant_id, funding,
        captured_at IS NOT NULL OR funding = 'direct' AS deposits_follow_payouts,
        it.fee * ((it.kind = 'chargeback' OR it.payment_id IS NOT NULL) AND EXISTS (
            SELECT FROM merchants_merchant WHERE id = booked_to_id AND funding = 'platform'
        ))::int AS booked_operators_fee
    FROM settlement_adjustment it JOIN settlement_resultfile report ON report.id = result_id
    LEFT JOIN payments_payment sale ON sale.id = payment_id
    LEFT JOIN merchants_merchant store ON store.id = sale.merchant_id
"""


def _shared(kind: Kind, amount: str) -> str:
    """A fee or a reserve on no sale, as it adds to the receivable. The direct stores that a payout
    pays split it by their sales at the time, so each share is taken as posted, and the shares must
    make up the whole. Whatever is left falls on the payout's own store, or on the operator."""
    return f"""
        SELECT source_id, share.merchant_id, acquirer_id, currency, share.amount
        FROM ({ROWS}) it, LATERAL (
            WITH posted AS (
                SELECT journal.merchant_id, amount FROM ledger_journal journal
                JOIN ledger_entry ON journal_id = journal.id AND account = '{RECEIVABLE}'
                JOIN merchants_merchant store ON store.id = journal.merchant_id
                WHERE (journal.source_id, journal.kind) = (it.id, '{kind}')
                    AND it.paid_store_id IS NOT NULL
                    AND (store.funding, store.currency) = ('direct', it.currency)
            )
            SELECT * FROM posted
            UNION ALL SELECT paid_store_id, {amount} - coalesce(sum(amount), 0)::bigint FROM posted
        ) share
        WHERE status = 'posted' AND payment_id IS NULL
    """


RULES = [
    Rule(
        kind=Kind.ADJUSTMENT_CLEARED,
        sources=f"""
            {ROWS}
            WHERE it.status = 'posted' AND earlier_journal_id IS NULL AND it.kind <> 'reserve'
        """,
        entries=transfer("amount", debit=RECEIVABLE, credit=CLEARING),
        counts_in_deposit="deposits_follow_payouts",
    ),
    Rule(
        kind=Kind.ACQUIRER_FEE,
        sources=f"""
            {_shared(Kind.ACQUIRER_FEE, "-it.fee")}
        UNION ALL
            SELECT source_id, CASE funding WHEN 'direct' THEN merchant_id END, acquirer_id,
                currency, -fee
            FROM ({ROWS}) it WHERE status = 'posted' AND payment_id IS NOT NULL
        UNION ALL
            SELECT source_id, NULL, acquirer_id, currency, -booked_operators_fee FROM ({ROWS}) it
            WHERE status = 'booked'
        UNION ALL
            SELECT source_id, NULL, acquirer_id, currency, -fees FROM ({REAL_FEES}) it
            WHERE funding = 'platform' AND payout IS NOT NULL
        """,
        entries={
            RECEIVABLE: "amount",
            PAYABLE: when(IS_A_STORES, "-amount"),
            Account.ACQUIRER_FEES: when(IS_THE_OPERATORS, "-amount"),
        },
        counts_in_deposit=IS_A_STORES,
    ),
    Rule(
        kind=Kind.ACQUIRER_RESERVE,
        sources=_shared(Kind.ACQUIRER_RESERVE, when("it.kind = 'reserve'", "it.amount")),
        entries={
            **transfer("amount", debit=RECEIVABLE, credit=Account.ACQUIRER_RESERVE),
            **transfer(when(IS_A_STORES, "amount"), debit=Account.MERCHANT_RESERVE, credit=PAYABLE),
        },
        counts_in_deposit=IS_A_STORES,
    ),
    Rule(
        kind=Kind.ADJUSTMENT_BOOKED,
        # Others' money in a direct store's bank account is not in the books.
        sources=f"""
            SELECT source_id, booked_to_id AS merchant_id, acquirer_id, currency,
                amount - fee + booked_operators_fee AS net
            FROM ({ROWS}) it
            WHERE status = 'booked' AND (booked_to_id IS NOT NULL OR paid_store_id IS NULL)
        """,
        entries={
            RECEIVABLE: "net",
            PAYABLE: when(IS_A_STORES, "-net"),
            Account.UNALLOCATED: when(IS_THE_OPERATORS, "-net"),
        },
        counts_in_deposit=IS_A_STORES,
    ),
    Rule(
        kind=Kind.ADJUSTMENT_WAIVED,
        sources="""
            SELECT payment_id AS source_id, cause_id AS occasion, merchant_id, acquirer_id,
                sale.currency, waived.amount,
                captured_at IS NULL AND funding = 'platform' AS is_news
            FROM (
                SELECT payment_id, id, amount FROM settlement_adjustment
                WHERE explained_at IS NOT NULL
            UNION ALL
                SELECT coalesce(payment_id, source_id), source_id,
                    (amount_posted - line.amount) * CASE kind WHEN 'sale' THEN 1 ELSE -1 END
                FROM settlement_line line LEFT JOIN payments_refund refund ON refund.id = source_id
                WHERE status = 'returned' AND awaits_report
            UNION ALL
                SELECT subject_id, exception_id, amount
                FROM settlement_waiver waiver
                JOIN worklist_workexception raised ON raised.id = exception_id
                WHERE resolved_at IS NOT NULL AND NOT EXISTS (
                    SELECT FROM corrections_correction
                    WHERE exception_id = waiver.exception_id AND state = 'approved'
                )
            ) AS waived (payment_id, cause_id, amount)
            JOIN payments_payment sale ON sale.id = payment_id
            JOIN merchants_merchant store ON store.id = merchant_id
        """,
        entries=transfer("amount", debit=PAYABLE, credit=CLEARING),
        counts_in_deposit="is_news",
        occasion=SECOND_PART_OF_KEY,
    ),
]
