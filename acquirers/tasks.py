from celery import shared_task
from django.utils import timezone

from acquirers import changes, connectors


@shared_task
def probe() -> None:
    connectors.probe_skipped(now=timezone.now())


@shared_task
def report_changes() -> None:
    changes.tell_people(now=timezone.now())
