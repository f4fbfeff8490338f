from celery import shared_task

from core.ticks import work_until_idle
from merchants.access import emails


@shared_task
def send_notices() -> None:
    work_until_idle(emails.send_next)
