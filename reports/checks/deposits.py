"""What a store is owed, from each journal to its item, its deposit and the bank's movement."""

from funding.models.deposit import COMPONENTS
from funding.queries import DEPOSIT_DETAIL_TOTAL
from reports.checks import Check, query

NET = f"({' + '.join(f'item.{name}' for name in COMPONENTS)})"


def _each(template: str) -> str:
    return ", ".join(template.format(name) for name in COMPONENTS)


# An item's worth, worked out again: its lines less their fees, and whatever else its journal did.
# An acquirer pays a direct store what it posted. The operator pays what the store is owed.
ITEMS_AGREE = f"""
    WITH posting (journal_id, direction, kind, source_id, amount) AS (
        SELECT journal_id, 1, kind, source_id, amount FROM settlement_line
    UNION ALL
        SELECT posting.*, kind, source_id, amount
        FROM settlement_reopening was JOIN settlement_line line ON line.id = line_id,
        LATERAL (VALUES (was.journal_id, 1), (reversal_id, -1)) AS posting
    ), ours AS (
        SELECT journal_id,
            sum(direction * posting.amount * (posting.kind = 'sale')::int) AS sold,
            sum(direction * posting.amount * (posting.kind = 'refund')::int) AS refunded,
            sum(direction * coalesce(fee, 0)) AS fee,
            sum(direction * coalesce(fee_tax, 0)) AS fee_tax
        FROM posting LEFT JOIN payments_payment sale ON sale.id = source_id GROUP BY journal_id
    )
    SELECT journal.id FROM ledger_journal journal
    JOIN funding_deposititem item ON item.journal_id = journal.id
    LEFT JOIN merchants_merchant store ON store.id = journal.merchant_id
    LEFT JOIN ours ON ours.journal_id = journal.id
    LEFT JOIN ledger_reversal reversal ON reversal.journal_id = journal.id
    LEFT JOIN funding_deposititem undone ON undone.journal_id = original_id
    LEFT JOIN settlement_adjustment it ON it.id = journal.source_id,
    LATERAL (
        SELECT coalesce(-sum(amount) FILTER (WHERE account = 'merchant_payable'), 0) AS owed,
            coalesce(sum(amount) FILTER (WHERE account = 'acquirer_receivable'), 0) AS posted,
            coalesce(sum(amount) FILTER (WHERE account = 'tax_payable'), 0) AS taxed
        FROM ledger_entry WHERE journal_id = journal.id
    ) books
    WHERE (true, item.source_id, item.merchant_id, item.currency, item.acquirer_id)
        IS DISTINCT FROM (
            counts_in_deposit, journal.id, store.id, store.currency,
            CASE funding WHEN 'direct' THEN journal.acquirer_id END
        )
    OR CASE
        WHEN journal.kind = 'reversal'
            THEN ({_each("item.{}")}) IS DISTINCT FROM ({_each("-undone.{}")})
        ELSE ({_each("item.{}")}) <> (
            coalesce(sold, 0), -coalesce(refunded, 0),
            CASE journal.kind WHEN 'chargeback_fee' THEN owed - taxed ELSE -coalesce(ours.fee, 0)
            END,
            CASE journal.kind WHEN 'chargeback_fee' THEN taxed ELSE -coalesce(fee_tax, 0) END,
            CASE WHEN journal.kind = 'chargeback' THEN owed
                WHEN (journal.kind, it.kind) = ('adjustment_cleared', 'chargeback') THEN posted
                ELSE 0
            END,
            CASE WHEN journal.kind IN ('chargeback', 'chargeback_fee')
                    OR (journal.kind, it.kind) = ('adjustment_cleared', 'chargeback') THEN 0
                WHEN it.id IS NOT NULL THEN posted
                WHEN funding = 'direct' AND sold IS NOT NULL THEN posted - sold + refunded
                ELSE owed
            END,
            0, 0, 0
        )
    END
UNION ALL
    -- Each is in its deposit or else in the queue, and never in both.
    SELECT id FROM ledger_journal journal WHERE counts_in_deposit
        AND EXISTS (SELECT FROM funding_deposititem WHERE journal_id = journal.id)
            = EXISTS (SELECT FROM ledger_unfundedjournal WHERE journal_id = journal.id)
UNION ALL
    SELECT journal_id FROM (
        SELECT journal_id FROM funding_deposititem WHERE journal_id IS NOT NULL
        UNION ALL SELECT journal_id FROM ledger_unfundedjournal
    ) funded
    WHERE NOT EXISTS (SELECT FROM ledger_journal WHERE id = journal_id AND counts_in_deposit)
"""

