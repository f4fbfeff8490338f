"""What other apps may do to payments."""

from payments.checkouts import CheckoutOrder
from payments.clearing.amendments import LockedPayment, payment_locked
from payments.clearing.filing import (
    claim_refunds,
    claim_sales,
    note_shortfalls,
    settle_refunds,
    settle_sales,
    unfile_part,
)
from payments.engine.idempotency import IdempotentRequest
from payments.engine.steps import Caller, store_transaction
from payments.holds import HoldOrder
from payments.manual_requests import cancel_by_hand, refund_by_hand
from payments.money_calls import (
    cancel,
    capture,
    place_hold,
    refund,
    start_checkout,
)
from payments.notifications.handlers import ask_reader, end_call, hear_issuer
from payments.recovery.confirmations import (
    confirm_capture,
    confirm_nothing_happened,
    confirm_refund,
    confirm_release,
)
from payments.recovery.unanswered_calls import check_with_bank
from payments.refunds import Author, RefundOrder
from payments.restores.duplicates import raise_look_alikes, reverse_duplicates
from payments.restores.merging import keep_records
from payments.restores.rebuilding import complete_record, rebuild_holds
from payments.risk.review import block_token

__all__ = [
    # A register's requests.
    "place_hold",
    "start_checkout",
    "capture",
    "cancel",
    "refund",
    "IdempotentRequest",
    "Caller",
    "HoldOrder",
    "CheckoutOrder",
    "RefundOrder",
    "Author",
    # What staff and owners do on a page.
    "cancel_by_hand",
    "refund_by_hand",
    "confirm_capture",
    "confirm_refund",
    "confirm_release",
    "confirm_nothing_happened",
    "check_with_bank",
    "block_token",
    # An acquirer's webhooks.
    "ask_reader",
    "end_call",
    "hear_issuer",
    # The night, for many payments at once.
    "claim_sales",
    "claim_refunds",
    "settle_sales",
    "settle_refunds",
    "note_shortfalls",
    "unfile_part",
    # Settlement and disputes, for one payment.
    "payment_locked",
    "LockedPayment",
    "store_transaction",
    # After a restore.
    "keep_records",
    "rebuild_holds",
    "complete_record",
    "reverse_duplicates",
    "raise_look_alikes",
]
