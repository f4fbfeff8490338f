"""Whether each queue's work is being done, whatever the cause if it is not."""

from datetime import datetime, timedelta

from operations.models import Heartbeat

QUEUES = ("payments", "night", "webhooks")
# As in the example rule `TicksStopped`. Each queue is sent a pulse every 15 seconds.
STALLED_AFTER = timedelta(minutes=5)


def last_ticks() -> dict[str, datetime]:
    return dict(Heartbeat.objects.values_list("queue", "ticked_at"))


def stalled_queues(*, now: datetime) -> list[str]:
    lately = {queue for queue, at in last_ticks().items() if at > now - STALLED_AFTER}
    return sorted({*QUEUES} - lately)
