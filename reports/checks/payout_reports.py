"""The payouts of acquirers that settle by themselves."""

from reports.checks import Check, query

# A line that matched none of ours counts until a person matches it, or books it as an adjustment.
OPEN_STRAYS = """(
    SELECT * FROM settlement_strayline stray WHERE matched_line_id IS NULL AND NOT EXISTS (
        SELECT FROM settlement_adjustment
        WHERE (result_id, position) = (stray.result_id, stray.position) AND status <> 'unbooked'
    )
)"""
LINE_NET = "CASE kind WHEN 'sale' THEN 1 ELSE -1 END * amount_posted - coalesce(fee_posted, 0)"

PAYOUTS_ADD_UP = f"""
    SELECT report.id FROM settlement_resultfile report LEFT JOIN (
        SELECT result_id, {LINE_NET} FROM settlement_line
        UNION ALL SELECT result_id, {LINE_NET} FROM {OPEN_STRAYS} stray
        UNION ALL SELECT result_id, amount - fee FROM settlement_adjustment
        WHERE status NOT IN ('new', 'unbooked')
    ) AS kept (result_id, net) ON result_id = report.id
    WHERE payout IS NOT NULL AND applied_at IS NOT NULL
    GROUP BY report.id HAVING payout <> coalesce(sum(net), 0)
"""

UNEXPLAINED_ROWS_ARE_SEEN = f"""
    SELECT id FROM settlement_adjustment it WHERE status = 'unmatched' AND NOT EXISTS (
        SELECT FROM worklist_workexception WHERE subject_id = it.id AND resolved_at IS NULL
    )
UNION ALL
    SELECT their_id FROM {OPEN_STRAYS} stray
    JOIN settlement_resultfile report ON report.id = result_id
    WHERE payout IS NOT NULL AND NOT EXISTS (
        SELECT FROM worklist_workexception
        WHERE (kind, occasion) = ('extra_theirs', result_id || ' ' || position)
            AND resolved_at IS NULL
    )
"""

# A second row for a sale or refund may be booked to no store, once the first has met its line.
OWN_ROWS_NOT_BOOKED = """
    SELECT it.id FROM settlement_adjustment it
    JOIN settlement_resultfile report ON report.id = result_id
    JOIN (
        SELECT 'sale', id, provider_ref, acquirer_id, currency FROM payments_payment
        WHERE captured_at IS NOT NULL AND written_off_at IS NULL
    UNION ALL
        SELECT 'refund', refund.id, refund.provider_ref, acquirer_id, refund.currency
        FROM payments_refund refund JOIN payments_payment sale ON sale.id = payment_id
        WHERE refund.state <> 'failed'
    ) AS own (kind, id, reference, acquirer_id, currency)
        ON (own.kind, own.reference, own.acquirer_id, own.currency)
            = (it.kind, it.reference, report.acquirer_id, it.currency)
    WHERE status = 'booked' AND (
        booked_to_id IS NOT NULL
        OR NOT EXISTS (
            SELECT FROM settlement_line WHERE source_id = own.id AND amount_posted IS NOT NULL
        )
    )
"""

ROWS_HAVE_PAYMENTS = f"""
    SELECT it.id FROM settlement_adjustment it
    JOIN settlement_resultfile report ON report.id = result_id
    JOIN payments_payment sale ON (sale.acquirer_id, sale.provider_ref, sale.currency)
        = (report.acquirer_id, it.reference, it.currency)
    WHERE it.kind = 'chargeback' AND payment_id IS NULL AND captured_at <= received_at
UNION ALL
    SELECT it.reference FROM (
        SELECT result_id, kind, reference FROM settlement_adjustment WHERE payment_id IS NULL
            AND status NOT IN ('new', 'unbooked')
        UNION ALL SELECT result_id, kind, their_id FROM {OPEN_STRAYS} stray
    ) it
    JOIN settlement_resultfile report ON report.id = result_id AND payout IS NOT NULL
    JOIN (
        SELECT named.*, call.acquirer_id, currency, processed_at FROM payments_attempt call
        JOIN payments_payment checkout ON checkout.id = payment_id,
        LATERAL (VALUES
            ('sale', coalesce(undoes_ref, checkout.provider_ref)), ('refund', call.provider_ref)
        ) AS named (kind, reference)
        WHERE type = 'cancel' AND is_checkout AND state IN ('cancelled', 'expired', 'failed')
    ) cancel ON (cancel.kind, cancel.reference, cancel.acquirer_id, cancel.currency)
        = (it.kind, it.reference, report.acquirer_id, report.currency)
    WHERE processed_at < received_at
"""

