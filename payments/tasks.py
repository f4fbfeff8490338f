from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from payments import clock_jumps, recovery, unknowns
from payments import review as reviewer


@shared_task
def recover() -> None:
    work_until_idle(recovery.recover_next)


@shared_task
def review() -> None:
    work_until_idle(reviewer.review)


@shared_task
def tell_people() -> None:
    unknowns.tell_people(now=timezone.now())


@shared_task
def mend_clock_jumps() -> None:
    clock_jumps.bring_back(now=timezone.now())
