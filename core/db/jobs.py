"""Rows that say for themselves when they need a worker.

A lease only keeps workers from wasting effort on the same row. Nothing relies on it to be right:
each step checks under a lock that it is still the next one.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import ClassVar, Self

from django.conf import settings
from django.db import models, transaction

from core.db import restores
from pci.card_numbers import masked

logger = logging.getLogger(__name__)

# With the default poll, the longest wait between tries is about half an hour.
MAX_DOUBLINGS = 6
# No lease, back-off or poll is this long. A time beyond it was set by a clock that was fast.
HORIZON = timedelta(hours=1)


class Job(models.Model):
    due_at = models.DateTimeField(null=True, help_text="When a worker next looks at it.")
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    last_error = models.CharField(blank=True)

    may_wait_for_a_date: ClassVar[bool] = False
    """Whether it may rightly be due beyond the horizon. Such a row is then taken early only after a
    lease or a back-off, which both count a failure."""

    class Meta:
        abstract = True

    @classmethod
    def work_on_next(cls, work: Callable[[Self, datetime], None], now: datetime) -> bool:
        """Says whether a row was due. Whatever goes wrong is kept on the row, and tried again."""
        job = cls._claim(now)
        if job is None:
            return False
        try:
            work(job, now)
        except Exception as error:
            logger.warning("Work on %s failed.", job.pk, exc_info=not isinstance(error, OSError))
            job.look_again(now + job._back_off(), error=masked(ascii(error))[:500])
        return True

    @classmethod
    def _claim(cls, now: datetime) -> Self | None:
        """Lease the row that has waited longest. Opens a transaction."""
        with transaction.atomic(durable=True):
            too_far = models.Q(due_at__gt=now + HORIZON)
            if cls.may_wait_for_a_date:
                too_far &= models.Q(failures__gt=0)
            is_due = models.Q(due_at__lte=now) | too_far
            due = cls._default_manager.filter(is_due).order_by("due_at")
            job = due.select_for_update(skip_locked=True, no_key=True).first()
            if job and restores.is_paused():
                return None
            if job:
                # It counts as a failure until it ends well, since a dead worker reports nothing.
                job.failures += 1
                job.due_at = now + settings.NIGHT_LEASE + job._back_off() * (job.failures > 1)
                job.save(update_fields=["due_at", "failures"])
            return job

    def _back_off(self) -> timedelta:
        doublings = min(max(0, self.failures - 1), MAX_DOUBLINGS)
        return settings.NIGHT_POLL * (1 << doublings)

    def look_again(self, at: datetime | None, *, error: str = "") -> None:
        """End the lease, unless someone else has rescheduled the row meanwhile."""
        rows = type(self)._default_manager.filter(pk=self.pk, due_at=self.due_at)
        rows.update(due_at=at, failures=self.failures if error else 0, last_error=error)


def due_index(name: str) -> models.Index:
    return models.Index(fields=["due_at"], name=name, condition=models.Q(due_at__isnull=False))
