"""Which time a restore has lost, and which acquirers may have heard from Till in it."""

from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q

from acquirers.models import Acquirer, Route
from acquirers.services import skip_trace_numbers_of
from core.db import restores
from core.db.locks import Lock
from core.models import Lineage
from operations.models import Gap, Pulse
from payments.models import Payment
from worklist.exceptions import resolve_exceptions
from worklist.losses import by_restore

# A call that was under way at the last pulse may have been approved this long before it.
REACH_BACK = timedelta(hours=1)
BEFORE_TILL = datetime(2020, 1, 1, tzinfo=UTC)


def current(*, now: datetime) -> Gap:
    """Opens a transaction, while Till is paused. The pulse has not moved since the backup."""
    with transaction.atomic(durable=True):
        Lock.ACQUIRER_RECORDS.take()
        if gap := Gap.objects.filter(copy=restores.this_pause()).first():
            return gap
        pulse, last = Pulse.objects.first(), Lineage.objects.latest("pk")
        began_at = pulse.sure_until if pulse else None
        skip_trace_numbers_of(now - (began_at or now))
        return Gap.objects.create(
            copy=restores.this_pause(),
            began_at=began_at and min(began_at, now),
            noticed_at=now,
            cause=last.reason if last.copy == restores.NO_COPY else "The database is a copy.",
        )


def latest() -> Gap | None:
    return Gap.objects.order_by("pk").last()


def earliest_record(gap: Gap) -> datetime:
    return gap.began_at - REACH_BACK if gap.began_at else BEFORE_TILL


def in_words(gap: Gap) -> str:
    until = f"{gap.noticed_at:%Y-%m-%d %H:%M} UTC"
    start = earliest_record(gap)
    return f"from {start:%Y-%m-%d %H:%M} to {until}" if gap.began_at else f"up to {until}"


def move_start(gap: Gap, *, to: datetime, now: datetime) -> None:
    """Only ever back. What has been said of the shorter gap no longer covers it."""
    if gap.began_at and to < gap.began_at:
        with transaction.atomic(durable=True):
            resolve_exceptions(by_restore("The gap is longer.", now), occasion=gap.extent)
            gap.began_at = to
            gap.save(update_fields=["began_at"])


def last_known_time() -> datetime | None:
    """For books that have never had a pulse."""
    last: datetime | None = Payment.objects.aggregate(last=Max("created_at"))["last"]
    return last


def acquirers_in_use() -> list[Acquirer]:
    routes = Route.objects.filter(Q(primary=OuterRef("pk")) | Q(backup=OuterRef("pk")))
    is_in_use = Exists(routes) | Exists(Payment.objects.filter(acquirer=OuterRef("pk")))
    return list(Acquirer.objects.filter(is_in_use).order_by("pk"))
