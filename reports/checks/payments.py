"""Each payment's agreement with its calls to the bank, and with its refunds."""

from reports.checks import Check, query

ATTEMPTS_AGREE = """
    SELECT payment.id FROM payments_payment payment LEFT JOIN (
        SELECT payment_id,
            count(*) FILTER (WHERE type = 'authorize') AS holds,
            -- One that names its approval is for a stray, or repeats a cancel that failed late.
            count(*) FILTER (
                WHERE type = 'cancel' AND undoes_id = ANY (held) AND undoes_ref IS NULL
            ) AS cancels,
            max(amount) FILTER (WHERE type IN ('authorize', 'increment')) AS authorized,
            max(amount) FILTER (WHERE type = 'authorize') AS first_held,
            max(tip) FILTER (WHERE type = 'authorize') AS tip_before_tap,
            max(amount) FILTER (WHERE purpose = 'raise') AS raised,
            sum(amount) FILTER (WHERE type = 'capture') AS captured,
            sum(tip) FILTER (WHERE type = 'capture') AS tipped,
            sum(amount) FILTER (WHERE type = 'refund') AS refunded
        FROM (
            SELECT *, array_agg(id) FILTER (WHERE type = 'authorize')
                OVER (PARTITION BY payment_id) AS held
            FROM payments_attempt WHERE status = 'success' AND NOT EXISTS (
                SELECT FROM payments_refund
                WHERE id = refund_id AND state = 'failed' AND refunded_at IS NOT NULL
            )
        ) approved GROUP BY payment_id
    ) bank ON bank.payment_id = payment.id LEFT JOIN (
        SELECT payment_id, sum(amount_unposted) AS short FROM payments_refund
        WHERE amount_unposted > 0 AND state <> 'failed' GROUP BY payment_id
    ) refunds ON refunds.payment_id = payment.id
    WHERE (amount_captured, tip) <> (coalesce(captured, 0), coalesce(tipped, 0))
        OR amount_authorized > 0 AND amount_base <> coalesce(
            raised - tip_on_reader,
            -- A partial approval takes no tip.
            first_held - tip_on_reader
                - CASE WHEN first_held = amount THEN tip_before_tap ELSE 0 END
        )
        OR amount_refunded <> least(amount_captured, coalesce(refunded, 0) - coalesce(short, 0))
        OR holds > 1 OR tip_on_reader > 0 AND NOT is_checkout
        OR holds = 1 AND (cancels > 0) <> (state IN ('cancelled', 'expired'))
        -- A release may repeat an unanswered authorization, only to cancel what it approves.
        OR amount_authorized <> coalesce(authorized, 0)
            AND (amount_authorized > 0 OR release_began_at IS NULL)
UNION ALL
    SELECT payment_id FROM payments_attempt GROUP BY payment_id, number HAVING count(*) > 1
"""

CHECKOUTS_AGREE = """
    SELECT payment.id FROM payments_payment payment, LATERAL (
        SELECT count(*) FILTER (WHERE processed_at IS NULL) AS unanswered,
            count(*) FILTER (WHERE reader IS NOT NULL AND sends_in_doubt > 0) AS prompts,
            max(sends_in_doubt) FILTER (WHERE reader IS NOT NULL) AS most_sends,
            max(amount) FILTER (WHERE type = 'authorize' AND status = 'success') AS approved,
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

# An acquirer that knows messages by their trace reuses its references. A second payment that has
# been given back or written off has been put right.
CHARGED_ONCE = """
    WITH sale AS NOT MATERIALIZED (
        SELECT * FROM payments_payment WHERE state IN ('captured', 'settling', 'settled')
    ), twins AS MATERIALIZED (
        SELECT max(id) AS id FROM sale GROUP BY acquirer_id, provider_ref
        HAVING count(provider_ref) > 1
    )
    SELECT id FROM twins
    WHERE NOT EXISTS (SELECT FROM payments_attempt WHERE payment_id = twins.id AND stan IS NOT NULL)
UNION ALL
    SELECT max(id) FROM sale WHERE kind = 'offline'
    GROUP BY merchant_id, token, amount, nullif(reference, ''), taken_at HAVING count(*) > 1
"""

# What a refund had once settled short may have been given anew, before the bank changed its answer.
# So may all of one that the bank had failed, before it made it after all.
REFUNDS_AGREE = """
    SELECT payment.id FROM payments_payment payment LEFT JOIN (
        SELECT payment_id, sum(amount - greatest(amount_unposted, once_short)) FILTER (
                WHERE refund.id NOT IN (
                    SELECT refund_id FROM payments_attempt WHERE raw_code = 'refund_remade'
                )
            ) AS reserved,
            sum(amount - amount_unposted) FILTER (WHERE state <> 'pending') AS done
        FROM payments_refund refund LEFT JOIN (
            SELECT source_id, max(amount - posted) AS once_short FROM (
                SELECT source_id, amount, was.amount_posted AS posted
                FROM settlement_reopening was JOIN settlement_line line ON line.id = line_id
            UNION ALL
                SELECT source_id, amount, amount_posted FROM settlement_line
                WHERE kind = 'refund' AND status = 'settled' AND amount_posted < amount
            ) settled GROUP BY source_id
        ) reopened ON source_id = refund.id
        WHERE state <> 'failed' GROUP BY payment_id
    ) refunds ON refunds.payment_id = payment.id
    WHERE amount_refunded <> least(amount_captured, coalesce(done, 0)) OR reserved > amount_captured
"""

# A refund that a person has written off comes back only with its row.
REMAKES_BOOKED = """
    SELECT payment_id FROM payments_attempt remake
    JOIN ledger_journal failure ON source_id = coalesce(refund_id, payment_id)
    WHERE raw_code IN ('captured_outside', 'capture_remade', 'refund_remade')
        AND kind IN ('capture_failed', 'refund_failed') AND occurred_at < remake.created_at
        AND NOT EXISTS (SELECT FROM ledger_reversal WHERE original_id = failure.id)
        AND NOT EXISTS (
            SELECT FROM payments_refund WHERE id = refund_id AND written_off_at IS NOT NULL
        )
"""

NOTHING_FORGOTTEN = """
    SELECT id FROM payments_payment WHERE recover_at IS NULL AND (
        state IN ('created', 'pending', 'authorized')
        OR id IN (SELECT payment_id FROM payments_attempt WHERE processed_at IS NULL)
    )
"""

CHECKS = [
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
        "charged_once",
        "No approval of a bank's, and no offline sale, has become two payments.",
        query(CHARGED_ONCE),
    ),
    Check(
        "refunds_within_captures",
        "Every payment's refunds add up, and stay within its capture.",
        query(REFUNDS_AGREE),
    ),
    Check(
        "remakes_are_booked",
        "No capture or refund stands failed after its bank has made it anew.",
        query(REMAKES_BOOKED),
    ),
    Check(
        "nothing_forgotten",
        "Recovery is due to look at every open hold and unanswered call.",
        query(NOTHING_FORGOTTEN),
    ),
]
