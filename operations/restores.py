"""Closes the gap between a restored database and what the banks were told."""

from datetime import datetime

from acquirers.gateway import traces
from acquirers.models import Acquirer
from core.db import restores
from core.refusals import Refusal
from funding.payouts import restores as payouts
from settlement.delivery import restores as parts
from worklist.alerts import Worry, set_alerts
from worklist.models import WorkException


def reconcile(*, now: datetime) -> list[str]:
    """Opens transactions. It may be repeated. Gives the files that it adopted."""
    if not restores.is_paused():
        raise Refusal("Till is not paused. After a restore that it has not noticed, pause it.")
    adopted = [path for each in Acquirer.objects.all() for path in parts.adopt(each, now=now)]
    return [*adopted, *payouts.adopt(now=now)]


def resume(*, by: str, reason: str, now: datetime) -> None:
    reconcile(now=now)
    if count := WorkException.objects.filter(kind=parts.LOST, resolved_at=None).count():
        raise Refusal(f"Settle the {parts.LOST} exceptions with the banks first; {count} are open.")
    traces.skip_ahead()
    restores.resume(by=by, reason=reason)


def watch(*, now: datetime) -> None:
    detail = "The database is a restored copy. Recovery, refunds, the night and payouts are paused."
    worries = [Worry("paused", "database", detail)] if restores.is_paused() else []
    set_alerts(worries, watcher="restores", now=now)
