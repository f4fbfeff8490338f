"""What other apps may ask about deposits."""

from funding.deposits.detail import DEPOSIT_DETAIL_ROWS, DEPOSIT_DETAIL_TOTAL
from funding.payouts.lost_files import received_payout_files_not_in_books
from funding.payouts.payout_banks import unapproved_bank_changes
from funding.payouts.restores import stored_payout_files_not_in_books
from funding.reconciliation.reversed_decisions import is_confirmed_by_hand
from funding.rounds import funding_alert_causes

__all__ = [
    "DEPOSIT_DETAIL_ROWS",
    "DEPOSIT_DETAIL_TOTAL",
    "is_confirmed_by_hand",
    "funding_alert_causes",
    "unapproved_bank_changes",
    "received_payout_files_not_in_books",
    "stored_payout_files_not_in_books",
]
