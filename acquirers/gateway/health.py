"""Takes a failing acquirer out of the way of new holds, and back when it has recovered."""

import threading
from collections import Counter
from datetime import datetime, timedelta

from django.db.models import Sum

from acquirers.models import Acquirer, Tally
from core.db.sql import execute

WINDOW = timedelta(seconds=60)
LEAST_FAILURES = 10
MOST_FAILING_PERCENT = 3
# Each failed probe renews this. If the prober is down, it runs out, and taps do the probing.
SKIP_FOR = timedelta(seconds=30)

# Successes gather here, so that a busy process writes its tally once a second.
_unwritten: Counter[str] = Counter()
_written_in: dict[str, datetime] = {}
_lock = threading.Lock()


def record(acquirer_id: str, *, has_failed: bool, now: datetime) -> None:
    """Count one call. A decline is no failure."""
    second = now.replace(microsecond=0)
    with _lock:
        _unwritten[acquirer_id] += 1
        if not has_failed and _written_in.get(acquirer_id) == second:
            return
        calls, _written_in[acquirer_id] = _unwritten.pop(acquirer_id), second
    execute(
        """
        INSERT INTO acquirers_tally AS tally (acquirer_id, second, calls, failures)
        VALUES (%s, %s, %s, %s) ON CONFLICT (acquirer_id, second) DO UPDATE
        SET calls = tally.calls + excluded.calls, failures = tally.failures + excluded.failures
        """,
        [acquirer_id, second, calls, int(has_failed)],
    )
    if has_failed and _is_failing(acquirer_id, now):
        Acquirer.objects.filter(pk=acquirer_id).update(skipped_until=now + SKIP_FOR)


def keep_skipping(acquirer_id: str, *, now: datetime) -> None:
    """Unless a later probe has already taken it back."""
    skipped = Acquirer.objects.filter(pk=acquirer_id, skipped_until__isnull=False)
    skipped.update(skipped_until=now + SKIP_FOR)


def take_back(acquirer_id: str) -> None:
    """It starts with a clean record, or its next failure would put it straight out again."""
    Tally.objects.filter(acquirer_id=acquirer_id).delete()
    Acquirer.objects.filter(pk=acquirer_id).update(skipped_until=None)


def forget_old_tallies(*, now: datetime) -> None:
    Tally.objects.filter(second__lt=now - WINDOW).delete()


def _is_failing(acquirer_id: str, now: datetime) -> bool:
    recent = Tally.objects.filter(acquirer_id=acquirer_id, second__gte=now - WINDOW)
    calls, failures = recent.aggregate(
        c=Sum("calls", default=0), f=Sum("failures", default=0)
    ).values()
    return bool(failures >= LEAST_FAILURES and failures * 100 > calls * MOST_FAILING_PERCENT)
