"""What an acquirer that settles by itself says that it has paid out, and for what."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum, auto
from typing import IO, Protocol, runtime_checkable

from acquirers import registry
from acquirers.models import Acquirer

# After a payout's id, it names the report of that payout's failure.
FAILED = "-failed"


def settles_within(acquirer: Acquirer) -> timedelta | None:
    """How long after its capture a sale must be in a payout. None unless it `reports_payouts`."""
    within: timedelta | None = registry.connector_class(acquirer.connector).settles_within
    return within


def reports_payouts(acquirer: Acquirer) -> bool:
    """Whether its connector reports each payout, with all that moves money in it."""
    return bool(settles_within(acquirer))


@dataclass(frozen=True, kw_only=True)
class Payout:
    """One transfer to the account's bank. It equals its movements' amounts less their fees."""

    id: str
    """The same however the payout reaches Till, and different for each of an account's."""
    currency: str
    amount: int
    """It may be zero, or negative if the acquirer debits the bank account."""
    created_at: datetime
    paid_on: date
    """When it should reach the bank."""
    bank_reference: str | None = None
    """What the bank statement will quote, if that is not the id."""
    is_itemized: bool = True
    """The acquirer has finished working out what is in it."""
    is_manual: bool = False
    """It is an amount that was drawn from the balance, and the acquirer lists no rows for it."""
    has_failed: bool = False
    """Or it was cancelled. Either way, its amount is back in the balance."""


@dataclass(frozen=True, kw_only=True)
class Movement:
    """One row of a payout."""

    class Kind(StrEnum):
        SALE = auto()
        REFUND = auto()
        CAPTURE_FAILURE = auto()
        """A sale that was paid out is taken back, since it never reached the card."""
        REFUND_FAILURE = auto()
        """A refund that was withheld is given back, likewise."""
        CHARGEBACK = auto()
        """What a dispute takes or, when it is won, gives back."""
        FEE = auto()
        """A fee on no sale. Its amount is zero."""
        RESERVE = auto()
        """What the acquirer holds back or carries to another payout, or releases from there."""
        PAYOUT_RETURN = auto()
        """An earlier payout has come back, and this row is the only word of that. Its reference is
        that payout's `bank_reference`, if the acquirer gives it."""
        OTHER = auto()
        """Till posts nothing for it, and asks a person."""

    kind: Kind
    reference: str
    """The acquirer's: a refund's own, the hold's for whatever else is about a sale, and otherwise
    the row's. It is a `protocol.WORD`."""
    amount: int
    """Before its fee, in the payout's currency. Money in is positive."""
    fee: int
    """Withheld on top of the amount. One that is given back is negative."""
    created_at: datetime
    description: str = ""
    """The acquirer's name for this type of row, for a person to read."""
    id: str | None = None
    """A `protocol.WORD` that this row would have in any report, and that no row of another payout
    has. Till knows a copy by it."""
    returns: str | None = None
    """The id of the failed payout whose amount this row, of the kind OTHER, gives back."""


class PayoutListing(Protocol):
    """For an acquirer that can be asked. Each method forbids a transaction, and raises TryLater."""

    def payouts(self) -> Iterator[Payout]:
        """The newest first."""

    def movements(self, payout: Payout) -> Iterator[Movement]:
        """Of a payout that is not manual. An earlier manual payout is one of them, as OTHER."""

    def balance(self, payout: Payout, *, since: datetime) -> Iterator[Movement]:
        """For a manual payout: each row made since then that was available by its time, whether
        or not it had been paid out. Of the payouts' own rows it has only this one's, as a FEE."""


@runtime_checkable
class NumberedPayouts(Protocol):
    """`ReportFiles` may offer this too, if the ids of an account's payouts show a gap."""

    def missing_among(self, payout_ids: set[str]) -> list[str]:
        """The ids of the payouts that came between these."""


class ReportFiles(Protocol):
    """For an acquirer that writes one file for each payout, which it announces or staff upload."""

    def download(self, location: str, into: IO[bytes]) -> None:
        """Forbids a transaction, and raises TryLater. `location` is that of a `ReportReady`."""

    def read(self, file: IO[bytes]) -> Iterator[tuple[int, Payout | Movement]]:
        """The movements and then their one payout, each with the number of its line. Raises
        `core.files.tables.UnreadableFile` with the line and the cause. It leaves the file open."""
