"""Deposits, reserves, payouts and disputes."""

from reports.checks import Check, query

NET = """(sales + refunds + fees + tax + chargebacks + adjustments + reserve_held + reserve_released
    + brought_forward)"""

# An item's worth, worked out again: its lines less their fees, and whatever else its journal did.
ITEMS_AGREE = f"""
    SELECT journal.id FROM ledger_journal journal
    LEFT JOIN funding_deposititem item ON item.journal_id = journal.id,
    LATERAL (
        SELECT count(*) AS lines,
            coalesce(sum(CASE line.kind WHEN 'sale' THEN 1 ELSE -1 END * line.amount), 0) AS sent,
            coalesce(sum(sale.fee + sale.fee_tax), 0) AS fee
        FROM settlement_line line LEFT JOIN payments_payment sale ON sale.id = line.source_id
        WHERE line.journal_id = journal.id
    ) ours,
    LATERAL (
        SELECT coalesce(-sum(amount) FILTER (WHERE account = 'merchant_payable'), 0) AS owed,
            coalesce(sum(amount) FILTER (WHERE account = 'acquirer_receivable'), 0) AS posted
        FROM ledger_entry WHERE journal_id = journal.id
    ) books
    WHERE counts_in_deposit AND CASE
        WHEN item.id IS NULL THEN posted_at < (
            SELECT max(posted_at) - interval '1 hour' FROM ledger_journal gathered
            JOIN funding_deposititem ON journal_id = gathered.id
        )
        WHEN journal.source_id IN (SELECT id FROM settlement_adjustment) THEN {NET} <> posted
        WHEN item.acquirer_id IS NOT NULL AND lines > 0 THEN {NET} <> posted - fee
        ELSE {NET} <> sent - fee + owed
    END
"""

DEPOSITS_AGREE = f"""
    SELECT deposit.id FROM funding_deposit deposit
    LEFT JOIN funding_reserve reserve ON reserve.deposit_id = deposit.id
    LEFT JOIN (
        -- One that was split passes on several items: under its id, and then `id.1`, `id.2`.
        SELECT merchant_id, split_part(source_id, '.', 1) AS id, sum(brought_forward) AS amount
        FROM funding_deposititem WHERE brought_forward <> 0 GROUP BY 1, 2
    ) passed ON (passed.merchant_id, passed.id) = (deposit.merchant_id, deposit.id)
    WHERE deposit.amount - reserve_held IS DISTINCT FROM (
            SELECT sum({NET}) FROM funding_deposititem item WHERE deposit_id = deposit.id
            AND item.merchant_id = deposit.merchant_id
        )
        OR coalesce(reserve.amount, 0) <> -reserve_held
        OR deposit.amount * (state IN ('carried', 'returned'))::int <> coalesce(passed.amount, 0)
        OR coalesce(reserve.amount * (released_at IS NOT NULL)::int, 0) <> coalesce((
            SELECT reserve_released FROM funding_deposititem
            WHERE (merchant_id, source_id) = (deposit.merchant_id, reserve.id)
        ), 0)
"""

DEPOSITS_POSTED = """
    SELECT DISTINCT source_id FROM (
        SELECT deposit.id, leg.account, leg.amount FROM funding_deposit deposit
        LEFT JOIN funding_reserve reserve ON reserve.deposit_id = deposit.id
            AND released_at IS NULL,
        LATERAL (SELECT
            coalesce(reserve.amount, 0),
            deposit.amount * (acquirer_id IS NULL AND state IN ('sent', 'paid'))::int,
            deposit.amount * (acquirer_id IS NOT NULL AND state = 'paid')::int,
            -(fees + tax) * (acquirer_id IS NOT NULL AND state <> 'due')::int
        ) AS it (held, paid_out, paid_direct, withheld),
        LATERAL (VALUES
            ('merchant_payable', held + paid_out + paid_direct),
            ('merchant_reserve', -held),
            ('payout_in_transit', -paid_out),
            ('fees_withheld', withheld),
            ('acquirer_receivable', -paid_direct - withheld)
        ) AS leg (account, amount)
    UNION ALL
        SELECT source_id, account, -amount
        FROM ledger_journal journal JOIN ledger_entry entry ON entry.journal_id = journal.id
        WHERE kind IN (
            'reserve_held', 'reserve_released', 'payout', 'payout_returned', 'deposit_paid',
            'fees_withheld'
        )
    ) AS leg (source_id, account, amount)
    GROUP BY source_id, account HAVING sum(amount) <> 0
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
        <> (account.id IS NOT NULL)
"""

DISPUTES_AGREE = """
    SELECT id FROM disputes_dispute dispute, LATERAL (
        SELECT
            coalesce(sum(entry.amount) FILTER (WHERE account = 'merchant_payable'), 0) AS charged,
            -- It joins a deposit now, or else waits in clearing for the row of a payout.
            coalesce(-sum(entry.amount) FILTER (WHERE account = CASE
                WHEN counts_in_deposit THEN 'acquirer_receivable' ELSE 'acquirer_clearing'
            END), 0) AS taken
        FROM ledger_journal journal JOIN ledger_entry entry ON entry.journal_id = journal.id
        WHERE source_id = dispute.id
    ) books
    WHERE (taken, charged) <> (amount_debited, amount_debited + fee + fee_tax)
        OR amount_debited <> amount * (kind = 'chargeback' AND state <> 'won')::int
        OR fee > 0 AND state <> 'lost'
UNION ALL
    -- Rows of payouts that no dispute explains count too, but for what may have been won since.
    SELECT payment_id
    FROM (
        SELECT id AS payment_id, amount_disputed FROM payments_payment WHERE amount_disputed > 0
    ) payment FULL JOIN (
        SELECT payment_id, sum(amount_debited) AS debited, sum(amount - amount_debited) AS won
        FROM disputes_dispute WHERE charged_back_on IS NOT NULL GROUP BY payment_id
    ) disputes USING (payment_id) FULL JOIN (
        SELECT payment_id, -sum(amount) AS reported FROM settlement_adjustment
        WHERE kind = 'chargeback' AND original_id IS NULL AND payment_id IS NOT NULL
        GROUP BY payment_id HAVING bool_or(status <> 'posted' AND explained_at IS NULL)
    ) payouts USING (payment_id)
    WHERE coalesce(amount_disputed, 0) NOT BETWEEN
        greatest(0, debited, reported - coalesce(won, 0)) AND greatest(0, debited, reported)
"""

CHECKS = [
    Check(
        "funded_once", "Whatever a store is owed counts towards one deposit.", query(ITEMS_AGREE)
    ),
    Check(
        "deposits_add_up",
        "Every deposit is the sum of its items, and passes on what it does not pay.",
        query(DEPOSITS_AGREE),
    ),
    Check(
        "deposits_match_entries",
        "Every deposit and reserve agrees with its ledger entries.",
        query(DEPOSITS_POSTED),
    ),
    Check(
        "payouts_match_deposits",
        "Every payout pays one deposit, to an account that two people approved.",
        query(PAYOUTS_AGREE),
    ),
    Check(
        "disputes_match_entries",
        "Every dispute agrees with its entries and its payment.",
        query(DISPUTES_AGREE),
    ),
]
