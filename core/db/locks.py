"""Locks on things that have no row to lock, and the one order in which all locks are taken.

1. A transaction takes these locks in the order in which `Lock` lists them, and several of one kind
   sorted by their ids. Every test checks that. The comments there say where locks on rows come.
   Only the night, which works through many payments under `ANSWERS`, may go back from a payment to
   a line, a part or the plan.
2. A lock lasts until its transaction ends. No transaction is open while an acquirer is called.
3. No request waits longer than `LOCK_TIMEOUT` for a lock. A begin is then refused, with nothing
   written. A finish has an answer that it could not record, so its register gets 504.
   Outside the back office, a request may keep one of the few connections only for a `LOCK_TURN`,
   so a money call waits in turns, and any other request gives up after its first. A worker has
   nobody waiting for it, so it waits for as long as it takes.
"""

from enum import Enum, auto

from psycopg.errors import LockNotAvailable

from core.db.sql import queue, require_transaction


class Lock(Enum):
    """Each docstring says which ids `take` needs. Without one, there is a single lock of a kind."""

    # What staff do. A correction may go on to take any lock below.
    CORRECTIONS = auto()
    STORE_IMPORT = auto()
    ACQUIRER_SETTINGS = auto()
    """An acquirer."""

    # After a restore. It goes on to lock payments.
    ACQUIRER_RECORDS = auto()

    # Funding, and then the rows of a payout bank and of a payout file.
    FUNDING = auto()

    # The night.
    RESULT_INTAKE = auto()
    """An acquirer."""
    ANSWERS = auto()
    """A part, whose results take turns. Or an acquirer that settles by itself, for its reports."""
    NIGHT_PLAN = auto()
    PART_NUMBERS = auto()
    """A folder of parts."""

    # A register's request.
    IDEMPOTENCY_KEY = auto()
    """A store and a key's digest."""

    # Here come the rows of a part, of a line, and of a payment, which guards all that belongs to
    # it. The night's claim skips a payment that is locked.

    # A store's limits.
    TAPS_OF_CARD = auto()
    """A store and a token."""
    OFFLINE_SALES = auto()
    """A store."""
    STORE_BALANCE = auto()
    """A store."""
    REFUNDS_OF_TERMINAL = auto()
    """A store and a terminal."""

    # Each of these is the only lock of its transaction.
    DAY_TOTALS = auto()
    WEBHOOK_ENDPOINTS = auto()
    """A store."""
    WEBHOOK_FAN_OUT = auto()
    ALERTS = auto()

    def take(self, *ids: str | None) -> None:
        """Requires a transaction. The lock is held from the next query on."""
        require_transaction()
        key = " ".join(map(str, (self.name, *ids)))
        queue("SELECT FROM pg_advisory_xact_lock(hashtextextended(%s, 0))", key)


def is_lock_timeout(error: BaseException) -> bool:
    """If so, the server has undone the transaction."""
    return isinstance(error.__cause__, LockNotAvailable)
