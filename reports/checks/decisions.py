"""Whatever the bank did not post has been given up by someone who may do so."""

from reports.checks import Check, query

APPROVED_WRITE_OFFS = """(
    SELECT write_off.*, subject_id FROM settlement_writeoff write_off
    JOIN worklist_workexception raised ON raised.id = exception_id
    WHERE approved_by_id <> proposed_by_id AND NOT EXISTS (
        SELECT FROM corrections_correction WHERE exception_id = raised.id AND state = 'approved'
    )
)"""

DIFFERENCES_ARE_DECIDED = f"""
    SELECT source_id FROM settlement_line line,
    LATERAL (SELECT amount - coalesce(amount_posted, 0)) AS it (unposted)
    WHERE (difference_to IS NOT NULL OR journal_id IS NOT NULL AND unposted <> 0) AND NOT (
        journal_id IS NOT NULL AND difference_to IS NOT NULL AND (
            EXISTS (
                SELECT FROM {APPROVED_WRITE_OFFS} write_off
                WHERE (subject_id, account, write_off.amount) = (source_id, difference_to, unposted)
            )
            OR status <> 'written_off' AND CASE difference_to
                WHEN 'rounding' THEN abs(unposted) = 1
                WHEN 'merchant_payable' THEN abs(unposted) = 1 OR EXISTS (
                    SELECT FROM worklist_workexception
                    WHERE (kind, subject_id) = ('amount_mismatch', source_id)
                        AND resolved_at IS NOT NULL
                )
                ELSE false
            END
        )
    )
UNION ALL
    SELECT id FROM payments_refund refund WHERE written_off_at IS NOT NULL AND NOT (
        state = 'failed' AND EXISTS (
            SELECT FROM {APPROVED_WRITE_OFFS} write_off WHERE subject_id IN (refund.id, payment_id)
        )
    )
"""

# A line that settled by itself, within the allowed rounding, leaves the customer's charge whole.
# A manual journal that passes on a further posting moves the figures, by no more than its amount.
SHORTFALLS_ARE_KNOWN = """
    WITH passed_on AS (
        SELECT payment_id, sum(amount) FILTER (WHERE debit = 'acquirer_receivable') AS charged,
            sum(amount) FILTER (WHERE debit = 'merchant_payable') AS given_back
        FROM corrections_correction correction
        WHERE state = 'approved' AND 'acquirer_receivable' IN (debit, credit)
            AND 'merchant_payable' IN (debit, credit) AND NOT EXISTS (
                SELECT FROM corrections_correction
                WHERE manual_journal_id = correction.id AND state = 'approved'
            )
        GROUP BY payment_id
    )
    SELECT id FROM (SELECT id, amount_unposted FROM payments_payment WHERE amount_unposted > 0) sale
    FULL JOIN (
        SELECT coalesce(payment_id, source_id) AS id, sum(abs(line.amount - amount_posted)) AS short
        FROM settlement_line line LEFT JOIN payments_refund refund ON refund.id = source_id
        WHERE CASE kind WHEN 'sale' THEN amount_posted < line.amount
                ELSE amount_posted > line.amount AND status <> 'returned' END
            AND (abs(line.amount - amount_posted) > 1 OR source_id IN (
                SELECT subject_id FROM worklist_workexception WHERE kind = 'amount_mismatch'
            ))
        GROUP BY 1
    ) lines USING (id) LEFT JOIN passed_on ON payment_id = id
    WHERE coalesce(amount_unposted, 0) - coalesce(short, 0)
        NOT BETWEEN -coalesce(charged, 0) AND coalesce(given_back, 0)
UNION ALL
    SELECT id FROM (SELECT id, amount_unposted FROM payments_refund WHERE amount_unposted > 0) it
    FULL JOIN (
        SELECT source_id AS id, amount - amount_posted AS short FROM settlement_line line
        WHERE kind = 'refund' AND journal_id IS NOT NULL AND amount_posted < amount AND (
            amount - amount_posted > 1 OR EXISTS (
                SELECT FROM worklist_workexception
                WHERE (kind, subject_id) = ('amount_mismatch', source_id)
                    AND starts_with(occasion, result_id)
            )
        )
    ) lines USING (id)
    LEFT JOIN passed_on ON payment_id = (SELECT payment_id FROM payments_refund WHERE id = lines.id)
    WHERE coalesce(short, 0) - coalesce(amount_unposted, 0)
        NOT BETWEEN 0 AND coalesce(given_back, 0)
"""

CHECKS = [
    Check(
        "differences_are_decided",
        "Every difference on a line is a rounding, or was accepted or written off by staff.",
        query(DIFFERENCES_ARE_DECIDED),
    ),
    Check(
        "shortfalls_limit_refunds",
        "Every sale and refund knows by how much the bank has posted it short.",
        query(SHORTFALLS_ARE_KNOWN),
    ),
]
