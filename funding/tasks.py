from celery import shared_task
from django.utils import timezone

from core.ticks import work_until_idle
from funding import rounds
from funding.payouts import payout_files, returns


@shared_task
def fund() -> None:
    rounds.work_out(now=timezone.now())


@shared_task
def deliver() -> None:
    work_until_idle(payout_files.send_next_file, returns.collect_next)


@shared_task
def watch() -> None:
    rounds.watch(now=timezone.now())


@shared_task
def reconcile() -> None:
    rounds.reconcile(now=timezone.now())
