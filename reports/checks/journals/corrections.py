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
# Only a write-off, with the refunds that failed by it, is reversed on the bank's word: a later
# result, or the line that a person has matched to it.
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
