import logging

from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from operations import archive, daily_audit, restores, retention
from operations.models import Heartbeat

logger = logging.getLogger(__name__)


@shared_task
def pulse(queue: str) -> None:
    Heartbeat(queue=queue, ticked_at=timezone.now()).save()


@shared_task
def prune() -> None:
    work_until_idle(*retention.STEPS)


@shared_task
def watch() -> None:
    for watcher in (daily_audit, archive, restores):  # The last calls banks, which may be slow.
        try:
            watcher.watch(now=timezone.now())
        except Exception:  # One watcher's fault must not hide the others' alerts.
            logger.exception("%s.watch failed.", watcher.__name__)


@shared_task
def audit() -> None:
    daily_audit.run_if_due(now=timezone.now())
