"""The ledger, and each payment's agreement with it and with its calls to the bank."""

from reports.checks import Check, query

JOURNALS_BALANCE = """
    SELECT journal.id FROM ledger_journal journal
    LEFT JOIN ledger_entry entry ON entry.journal_id = journal.id
    GROUP BY journal.id, entry.currency HAVING sum(entry.amount) IS DISTINCT FROM 0
"""

# What the records say that each account should hold, less what the entries say that it does.
ENTRIES_AGREE = """
    SELECT DISTINCT source_id FROM (
        SELECT payment.id, payment.merchant_id, payment.currency, leg.account, leg.amount
        FROM payments_payment payment
        JOIN merchants_merchant store ON store.id = payment.merchant_id,
        LATERAL (SELECT state = 'authorized', store.funding = 'platform') AS it (held, platform),
        -- Written off, and not by a person: its capture failed. The fee stays if it had settled.
        LATERAL (SELECT written_off_at IS NULL OR EXISTS (
            SELECT FROM settlement_line line WHERE status = 'written_off'
                AND (line.merchant_id, source_id) = (payment.merchant_id, payment.id)
        )) AS capture (stands),
        LATERAL (SELECT
            amount_captured * stands::int, (stands OR settled_at IS NOT NULL)::int
        ) AS sale (sold, charged),
        LATERAL (VALUES
            ('customer_hold', amount_authorized * held::int),
            ('merchant_receivable', -amount_authorized * held::int),
            ('acquirer_clearing', sold),
            ('merchant_payable', (fee + fee_tax) * charged - sold),
            (CASE WHEN platform THEN 'fee_revenue' ELSE 'fees_withheld' END, -fee * charged),
            (CASE WHEN platform THEN 'tax_payable' ELSE 'fees_withheld' END, -fee_tax * charged)
        ) AS leg (account, amount)
        WHERE leg.amount <> 0
    UNION ALL
        SELECT id, merchant_id, currency, leg.account, leg.change FROM payments_refund,
        LATERAL (VALUES ('merchant_payable', amount), ('acquirer_clearing', -amount))
            AS leg (account, change)
        WHERE state NOT IN ('pending', 'failed')
    UNION ALL
        SELECT source_id, entry.merchant_id, currency, account, -amount
        FROM ledger_journal journal JOIN ledger_entry entry ON entry.journal_id = journal.id
        WHERE kind IN (
            'hold', 'increment', 'release', 'capture', 'capture_failed', 'refund', 'refund_failed'
        )
    ) AS leg (source_id, merchant_id, currency, account, amount)
    GROUP BY source_id, merchant_id, currency, account HAVING sum(amount) <> 0
"""

ATTEMPTS_AGREE = """
    SELECT payment.id FROM payments_payment payment LEFT JOIN (
        SELECT payment_id,
            count(*) FILTER (WHERE type = 'authorize') AS holds,
            -- One that names its approval is for a stray, or repeats a cancel that failed late.
            count(*) FILTER (
                WHERE type = 'cancel' AND undoes_id = ANY (held) AND undoes_ref IS NULL
            ) AS cancels,
            max(amount) FILTER (WHERE type IN ('authorize', 'increment')) AS authorized,
            sum(amount) FILTER (WHERE type = 'capture') AS captured,
            sum(amount) FILTER (WHERE type = 'refund') AS refunded
        FROM (
            SELECT *, array_agg(id) FILTER (WHERE type = 'authorize')
                OVER (PARTITION BY payment_id) AS held
            FROM payments_attempt WHERE status = 'success' AND NOT EXISTS (
                SELECT FROM payments_refund
                WHERE id = refund_id AND state = 'failed' AND refunded_at IS NOT NULL
            )
        ) approved GROUP BY payment_id
    ) bank ON bank.payment_id = payment.id
    WHERE amount_captured <> coalesce(captured, 0)
        OR amount_refunded <> coalesce(refunded, 0)
        OR holds > 1
        OR holds = 1 AND (cancels > 0) <> (state IN ('cancelled', 'expired'))
        -- A release may repeat an unanswered authorization, only to cancel what it approves.
        OR amount_authorized <> coalesce(authorized, 0)
            AND (amount_authorized > 0 OR release_began_at IS NULL)
"""

CHECKOUTS_AGREE = """
    SELECT payment.id FROM payments_payment payment, LATERAL (
        SELECT count(*) FILTER (WHERE processed_at IS NULL) AS unanswered,
            count(*) FILTER (WHERE reader IS NOT NULL AND sends_in_doubt > 0) AS prompts,
            max(sends_in_doubt) FILTER (WHERE reader IS NOT NULL) AS most_sends,
            max(amount) FILTER (WHERE reader IS NOT NULL AND status = 'success') AS approved,
            bool_or(undoes_ref = payment.provider_ref) AS is_reversed
        FROM payments_attempt WHERE payment_id = payment.id
    ) calls
    WHERE is_checkout AND (
        prompts > 1 OR most_sends > 1
        OR state = 'pending' AND unanswered = 0
        OR amount_authorized > 0 AND tip_on_reader <> greatest(approved - amount, 0)
        OR is_reversed AND release_began_at IS NULL
    )
"""

REFUNDS_AGREE = """
    SELECT payment.id FROM payments_payment payment LEFT JOIN (
        SELECT payment_id, sum(amount) AS reserved,
            sum(amount) FILTER (WHERE state <> 'pending') AS done
        FROM payments_refund WHERE state <> 'failed' GROUP BY payment_id
    ) refunds ON refunds.payment_id = payment.id
    WHERE amount_refunded <> coalesce(done, 0) OR reserved > amount_captured
"""

NOTHING_FORGOTTEN = """
    SELECT id FROM payments_payment WHERE recover_at IS NULL AND (
        state IN ('created', 'pending', 'authorized')
        OR id IN (SELECT payment_id FROM payments_attempt WHERE processed_at IS NULL)
    )
"""

CHECKS = [
    Check("journals_balance", "Every journal sums to zero.", query(JOURNALS_BALANCE)),
    Check(
        "payments_match_entries",
        "Every payment and refund agrees with its ledger entries.",
        query(ENTRIES_AGREE),
    ),
    Check(
        "payments_match_attempts",
        "Every payment agrees with what its bank approved.",
        query(ATTEMPTS_AGREE),
    ),
    Check(
        "checkouts_match_readers",
        "Every checkout went to its reader once, and holds what the customer approved there.",
        query(CHECKOUTS_AGREE),
    ),
    Check(
        "refunds_within_captures",
        "Every payment's refunds add up, and stay within its capture.",
        query(REFUNDS_AGREE),
    ),
    Check(
        "nothing_forgotten",
        "Recovery is due to look at every open hold and unanswered call.",
        query(NOTHING_FORGOTTEN),
    ),
]
