"""Alerts on whatever the night should have done by now."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db.models import Count

from acquirers.models import Acquirer
from acquirers.payouts import settles_within
from merchants.models import Merchant
from payments import filing as payments
from settlement import planning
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
from worklist.alerts import Worry, failing, set_alerts

NIGHT_WITHIN = timedelta(hours=1)
REPLICA_WITHIN = timedelta(minutes=5)
SETTLED_WITHIN = timedelta(days=3)


def watch(*, now: datetime) -> list[Worry]:
    """Opens transactions."""
    worries = [*_unfiled(now), *_late_files(now), *failing(Inbox, ResultFile), *_unsettled(now)]
    set_alerts(worries, watcher="night", now=now)
    return worries


def _unfiled(now: datetime) -> Iterator[Worry]:
    due = planning.last_closed_days(list(Merchant.objects.all()), now - NIGHT_WITHIN)
    for acquirer in {acquirer for acquirer, _ in planning.unfiled(due)}:
        detail = f"Lines for {acquirer.id} are unfiled, more than an hour after their cutoff."
        yield Worry("night_missed", acquirer.id, detail)
    if Filing.objects.filter(waiting_since__lt=now - REPLICA_WITHIN).exists():
        yield Worry("replica_lagging", "replica", "The night is waiting for the replica.")


def _late_files(now: datetime) -> Iterator[Worry]:
    parts = Part.objects.filter(answered_at=None).exclude(path=None)
    manifests = Manifest.objects.filter(state__in=UNRECEIVED)
    files: list[Part | Manifest] = [*parts, *manifests]
    for file in files:
        channel = Channel.of(file.batch.acquirer)
        if not file.received_at:
            yield from unreceived(file, channel.receipt_within, file.batch.deadline, now=now)
        elif now > file.received_at + channel.result_within:
            yield Worry("result_late", file.pk, f"{file} has no final result.")


def unreceived(
    file: OutgoingFile, receipt_within: timedelta, deadline: datetime | None, *, now: datetime
) -> Iterator[Worry]:
    if file.state == FileState.SUBMITTED and file.submitted_at:
        if now > file.submitted_at + receipt_within:
            yield Worry("receipt_late", file.pk, f"{file} has no receipt. Ask the bank for it.")
    elif now > file.created_at + NIGHT_WITHIN or (deadline and now > deadline > file.created_at):
        detail = f"{file} has not been sent. {file.stopped_by or file.last_error}"
        yield Worry("file_unsent", file.pk, detail)


def _unsettled(now: datetime) -> Iterator[Worry]:
    old = payments.unsettled_sales().filter(captured_at__lt=now - SETTLED_WITHIN)
    for acquirer in Acquirer.objects.all():
        with suppress(ValidationError):  # Its connector is not installed.
            if within := settles_within(acquirer):
                old = old.exclude(acquirer=acquirer, captured_at__gte=now - within)
    for acquirer_id, day, count in old.values_list("acquirer_id", "business_date").annotate(
        Count("pk")
    ):
        detail = f"{count} of the sales of {day} at {acquirer_id} should have settled by now."
        yield Worry("sales_unsettled", f"{acquirer_id} {day}", detail)
