"""What Till asks of a bank, and the five things that a connector may answer."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from django.db import models

from acquirers.models import Acquirer
from core.ids import mark_in
from pci.card_numbers import holds_card_number

if TYPE_CHECKING:  # These are written in this module's terms.
    from acquirers.capabilities.disputes import Disputes
    from acquirers.capabilities.events import Events
    from acquirers.capabilities.payouts import PayoutListing, ReportFiles
    from acquirers.capabilities.readers import Readers
    from acquirers.capabilities.records import Records

# What a bank sends goes into our tables and files, so it must be plain.
WORD = r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}"
CHIP_DATA = "[A-Za-z0-9+/=_-]{1,4096}"  # Hex or Base64.


def plain(value: object, pattern: str | None = None) -> str | None:
    """With no pattern, any word but a card number."""
    if pattern is None:
        word = plain(value, WORD)
        return None if word and holds_card_number(word) else word
    return value if isinstance(value, str) and re.fullmatch(pattern, value) else None


class CallType(models.TextChoices):
    AUTHORIZE = "authorize"
    INCREMENT = "increment"
    CAPTURE = "capture"
    CANCEL = "cancel"
    REFUND = "refund"
    INQUIRE = "inquire"


@dataclass(frozen=True, kw_only=True)
class Trace:
    """How a bank that takes no key knows one message."""

    type: CallType
    stan: int
    rrn: str
    sent_at: datetime


@dataclass(frozen=True, kw_only=True)
class Call:
    type: CallType
    key: str
    """Ours. The bank acts on one key once, however often it is sent."""
    is_inquiry: bool = False
    """Only ask what became of this call."""
    is_repeat: bool = False
    """An earlier send may have reached the bank."""
    payment_id: str
    merchant_id: str
    terminal_id: str | None
    currency: str
    amount: int
    """For an increment, the hold's new total."""
    amount_on_hold: int = 0
    tip: int = 0
    """The tip's share of `amount`, where the register has named one."""
    token: str = field(repr=False)
    allow_partial: bool
    entry_mode: str | None
    chip_data: str | None = field(repr=False)
    is_offline: bool
    hold_ref: str | None
    """The bank's reference for the hold, once it has given one."""
    hold_key: str | None
    """For a cancel: the key of the authorization, which may never have been answered."""
    approval_code: str | None = None
    network_transaction_id: str | None = None
    """The card network's id for the hold, if its approval gave one."""
    at: datetime
    """When the call began, in the store's zone."""
    trace: Trace | None = None
    """For a connector that `is_traced`: this message's."""
    original: Trace | None = None
    """Likewise: that of the hold, or of the message that a cancel takes back."""
    reader: str | None = None
    """For a checkout's calls: the acquirer's id of the reader. Its authorization has no token,
    and asks that reader to collect a card."""
    ask_for_tip: bool = False
    pending_ref: str | None = None
    """The `provider_ref` of an earlier `Pending` answer to this call."""
    is_abort: bool = False
    """For a checkout's authorization: stop waiting for the card, and say how it ended. `Declined`
    promises that it can never be approved, and `Approved` means that the customer was quicker."""
    is_reversal: bool = False
    """For a cancel: the register was never told of this approval, or has been told that it is
    gone. If the acquirer has captured it by itself, the money must be given back."""

    @property
    def key_mark(self) -> str:
        """The part of the payment's id that comes from its idempotency key. Unlike the whole id, it
        is the same when a register repeats its request after a restore."""
        return mark_in(self.payment_id)


