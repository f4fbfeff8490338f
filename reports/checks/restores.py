"""The books' agreement with the acquirers' records from which a restore has rebuilt them."""

from reports.checks import Check, query

# An approval that was rebuilt has its record. An increment may be proved by its capture's record.
REBUILT_AGREES = """
    SELECT record.id FROM payments_acquirerrecord record
    LEFT JOIN payments_attempt attempt ON attempt.id = record.attempt_id
    LEFT JOIN payments_payment payment ON payment.id = attempt.payment_id
    WHERE outcome = 'rebuilt' AND (
        (attempt.status, attempt.type, attempt.acquirer_id, payment.id, payment.currency)
            IS DISTINCT FROM
            ('success', record.type, record.acquirer_id, record.payment_id, record.currency)
        OR record.merchant_id IS DISTINCT FROM payment.merchant_id
        OR record.type <> 'cancel' AND attempt.amount <> record.amount
    )
UNION ALL
    SELECT attempt_id FROM payments_acquirerrecord WHERE outcome = 'rebuilt'
    GROUP BY attempt_id HAVING count(*) > 1
UNION ALL
    SELECT id FROM payments_attempt attempt
    WHERE raw_code = 'rebuilt' AND type IN ('capture', 'refund')
        AND NOT EXISTS (SELECT FROM payments_acquirerrecord WHERE attempt_id = attempt.id)
UNION ALL
    SELECT id FROM payments_acquirerrecord record
    WHERE outcome = 'unproved' AND type IN ('capture', 'refund') AND NOT EXISTS (
        SELECT FROM worklist_workexception JOIN payments_acquirerrecord seen ON seen.id = subject_id
        WHERE (seen.acquirer_id, seen.reference) = (record.acquirer_id, record.reference)
    )
"""

CHECKS = [
    Check(
        "restores_match_records",
        "Whatever a restore has rebuilt agrees with its acquirer's record, and the rest has gone "
        "before a person.",
        query(REBUILT_AGREES),
    ),
]
