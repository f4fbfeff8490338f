from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from payments.recovery import clock_jumps, unanswered_calls, worker
from payments.risk import review as reviewer


@shared_task
def recover() -> None:
    work_until_idle(worker.recover_next)


@shared_task
def review() -> None:
    work_until_idle(reviewer.review)


@shared_task
def tell_people() -> None:
    unanswered_calls.report_stuck(now=timezone.now())


@shared_task
def mend_clock_jumps() -> None:
    clock_jumps.bring_back(now=timezone.now())
