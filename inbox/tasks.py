from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from inbox import backlog, handlers


@shared_task
def work() -> None:
    work_until_idle(handlers.handle_next)


@shared_task
def tell_people() -> None:
    backlog.tell_people(now=timezone.now())
