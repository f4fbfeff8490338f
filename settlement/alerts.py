"""Alerts on whatever the night should have done by now."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta

from django.core.exceptions import ValidationError
from django.db.models import Count

from acquirers.capabilities.payouts import settles_within
from acquirers.models import Acquirer
from merchants.models import Merchant
from payments.queries import unsettled_sales
from settlement.batches import planner
from settlement.models import (
    Channel,
    FileState,
    Filing,
    Inbox,
    Manifest,
    OutgoingFile,
    Part,
    ResultFile,
)
from settlement.models.outgoing import UNRECEIVED
from worklist.alerts import AlertCause, email_new_alerts, failing, set_alerts
from worklist.isolation import Isolation, isolating
from worklist.kinds import AlertKind, Watcher, Work

NIGHT_WITHIN = timedelta(hours=1)
REPLICA_WITHIN = timedelta(minutes=5)
SETTLED_WITHIN = timedelta(days=3)


def watch(*, now: datetime) -> list[AlertCause]:
    """Opens transactions."""
    with isolating(Work.WATCHING, now=now) as isolation:
        found = night_alert_causes(isolation, now=now)
    set_alerts(found, watcher=Watcher.NIGHT, now=now)
    # The night's own role cannot read the staff's addresses.
    email_new_alerts(Watcher.ISOLATION, now)
    return found


def night_alert_causes(isolation: Isolation, *, now: datetime) -> list[AlertCause]:
    stores = isolation.stores(Merchant.objects.all())
    due = planner.last_closed_days(stores, now - NIGHT_WITHIN)
    found = [*_replica(now), *failing(Filing, Inbox, ResultFile)]
    for acquirer in isolation.readable(Acquirer.objects.all()):
        with isolation.of(acquirer.id):
            found += _unsettled(acquirer, now)
            found += _unfiled(acquirer, due)
            found += _late_files(acquirer, now)
    return found


def _unfiled(acquirer: Acquirer, due: dict[Merchant, date]) -> Iterator[AlertCause]:
    if any(planner.unfiled_at(acquirer, due)):
        detail = f"Lines for {acquirer.id} are unfiled, more than an hour after their cutoff."
        yield AlertCause(AlertKind.NIGHT_MISSED, acquirer.id, detail)


def _replica(now: datetime) -> Iterator[AlertCause]:
    if Filing.objects.filter(waiting_since__lt=now - REPLICA_WITHIN).exists():
        yield AlertCause(
            AlertKind.REPLICA_LAGGING, "replica", "The night is waiting for the replica."
        )


def _late_files(acquirer: Acquirer, now: datetime) -> Iterator[AlertCause]:
    parts = Part.objects.filter(batch__acquirer=acquirer, answered_at=None).exclude(path=None)
    manifests = Manifest.objects.filter(batch__acquirer=acquirer, state__in=UNRECEIVED)
    files: list[Part | Manifest] = [*parts, *manifests]
    for file in files:
        channel = Channel.of(acquirer)
        if not file.received_at:
            yield from delays_of_file(file, channel.receipt_within, file.batch.deadline, now=now)
        elif now > file.received_at + channel.result_within:
            yield AlertCause(AlertKind.RESULT_LATE, file.pk, f"{file} has no final result.")


def delays_of_file(
    file: OutgoingFile, receipt_within: timedelta, deadline: datetime | None, *, now: datetime
) -> Iterator[AlertCause]:
    if file.state == FileState.SUBMITTED and file.submitted_at:
        if now > file.submitted_at + receipt_within:
            yield AlertCause(
                AlertKind.RECEIPT_LATE, file.pk, f"{file} has no receipt. Ask the bank for it."
            )
    elif now > file.created_at + NIGHT_WITHIN or (deadline and now > deadline > file.created_at):
        detail = f"{file} has not been sent. {file.stopped_by or file.last_error}"
        yield AlertCause(AlertKind.FILE_UNSENT, file.pk, detail)


def _unsettled(acquirer: Acquirer, now: datetime) -> Iterator[AlertCause]:
    within = SETTLED_WITHIN
    with suppress(ValidationError):  # Its connector is not installed.
        within = max(within, settles_within(acquirer) or within)
    old = unsettled_sales().filter(acquirer=acquirer, captured_at__lt=now - within)
    for day, count in old.values_list("business_date").annotate(Count("pk")):
        detail = f"{count} of the sales of {day} at {acquirer.id} should have settled by now."
        yield AlertCause(AlertKind.SALES_UNSETTLED, f"{acquirer.id} {day}", detail)
