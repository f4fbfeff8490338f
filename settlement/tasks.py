from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from settlement import alerts, night
from settlement.batches import planner


@shared_task
def plan_the_night() -> None:
    planner.plan(now=timezone.now())


@shared_task
def work_the_night() -> None:
    work_until_idle(*night.STEPS)


@shared_task
def watch_the_night() -> None:
    alerts.watch(now=timezone.now())