# The debits are too many if they exceed both what the disputes ever took, and the disputes'
# amounts together with what payouts have given back.
ROWS_POSTED_ONCE = """
    SELECT min(it.id) FROM settlement_adjustment it
    JOIN settlement_resultfile report ON report.id = result_id
    WHERE status = 'posted' AND row_id IS NOT NULL
    GROUP BY acquirer_id, row_id HAVING count(DISTINCT result_id) > 1
UNION ALL
    SELECT payment_id FROM (
        SELECT payment_id, -sum(least(amount, 0)) AS taken, sum(greatest(amount, 0)) AS given
        FROM settlement_adjustment
        WHERE kind = 'chargeback' AND (status = 'posted' OR explained_at IS NOT NULL)
        GROUP BY payment_id
    ) payouts LEFT JOIN (
        SELECT payment_id, sum(greatest(dispute.amount, debits)) AS ever, sum(amount) AS at_stake
        FROM disputes_dispute dispute, LATERAL (
            SELECT sum(entry.amount) FROM ledger_journal journal
            JOIN ledger_entry entry ON entry.journal_id = journal.id AND entry.amount > 0
            WHERE source_id = dispute.id
                AND (journal.kind, account) = ('chargeback', 'merchant_payable')
        ) AS books (debits)
        WHERE charged_back_on IS NOT NULL GROUP BY payment_id
    ) disputes USING (payment_id)
    WHERE taken > greatest(0, ever, at_stake + given)
"""

# Stored format 1 kept no adjustment, and put them on the first journal of the report's lines.
HEADER_FEES_BOOKED = """
    SELECT report.id FROM settlement_resultfile report
    LEFT JOIN settlement_adjustment it ON result_id = report.id AND position = 0
    WHERE refusal IS NULL AND CASE
        WHEN it.id IS NULL THEN other_fees <> 0 AND NOT EXISTS (
            SELECT FROM ledger_journal WHERE source_id = report.id AND kind = 'result'
        )
        ELSE (it.amount, it.fee) <> (0, other_fees) OR status <> 'posted' AND due_at IS NULL
    END
"""

# Funding looks for the reports that have no movement yet, so none of those can be forgotten.
PAYOUTS_EXPECTED = """
    SELECT coalesce(report.id, expected.id) FROM funding_expectation expected
    LEFT JOIN settlement_resultfile report ON report.id = report_id
    WHERE kind = 'acquirer_payout' AND (amount, fee, expected.currency, expected_on, store_id)
        IS DISTINCT FROM (
            -- A payout that failed before the bank showed it is not expected, nor is its failure.
            payout * (NOT EXISTS (
                SELECT FROM settlement_resultfile twin
                JOIN funding_expectation its ON its.report_id = twin.id AND its.amount = 0
                WHERE (twin.acquirer_id, twin.payout) = (report.acquirer_id, -report.payout)
                    AND twin.id <> report.id AND twin.file_id IN (
                        report.file_id || '-failed', regexp_replace(report.file_id, '-failed$', '')
                    )
            ))::int,
            0, report.currency, paid_on, paid_store_id
        )
UNION ALL
    SELECT remittance_id FROM funding_deposititem
    WHERE NOT EXISTS (SELECT FROM funding_expectation WHERE id = remittance_id)
        AND remittance_id IS NOT NULL
"""

CHECKS = [
    Check(
        "payout_reports_add_up",
        "Every payout is the sum of the lines and adjustments that its report gave.",
        query(PAYOUTS_ADD_UP),
    ),
    Check(
        "unexplained_rows_are_seen",
        "Every row of a payout that is not in the books has an open exception.",
        query(UNEXPLAINED_ROWS_ARE_SEEN),
    ),
    Check(
        "own_rows_not_booked",
        "No sale or refund has been counted again by booking its row.",
        query(OWN_ROWS_NOT_BOOKED),
    ),
    Check(
        "rows_name_payments",
        "Every row of a chargeback or of a reversed checkout is tied to its payment.",
        query(ROWS_HAVE_PAYMENTS),
    ),
    Check(
        "rows_posted_once",
        "No row is posted from two reports, and no chargeback beyond its payment's disputes.",
        query(ROWS_POSTED_ONCE),
    ),
    Check(
        "header_fees_are_booked",
        "The fees on every report's header are booked, even if it has settled no line.",
        query(HEADER_FEES_BOOKED),
    ),
    Check(
        "payouts_expected",
        "Every payout is expected on a bank statement, just as its report states it.",
        query(PAYOUTS_EXPECTED),
    ),
]
