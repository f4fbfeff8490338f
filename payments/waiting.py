"""Lets a request wait for a payment to change, without holding a database connection.

However many requests wait, one thread in each process asks about all their payments in one query.
That costs a tap nothing, whereas a NOTIFY would make each commit that sends one queue for a global
lock, and LISTEN does not work through a transaction pooler.
"""

import logging
import time
from collections import defaultdict
from datetime import timedelta
from threading import BoundedSemaphore, Event, Lock, Thread

from django.db import Error

from core import problems, tenancy
from core.db import execute, queue, release_connection

logger = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 25  # Proxies and HTTP clients commonly give up after 30.
# In each process. A waiting request keeps its thread, and taps must always find one.
MOST_WAITING = 600


class Watcher:
    def __init__(self, still_waiting: str) -> None:
        """`still_waiting` is a query that keeps those of an array of payment ids that must wait."""
        self.still_waiting = still_waiting
        self._lock = Lock()
        self._waiters: defaultdict[str, set[Event]] = defaultdict(set)
        self._is_running = False

    def wait(self, payment_id: str, longest: timedelta) -> bool:
        """Forbids a transaction. Says whether the wait was over before its time ran out."""
        release_connection()
        is_over = Event()
        with self._lock:
            self._waiters[payment_id].add(is_over)
            if not self._is_running:
                Thread(target=self._watch, name="watcher", daemon=True).start()
                self._is_running = True
        try:
            return is_over.wait(longest.total_seconds())
        finally:
            with self._lock:
                self._waiters[payment_id].discard(is_over)
                if not self._waiters[payment_id]:
                    del self._waiters[payment_id]

    def _watch(self) -> None:
        while waiters := self._take_stock():
            try:
                kept = execute(self.still_waiting, [list(waiters)])
            except Error as error:
                logger.warning("The waiting payments could not be read: %s", type(error).__name__)
            else:
                for payment_id in waiters.keys() - {each for (each,) in kept}:
                    for is_over in waiters[payment_id]:
                        is_over.set()
            finally:
                release_connection()
            time.sleep(LOOK_EVERY_SECONDS)

    def _take_stock(self) -> dict[str, tuple[Event, ...]]:
        """A copy, so that a request which comes during the query is not woken by its old news."""
        with self._lock:
            self._is_running = bool(self._waiters)
            return {payment_id: tuple(each) for payment_id, each in self._waiters.items()}


OUTCOMES = Watcher(
    """
    SELECT id FROM payments_payment WHERE id = ANY (%s)
        AND (state = 'pending' OR (state = 'authorized' AND is_checkout AND kind = 'sale'))
    """
)
"""Until the customer has paid or not. A checkout that Till captures by itself is not paid yet."""

CALLS = Watcher(
    """
    SELECT payment_id FROM payments_attempt WHERE payment_id = ANY (%s)
        AND processed_at IS NULL AND purpose <> 'precaution'
    """
)
"""Until each of the payment's calls has its answer."""

_places = BoundedSemaphore(MOST_WAITING)


def wait_for_outcome(merchant_id: str, payment_id: str, *, seconds: float) -> None:
    """Opens a transaction. It returns at once if the store has no such payment that is pending."""
    with tenancy.scope(merchant_id):
        undecided = queue(OUTCOMES.still_waiting, [payment_id])
    if not undecided():
        return
    if not _places.acquire(blocking=False):
        raise problems.RateLimited("Too many requests are waiting. Ask again in a moment.")
    try:
        OUTCOMES.wait(payment_id, timedelta(seconds=min(seconds, LONGEST_WAIT_SECONDS)))
    finally:
        _places.release()
