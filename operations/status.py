"""What the books say is late, and what waits for a person.

Lateness is worked out now, by the watchers' own rules. The stored alerts would not do, because the
worker that raises them may be the very thing that has stopped.
"""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum, auto
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, QuerySet
from django.urls import reverse

from acquirers.models import Acquirer
from core.db import restores
from disputes.models import Dispute, NoticeBoard
from funding.models import BankAccount
from funding.models.payout import is_replaced
from funding.queries import funding_alert_causes, unapproved_bank_changes
from operations import archive, backlog, daily_audit, heartbeats
from payments.models import Attempt
from reports import figures
from reports.figures import Figure
from settlement.models import WriteOff
from settlement.queries import night_alert_causes
from webhooks.models import Delivery
from worklist.alerts import failing
from worklist.isolation import Isolation
from worklist.kinds import AlertKind, Work
from worklist.models import Alert, WorkException

# The other causes of alerts are that something is late.
NOT_LATENESS = (
    *(AlertKind.AUDIT_FAILED, AlertKind.STORE_IN_DEBT),
    *(AlertKind.PAYOUT_BANK_PROPOSED, AlertKind.PAYOUT_BANK_CHANGED),
)


class Kind(StrEnum):
    """Of an item that is no alert's cause."""

    UNANSWERED_CALLS = auto()
    WEBHOOK_BACKLOG = auto()
    UNCHECKED = auto()
    ACQUIRER_FAILING = auto()
    EXCEPTIONS = auto()
    ALERTS = auto()
    CORRECTIONS = auto()
    WRITE_OFFS = auto()
    BANK_ACCOUNTS = auto()
    PAYOUT_BANK_CHANGES = auto()
    DISPUTES = auto()
    DEAD_WEBHOOKS = auto()


class Item(NamedTuple):
    kind: str
    detail: str
    page: str
    """Its path in the back office."""
    number: int = 1


def read(*, now: datetime) -> dict[str, Any]:
    """Opens a transaction, and changes nothing."""
    with transaction.atomic(durable=True):
        ticks = heartbeats.last_ticks()
        waiting = [*_outages(), *_waiting()]  # First, since a cause that fails writes an alert.
        causes = list(_alert_causes(now))
        troubles = [each for each in causes if each.kind in (*NOT_LATENESS, Kind.UNCHECKED)]
        late = [*_backlogs(now), *(each for each in causes if each not in troubles)]
        status = {
            "is_paused": restores.is_paused(),
            "seconds_since_work": {
                queue: int((now - at).total_seconds()) for queue, at in ticks.items()
            },
            "stalled_queues": heartbeats.stalled_queues(now=now),
            "late": [each._asdict() for each in late if each.number],
            "needs_a_person": [each._asdict() for each in (*waiting, *troubles) if each.number],
        }
        transaction.set_rollback(True)  # An isolated failure writes an alert.
    return status


def _backlogs(now: datetime) -> Iterator[Item]:
    calls = backlog.unknown_attempts()
    page = f"{figures.list_page(Attempt)}?processed_at__isnull=True"
    yield Item(Kind.UNANSWERED_CALLS, f"Unanswered calls to acquirers: {calls}", page, calls)
    webhooks = backlog.untried_webhooks(due_by=now - heartbeats.STALLED_AFTER)
    page = figures.list_page(Delivery)
    yield Item(Kind.WEBHOOK_BACKLOG, f"Webhooks that are overdue: {webhooks}", page, webhooks)


def _alert_causes(now: datetime) -> Iterator[Item]:
    isolation, board = Isolation(Work.STATUS, now), reverse("admin:index")
    causes = [*night_alert_causes(isolation, now=now), *daily_audit.alert_causes(now)]
    causes += [*failing(NoticeBoard, Dispute), *archive.alert_causes(now)]
    with isolation.of("funding"):
        causes += funding_alert_causes(now)
    for cause in causes:
        yield Item(cause.kind, cause.detail, board)
    if unread := ", ".join(sorted(isolation.stopped)):
        detail = f"These could not be checked: {unread}. Is TILL_ENCRYPTION_KEYS right?"
        yield Item(Kind.UNCHECKED, detail, board, len(isolation.stopped))


def _outages() -> Iterator[Item]:
    for name in Acquirer.objects.exclude(skipped_until=None).values_list("pk", flat=True):
        detail = f"{name} is failing, and gets no new holds."
        yield Item(Kind.ACQUIRER_FAILING, detail, reverse("admin:index"))


def _waiting() -> Iterator[Item]:
    exceptions = figures.open_exceptions("Open exceptions")
    yield _item(Kind.EXCEPTIONS, exceptions, WorkException.objects.filter(resolved_at=None))
    alerts = figures.figure("Open alerts", Alert, cleared_at__isnull=True)
    yield _item(Kind.ALERTS, alerts, Alert.objects.filter(cleared_at=None))
    yield _item(Kind.CORRECTIONS, figures.corrections_to_approve())
    unapproved: dict[tuple[Kind, str], QuerySet[Any]] = {
        (Kind.WRITE_OFFS, "Write-offs"): WriteOff.objects.filter(
            approved_at=None, exception__resolved_at=None
        ),
        (Kind.BANK_ACCOUNTS, "Bank accounts"): BankAccount.objects.filter(
            ~is_replaced(), approved_at=None
        ),
        (Kind.PAYOUT_BANK_CHANGES, "Payout bank changes"): unapproved_bank_changes(),
    }
    for (kind, name), rows in unapproved.items():
        figure = Figure(f"{name} to approve", rows.count(), figures.list_page(rows.model))
        yield _item(kind, figure)
    yield _item(Kind.DISPUTES, figures.open_disputes())
    yield _item(Kind.DEAD_WEBHOOKS, figures.dead_webhooks())


def _item(kind: Kind, figure: Figure, rows: QuerySet[Any] | None = None) -> Item:
    """With `rows`, it also counts each of their kinds."""
    detail = f"{figure.title}: {figure.number}"
    if rows is not None:
        counts = rows.values_list("kind").annotate(Count("pk")).order_by("kind")
        detail += f" ({', '.join(f'{count} {each}' for each, count in counts)})"
    return Item(kind, detail, figure.url, figure.number)
