from celery import shared_task
from django.utils import timezone

from acquirers import settings_changes
from acquirers.gateway import dispatch


@shared_task
def probe() -> None:
    dispatch.probe_skipped(now=timezone.now())


@shared_task
def report_changes() -> None:
    settings_changes.alert_staff(now=timezone.now())
