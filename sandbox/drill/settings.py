"""The demo's settings, with waits and files small enough for a drill to meet each many times."""

import sys
from datetime import timedelta

from django.utils import timezone

from sandbox.drill.faults import clocks
from sandbox.settings import *  # noqa: F403

BANK_DEADLINE = timedelta(seconds=1)
CALL_DEADLINE = timedelta(seconds=4)
DATABASE_SILENCE = timedelta(seconds=2)
BACKGROUND_DATABASE_SILENCE = timedelta(seconds=2)
ABANDON_AFTER = timedelta(seconds=12)
CHECKOUT_LIFE = timedelta(seconds=8)
RECOVERY_DELAY = timedelta(seconds=0.5)
NIGHT_POLL = timedelta(seconds=0.5)
NIGHT_LEASE = timedelta(seconds=4)
PART_MAX_LINES = 40
RESULT_CHUNK_LINES = 15

# Beat also reads the machine's clock directly, so the two must agree. It only says "look now".
if "beat" not in sys.argv:
    timezone.now = clocks.now
