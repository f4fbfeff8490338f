"""Small things about transactions that every app needs."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import connections

from core.db.postgresql.batch import Queued


def _database() -> Any:
    return connections["default"]


def require_transaction() -> None:
    if not _database().in_atomic_block:
        raise RuntimeError("This must run inside a transaction.")


def release_connection() -> None:
    """Give the connection back to the pool before waiting on someone else's server."""
    database = _database()
    if database.in_atomic_block:
        raise RuntimeError("No transaction may be open while waiting on another server.")
    database.close()


def queue(sql: str, *parameters: Any) -> Callable[[], list[Any]]:
    """Add a statement to the batch. The result gives its rows, sending the batch if need be.

    The text is prepared, so it must be one of a few. Outside a transaction, it is sent at once.
    """
    database, queued = _database(), Queued(sql, parameters)
    database.validate_no_broken_transaction()
    database.batch.append(queued)
    if not database.in_atomic_block:
        database.send_batch()

    def rows() -> list[Any]:
        if queued.rows is None:
            database.send_batch()
        assert queued.rows is not None
        return queued.rows

    return rows


def send_batch() -> None:
    """For a caller that wants the batch's errors now."""
    _database().send_batch()


def execute(sql: str, parameters: Sequence[Any] | dict[str, Any] | None = None) -> list[Any]:
    """Run one statement that the ORM cannot express, and give its rows if it has any."""
    with _database().cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []
