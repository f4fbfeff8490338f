"""Beat only says "look now". Rows decide what is due, so a lost or doubled tick changes nothing."""

import logging
from typing import Any

from celery import Celery, signals
from django.conf import settings

app = Celery("till")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# With any receiver, Celery leaves logging as Django has set it up.
signals.setup_logging.connect(lambda **_: None, weak=False)
logging.captureWarnings(True)


def _every(seconds: float, task: str, *, queue: str) -> dict[str, Any]:
    # Ticks that a busy or stopped worker missed expire, rather than pile up.
    options = {"queue": queue, "expire_seconds": int(seconds) + 10}
    return {"task": task, "schedule": seconds, "options": options}


app.conf.beat_schedule = {
    "plan the night": _every(
        settings.NIGHT_POLL.total_seconds(), "settlement.tasks.plan_the_night", queue="night"
    ),
    "work the night": _every(1, "settlement.tasks.work_the_night", queue="night"),
    "work on disputes": _every(1, "disputes.tasks.work", queue="payments"),
    "fund the stores": _every(
        settings.NIGHT_POLL.total_seconds(), "funding.tasks.fund", queue="night"
    ),
    "deliver payouts": _every(1, "funding.tasks.deliver", queue="night"),
    "total the ledger": _every(120, "ledger.tasks.roll_up", queue="night"),
    "reconcile": _every(600, "funding.tasks.reconcile", queue="night"),
    "watch disputes": _every(600, "disputes.tasks.watch", queue="payments"),
    "watch funding": _every(60, "funding.tasks.watch", queue="payments"),
    # On another queue, so that it still runs when the night's worker does not.
    "watch the night": _every(60, "settlement.tasks.watch_the_night", queue="payments"),
    "recover payments": _every(1, "payments.tasks.recover", queue="payments"),
    "report stuck calls": _every(60, "payments.tasks.tell_people", queue="payments"),
    "mend clock jumps": _every(60, "payments.tasks.mend_clock_jumps", queue="payments"),
    "work the inbox": _every(1, "inbox.tasks.work", queue="payments"),
    "book remakes": _every(60, "inbox.tasks.book_remakes", queue="payments"),
    "report stuck events": _every(60, "inbox.tasks.tell_people", queue="payments"),
    "review payments": _every(2, "payments.tasks.review", queue="payments"),
    "probe acquirers": _every(1, "acquirers.tasks.probe", queue="payments"),
    "report changed acquirers": _every(60, "acquirers.tasks.report_changes", queue="payments"),
    "prune": _every(30, "operations.tasks.prune", queue="payments"),
    "audit the books": _every(300, "operations.tasks.audit", queue="night"),
    "watch for a restore": _every(60, "operations.tasks.watch", queue="payments"),
    **{
        f"pulse of {queue}": _every(15, "operations.tasks.pulse", queue=queue) | {"args": [queue]}
        for queue in ("payments", "night", "webhooks")
    },
    "dispatch webhooks": _every(1, "webhooks.tasks.dispatch", queue="webhooks"),
    "report dead webhooks": _every(600, "webhooks.tasks.report_dead", queue="webhooks"),
    "send access notices": _every(10, "merchants.tasks.send_notices", queue="webhooks"),
    "dispatch slow webhooks": _every(3, "webhooks.tasks.dispatch_slow", queue="webhooks"),
}
