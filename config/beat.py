"""Celery's scheduler, as Till runs it."""

import time
from typing import Any

from django.utils import timezone
from django_celery_beat.schedulers import DatabaseScheduler

LOOK_EVERY_SECONDS = 5
SHORTEST_SLEEP_SECONDS = 0.02


class Scheduler(DatabaseScheduler):  # type: ignore[misc]
    """The library's asks the database for changes several times for each tick."""

    looked_at = 0.0

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Celery wakes a little early, and would spin until the next tick is due."""
        self._forget_future_runs()
        return max(float(super().tick(*args, **kwargs)), SHORTEST_SLEEP_SECONDS)

    def _forget_future_runs(self) -> None:
        """After a fast clock is corrected, no tick would be sent until it had caught up again."""
        entries, now = self.schedule.values(), timezone.now()
        for entry in entries:
            if entry.last_run_at > now:
                entry.last_run_at = entry.model.last_run_at = now
                self._heap = None

    def schedule_changed(self) -> bool:
        if time.monotonic() < self.looked_at + LOOK_EVERY_SECONDS:
            return False
        self.looked_at = time.monotonic()
        return bool(super().schedule_changed())
