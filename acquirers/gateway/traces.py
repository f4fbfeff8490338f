"""Numbers for the messages to a bank that takes no key."""

from datetime import datetime

from core.db.sql import execute

MOST_STANS = 999_999


def next_trace_numbers(now: datetime) -> tuple[int, str]:
    """A STAN and an RRN, from one sequence for all processes.

    The STAN wraps, and is never 0. The RRN is the year's last digit, the day of the year and eight
    digits, so it stays unique up to a hundred million messages a day.
    """
    [(number,)] = execute("SELECT nextval('trace_numbers')")
    return (number - 1) % MOST_STANS + 1, f"{now.year % 10}{now:%j}{number % 10**8:08}"


def skip_trace_numbers() -> None:
    """After a restore, past the numbers that may have been used since the backup."""
    execute("SELECT setval('trace_numbers', nextval('trace_numbers') + 50000000)")
