"""What other apps may ask funding to do."""

from funding.payouts.bank_accounts import mark_paused
from funding.payouts.clawbacks import raise_contradicted
from funding.payouts.lost_files import raise_lost_payout_files, record_lost_payouts
from funding.payouts.restores import rebuild_payout_files
from funding.reconciliation.reversed_decisions import undo_confirmation, undo_match

__all__ = [
    # For corrections.
    "undo_confirmation",
    "undo_match",
    "raise_contradicted",
    # After a restore.
    "rebuild_payout_files",
    "raise_lost_payout_files",
    "record_lost_payouts",
    "mark_paused",
]
