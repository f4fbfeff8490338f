"""Every kind of alert and exception."""

from enum import StrEnum, auto


class AlertKind(StrEnum):
    """What is late or stuck. Work that `isolation` stops has a kind that is named after it."""

    WORK_FAILING = auto()
    PAUSED = auto()
    ARCHIVE_FAILING = auto()
    ARCHIVE_BEHIND = auto()
    AUDIT_FAILED = auto()
    AUDIT_OVERDUE = auto()
    ACQUIRER_CHANGED = auto()
    CHARGEBACK_RATE = auto()

    # The night.
    NIGHT_MISSED = auto()
    REPLICA_LAGGING = auto()
    FILE_UNSENT = auto()
    RECEIPT_LATE = auto()
    RESULT_LATE = auto()
    SALES_UNSETTLED = auto()

    # Funding.
    STORE_IN_DEBT = auto()
    PAYOUT_BLOCKED = auto()
    PAYOUT_BANK_PROPOSED = auto()
    PAYOUT_BANK_CHANGED = auto()


class Watcher(StrEnum):
    """What raises an alert, and later clears it."""

    ACQUIRERS = auto()
    ARCHIVE = auto()
    AUDIT = auto()
    DISPUTES = auto()
    FUNDING = auto()
    ISOLATION = auto()
    NIGHT = auto()
    RESTORES = auto()


class Work(StrEnum):
    """A pass over many stores, accounts or records, in which one failure stops only itself."""

    FILING = auto()
    WATCHING = auto()
    REMAKES = auto()
    ROWS = auto()
    DISPUTES = auto()
    GATHERING = auto()
    RESERVES = auto()
    DEPOSITS = auto()
    PAYOUTS = auto()
    RECONCILIATION = auto()
    STATUS = auto()


class ExceptionKind(StrEnum):
    """Why something waits for a person. The docs say what to do about each."""

    # A call to an acquirer, or its webhook.
    UNKNOWN_OUTCOME = auto()
    STRAY_APPROVAL = auto()
    """The acquirer has approved an unknown checkout or a call that Till took for failed."""
    REPLAYED_APPROVAL = auto()
    """The acquirer has answered a call with an approval that belongs to another payment."""
    EVENT_UNHANDLED = auto()
    """A stored webhook keeps failing."""
    RISK_REVIEW = auto()
    ACQUIRER_CHANGED = auto()
    """One of the staff has added an acquirer or changed its settings. Another must check that."""

    # What an acquirer had acknowledged, and failed afterwards.
    CAPTURE_FAILED = auto()
    CANCEL_FAILED = auto()
    REFUND_FAILED = auto()
    REMADE = auto()
    """It has been made after all, or a capture of another amount stands in its place."""

    # What someone has done to a hold on the acquirer's own site.
    CAPTURED_OUTSIDE = auto()
    """Till has booked the sale, but the register may take it for unpaid."""
    CAPTURE_UNBOOKED = auto()
    """The customer has been charged, and Till could not book that."""
    CANCELLED_OUTSIDE = auto()
    """The register may take the bill for paid."""

    # A file to a bank.
    OUT_OF_BALANCE = auto()
    COUNT_MISMATCH = auto()
    FILE_REFUSED = auto()
    RECEIPT_MISMATCH = auto()
    FILE_UNCONFIRMED = auto()
    """It was downloaded, or its upload has vanished from the bank's server, and has no receipt."""
    FILE_CHANGED = auto()
    POSTED_ALREADY = auto()
    """Before it left, the bank posted one of its lines, or a refund that one replaces."""
    UNKNOWN_FILE = auto()
    TRANSPORT_CHANGED = auto()

    # After a restore.
    LOST_IN_RESTORE = auto()
    """A bank has a call, a file or a payout that the books lack. Till stays paused for it."""
    RECORDS_NEEDED = auto()
    """An acquirer has not said what it approved in the gap."""
    MAYBE_CHARGED_TWICE = auto()
    """A new payment looks like a rebuilt one, which its register may have been repeating."""

    # A result or a payout report.
    RESULT_REFUSED = auto()
    REPORT_MISSING = auto()
    """The numbers of an acquirer's payouts have a gap."""
    REJECTED = auto()
    AMOUNT_MISMATCH = auto()
    MISSING_THEIRS = auto()
    EXTRA_THEIRS = auto()
    REFUND_WITHOUT_SALE = auto()
    REFUND_EXCESSIVE = auto()
    """More has been refunded than the customer has paid, or a refund may have been given twice."""
    POSTING_TAKEN_BACK = auto()
    """A manual journal passes on to a store more than the bank still has posted."""
    PAYOUT_UNEXPLAINED = auto()
    """A row of a payout report is nothing that the books know of."""
    ADJUSTMENT_MISSING = auto()
    """Payouts have not carried a payment's chargebacks or late failures as the books have them."""
    MIXED_FUNDING = auto()
    """One payout holds the money of stores with direct funding and with platform funding."""
    RESERVES_CROSSED = auto()
    """An acquirer holds no reserve, yet the direct stores that share its account have some."""

    # Disputes.
    UNKNOWN_DISPUTE = auto()
    CHARGEBACK_EXCESSIVE = auto()
    CHARGEBACK_IMPLAUSIBLE = auto()
    """Its amount or currency is not its sale's, so it is not booked until a person agrees."""

    # Deposits, payouts and bank statements.
    DEPOSIT_OUT_OF_BALANCE = auto()
    DEPOSIT_MISSING = auto()
    DEPOSIT_MISMATCH = auto()
    DEPOSIT_DOUBLED = auto()
    DEPOSIT_UNEXPECTED = auto()
    STATEMENT_MISSING = auto()
    """An account's balance does not run on from one statement to the next."""
    STATEMENT_MISMATCH = auto()
    """The stored entries do not make up the difference between two of the bank's balances."""
    STATEMENT_CORRECTED = auto()
    """The bank has replaced or deleted a day, and no longer shows an entry that Till has."""
    PAYOUT_NOTICE = auto()
    PAYOUT_RETURNED = auto()
    RETURNS_REFUSED = auto()


# The kinds whose names do not explain themselves.
EXCEPTION_TITLES: dict[str, str] = {
    ExceptionKind.REJECTED: "Rejected by the bank",
    ExceptionKind.MISSING_THEIRS: "Left out by the bank",
    ExceptionKind.EXTRA_THEIRS: "Unknown line from the bank",
    ExceptionKind.PAYOUT_UNEXPLAINED: "Unexplained row in a payout",
    ExceptionKind.ADJUSTMENT_MISSING: "Left out of the payouts",
    ExceptionKind.UNKNOWN_OUTCOME: "No answer from the bank",
}


def exception_title(kind: str) -> str:
    return EXCEPTION_TITLES.get(kind) or kind.replace("_", " ").capitalize()