@dataclass(frozen=True, kw_only=True)
class Card:
    brand: str | None = None
    last4: str | None = None
    chip_data: str | None = field(default=None, repr=False)
    """The issuer's reply to the chip. It goes to the reader, and nowhere else."""
    fingerprint: str | None = field(default=None, repr=False)
    """The acquirer's own name for a card that a reader collected. Till stores only a digest."""
    entry_mode: str | None = None
    """As a reader saw it: chip, contactless, swipe or keyed."""
    application_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Approved:
    provider_ref: str
    amount: int
    raw_code: str | None = None
    approval_code: str | None = None
    retrieval_reference: str | None = None
    network_transaction_id: str | None = None
    card: Card = Card()
    most_capturable: int | None = None
    """With no increment, where the bank says so for each hold. It overrides the tolerance."""
    tip: int = 0
    """What the customer added on the reader. It is part of `amount`."""
    currency: str | None = None
    """Of `amount`, where the acquirer says."""
    is_captured: bool = False
    """For a checkout: the customer's method cannot be held, so the acquirer has taken the money."""
    is_captured_outside: bool = False
    """For a checkout, a capture or an increment: the hold had been captured, for `amount`, by
    another call, such as a person's on the acquirer's own site."""


@dataclass(frozen=True, kw_only=True)
class Declined:
    code: str
    """One of `declines.ADVICE`."""
    raw_code: str
    card: Card = Card()
    needs_reversal: bool = False
    """For an authorization: the bank's code is one that the connector does not know. The customer
    is told of a decline, and the hold is reversed in case that code was an approval."""


class NextAction(models.TextChoices):
    PRESENT_CARD = "present_card"
    WAIT = "wait"


@dataclass(frozen=True, kw_only=True)
class Pending:
    """The acquirer has the request, and the outcome comes later: by an event, or when Till asks.

    It answers a checkout, or an increment that the issuer has yet to decide. A capture, cancel or
    refund that the acquirer has acknowledged is `Approved`, although it may fail afterwards.
    """

    next_action: NextAction = NextAction.WAIT
    provider_ref: str | None = None
    expires_at: datetime | None = None
    """When the acquirer stops waiting, if it ever does. Till may stop sooner."""


@dataclass(frozen=True)
class NotSent:
    """Proof that this one send did nothing. It says nothing of earlier sends."""

    reason: str


@dataclass(frozen=True)
class Unknown:
    """Whatever is not clearly one of the others. It is never final."""

    reason: str


NEVER_SEEN = Unknown("never_seen")
"""The request may still be on its way."""
READER_BUSY = NotSent("reader_busy")
READER_OFFLINE = NotSent("reader_offline")
READER_SILENT = Unknown("reader_silent")
"""The acquirer answers, but cannot say what has happened on its reader."""
DUPLICATE_TRACE = Unknown("duplicate_transmission")
"""The bank has seen this trace before, and does not say on what message or what came of that."""

Answer = Approved | Declined | Pending | NotSent | Unknown


class TryLater(OSError):
    """The acquirer did not answer, or Till is not yet ready for what it said."""


class Connector(ABC):
    """Speaks one bank's language. It stores nothing, and never repeats a call by itself."""

    traits: ClassVar[dict[str, Any]] = {}
    """Fields of an acquirer that the protocol fixes, whatever an operator enters."""
    is_traced: ClassVar[bool] = False
    """The bank knows a message by a trace, and cannot be trusted to act on a repeated one once."""
    settles_within: ClassVar[timedelta | None] = None
    """Set if it takes no file, and names each sale in a payout by this long after its capture."""

    # What it offers besides money calls.
    readers: "Readers | None" = None
    events: "Events | None" = None
    disputes: "Disputes | None" = None
    payout_listing: "PayoutListing | None" = None
    report_files: "ReportFiles | None" = None
    records: "Records | None" = None

    def __init__(self, acquirer: Acquirer) -> None:
        """Raises ValidationError if the acquirer's settings are wrong. It contacts nobody."""
        self.acquirer = acquirer

    @classmethod
    def is_hold(cls, token: str) -> bool:
        """Whether the token names a hold that a reader has placed by itself, and not a card."""
        return False

    def store_code(self, merchant_id: str) -> str:
        """How its calls name this store."""
        return merchant_id

    def terminal_code(self, terminal_id: str) -> str:
        return terminal_id

    @property
    def is_live(self) -> bool:
        """False only if these credentials cannot move real money."""
        return True

    @abstractmethod
    def send(self, call: Call, *, deadline: timedelta) -> Answer: ...

    @abstractmethod
    def find_fault(self, *, deadline: timedelta) -> str | None:
        """Try the bank with a message that moves no money, and say what is wrong, if anything."""
