"""The payouts of acquirers that settle by themselves, and failures that came after settlement."""

from reports.checks import Check, query

# A line that matched none of ours counts until a person matches it, or books it as an adjustment.
OPEN_STRAYS = """(
    SELECT * FROM settlement_strayline stray WHERE matched_line_id IS NULL AND NOT EXISTS (
        SELECT FROM settlement_adjustment
        WHERE (result_id, position) = (stray.result_id, stray.position)
    )
)"""
LINE_NET = "CASE kind WHEN 'sale' THEN 1 ELSE -1 END * amount_posted - coalesce(fee_posted, 0)"

PAYOUTS_ADD_UP = f"""
    SELECT report.id FROM settlement_resultfile report LEFT JOIN (
        SELECT result_id, {LINE_NET} FROM settlement_line
        UNION ALL SELECT result_id, {LINE_NET} FROM {OPEN_STRAYS} stray
        UNION ALL SELECT result_id, amount - fee FROM settlement_adjustment WHERE status <> 'new'
    ) AS kept (result_id, net) ON result_id = report.id
    WHERE payout IS NOT NULL AND applied_at IS NOT NULL
    GROUP BY report.id HAVING payout <> coalesce(sum(net), 0)
"""

ADJUSTMENTS_POSTED = """
    SELECT DISTINCT source_id FROM (
        SELECT it.id, it.currency, leg.account, leg.store, leg.amount
        FROM settlement_adjustment it
        JOIN settlement_resultfile report ON report.id = result_id
        LEFT JOIN payments_payment payment ON payment.id = payment_id,
        LATERAL (SELECT
            it.amount * (status = 'posted' AND earlier_journal_id IS NULL)::int,
            it.fee * (status = 'posted')::int,
            -- Others' money in a direct store's bank account is not in the books.
            (it.amount - it.fee) * (status = 'booked' AND (
                paid_store_id IS NULL OR EXISTS (SELECT FROM ledger_journal WHERE source_id = it.id)
            ))::int
        ) AS moved (amount, fee, booked),
        LATERAL (VALUES
            ('acquirer_receivable', NULL, moved.amount - moved.fee + booked),
            ('acquirer_clearing', payment.merchant_id, -moved.amount * (it.kind <> 'reserve')::int),
            ('acquirer_reserve', NULL, -moved.amount * (it.kind = 'reserve')::int),
            ('borne', NULL, moved.fee - booked)
        ) AS leg (account, store, amount)
    UNION ALL
        SELECT source_id, currency,
            CASE WHEN account IN ('merchant_payable', 'merchant_reserve', 'acquirer_fees')
                OR (kind, account) = ('adjustment_booked', 'unallocated') THEN 'borne' ELSE account
            END,
            CASE account WHEN 'acquirer_clearing' THEN entry.merchant_id END, -amount
        FROM ledger_journal journal JOIN ledger_entry entry ON entry.journal_id = journal.id
        WHERE kind IN ('adjustment_cleared', 'adjustment_booked', 'acquirer_reserve')
            OR kind = 'acquirer_fee'
            AND NOT EXISTS (SELECT FROM ledger_journal WHERE id = journal.source_id)
    ) AS leg (source_id, currency, account, store, amount)
    GROUP BY source_id, currency, account, store HAVING sum(amount) <> 0
"""

# A direct store was charged an estimate at the capture, and only the rest is posted.
FEES_POSTED = """
    SELECT journal.id FROM settlement_resultfile report
    JOIN ledger_journal journal ON journal.source_id = report.id
    JOIN merchants_merchant store ON store.id = journal.merchant_id,
    LATERAL (
        SELECT sum(fee_posted - coalesce(sale.fee + sale.fee_tax, 0) * (funding = 'direct')::int)
        FROM settlement_line line LEFT JOIN payments_payment sale ON sale.id = line.source_id
        WHERE journal_id = journal.id
    ) AS lines (fees),
    LATERAL (
        SELECT -sum(amount) FROM ledger_journal fee JOIN ledger_entry ON journal_id = fee.id
        WHERE fee.source_id = journal.id AND account = 'acquirer_receivable'
    ) AS books (fees)
    WHERE payout IS NOT NULL AND coalesce(lines.fees, 0) <> coalesce(books.fees, 0)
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
        EXISTS (SELECT FROM ledger_journal WHERE source_id = it.id AND merchant_id IS NOT NULL)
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
            AND status <> 'new'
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

PAYOUTS_EXPECTED = """
    SELECT report.id FROM settlement_resultfile report
    LEFT JOIN funding_expectation expected ON report_id = report.id
    WHERE payout IS NOT NULL AND CASE
        WHEN expected.id IS NULL THEN applied_at < (
            SELECT max(applied_at) - interval '1 hour' FROM settlement_resultfile later
            JOIN funding_expectation ON report_id = later.id
        )
        ELSE (amount, fee, expected.currency, expected_on, store_id)
            IS DISTINCT FROM (payout, 0, report.currency, paid_on, paid_store_id)
    END
"""

LATE_MONEY_HAS_A_CAUSE = """
    SELECT journal.id FROM ledger_journal journal
    JOIN ledger_entry entry ON entry.journal_id = journal.id AND account = 'acquirer_clearing'
    WHERE CASE journal.kind
        WHEN 'adjustment_waived' THEN NOT EXISTS (
            SELECT FROM worklist_workexception
            WHERE (kind, subject_id) = ('adjustment_missing', source_id)
                AND posting_key = 'adjustment_waived:' || id AND resolved_at IS NOT NULL
        ) AND NOT EXISTS (
            SELECT FROM settlement_adjustment it
            WHERE payment_id = source_id AND posting_key = 'adjustment_waived:' || it.id
                AND explained_at IS NOT NULL AND entry.amount = -it.amount
        )
        ELSE NOT EXISTS (
            SELECT FROM settlement_line line
            WHERE (line.merchant_id, line.source_id) = (journal.merchant_id, journal.source_id)
                AND status = 'returned'
                AND entry.amount = CASE line.kind WHEN 'sale' THEN 1 ELSE -1 END * line.amount
        )
    END AND journal.kind IN ('adjustment_waived', 'capture_returned', 'refund_returned')
"""

CHECKS = [
    Check(
        "payout_reports_add_up",
        "Every payout is the sum of the lines and adjustments that its report gave.",
        query(PAYOUTS_ADD_UP),
    ),
    Check(
        "adjustments_match_entries",
        "Every adjustment agrees with its ledger entries.",
        query(ADJUSTMENTS_POSTED),
    ),
    Check(
        "real_fees_posted",
        "Every line in a payout has had its real fee posted.",
        query(FEES_POSTED),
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
        "payouts_expected",
        "Every payout is expected on a bank statement, just as its report states it.",
        query(PAYOUTS_EXPECTED),
    ),
    Check(
        "late_money_has_a_cause",
        "Whatever was returned or waived after settlement has its line or its exception.",
        query(LATE_MONEY_HAS_A_CAUSE),
    ),
]
