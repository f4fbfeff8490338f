"""Closes the gap between a restored database and what the banks were told."""

from datetime import datetime

from acquirers.models import Acquirer
from acquirers.services import skip_trace_numbers
from core.db import restores
from core.refusals import Refusal
from funding.services import rebuild_payout_files
from settlement.services import rebuild_parts
from worklist.alerts import AlertCause, set_alerts
from worklist.kinds import AlertKind, ExceptionKind, Watcher
from worklist.models import WorkException


def reconcile(*, now: datetime) -> list[str]:
    """Opens transactions. It may be repeated. Gives the files whose records it rebuilt."""
    if not restores.is_paused():
        raise Refusal("Till is not paused. After a restore that it has not noticed, pause it.")
    rebuilt = [path for each in Acquirer.objects.all() for path in rebuild_parts(each, now=now)]
    return [*rebuilt, *rebuild_payout_files(now=now)]


def resume(*, by: str, reason: str, now: datetime) -> None:
    reconcile(now=now)
    lost = ExceptionKind.LOST_IN_RESTORE
    if count := WorkException.objects.filter(kind=lost, resolved_at=None).count():
        raise Refusal(f"Settle the {lost} exceptions with the banks first; {count} are open.")
    skip_trace_numbers()
    restores.resume(by=by, reason=reason)


def watch(*, now: datetime) -> None:
    restores.record_whole_copy()
    detail = "The database is a restored copy. Recovery, refunds, the night and payouts are paused."
    alert_causes = (
        [AlertCause(AlertKind.PAUSED, "database", detail)] if restores.is_paused() else []
    )
    set_alerts(alert_causes, watcher=Watcher.RESTORES, now=now)