# The day's own reserve is no item's.
DEPOSITS_AGREE = f"""
    SELECT coalesce(deposit.id, items.deposit_id) FROM funding_deposit deposit FULL JOIN (
        SELECT deposit_id, merchant_id, acquirer_id, currency, {_each("sum({0})::bigint AS {0}")}
        FROM funding_deposititem WHERE deposit_id IS NOT NULL GROUP BY 1, 2, 3, 4
    ) items ON items.deposit_id = deposit.id
    LEFT JOIN funding_reserve reserve ON reserve.deposit_id = deposit.id
    WHERE (deposit.merchant_id, deposit.acquirer_id, deposit.currency, {_each("deposit.{}")})
        IS DISTINCT FROM (
            items.merchant_id, items.acquirer_id, items.currency,
            {_each("items.{}").replace("items.reserve_held", "-coalesce(reserve.amount, 0)")}
        )
        OR (reserve.merchant_id, reserve.currency) <> (deposit.merchant_id, deposit.currency)
"""

SALES_PAID = "item.sales + item.adjustments * (item.sales <> 0 AND item.refunds = 0)::int"
# A reserve takes no more than the deposit had, with any debt that it has left to the next. It
# spares sales that only make up for those taken back since the payer's last reserve. Stored format
# 1 did not keep the terms.
RESERVES_AGREE = f"""
    WITH reserve AS (
        SELECT reserve.*, lag(funding_date) OVER (
            PARTITION BY deposit.merchant_id, acquirer_id ORDER BY funding_date
        ) AS last_held_on
        FROM funding_reserve reserve JOIN funding_deposit deposit ON deposit.id = deposit_id
    )
    SELECT reserve.id FROM reserve
    JOIN funding_deposit deposit ON deposit.id = deposit_id, LATERAL (
        SELECT sum({SALES_PAID})::bigint AS sales_paid,
            sum(brought_forward * (source_id = deposit.id || '.left_out')::int) AS left_out
        FROM funding_deposititem item WHERE deposit_id = deposit.id
    ) items, LATERAL (
        SELECT greatest(0, -min(sold_since)) AS taken_back FROM (
            SELECT sum({SALES_PAID}) OVER (ORDER BY earlier.funding_date DESC) AS sold_since
            FROM funding_deposit earlier JOIN funding_deposititem item ON deposit_id = earlier.id
            WHERE earlier.merchant_id = deposit.merchant_id
                AND earlier.acquirer_id IS NOT DISTINCT FROM deposit.acquirer_id
                AND earlier.funding_date > last_held_on
                AND earlier.funding_date < deposit.funding_date
        ) days
    ) since
    WHERE sales_held_before <> taken_back
        OR basis_points IS NOT NULL AND reserve.amount IS DISTINCT FROM least(
            ((sales_paid - coalesce(sales_held_before, 0)) * basis_points + 5000) / 10000,
            deposit.amount + reserve.amount - left_out
        )
"""

DETAIL_SUMS = f"SELECT id FROM funding_deposit deposit WHERE amount <> {DEPOSIT_DETAIL_TOTAL}"

# An item with no journal is a released reserve, or all or some of a deposit that was not paid.
# Or it is one of a pair, by which a deposit leaves a debt to the next, or a restore sets a
# forgotten payout against it.
PASSED_ON = f"""
    SELECT source_id FROM (
        SELECT id, merchant_id, acquirer_id, currency, amount, 0, amount FROM funding_deposit
        WHERE state IN ('carried', 'returned')
    UNION ALL
        SELECT reserve.id, deposit.merchant_id, acquirer_id, deposit.currency, 0, reserve.amount,
            reserve.amount
        FROM funding_reserve reserve JOIN funding_deposit deposit ON deposit.id = deposit_id
        WHERE released_at IS NOT NULL
    UNION ALL
        SELECT item.source_id, deposit.merchant_id, NULL, deposit.currency, -amount, 0, 0
        FROM funding_payout payout JOIN funding_deposit deposit ON deposit.id = payout.deposit_id
        JOIN funding_deposititem item
            ON (item.deposit_id, item.source_id) = (deposit.id, 'paid_' || payout.id)
    UNION ALL
        SELECT replace(split_part(source_id, '.', 1), 'advance_', 'paid_'), merchant_id,
            acquirer_id, currency, -brought_forward, -reserve_released, -{NET}
        FROM funding_deposititem item WHERE journal_id IS NULL
    ) AS both_ways (source_id, merchant_id, acquirer_id, currency, unpaid, released, net)
    GROUP BY source_id, merchant_id, acquirer_id, currency
    HAVING (sum(unpaid), sum(released), sum(net)) <> (0, 0, 0)
"""

PAYOUTS_AGREE = """
    SELECT file.id FROM funding_payoutfile file WHERE (count, total) IS DISTINCT FROM (
        SELECT (count(*)::int, coalesce(sum(amount), 0)::bigint) FROM funding_payout
        JOIN funding_deposit deposit ON deposit.id = deposit_id WHERE file_id = file.id
    )
UNION ALL
    SELECT deposit.id FROM funding_deposit deposit
    LEFT JOIN funding_payout payout ON payout.deposit_id = deposit.id
    LEFT JOIN funding_bankaccount account ON account.id = payout.account_id
        AND account.merchant_id = deposit.merchant_id AND approved_by_id <> proposed_by_id
    WHERE (acquirer_id IS NULL AND state IN ('sent', 'paid', 'returned'))
        <> (account.id IS NOT NULL) OR payout.merchant_id <> deposit.merchant_id
"""

