"""What other apps may ask about deposits."""

from funding.deposits.detail import DEPOSIT_DETAIL_ROWS, DEPOSIT_DETAIL_TOTAL
from funding.reconciliation.reversed_decisions import is_confirmed_by_hand

__all__ = [
    "DEPOSIT_DETAIL_ROWS",
    "DEPOSIT_DETAIL_TOTAL",
    "is_confirmed_by_hand",
]
