"""Each dispute's agreement with its changes, its outcome and its payment."""

from reports.checks import Check, query

CHANGES_ADD_UP = """
    SELECT coalesce(id, dispute_id) FROM disputes_dispute dispute FULL JOIN (
        SELECT dispute_id, merchant_id, sum(debit) AS debit, sum(fee) AS charged,
            sum(fee_tax) AS taxed
        FROM disputes_moneychange GROUP BY 1, 2
    ) changes ON (dispute_id, changes.merchant_id) = (id, dispute.merchant_id)
    WHERE (amount_debited, fee, fee_tax)
        IS DISTINCT FROM (coalesce(debit, 0), coalesce(charged, 0), coalesce(taxed, 0))
UNION ALL
    SELECT dispute.id FROM disputes_dispute dispute
    LEFT JOIN payments_payment sale ON sale.id = payment_id
    WHERE (dispute.merchant_id, dispute.currency) IS DISTINCT FROM (sale.merchant_id, sale.currency)
        OR foreign_amount IS NOT NULL AND coalesce(foreign_currency, '') = ''
        OR CASE WHEN awaits_review THEN NOT EXISTS (
                SELECT FROM worklist_workexception WHERE resolved_at IS NULL
                    AND (kind, subject_id) = ('chargeback_implausible', dispute.id)
            )
            ELSE amount_debited <> coalesce(amount_agreed, dispute.amount)
                * (dispute.kind = 'chargeback' AND dispute.state <> 'won')::int
        END
"""

# A case that awaits review counts, up to the whole sale. So do the rows of payouts that no dispute
# explains, or whose amount staff have accepted, but for what may have been won since.
REFUNDS_ARE_BARRED = """
    SELECT payment_id
    FROM (
        SELECT id AS payment_id, amount_disputed, amount_disputed_extra FROM payments_payment
        WHERE amount_disputed > 0 OR amount_disputed_extra > 0
    ) payment FULL JOIN (
        SELECT payment_id, sum(barred) AS barred, sum(dispute.amount - amount_debited) AS won
        FROM disputes_dispute dispute JOIN payments_payment sale ON sale.id = payment_id,
        LATERAL (SELECT greatest(
            amount_debited, least(dispute.amount, amount_captured) * awaits_review::int
        )) AS it (barred)
        WHERE charged_back_on IS NOT NULL GROUP BY payment_id
    ) disputes USING (payment_id) FULL JOIN (
        SELECT payment_id, -sum(amount) AS reported, EXISTS (
            SELECT FROM ledger_journal waived
            JOIN settlement_waiver ON posting_key = 'adjustment_waived:' || exception_id
            WHERE (waived.source_id, waived.kind) = (payment_id, 'adjustment_waived')
                AND NOT EXISTS (SELECT FROM ledger_reversal WHERE original_id = waived.id)
        )::int AS accepted,
            bool_or(status <> 'posted' AND explained_at IS NULL)::int AS unexplained
        FROM settlement_adjustment
        WHERE kind = 'chargeback' AND original_id IS NULL AND payment_id IS NOT NULL
        GROUP BY payment_id
    ) payouts USING (payment_id),
    LATERAL (SELECT coalesce(amount_disputed_extra, 0)) AS it (extra),
    LATERAL (SELECT coalesce(barred, 0) + extra) AS sure (explained)
    WHERE extra > greatest(0, reported * accepted) OR coalesce(amount_disputed, 0) NOT BETWEEN
        greatest(explained, reported * greatest(accepted, unexplained) - coalesce(won, 0))
        AND greatest(explained, reported * unexplained)
"""

CHECKS = [
    Check(
        "disputes_add_up",
        "Every dispute is the sum of its changes, and is debited as its outcome says.",
        query(CHANGES_ADD_UP),
    ),
    Check(
        "disputes_limit_refunds",
        "Every payment knows how much of it has been charged back.",
        query(REFUNDS_ARE_BARRED),
    ),
]
