"""What Till does about a restore by itself: as it starts, and then each minute."""

from datetime import datetime, timedelta

from core.db import restores
from operations.models import Gap
from operations.restores import detection, gaps, reconciliation, reports, restrictions
from payments.services import raise_look_alikes
from worklist.alerts import AlertCause, set_alerts
from worklist.kinds import AlertKind, Watcher

# The stores wait for a start, so a longer gap is rebuilt while they trade.
REBUILDS_FOR = timedelta(seconds=10)
# Each look goes back over the payments of several earlier ones.
RECENT = timedelta(minutes=10)
PAUSED = "The database is a restored copy. Recovery, refunds, the night and payouts are paused."


def start(*, now: datetime) -> None:
    """Opens transactions, before the first request is served. A revoked key is then refused again,
    and a register that repeats a request from the gap finds its payment."""
    _look(now, is_start=True)


def watch(*, now: datetime) -> None:
    """Opens transactions."""
    try:
        _look(now, is_start=False)
    finally:
        causes = [AlertCause(AlertKind.PAUSED, "database", PAUSED)] if restores.is_paused() else []
        set_alerts(causes, watcher=Watcher.RESTORES, now=now)


def _look(now: datetime, *, is_start: bool) -> None:
    restores.record_whole_copy()
    if not restores.is_paused():
        detection.look_for_a_gap(now=now, is_start=is_start)
    if restores.is_paused():
        gap = gaps.current(now=now)
        restrictions.repeat_forgotten(now=now)
        _catch_up(gap, now)
    elif last := gaps.latest():  # An acquirer's records may come after Till has resumed.
        _catch_up(last, now)
        raise_look_alikes(since=now - RECENT, now=now)


def _catch_up(gap: Gap, now: datetime) -> None:
    """The payments only. Files and payouts wait for `till reconcile_restore`."""
    for acquirer in gaps.acquirers_in_use():
        # Once Till has resumed, an acquirer that has come into use since has nothing to tell.
        is_owed = (
            not gap.resumed_at or reports.requests(gap).filter(subject_id=acquirer.id).exists()
        )
        is_awaited = is_owed and reports.is_awaited(gap, acquirer)
        if is_awaited and (count := reports.ask_for_records(gap, acquirer, now=now)) is not None:
            reports.gather_files(acquirer, now=now)
            reports.record_report(gap, acquirer, reports.LISTING, count, now=now)
    reconciliation.rebuild_payments(gap, now=now, within=REBUILDS_FOR)
