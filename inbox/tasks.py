from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from inbox import backlog, handlers
from settlement.services import book_remakes_from_rows


@shared_task
def work() -> None:
    work_until_idle(handlers.handle_next)


@shared_task
def tell_people() -> None:
    backlog.report_unhandled(now=timezone.now())


@shared_task
def book_remakes() -> None:
    book_remakes_from_rows(now=timezone.now())
