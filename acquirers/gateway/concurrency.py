"""Caps the calls in flight to each acquirer, so that a hanging bank cannot take every thread.

A slot is a lock on a file. All web workers on a machine share them, and a killed one frees its own.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, count
from pathlib import Path

from django.conf import settings

from acquirers.models import Acquirer

# Recovery and staff have a few of their own, so that neither they nor readers crowd out the other.
BACKGROUND_SLOTS = range(-8, 0)
# Each search starts somewhere else, so that it seldom passes a slot that is taken.
_turns = count(step=97)


@contextmanager
def slot(acquirer: Acquirer, *, for_register: bool) -> Iterator[bool]:
    """Says whether one was free. It never waits."""
    numbers = range(acquirer.max_calls_in_flight) if for_register else BACKGROUND_SLOTS
    prefix, start = f"{_folder(settings.TILL_HOME)}/{acquirer.id}", next(_turns) % len(numbers)
    for number in chain(numbers[start:], numbers[:start]):
        file = os.open(f"{prefix}.{number}", os.O_CREAT | os.O_WRONLY, 0o600)
        try:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield True
            return
        finally:
            os.close(file)
    yield False


@cache
def _folder(home: Path) -> str:
    (home / "slots").mkdir(exist_ok=True)
    return str(home / "slots")
