"""What other apps may ask about payments."""

from payments.clearing.amendments import refunded_in_all
from payments.clearing.filing import unfiled_refunds, unfiled_sales, unsettled_sales
from payments.engine.idempotency import find_request
from payments.engine.replays import KEYS_KEPT_FOR
from payments.lookup.lists import page_of_payments
from payments.lookup.references import payments_by_reference
from payments.lookup.search import SEARCH_HINT, by_closing_time, search_payments
from payments.manual_requests import refundable
from payments.methods.offline_sales import is_lost_offline_sale
from payments.notifications.remakes import all_remakes, outlasts_failure, remakes_of
from payments.refunds import undecided_postings
from payments.restores.comparison import first_forgotten, first_missing_money
from payments.restores.rebuilding import (
    is_filed_and_unplaced,
    refunds_to_retry,
    source_ids_in_books,
    undecided_records,
)

__all__ = [
    # Finding payments and requests.
    "page_of_payments",
    "search_payments",
    "SEARCH_HINT",
    "by_closing_time",
    "payments_by_reference",
    "find_request",
    "KEYS_KEPT_FOR",
    # One payment's money.
    "refundable",
    "refunded_in_all",
    "undecided_postings",
    "is_lost_offline_sale",
    # Captures and refunds that the acquirer has made anew.
    "all_remakes",
    "remakes_of",
    "outlasts_failure",
    # What the night has yet to do.
    "unfiled_sales",
    "unfiled_refunds",
    "unsettled_sales",
    # After a restore.
    "first_forgotten",
    "first_missing_money",
    "is_filed_and_unplaced",
    "undecided_records",
    "refunds_to_retry",
    "source_ids_in_books",
]
