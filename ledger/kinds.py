from enum import StrEnum, auto


class JournalKind(StrEnum):
    """Why a journal was written. The audit works out each kind's entries from its source record."""

    # The source is a payment.
    HOLD = auto()
    INCREMENT = auto()
    RELEASE = auto()
    CAPTURE = auto()
    CAPTURE_FAILED = auto()
    CAPTURE_RETURNED = auto()
    WRITE_OFF = auto()
    ADJUSTMENT_WAIVED = auto()

    # The source is a refund.
    REFUND = auto()
    REFUND_FAILED = auto()
    REFUND_RETURNED = auto()

    # The source is a dispute.
    CHARGEBACK = auto()
    CHARGEBACK_FEE = auto()

    # The source is a result file, the journal of its lines, or a row of a payout report.
    RESULT = auto()
    RESULT_REVERSED = auto()
    FEE_CORRECTION = auto()
    ACQUIRER_FEE = auto()
    ACQUIRER_RESERVE = auto()
    ADJUSTMENT_CLEARED = auto()
    ADJUSTMENT_BOOKED = auto()

    # The source is a deposit.
    RESERVE_HELD = auto()
    RESERVE_RELEASED = auto()
    PAYOUT = auto()
    PAYOUT_RETURNED = auto()
    DEPOSIT_PAID = auto()
    FEES_WITHHELD = auto()

    # The source is an entry on a bank statement.
    STATEMENT = auto()

    # The source is a correction.
    MANUAL = auto()

    # The source is that of the journal which it reverses.
    REVERSAL = auto()
