from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from disputes import correspondence
from disputes.review import rates


@shared_task
def work() -> None:
    work_until_idle(correspondence.collect_next_notices, correspondence.follow_up_next)


@shared_task
def watch() -> None:
    rates.watch(now=timezone.now())
