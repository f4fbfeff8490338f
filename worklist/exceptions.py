"""Raises and resolves exceptions. Each waits in the back office until someone has decided it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, Self

from merchants.models import User
from pci.card_numbers import masked
from worklist.kinds import ExceptionKind
from worklist.models import DUE_WITHIN, Note, WorkException

ROWS_PER_INSERT = 1000


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: ExceptionKind
    subject_id: str
    detail: str
    merchant_id: str | None = None
    occasion: str = ""
    amount_posted: int | None = None
    severity: str = WorkException.Severity.NORMAL


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Who resolves something, and why."""

    by: str
    reason: str
    now: datetime
    is_automatic: bool = False
    """No person made it. `by` cannot show that, since a user may have any name."""

    @classmethod
    def automatic(cls, *, by: str, reason: str, now: datetime) -> Self:
        return cls(by=by, reason=reason, now=now, is_automatic=True)


def raise_exceptions(findings: Iterable[Finding], *, now: datetime) -> None:
    """Put each finding before a person, unless it is there already."""
    rows = (
        WorkException(
            **vars(each) | {"detail": masked(each.detail)}, raised_at=now, due_at=now + DUE_WITHIN
        )
        for each in findings
    )
    while batch := list(islice(rows, ROWS_PER_INSERT)):
        WorkException.objects.bulk_create(batch, ignore_conflicts=True)


def raise_while_true(findings: Collection[Finding], *, now: datetime) -> None:
    """For findings that describe how things stand, which may come true a second time. One that Till
    has cleared is raised again, but not one that a person has closed."""
    raise_exceptions(findings, now=now)
    for each in findings:
        same = {name: getattr(each, name) for name in ("kind", "subject_id", "occasion")}
        latest = WorkException.objects.filter(**same).latest("number")
        if latest.is_resolved_by_till:
            raise_anew(latest, now=now)


def resolve_exceptions(decision: Decision, **where: Any) -> int:
    """For the app that raised them, in the commit that puts the books right."""
    return WorkException.objects.filter(**where, resolved_at=None).update(
        resolved_at=decision.now,
        resolved_by=decision.by,
        resolution=decision.reason,
        is_resolved_by_till=decision.is_automatic,
    )


def raise_anew(exception: WorkException, *, now: datetime) -> None:
    """The resolved one stays as it is, with the decision that has been reversed."""
    same = ("merchant_id", "kind", "severity", "subject_id", "occasion", "detail", "amount_posted")
    WorkException.objects.create(
        **{name: getattr(exception, name) for name in same},
        round=exception.round + 1,
        raised_at=now,
        due_at=now + DUE_WITHIN,
    )


def assign(exception: WorkException, owner: User | None) -> None:
    WorkException.objects.filter(pk=exception.pk).update(owner=owner)


def add_note(exception: WorkException, text: str, *, author: str, now: datetime) -> None:
    Note.objects.create(exception=exception, author=author, text=text, written_at=now)
