"""Numbers for the messages to a bank that takes no key. None may come twice, even after a restore.

A restored sequence has forgotten the numbers that were used in the gap. So from the first moment of
a pause, each number has a leap added, which the sequence keeps when the pause ends. The sequence
also skips ahead after any silence, in case that was a restore which has yet to be noticed, or the
same backup is restored twice.
"""

from datetime import datetime, timedelta

from core.db import restores
from core.db.sql import execute

MOST_STANS = 999_999
# Half way round the RRN's eight digits, and half way round the STANs too.
LEAP = 50 * MOST_STANS + MOST_STANS // 2
SKIPPED_PER_SECOND = 4
# More than other processes can draw within one statement, so that a skip never goes back.
LEAST_SKIP = 1000
NEXT = f"SELECT nextval('trace_numbers') + CASE WHEN {restores.IS_PAUSED} THEN {LEAP} ELSE 0 END"


def next_trace_numbers(now: datetime) -> tuple[int, str]:
    """A STAN and an RRN, from one sequence for all processes.

    The STAN wraps, and is never 0. The RRN is the year's last digit, the day of the year and eight
    digits, so it stays unique up to a hundred million messages a day.
    """
    [(number,)] = execute(NEXT)
    return (number - 1) % MOST_STANS + 1, f"{now.year % 10}{now:%j}{number % 10**8:08}"


def skip_trace_numbers_of(silence: timedelta) -> None:
    _skip(LEAST_SKIP + SKIPPED_PER_SECOND * int(abs(silence.total_seconds())))


def skip_trace_numbers_of_pause() -> None:
    """Requires the transaction that ends the pause."""
    _skip(LEAP + LEAST_SKIP)


def _skip(count: int) -> None:
    execute("SELECT setval('trace_numbers', nextval('trace_numbers') + %s)", [count])
