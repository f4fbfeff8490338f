"""One payment as a register reads it, at once or as soon as its customer is done."""

from datetime import timedelta
from threading import BoundedSemaphore

from core import tenancy
from core.api import problems
from core.api.problems import Reply, to_json
from core.db.sql import queue
from payments.lookup import lists
from payments.lookup.long_polls import OUTCOMES

LONGEST_WAIT_SECONDS = 25  # Proxies and HTTP clients commonly give up after 30.
# In each process. A waiting request keeps its thread, and taps must always find one.
MOST_WAITING = 600

_places = BoundedSemaphore(MOST_WAITING)


def read_payment(merchant_id: str, payment_id: str, *, wait_seconds: float = 0) -> Reply:
    """Opens transactions."""

    def read() -> Reply:
        with tenancy.scope(merchant_id):
            return Reply(200, to_json(lists.payment_in_full(payment_id)))

    if not wait_seconds or not _is_undecided(merchant_id, payment_id):
        return read()
    if not _places.acquire(blocking=False):
        raise problems.RateLimited("Too many requests are waiting. Ask again in a moment.")
    try:
        longest = timedelta(seconds=min(wait_seconds, LONGEST_WAIT_SECONDS))
        change = OUTCOMES.wait(payment_id, longest)
    finally:
        _places.release()
    return change.shared_reply(read) if change else read()


def _is_undecided(merchant_id: str, payment_id: str) -> bool:
    """In the store's scope, so that only its own requests ever wait for a payment."""
    with tenancy.scope(merchant_id):
        found = queue(OUTCOMES.still_waiting, [payment_id])
    return bool(found())
