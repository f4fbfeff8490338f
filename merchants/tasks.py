from celery import shared_task

from core.ticks import work_until_idle
from merchants import notices


@shared_task
def send_notices() -> None:
    work_until_idle(notices.send_next)
