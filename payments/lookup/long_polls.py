"""Lets a request wait for a payment to change, without holding a database connection.

However many requests wait, one thread in each process asks about all their payments in one query.
That costs a tap nothing, whereas a NOTIFY would make each commit that sends one queue for a global
lock, and LISTEN does not work through a transaction pooler.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta
from threading import Lock, Thread

from core.api.problems import Reply
from core.db import timeouts
from core.db.sql import execute, release_connection

logger = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 0.04
PAUSE_AFTER_FAILURE_SECONDS = 0.5


class Change:
    """One change to one payment, which is given to every request that waited for it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._reply: Reply | None = None

    def shared_reply(self, make: Callable[[], Reply]) -> Reply:
        """The first request makes it, so that many who wait for one payment cost one read."""
        with self._lock:
            self._reply = self._reply or make()
            return self._reply


class Poller:
    def __init__(self, still_waiting: str) -> None:
        """`still_waiting` is a query that keeps those of an array of payment ids that must wait."""
        self.still_waiting = still_waiting
        self._lock = Lock()
        self._waiters: defaultdict[str, set[Future[Change]]] = defaultdict(set)
        self._is_running = False

    def wait(self, payment_id: str, longest: timedelta) -> Change | None:
        """Forbids a transaction. Gives None if the time runs out."""
        release_connection()
        waiter = Future[Change]()
        with self._lock:
            self._waiters[payment_id].add(waiter)
            if not self._is_running:
                Thread(target=self._watch, name="poller", daemon=True).start()
                self._is_running = True
        try:
            with suppress(TimeoutError):
                return waiter.result(longest.total_seconds())
            return None
        finally:
            with self._lock:
                self._waiters[payment_id].discard(waiter)
                if not self._waiters[payment_id]:
                    del self._waiters[payment_id]

    def _watch(self) -> None:
        while waiters := self._take_stock():
            try:
                for payment_id in self._changed_among(set(waiters)):
                    _wake(waiters[payment_id])
            except Exception:  # If this thread ended, nobody would be woken again.
                logger.exception("The waiting payments could not be read.")
                time.sleep(PAUSE_AFTER_FAILURE_SECONDS)
            time.sleep(LOOK_EVERY_SECONDS)

    def _changed_among(self, payment_ids: set[str]) -> set[str]:
        try:
            with timeouts.applied(timeouts.for_call()):
                kept = execute(self.still_waiting, [list(payment_ids)])
        finally:
            release_connection()
        return payment_ids - {each for (each,) in kept}

    def _take_stock(self) -> dict[str, tuple[Future[Change], ...]]:
        """A copy, so that a request which comes during the query is not woken by its old news."""
        with self._lock:
            self._is_running = bool(self._waiters)
            return {payment_id: tuple(each) for payment_id, each in self._waiters.items()}


def _wake(waiters: tuple[Future[Change], ...]) -> None:
    change = Change()
    for waiter in waiters:
        if not waiter.done():  # One that was woken last time may not have left yet.
            waiter.set_result(change)


# Until the customer has paid or not. A checkout that Till captures by itself is not yet paid.
OUTCOMES = Poller(
    """
    SELECT id FROM payments_payment WHERE id = ANY (%s)
        AND (state = 'pending' OR (state = 'authorized' AND is_checkout AND kind = 'sale'))
    """
)
# Until each of the payment's calls has its answer.
CALLS = Poller(
    """
    SELECT payment_id FROM payments_attempt WHERE payment_id = ANY (%s)
        AND processed_at IS NULL AND purpose <> 'precaution'
    """
)
