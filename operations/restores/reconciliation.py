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


def reconcile(*, now: datetime, since: datetime | None = None) -> Reconciled:
    """Opens transactions. It may be repeated. `since` moves the start of the gap back."""
    if not restores.is_paused():
        raise Refusal("Till is not paused.")
    gap, files = gaps.current(now=now), []
    if since:
        gaps.move_start(gap, to=since, now=now)
    restrictions.repeat_forgotten(now=now)
    for acquirer in gaps.acquirers_in_use():
        acquirer_records.collect(gap, acquirer, reads_files_anyway=True, now=now)
    rebuild_payments(gap, now=now)
    waiting = undecided_records().filter(outcome=Outcome.WAITING).values("acquirer")
    for acquirer in Acquirer.objects.exclude(pk__in=waiting).order_by("pk"):
        if not _is_waited_for(gap, acquirer):
            take_notices_again(acquirer, since=gaps.earliest_record(gap), now=now)
    rebuild_payments(gap, now=now)  # A refund may fit only now that its dispute is won.
    for acquirer in Acquirer.objects.order_by("pk"):
        if _has_all_its_payments(gap, acquirer):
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
        obstacles=obstacles(gap),
    )


def rebuild_payments(gap: Gap, *, now: datetime, within: timedelta | None = None) -> None:
    """Opens transactions. With `within`, it leaves what is unproved, and stops in that time.

    A stored file says less of a sale than its acquirer does, so it waits for the acquirer's
    records. A refund gets its id only from its file, so it waits for any file that is missing.
    """
    awaited = [each for each in gaps.acquirers_in_use() if _is_waited_for(gap, each)]
    is_early = Q(acquirer__in=awaited) | Q(
        type=CallType.REFUND, acquirer__in=_acquirers_with_missing_files()
    )
    records = undecided_records().exclude(is_early)
    if within:
        records = records.filter(outcome=Outcome.WAITING)
    first = records.aggregate(first=Min("occurred_at"))["first"]
    ends_at = time.monotonic() + (within.total_seconds() if within else float("inf"))
    for _ in chain(
        rebuild_holds(records, now=now), rebuild_holds(refunds_to_retry(now=now), now=now)
    ):
        if time.monotonic() > ends_at:
            break
    if first or not within:
        since = min(
            gaps.earliest_record(gap), first or now
        )  # A late report may be of an older gap.
        reverse_duplicates(since=since, now=now)
        raise_look_alikes(since=since, now=now)
    acquirer_records.hold_back_refunds()


def obstacles(gap: Gap) -> list[str]:
    """What keeps Till from resuming."""
    found = [
        f"Upload {each}'s report of the gap, or close its records_needed exception."
        for each in gaps.acquirers_in_use()
        if _is_waited_for(gap, each)
    ]
    if count := open_losses().count():
        found.append(f"Resolve the lost_in_restore exceptions first; {count} are open.")
    return found


def resume(*, by: str, reason: str, now: datetime) -> None:
    """Opens transactions, and calls the banks, since it reconciles once more."""
    if (done := reconcile(now=now)).obstacles:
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


def _is_waited_for(gap: Gap, acquirer: Acquirer) -> bool:
    """An acquirer that takes no files holds up only its own refunds, since nothing else of its can
    go twice."""
    holds_up = takes_files(acquirer) and acquirer in gaps.acquirers_in_use() and not gap.resumed_at
    return holds_up and acquirer_records.is_awaited(gap, acquirer)


def _has_all_its_payments(gap: Gap, acquirer: Acquirer) -> bool:
    """A part's lines are fixed as it is rebuilt, so all that can be must be in the books first."""
    is_in_doubt = takes_files(acquirer) and undecided_records().filter(acquirer=acquirer).exists()
    return not (
        _is_waited_for(gap, acquirer)
        or is_in_doubt
        or acquirer.id in _acquirers_with_missing_files()
    )


def _acquirers_with_missing_files() -> list[str]:
    return list(map(told_apart_by, open_losses(Loss.PART)))
