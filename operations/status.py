"""What the books say is late, and what waits for a person.

Lateness is worked out now, by the watchers' own rules. The stored alerts would not do, because the
worker that raises them may be the very thing that has stopped.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, QuerySet
from django.urls import reverse

from core.db import restores
from funding.models import BankAccount
from funding.models.payout import is_replaced
from funding.queries import funding_alert_causes, unapproved_bank_changes
from operations import backlog, daily_audit, heartbeats
from payments.models import Attempt
from reports import figures
from reports.figures import Figure
from settlement.models import WriteOff
from settlement.queries import night_alert_causes
from webhooks.models import Delivery
from worklist.isolation import Isolation
from worklist.kinds import Work
from worklist.models import Alert, WorkException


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
        status = {
            "is_paused": restores.is_paused(),
            "seconds_since_work": {
                queue: int((now - at).total_seconds()) for queue, at in ticks.items()
            },
            "stalled_queues": heartbeats.stalled_queues(now=now),
            "late": [each._asdict() for each in (*_backlogs(now), *_overdue(now)) if each.number],
            "needs_a_person": [each._asdict() for each in _waiting() if each.number],
        }
        transaction.set_rollback(True)  # An isolated failure writes an alert.
    return status


def _backlogs(now: datetime) -> Iterator[Item]:
    calls = backlog.unknown_attempts()
    page = f"{figures.list_page(Attempt)}?processed_at__isnull=True"
    yield Item("unanswered_calls", f"Unanswered calls to acquirers: {calls}", page, calls)
    webhooks = backlog.untried_webhooks(due_by=now - heartbeats.STALLED_AFTER)
    page = figures.list_page(Delivery)
    yield Item("webhook_backlog", f"Webhooks that are overdue: {webhooks}", page, webhooks)


def _overdue(now: datetime) -> Iterator[Item]:
    isolation, board = Isolation(Work.STATUS, now), reverse("admin:index")
    causes = [*night_alert_causes(isolation, now=now), *daily_audit.alert_causes(now)]
    with isolation.of("funding"):
        causes += funding_alert_causes(now)
    for cause in causes:
        yield Item(cause.kind, cause.detail, board)
    if unread := ", ".join(sorted(isolation.stopped)):
        detail = f"These could not be checked: {unread}. Is TILL_ENCRYPTION_KEYS right?"
        yield Item("unchecked", detail, board, len(isolation.stopped))


def _waiting() -> Iterator[Item]:
    exceptions = figures.open_exceptions("Open exceptions")
    yield _item("exceptions", exceptions, WorkException.objects.filter(resolved_at=None))
    alerts = figures.figure("Open alerts", Alert, cleared_at__isnull=True)
    yield _item("alerts", alerts, Alert.objects.filter(cleared_at=None))
    yield _item("corrections", figures.corrections_to_approve())
    unapproved: dict[str, QuerySet[Any]] = {
        "Write-offs": WriteOff.objects.filter(approved_at=None, exception__resolved_at=None),
        "Bank accounts": BankAccount.objects.filter(~is_replaced(), approved_at=None),
        "Payout bank changes": unapproved_bank_changes(),
    }
    for name, rows in unapproved.items():
        figure = Figure(f"{name} to approve", rows.count(), figures.list_page(rows.model))
        yield _item(name.lower().replace(" ", "_").replace("-", "_"), figure)
    yield _item("disputes", figures.open_disputes())
    yield _item("dead_webhooks", figures.dead_webhooks())


def _item(kind: str, figure: Figure, rows: QuerySet[Any] | None = None) -> Item:
    """With `rows`, it also counts each of their kinds."""
    detail = f"{figure.title}: {figure.number}"
    if rows is not None:
        counts = rows.values_list("kind").annotate(Count("pk")).order_by("kind")
        detail += f" ({', '.join(f'{count} {each}' for each, count in counts)})"
    return Item(kind, detail, figure.url, figure.number)
