"""The journals that each change to a dispute's money must have."""

from ledger.kinds import JournalKind as Kind
from ledger.models import Account
from reports.checks.journals.rule import THIRD_PART_OF_KEY, Rule, fee_earned, when

CHANGES = """
    SELECT dispute_id AS source_id, sequence::text AS occasion, dispute.merchant_id, acquirer_id,
        dispute.currency, debit, change.fee, change.fee_tax, awaits_report, funding
    FROM disputes_moneychange change JOIN disputes_dispute dispute ON dispute.id = dispute_id
    JOIN merchants_merchant store ON store.id = dispute.merchant_id
"""

RULES = [
    Rule(
        kind=Kind.CHARGEBACK,
        sources=CHANGES,
        entries={
            Account.MERCHANT_PAYABLE: "debit",
            Account.ACQUIRER_CLEARING: when("awaits_report", "-debit"),
            Account.ACQUIRER_RECEIVABLE: when("NOT awaits_report", "-debit"),
        },
        counts_in_deposit="NOT awaits_report",
        occasion=THIRD_PART_OF_KEY,
    ),
    Rule(
        kind=Kind.CHARGEBACK_FEE,
        sources=CHANGES,
        entries={Account.MERCHANT_PAYABLE: "fee + fee_tax", **fee_earned("fee", "fee_tax")},
        counts_in_deposit="true",
        occasion=THIRD_PART_OF_KEY,
    ),
]
