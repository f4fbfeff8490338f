"""An alert is a row and an email. It stays open, and is not repeated, while its cause lasts."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.core.mail import send_mail
from django.db import transaction

from core.db.jobs import Job
from core.db.locks import Lock
from merchants.models import User
from worklist.kinds import AlertKind, Watcher
from worklist.models import Alert

# With the default poll, this many failures in a row take about a quarter of an hour.
MOST_FAILURES = 5


class AlertCause(NamedTuple):
    """Something that is wrong at this moment. Its alert is open for as long as it is reported."""

    kind: AlertKind
    subject: str
    detail: str


def failing(*models: type[Job]) -> Iterator[AlertCause]:
    for model in models:
        for job in model._default_manager.filter(due_at__isnull=False, failures__gte=MOST_FAILURES):
            detail = f"Work on the {model._meta.verbose_name} {job} keeps failing: {job.last_error}"
            yield AlertCause(AlertKind.WORK_FAILING, f"{model._meta.label} {job.pk}", detail)


def set_alerts(alert_causes: Iterable[AlertCause], *, watcher: Watcher, now: datetime) -> None:
    """Opens a transaction. These are now all of this watcher's open alerts."""
    current: dict[tuple[str, str], AlertCause] = {
        (cause.kind, cause.subject): cause for cause in alert_causes
    }
    with transaction.atomic(durable=True):
        Lock.ALERTS.take()
        for alert in Alert.objects.filter(watcher=watcher, cleared_at=None):
            if current.pop((alert.kind, alert.subject), None) is None:
                alert.cleared_at = now
                alert.save(update_fields=["cleared_at"])
        Alert.objects.bulk_create(
            Alert(**each._asdict(), watcher=watcher, raised_at=now) for each in current.values()
        )
    email_new_alerts(watcher, now)


def email_new_alerts(watcher: Watcher, now: datetime) -> None:
    """One message to the staff for all that are new. If it fails, the next call tries again."""
    staff = User.objects.filter(is_staff=True, is_active=True).exclude(email="")
    recipients = list(staff.values_list("email", flat=True))
    alerts = list(
        Alert.objects.filter(watcher=watcher, emailed_at=None, cleared_at=None).order_by("pk")
    )
    if alerts and recipients:
        subject = "Till: " + ", ".join(sorted({alert.kind for alert in alerts}))
        send_mail(subject, "\n\n".join(alert.detail for alert in alerts), None, recipients)
        Alert.objects.filter(pk__in=[alert.pk for alert in alerts]).update(emailed_at=now)
