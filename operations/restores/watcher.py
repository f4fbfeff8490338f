"""What Till does about a restore by itself: as it starts, and then each minute."""

from datetime import datetime, timedelta

from acquirers.models import Acquirer
from core.db import restores
from operations.models import Gap
from operations.restores import acquirer_records, detection, gaps, reconciliation, restrictions
from payments.services import raise_look_alikes
from worklist.alerts import AlertCause, set_alerts
from worklist.kinds import AlertKind, Watcher

# The stores wait for a start, so a longer gap is rebuilt while they trade.
REBUILDS_FOR = timedelta(seconds=10)
# Each look goes back over the payments of several earlier ones.
RECENT = timedelta(minutes=10)
PAUSED = (
    "Till is paused, since its database may have lost some commits. The stores can take cards, but "
    "recovery, refunds, the night and payouts wait. Run `till reconcile_restore`."
)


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
        awaited = [
            each for each in gaps.acquirers_in_use() if acquirer_records.is_awaited(gap, each)
        ]
        _catch_up(gap, [(gap, each) for each in awaited], now)
    elif last := gaps.latest():  # An acquirer's records may come after Till has resumed.
        _catch_up(last, acquirer_records.gaps_without_records(), now)
        raise_look_alikes(since=now - RECENT, now=now)


def _catch_up(latest: Gap, awaited: list[tuple[Gap, Acquirer]], now: datetime) -> None:
    """Rebuilds the payments. Parts, payouts and disputes wait for `till reconcile_restore`."""
    for gap, acquirer in awaited:
        acquirer_records.collect(gap, acquirer, reads_files_anyway=False, now=now)
    early = [] if latest.resumed_at else reconciliation.awaited_acquirers(latest)
    if first := reconciliation.rebuild_payments(early, now=now, within=REBUILDS_FOR):
        reconciliation.look_for_duplicates(latest, first, now=now)
