from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from operations import auditing, pruning, restoring
from operations.models import Heartbeat


@shared_task
def pulse(queue: str) -> None:
    Heartbeat(queue=queue, ticked_at=timezone.now()).save()


@shared_task
def prune() -> None:
    work_until_idle(*pruning.STEPS)


@shared_task
def watch() -> None:
    restoring.watch(now=timezone.now())
    auditing.watch(now=timezone.now())


@shared_task
def audit() -> None:
    auditing.run_if_due(now=timezone.now())
