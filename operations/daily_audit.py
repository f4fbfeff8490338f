"""The audit runs by itself once a day, and staff hear when it fails or does not run."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import transaction

from operations.models import AuditRun
from reports.audit import audit
from worklist.alerts import AlertCause, set_alerts
from worklist.kinds import AlertKind, Watcher

EVERY = timedelta(days=1)
# So that the alert clears soon after the books have been put right.
AFTER_A_FAILURE = timedelta(hours=1)
OVERDUE_AFTER = timedelta(hours=2)


def run_if_due(*, now: datetime) -> bool:
    """Opens transactions. Says whether a run was due."""
    _plan(now)
    return AuditRun.work_on_next(_run, now)


def _plan(at: datetime) -> None:
    """Unless a run is planned already."""
    if not AuditRun.objects.filter(began_at=None).exists():
        AuditRun.objects.bulk_create([AuditRun(planned_for=at, due_at=at)], ignore_conflicts=True)


def _run(run: AuditRun, now: datetime) -> None:
    faults = "\n".join(verdict.detail for verdict in audit() if not verdict.ok)
    with transaction.atomic(durable=True):
        unrecorded = AuditRun.objects.filter(pk=run.pk, began_at=None)
        if unrecorded.update(began_at=now, faults=faults, due_at=None, failures=0, last_error=""):
            _plan(now + (AFTER_A_FAILURE if faults else EVERY))


def watch(*, now: datetime) -> None:
    set_alerts(alert_causes(now), watcher=Watcher.AUDIT, now=now)


def alert_causes(now: datetime) -> Iterator[AlertCause]:
    last = AuditRun.objects.exclude(began_at=None).order_by("pk").last()
    if last and last.faults:
        yield AlertCause(
            AlertKind.AUDIT_FAILED, "books", f"The books fail their audit.\n{last.faults}"
        )
    for run in AuditRun.objects.filter(began_at=None, planned_for__lt=now - OVERDUE_AFTER):
        cause = run.last_error or "Check the night's worker."
        yield AlertCause(AlertKind.AUDIT_OVERDUE, "books", f"The daily audit has not run. {cause}")
