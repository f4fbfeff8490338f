"""The demo's settings, with waits and files small enough for a drill to meet each many times."""

from datetime import timedelta

from sandbox.settings import *  # noqa: F403

BANK_DEADLINE = timedelta(seconds=1)
ABANDON_AFTER = timedelta(seconds=12)
CHECKOUT_LIFE = timedelta(seconds=8)
RECOVERY_DELAY = timedelta(seconds=0.5)
NIGHT_POLL = timedelta(seconds=0.5)
NIGHT_LEASE = timedelta(seconds=4)
PART_MAX_LINES = 40
RESULT_CHUNK_LINES = 15
