"""How long the work in hand may wait for PostgreSQL, and until when it is still wanted.

A request's timeouts are set as it arrives. Workers and commands run under `background()`.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import timedelta

from django.conf import settings


@dataclass(frozen=True, kw_only=True)
class Timeouts:
    silence: timedelta
    """How long PostgreSQL may leave a statement unanswered."""
    allows_long_statements: bool
    """If so, a silence is forgiven each time that the server shows it is at work on it."""
    lock: timedelta | None = None
    """How long a transaction may wait for a lock."""
    deadline: float = math.inf
    """On the monotonic clock. No call to a bank begins after it."""


_current = ContextVar[Timeouts | None]("timeouts", default=None)


def current() -> Timeouts:
    return _current.get() or background()


@contextmanager
def applied(timeouts: Timeouts) -> Iterator[None]:
    token = _current.set(timeouts)
    try:
        yield
    finally:
        _current.reset(token)


def is_past_deadline() -> bool:
    return time.monotonic() > current().deadline


def background() -> Timeouts:
    return Timeouts(silence=settings.BACKGROUND_DATABASE_SILENCE, allows_long_statements=True)


def for_call() -> Timeouts:
    """For a program's request, whose statements are all short."""
    return _for_request(settings.CALL_DEADLINE, allows_long_statements=False)


def for_page(*, is_back_office: bool = False) -> Timeouts:
    """For a page or a report, which may have much to read or to import. Staff are few, and what
    they do often has to wait for a chunk of the night or a round of funding."""
    limits = _for_request(settings.PAGE_DEADLINE, allows_long_statements=True)
    return replace(limits, lock=settings.LOCK_TIMEOUT) if is_back_office else limits


def _for_request(wanted_for: timedelta, *, allows_long_statements: bool) -> Timeouts:
    return Timeouts(
        silence=settings.DATABASE_SILENCE,
        allows_long_statements=allows_long_statements,
        lock=settings.LOCK_TURN,
        deadline=time.monotonic() + wanted_for.total_seconds(),
    )
