"""Manual journals and reversals, which need the word of two people or of the bank."""

from ledger.kinds import JournalKind as Kind
from ledger.models import Account
from reports.checks.journals.rule import ITS_ID, Rule, when

APPROVED = """
    SELECT * FROM corrections_correction
    WHERE state = 'approved' AND decided_by_id <> proposed_by_id
"""
MANUAL_JOURNALS = f"""
    SELECT it.id AS source_id, it.*, funding FROM ({APPROVED}) it
    LEFT JOIN merchants_merchant store ON store.id = merchant_id
    WHERE kind = 'manual_journal'
        AND NOT EXISTS (SELECT FROM ({APPROVED}) undoing WHERE manual_journal_id = it.id)
"""
# A write-off, with the refunds that failed by it, is also reversed on the bank's word: a later
# result, or the line that a person has matched to it. So is a late failure that the bank has made
# good, together with what was made of a row that came before that word.
OF_A_REMAKE = """EXISTS (
    SELECT FROM payments_attempt remake JOIN payments_payment sale ON sale.id = remake.payment_id
    LEFT JOIN payments_refund refund ON refund.id = remake.refund_id
    WHERE remake.id = cause_id
    AND raw_code IN ('captured_outside', 'capture_remade', 'refund_remade') AND (
        original.kind IN ('capture_failed', 'refund_failed', 'capture_returned', 'refund_returned')
            AND original.source_id = coalesce(refund.id, sale.id)
        OR original.kind = 'adjustment_waived'
            AND split_part(original.posting_key, ':', 2) = coalesce(refund.id, sale.id)
        OR EXISTS (
            SELECT FROM settlement_adjustment it WHERE it.id = original.source_id
                AND it.reference IN (
                    sale.id, sale.provider_ref, refund.id, refund.provider_ref, remake.provider_ref
                )
        )
    )
)"""
# So is the booking of a row, once a webhook has told whose refund on the acquirer's site it is.
OF_AN_OUTSIDE_REFUND = """EXISTS (
    SELECT FROM payments_attempt made JOIN settlement_adjustment it ON it.id = original.source_id
    WHERE (made.id, made.type, made.sends, made.provider_ref)
        = (cause_id, 'refund', 0, it.reference)
)"""
REVERSED_ENTRIES = f"""
    SELECT original.source_id, reversal.journal_id AS occasion, original.merchant_id, acquirer_id,
        currency, counts_in_deposit, account, amount
    FROM ledger_reversal reversal JOIN ledger_journal original ON original.id = original_id
    JOIN ledger_entry entry ON entry.journal_id = original.id
        AND entry.merchant_id IS NOT DISTINCT FROM original.merchant_id
    WHERE cause_id IN (SELECT id FROM ({APPROVED}) it WHERE kind = 'reversal')
        OR original.kind IN ('write_off', 'refund_failed') AND cause_id IN (
            SELECT id FROM settlement_resultfile
            UNION ALL SELECT id FROM worklist_workexception WHERE kind = 'extra_theirs'
        )
        OR {OF_A_REMAKE} OR {OF_AN_OUTSIDE_REFUND}
"""

RULES = [
    Rule(
        kind=Kind.MANUAL,
        sources=MANUAL_JOURNALS,
        entries={
            account: f"amount * ((debit = '{account}')::int - (credit = '{account}')::int)"
            for account in Account
        },
        counts_in_deposit="""
            'merchant_payable' IN (debit, credit)
            AND (funding = 'platform' OR 'acquirer_receivable' IN (debit, credit))
        """,
    ),
    Rule(
        kind=Kind.REVERSAL,
        sources=REVERSED_ENTRIES,
        entries={account: when(f"account = '{account}'", "-amount") for account in Account},
        counts_in_deposit="counts_in_deposit",
        occasion=ITS_ID,
    ),
]
