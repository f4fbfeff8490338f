from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from operations import archive, daily_audit, restores, retention
from operations.models import Heartbeat


@shared_task
def pulse(queue: str) -> None:
    Heartbeat(queue=queue, ticked_at=timezone.now()).save()


@shared_task
def prune() -> None:
    work_until_idle(*retention.STEPS)


@shared_task
def watch() -> None:
    restores.watch(now=timezone.now())
    daily_audit.watch(now=timezone.now())
    archive.watch(now=timezone.now())


@shared_task
def audit() -> None:
    daily_audit.run_if_due(now=timezone.now())
