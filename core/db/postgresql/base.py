import select
import time
from datetime import timedelta
from typing import Any

from django.db import DatabaseError
from django.db.backends.postgresql import base
from psycopg import IsolationLevel
from psycopg_pool import PoolTimeout

from core.db import restores, timeouts
from core.db.postgresql import batch
from core.db.postgresql.connections import PooledConnection, WatchedConnection

# For a connection from a pool that is merely busy.
LONGEST_WAIT_SECONDS = 10


class DatabaseWrapper(base.DatabaseWrapper):
    """Django's, except that `atomic`'s BEGIN and COMMIT travel in a batch with their neighbours."""

    pool: Any
    _connection_pools: dict[str, Any]

    def __init__(self, settings_dict: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if pool := settings_dict["OPTIONS"].get("pool"):
            pool["connection_class"] = PooledConnection
        super().__init__(settings_dict, *args, **kwargs)
        self.batch: list[batch.Queued] = []

    def connect(self) -> None:
        """A failover that lost nothing is recorded before any other work on the new primary, since
        the proof would not outlast its restart or the next failover."""
        super().connect()
        if self.pool and self.connection.has_a_claim_to_record:
            self.connection.has_a_claim_to_record = False
            restores.record_whole_copy()

    def send_batch(self) -> None:
        if self.batch:
            waiting, self.batch = self.batch, []
            self.ensure_connection()
            try:
                with self.wrap_database_errors:
                    batch.send(self.connection, waiting, getattr(self.connection, "prepared", None))
            except BaseException:
                self.needs_rollback = self.in_atomic_block
                raise

    def create_cursor(self, name: str | None = None) -> Any:
        if name is None:
            return self.connection.cursor()
        streaming = base.ServerSideCursor  # type: ignore[attr-defined]
        return streaming(self.connection, name, scrollable=False, withhold=False)

    def chunked_cursor(self) -> Any:
        """Rows stream only inside a transaction. Outside one, a pooler may send each fetch to
        another server, so they all come at once."""
        return self.cursor() if self.get_autocommit() else super().chunked_cursor()

    def _cursor(self, name: str | None = None) -> Any:
        self.send_batch()
        return super()._cursor(name)  # type: ignore[misc]

    def _start_transaction_under_autocommit(self) -> None:
        """Django's hook for `atomic`. The timeouts are local, so a pooler passes them to nobody."""
        self.batch.append(batch.Queued(batch.BEGIN))
        limits = timeouts.current()
        if limits.lock:
            self.batch.append(_set_local("lock_timeout", limits.lock))
        if not limits.allows_long_statements:  # Or the server would work on after we have left.
            self.batch.append(_set_local("statement_timeout", limits.silence))

    def _set_autocommit(self, autocommit: bool) -> None:
        if self.connection.autocommit != autocommit:
            super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _commit(self) -> None:
        if self.connection is None or not self.connection.autocommit:
            self.send_batch()  # After `set_autocommit(False)`, the transaction is psycopg's.
            super()._commit()  # type: ignore[misc]
        elif not self.autocommit:
            self.batch.append(batch.Queued(batch.COMMIT))
            try:
                self.send_batch()
            except BaseException as error:
                # Django rolls back after no other kind, and the next commit would keep our half.
                if not isinstance(error, DatabaseError):
                    self.close()
                raise

    def _rollback(self) -> None:
        self.batch.clear()
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        self.batch.clear()  # The savepoint's own statement sent all that came before it.
        self.needs_rollback = False  # Set if the batch failed on its way out with the RELEASE.
        super()._savepoint_rollback(sid)  # type: ignore[misc]

    def _close(self) -> None:
        self.batch.clear()
        super()._close()  # type: ignore[misc]

    def get_connection_params(self) -> dict[str, Any]:
        """Only a new pool needs them, though Django asks each time that it takes a connection."""
        return {} if self.alias in self._connection_pools else super().get_connection_params()

    def get_new_connection(self, conn_params: Any) -> Any:
        """An idle connection has something to read only if the server has closed it.

        CONN_HEALTH_CHECKS would cost a round trip, and backs off for seconds after each dead one.
        """
        if not self.pool:
            self.isolation_level = IsolationLevel.READ_COMMITTED
            return WatchedConnection.connect(**conn_params)
        gives_up_at = time.monotonic() + LONGEST_WAIT_SECONDS
        while True:
            try:
                connection = super().get_new_connection(conn_params)
            except PoolTimeout:
                if PooledConnection.is_server_down or time.monotonic() > gives_up_at:
                    raise
                continue
            poll = select.poll()
            poll.register(connection, select.POLLIN)
            if not poll.poll(0):
                if connection.still_has_a_standby():
                    return connection
                self.pool.drain()  # The other idle ones lead to the same server.
            connection.close()
            self.pool.putconn(connection)


def _set_local(name: str, timeout: timedelta) -> batch.Queued:
    return batch.Queued(f"SET LOCAL {name} = {timeout // timedelta(milliseconds=1)}")
