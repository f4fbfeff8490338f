"""What other apps may ask about the night."""

from settlement.adjustments.bookings import unexplained_row
from settlement.alerts import delays_of_file, night_alert_causes
from settlement.batches.planner import last_closed_days, takes_files, unfiled_at
from settlement.delivery.bank_copies import is_part_id, received_files_not_in_books
from settlement.delivery.forgotten_files import filed_records, stored_files_not_in_books
from settlement.delivery.interventions import STOPPED_FILE_KINDS
from settlement.exceptions.reversed_decisions import is_a_persons_decision
from settlement.journal_lines import lines_in_journal
from settlement.payout_reports.payees import split_among_stores
from settlement.payout_reports.shared_accounts import check_new_connector, check_route
from settlement.results.matching import LINE_KINDS
from settlement.revisions.standing_postings import unmatched_postings_among

__all__ = [
    # What is due or late.
    "last_closed_days",
    "takes_files",
    "unfiled_at",
    "delays_of_file",
    "night_alert_causes",
    # Exceptions.
    "LINE_KINDS",
    "STOPPED_FILE_KINDS",
    "unexplained_row",
    "is_a_persons_decision",
    # Whose money is in a journal or a payout.
    "lines_in_journal",
    "unmatched_postings_among",
    "split_among_stores",
    # Whether stores may share an acquirer's account.
    "check_new_connector",
    "check_route",
    # After a restore.
    "stored_files_not_in_books",
    "filed_records",
    "is_part_id",
    "received_files_not_in_books",
]