# A direct deposit that an acquirer's payout holds is expected as part of that payout instead.
MOVEMENTS_EXPECTED = """
    SELECT deposit_id FROM (
        SELECT id, movement.kind, currency, movement.amount, 0 FROM funding_deposit deposit,
        LATERAL (VALUES
            ('payout', -amount, acquirer_id IS NULL AND state IN ('sent', 'paid', 'returned')),
            ('return', amount, state = 'returned'),
            ('deposit', amount, acquirer_id IS NOT NULL AND state <> 'carried' AND NOT EXISTS (
                SELECT FROM funding_deposititem
                WHERE deposit_id = deposit.id AND remittance_id IS NOT NULL
            ))
        ) AS movement (kind, amount, is_due)
        WHERE is_due
    UNION ALL
        SELECT coalesce(deposit_id, id), kind, currency, -amount, fee FROM funding_expectation
        WHERE kind NOT IN ('remittance', 'acquirer_payout')
    ) AS both_ways (deposit_id, kind, currency, amount, fee)
    GROUP BY deposit_id, kind, currency HAVING (sum(amount), sum(fee)) <> (0, 0)
UNION ALL
    SELECT expected.id FROM funding_expectation expected
    LEFT JOIN settlement_resultfile report ON report.id = report_id
    WHERE kind = 'remittance' AND amount + fee + coalesce(other_fees, 0) <> (
        SELECT coalesce(sum(leg.amount), 0) FROM funding_deposititem item
        JOIN ledger_entry leg ON leg.journal_id = item.journal_id
            AND account = 'acquirer_receivable'
        WHERE remittance_id = expected.id
    )
"""

NO_DEBIT_EXPECTED = """
    SELECT max(id) FROM funding_expectation WHERE kind = 'deposit'
    GROUP BY store_id, acquirer_id, expected_on HAVING sum(amount) < 0
"""

MISSING_HAS_AMOUNT = """
    SELECT expected.id FROM worklist_workexception raised
    JOIN funding_expectation expected ON expected.id = subject_id
    WHERE raised.kind = 'deposit_missing' AND resolved_at IS NULL AND (
        amount = 0 OR expected.kind = 'deposit' AND 0 = (
            SELECT sum(amount) FROM funding_expectation
            WHERE entry_id IS NULL AND (kind, store_id, acquirer_id, expected_on)
                = ('deposit', expected.store_id, expected.acquirer_id, expected.expected_on)
        )
    )
"""

ENTRIES_MATCHED = """
    SELECT entry.id FROM funding_bankentry entry, LATERAL (
        SELECT sum(amount) AS expected, bool_or(currency <> entry.currency) AS is_foreign
        FROM funding_expectation WHERE entry_id = entry.id
    ) met
    WHERE CASE WHEN matched_by IS NULL THEN expected IS NOT NULL OR difference <> 0
        ELSE expected + difference IS DISTINCT FROM amount OR is_foreign
    END
UNION ALL
    SELECT id FROM funding_deposit deposit WHERE CASE
        WHEN acquirer_id IS NULL THEN amount_received IS NOT NULL OR state <> 'returned'
            AND (state = 'paid') <> EXISTS (
                SELECT FROM funding_expectation
                WHERE deposit_id = deposit.id AND entry_id IS NOT NULL
            )
        ELSE (state = 'paid') <> (amount_received IS NOT NULL)
            OR confirmed_by IS NOT NULL
                AND abs(amount_received - amount) * 10 > abs(amount_received)
    END
"""

CHECKS = [
    Check(
        "funded_once", "Whatever a store is owed counts towards one deposit.", query(ITEMS_AGREE)
    ),
    Check("deposits_add_up", "Every deposit is the sum of its items.", query(DEPOSITS_AGREE)),
    Check(
        "reserves_follow_terms",
        "Every rolling reserve is its share of the sales that the store is paid for.",
        query(RESERVES_AGREE),
    ),
    Check("funding_detail_sums", "Every deposit's detail sums to it.", query(DETAIL_SUMS)),
    Check(
        "unpaid_money_passes_on",
        "Every released reserve, and every deposit that was not paid, joins a later one once.",
        query(PASSED_ON),
    ),
    Check(
        "payouts_match_deposits",
        "Every payout pays one deposit, to an account that two people approved.",
        query(PAYOUTS_AGREE),
    ),
    Check(
        "movements_are_expected",
        "Every deposit, payout and remittance is expected on a bank statement, for its amount.",
        query(MOVEMENTS_EXPECTED),
    ),
    Check(
        "negative_days_are_carried",
        "No acquirer is expected to debit a store, unless its report says so.",
        query(NO_DEBIT_EXPECTED),
    ),
    Check(
        "only_money_is_missing",
        "No open exception waits for a movement that has come to nothing.",
        query(MISSING_HAS_AMOUNT),
    ),
    Check(
        "statements_meet_movements",
        "Every matched bank entry is the sum of its movements, and pays what they stand for.",
        query(ENTRIES_MATCHED),
    ),
]
