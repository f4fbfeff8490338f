"""What a restore has lost and Till cannot rebuild by itself. Till stays paused for each."""

from datetime import datetime
from enum import StrEnum, auto

from django.db.models import QuerySet

from worklist.exceptions import Decision, Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

RESTORE = "restore"
"""Who acts, in whatever Till does by itself after one."""


class Loss(StrEnum):
    """It begins its `lost_in_restore` exception's occasion. Each docstring names its subject."""

    RECORD = auto()
    """An acquirer's record."""
    PART = auto()
    """A part that only its acquirer has. The rest of the occasion is that acquirer's id."""
    PAYOUT_FILE = auto()
    """A payout file that only the bank has."""
    LINES = auto()
    """The batch of a stored part, some of whose lines the books cannot take."""
    STORE = auto()
    """A store that was added and paid in the gap."""
    PAYOUT = auto()
    """A store or a payout file, whose payout is not as the books can record it."""
    BANK_DETAILS = auto()
    """A bank account or a payout bank that was changed in the gap."""


def raise_loss(loss: Loss, subject_id: str, detail: str, *, of: str = "", now: datetime) -> None:
    """`of` tells one loss of this subject from another."""
    finding = Finding(
        kind=ExceptionKind.LOST_IN_RESTORE,
        severity=WorkException.Severity.HIGH,
        subject_id=subject_id,
        occasion=f"{loss} {of}",
        detail=detail,
    )
    raise_exceptions([finding], now=now)


def losses(loss: Loss | None = None) -> QuerySet[WorkException]:
    every = WorkException.objects.filter(kind=ExceptionKind.LOST_IN_RESTORE)
    return every.filter(occasion__startswith=f"{loss} ") if loss else every


def open_losses(loss: Loss | None = None) -> QuerySet[WorkException]:
    return losses(loss).filter(resolved_at=None)


def told_apart_by(exception: WorkException) -> str:
    """The `of` with which it was raised."""
    return exception.occasion.partition(" ")[2]


def by_restore(reason: str, now: datetime) -> Decision:
    return Decision.automatic(by=RESTORE, reason=reason, now=now)
