"""An acquirer's own account of the calls that it approved. After a restore, it proves the gap."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from acquirers.protocol import CallType


@dataclass(frozen=True, kw_only=True)
class Record:
    """One approved call. A call that was declined, or an increment or a refund that was reversed,
    has none. Whatever the acquirer does not know is None."""

    type: CallType
    hold_ref: str | None
    """The acquirer's reference for the hold. Only a refund in one of Till's own files lacks it."""
    reference: str
    """A refund's own reference. For any other call, the hold's."""
    amount: int
    """For an increment, the hold's new total."""
    currency: str
    occurred_at: datetime
    store: str | None = None
    """Till's id of the store, or the code under which the connector sends it."""
    terminal: str | None = None
    """The same for the terminal."""
    payment_id: str | None = None
    refund_id: str | None = None
    key_mark: str | None = None
    """The call's `key_mark`, where the acquirer was not sent the payment's id."""
    bank_key: str | None = None
    """The call's `key`."""
    stan: int | None = None
    """For an acquirer that takes no key. `occurred_at` is then the message's transmission time."""
    tip: int | None = None
    is_checkout: bool = False
    """For an authorization: a reader collected the card, and `tip` was chosen on it."""
    token: str | None = field(default=None, repr=False)
    card_brand: str | None = None
    card_last4: str | None = None
    approval_code: str | None = None
    network_transaction_id: str | None = None


class CannotList(Exception):
    """This acquirer does not list its records, so staff must upload its report."""


class Records(Protocol):
    def since(self, start: datetime) -> Iterator[Record]:
        """All of Till's calls from then on, and perhaps some earlier ones. Forbids a transaction.

        Raises CannotList, or TryLater if the acquirer does not answer.
        """
