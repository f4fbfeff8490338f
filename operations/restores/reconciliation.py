"""Rebuilds a gap in the order of a sale's life, and ends the pause once nothing is in doubt."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from django.db import transaction
from django.db.models import Min, Q

from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.services import skip_trace_numbers_of_pause
from core import witness
from core.db import restores
from core.refusals import Refusal
from disputes.services import take_notices_again
from funding.services import raise_lost_payout_files, rebuild_payout_files
from operations.models import Gap, Pulse
from operations.restores import acquirer_records, gaps, restrictions
from payments.models import AcquirerRecord
from payments.queries import refunds_to_retry, undecided_records
from payments.services import raise_look_alikes, rebuild_holds, reverse_duplicates
from settlement.queries import takes_files
from settlement.services import ask_for_results_again, rebuild_parts
from worklist.losses import Loss, open_losses, told_apart_by

Outcome = AcquirerRecord.Outcome


@dataclass(frozen=True, kw_only=True)
class Reconciled:
    gap: Gap
    files: list[str]
    """The paths of those that it took on."""
    calls: Counter[str]
    """By type, all that have been rebuilt since the restore."""
    unstated_tips: int
    """How many of the rebuilt sales have records that do not state their tips."""
    records_needed: list[str]
    obstacles: list[str]


def reconcile(
    *, now: datetime, since: datetime | None = None, waits_for_records: bool = True
) -> Reconciled:
    """Opens transactions. It may be repeated. `since` moves the start of the gap back.

    A stored file says less of a sale than its acquirer does, so an acquirer's files wait for its
    records until Till is to resume.
    """
    if not restores.is_paused():
        raise Refusal("Till is not paused.")
    gap, files = gaps.current(now=now), []
    if since:
        gaps.move_start(gap, to=since, now=now)
    restrictions.repeat_forgotten(now=now)
    for acquirer in gaps.acquirers_in_use():
        acquirer_records.collect(gap, acquirer, reads_files_anyway=True, now=now)
    awaited = awaited_acquirers(gap) if waits_for_records else []
    first = rebuild_payments(awaited, now=now)
    ready = Acquirer.objects.exclude(pk__in=awaited).order_by("pk")
    waiting = undecided_records().filter(outcome=Outcome.WAITING).values("acquirer")
    for acquirer in ready.exclude(pk__in=waiting):
        take_notices_again(acquirer, since=gaps.earliest_record(gap), now=now)
    rebuild_payments(awaited, now=now)  # A refund may fit only now that its dispute is won.
    look_for_duplicates(gap, first or now, now=now)
    for acquirer in filter(_has_all_its_payments, ready):
        files += rebuild_parts(acquirer, now=now)
    files += rebuild_payout_files(now=now)
    raise_lost_payout_files(now=now)
    rebuilt = AcquirerRecord.objects.filter(outcome=Outcome.REBUILT, decided_at__gte=gap.noticed_at)
    needed = acquirer_records.records_needed_exceptions(gap).filter(resolved_at=None)
    return Reconciled(
        gap=gap,
        files=files,
        calls=Counter(rebuilt.values_list("type", flat=True)),
        unstated_tips=rebuilt.filter(type=CallType.CAPTURE, tip=None).count(),
        records_needed=[each.detail for each in needed.order_by("number")],
        obstacles=obstacles(),
    )


def rebuild_payments(
    awaited: list[str], *, now: datetime, within: timedelta | None = None
) -> datetime | None:
    """Opens transactions, and gives the time of the earliest record that it had to decide. With
    `within`, it leaves what is unproved, and stops in that time.

    The records of the `awaited` acquirers wait. A refund gets its id only from its file, so it also
    waits for any file that is missing.
    """
    is_early = Q(acquirer__in=awaited) | Q(
        type=CallType.REFUND, acquirer__in=_acquirers_with_missing_files()
    )
    records = undecided_records().exclude(is_early)
    if within:
        records = records.filter(outcome=Outcome.WAITING)
    first: datetime | None = records.aggregate(first=Min("occurred_at"))["first"]
    ends_at = time.monotonic() + (within.total_seconds() if within else float("inf"))
    for _ in chain(
        rebuild_holds(records, now=now), rebuild_holds(refunds_to_retry(now=now), now=now)
    ):
        if time.monotonic() > ends_at:
            break
    acquirer_records.mark_unknown_times()
    return first


def look_for_duplicates(gap: Gap, first_record: datetime, *, now: datetime) -> None:
    """Opens transactions. The first record may be of an older gap, if its report came late."""
    since = min(gaps.earliest_record(gap), first_record)
    reverse_duplicates(since=since, now=now)
    raise_look_alikes(since=since, now=now)


def obstacles() -> list[str]:
    """What keeps Till from resuming. Records that have not come hold up only the refunds and the
    recovery of their own acquirer's earlier payments."""
    count = open_losses().count()
    return [f"Resolve the lost_in_restore exceptions first; {count} are open."] if count else []


def awaited_acquirers(gap: Gap) -> list[str]:
    """The ids of those that take files, and whose records have yet to come."""
    filing = filter(takes_files, gaps.acquirers_in_use())
    return [each.id for each in filing if acquirer_records.is_awaited(gap, each)]


def resume(*, by: str, reason: str, now: datetime) -> None:
    """Opens transactions, and calls the banks, since it reconciles once more."""
    if (done := reconcile(now=now, waits_for_records=False)).obstacles:
        raise Refusal(" ".join(done.obstacles))
    for acquirer in filter(takes_files, gaps.acquirers_in_use()):
        ask_for_results_again(acquirer)
    witnessed = witness.last_pulse()
    with transaction.atomic(durable=True):
        skip_trace_numbers_of_pause()
        pulse = {"number": witnessed, "beat_at": now, "silences": {}}
        Pulse.objects.update_or_create(pk=1, defaults=pulse)
        Gap.objects.filter(pk=done.gap.pk).update(resumed_at=now)
        restores.resume(by=by, reason=reason)


def _has_all_its_payments(acquirer: Acquirer) -> bool:
    """A part's lines are fixed as it is rebuilt, so all that can be must be in the books first."""
    is_in_doubt = takes_files(acquirer) and undecided_records().filter(acquirer=acquirer).exists()
    return not (is_in_doubt or acquirer.id in _acquirers_with_missing_files())


def _acquirers_with_missing_files() -> list[str]:
    return list(map(told_apart_by, open_losses(Loss.PART)))
