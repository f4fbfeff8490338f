"""A tick is beat's signal to look for work. This is how a task spends one."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

# Another tick is never far behind, and a worker that is asked to stop waits for its tasks.
TICK_BUDGET = timedelta(seconds=5)


def work_until_idle(*steps: Callable[..., bool]) -> None:
    """Give each `step(now=...)` a turn, again and again while any reports more to do."""
    ends_at = timezone.now() + TICK_BUDGET
    while timezone.now() < ends_at:
        had_work = [step(now=timezone.now()) for step in steps]
        if not any(had_work):
            return
