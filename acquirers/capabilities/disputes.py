"""Disputes as an acquirer tells of them.

A desk is where Till asks for an acquirer's disputes and sends the stores' answers. A connector may
bring its own, which is a `Disputes`. Every other acquirer is reached through `HttpDesk`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from typing import Protocol


class NoticeKind(StrEnum):
    CHARGEBACK = auto()
    RETRIEVAL = auto()
    """A request for information, which moves no money."""


class NoticeStatus(StrEnum):
    OPEN = auto()
    UNDER_REVIEW = auto()
    """The acquirer has the store's answer. Only a connector can say so."""
    WON = auto()
    LOST = auto()


@dataclass(frozen=True, kw_only=True)
class Notice:
    """The whole of one case as it now stands. Of two notices, the higher sequence is the later."""

    case: str
    sequence: int
    payment_id: str
    """From `HttpDesk`, Till's id of the payment. From a connector, its `provider_ref` instead."""
    kind: NoticeKind
    status: NoticeStatus
    amount: int
    currency: str
    reason_code: str
    respond_by: datetime | None
    """None leaves the case's deadline as it was, or has Till assume a week for a new case."""


class Appeal(Notice):
    """The case was lost, and the acquirer asks for a second answer."""


class AnswerRefused(Exception):
    """The acquirer will never take this answer as it is. The message tells the store why."""


@dataclass(frozen=True, kw_only=True)
class EvidenceLimits:
    total_bytes: int
    most_files: int
    extensions: tuple[str, ...]
    """In lower case, with no dot."""


class Disputes(Protocol):
    """Each method forbids a transaction, and raises TryLater if the acquirer does not answer."""

    evidence_limits: EvidenceLimits

    def cases(self, *, since: datetime) -> Iterable[str]:
        """Those opened since then. It is empty if the acquirer cannot be asked."""

    def notice(self, case: str, *, sequence: int) -> Notice | None:
        """The case as it stands now, under this sequence. None, if it cannot be asked."""

    def answer(self, case: str, *, accepts: bool, text: str, files: dict[str, bytes]) -> None:
        """It is safe to repeat. It may raise AnswerRefused."""
