"""What Stripe's office tells the rest of Till, in Till's units. It needs no SDK."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum, auto

from acquirers.cases import Appeal
from acquirers.protocol import TryLater

__all__ = ["Appeal", "FailedRefund", "Movement", "Payout", "TryLater"]


@dataclass(frozen=True, kw_only=True)
class Payout:
    id: str
    currency: str
    amount: int
    created_at: datetime
    arrival_date: date
    is_itemized: bool
    """Stripe has finished working out what is in it."""


@dataclass(frozen=True, kw_only=True)
class FailedRefund:
    id: str
    intent_id: str | None


@dataclass(frozen=True, kw_only=True)
class Movement:
    """One balance transaction."""

    class Kind(StrEnum):
        SALE = auto()
        REFUND = auto()
        REFUND_FAILURE = auto()
        CHARGEBACK = auto()
        """What a dispute has taken, unless it has been won since."""
        DISPUTE = auto()
        FEE = auto()
        OTHER = auto()

    kind: Kind
    reference: str
    """A sale's or chargeback's intent, a refund's id, or else the transaction's own."""
    amount: int
    """Money in is positive. The fee is taken on top."""
    fee: int
    created_at: datetime
    failed_refund: FailedRefund | None
