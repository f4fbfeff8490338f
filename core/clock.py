"""Notices when the wall clock jumps, by comparing it with the monotonic one.

A clock that jumps ahead makes a wait look longer than it was. So a wait that must really pass
counts only from `steady_since()`.
"""

import time
from datetime import datetime, timedelta

from django.utils import timezone

# Till's and a bank's.
CLOCKS_AGREE_WITHIN = timedelta(minutes=5)
# Both clocks are slewed alike, so only a jump or a suspended machine parts them by this much.
TOLERANCE = timedelta(seconds=1)


class Watch:
    def __init__(self) -> None:
        self._start = timezone.now(), time.monotonic()

    def steady_since(self) -> datetime:
        since, ticks_then = self._start
        now, ticks = timezone.now(), time.monotonic()
        if abs(now - since - timedelta(seconds=ticks - ticks_then)) > TOLERANCE:
            self._start = now, ticks
            return now
        return since


steady_since = Watch().steady_since
"""When this process last saw the clock jump or, since it knows nothing earlier, when it began."""
