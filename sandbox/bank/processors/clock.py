"""The time that a processor writes on its documents.

A test replaces `now` with Till's own clock, so that a payout falls on the day that the test plays.
Signatures, retries and readers' timers keep to the real time.
"""

import time


def now() -> int:
    """In seconds since 1970."""
    return int(time.time())
