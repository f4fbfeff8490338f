"""What other apps may ask the night to do."""

from settlement.delivery.bank_copies import (
    ask_for_results_again,
    fetch_copies,
    ids_not_in_books,
    store_copy,
)
from settlement.delivery.contents import require_totals
from settlement.delivery.departures import raise_unconfirmed
from settlement.delivery.interventions import (
    lift_stop,
    refuse_withdrawal_while_paused,
    take_as_received,
    withdrawing,
)
from settlement.delivery.restores import rebuild_parts, take_as_sent, was_stopped_before_leaving
from settlement.delivery.transmission import send_file
from settlement.exceptions.resolutions import (
    accept_amount,
    close_exception,
    match_by_hand,
    propose_write_off,
    send_line_again,
)
from settlement.exceptions.reversed_decisions import undo_resolution
from settlement.late_failures.failed_calls import fail_call
from settlement.late_failures.remade_calls import (
    book_remake,
    book_remakes_from_rows,
    take_over_booked_rows,
)
from settlement.payout_reports.downloads import fetch_payout_report
from settlement.revisions.pass_throughs import recount_pass_throughs
from settlement.transports import collect_results
from settlement.transports.sftp import connect_by_sftp

__all__ = [
    # Staff resolve an exception, or take such a decision back.
    "accept_amount",
    "close_exception",
    "match_by_hand",
    "propose_write_off",
    "send_line_again",
    "undo_resolution",
    "recount_pass_throughs",
    # An acquirer's webhooks.
    "fail_call",
    "book_remake",
    "book_remakes_from_rows",
    "take_over_booked_rows",
    "fetch_payout_report",
    # Getting a file to its bank, for funding's payout files.
    "send_file",
    "require_totals",
    "raise_unconfirmed",
    "take_as_received",
    "withdrawing",
    "refuse_withdrawal_while_paused",
    "collect_results",
    "connect_by_sftp",
    # After a restore.
    "rebuild_parts",
    "take_as_sent",
    "was_stopped_before_leaving",
    "lift_stop",
    "ids_not_in_books",
    "fetch_copies",
    "store_copy",
    "ask_for_results_again",
]
