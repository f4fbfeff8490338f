"""What an acquirer's webhooks can tell Till. Each may come twice, out of order, or never."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from acquirers.capabilities.disputes import Notice
from acquirers.protocol import Approved, CallType, Declined


@dataclass(frozen=True, kw_only=True)
class ReaderChanged:
    """Ask what has become of the checkout on this reader, if it has one."""

    reader: str


@dataclass(frozen=True, kw_only=True)
class CallEnded:
    """The acquirer's last word on one call. A decline of what it had approved is a late failure.

    A checkout's authorization is found by its key. Any other call is found among those on the
    hold, by its key or by the reference that the acquirer gave it.
    """

    type: CallType
    answer: Approved | Declined
    key: str | None = None
    hold_ref: str | None = None
    provider_ref: str | None = None
    leaves_hold: bool = False
    """For a capture that has failed: the customer's money may still be on hold."""
    is_remade: bool = False
    """The acquirer had failed this capture or refund, and has made it after all. Only one that
    reports its payouts may say so."""


@dataclass(frozen=True, kw_only=True)
class IssuerApproved:
    """The issuer has approved a checkout, which its reader may yet decline.

    It never makes a payment authorized. Till asks the reader, and cancels this approval if the
    checkout ends without it.
    """

    key: str
    approval: Approved


@dataclass(frozen=True, kw_only=True)
class DisputeChanged:
    case: str
    notice: Notice | None = None
    """Without one, Till asks how the case stands."""


@dataclass(frozen=True, kw_only=True)
class ReportReady:
    name: str
    location: str


Event = ReaderChanged | CallEnded | IssuerApproved | DisputeChanged | ReportReady


@dataclass(frozen=True, kw_only=True)
class Message:
    """One event in the acquirer's own words, as Till's inbox keeps it."""

    id: str
    """The same in every delivery of this event, and in no other's."""
    type: str
    document: dict[str, Any]
    """Only the members that `Events.read` needs, and so no card details."""


@dataclass(frozen=True, kw_only=True)
class Expected:
    """An event that a successful call brings. `till check_acquirer --trade` looks for each."""

    after: CallType
    type: str
    source: str
    """The set-up that sends it, in words that follow "Check" if it does not come."""


class Unverified(Exception):
    """The acquirer cannot be shown to have sent this request. The sender is told the message."""


class Events(Protocol):
    acknowledgement: str
    """The body of the 200 that the acquirer wants. If it is empty, the answer is 204."""
    expected: tuple[Expected, ...]

    def receive(self, body: bytes, headers: Mapping[str, str]) -> list[Message]:
        """Raises Unverified. It contacts nobody, and leaves out events of no use to Till."""

    def read(self, document: dict[str, Any]) -> Event | None:
        """What a stored message means, if anything. It may ask the acquirer, so it forbids a
        transaction and may raise TryLater."""
