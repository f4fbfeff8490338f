"""Connections that give up on a server which has stalled.

TCP's timeouts notice a machine that has vanished. They do not notice a server that is frozen, as
its kernel still acknowledges every packet, and a frozen server enforces no timeout of its own.
"""

import math
import time
from dataclasses import replace
from typing import Any, TypeVar

import psycopg
from django.conf import settings
from psycopg.abc import PQGen
from psycopg.pq import Format

from core.db import timeouts

T = TypeVar("T")

TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
# Behind a pooler, the process is unknown, so any of this login's will do.
AT_WORK = """
    SELECT FROM pg_stat_activity
    WHERE pid = coalesce(%s, pid) AND pid <> pg_backend_pid() AND usename = session_user
        AND state NOT LIKE 'idle%%'
"""


class Stalled(psycopg.OperationalError):
    """The connection has been closed. The server may still carry out what it was sent."""


class WatchedConnection(psycopg.Connection[Any]):
    address: tuple[str, dict[str, Any]]
    server_pid: int | None = None
    """None behind a pooler, which makes up the id that it greets with, and may change servers."""

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Any:
        options["autocommit"] = True
        connection = super().connect(conninfo, **options)
        connection.address = conninfo, options
        with timeouts.applied(replace(timeouts.current(), allows_long_statements=False)):
            [(pid,)] = connection.execute("SELECT pg_backend_pid()")
        if pid == connection.info.backend_pid:
            connection.server_pid = pid
        return connection

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        """psycopg waits here for every answer."""
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        """psycopg resumes this several times a second, saying whether the socket is ready."""
        try:
            awaited, heard_at, is_given_up = next(exchange), time.monotonic(), False
            while True:
                if ready := (yield awaited):
                    heard_at, is_given_up = time.monotonic(), False
                elif is_given_up:  # One look later, since the answer may have come meanwhile.
                    self.pgconn.finish()
                    raise Stalled("PostgreSQL has stopped answering.")
                elif time.monotonic() - heard_at > timeouts.current().silence.total_seconds():
                    is_given_up = not self._is_running_long(timeouts.current())
                    heard_at = time.monotonic()
                awaited = exchange.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def _is_running_long(self, limits: timeouts.Timeouts) -> bool:
        """Asks over a second connection whether the server is at work on our statement."""
        if not limits.allows_long_statements:
            return False
        conninfo, options = self.address
        options = options | {"connect_timeout": math.ceil(limits.silence.total_seconds())}
        try:
            with (
                timeouts.applied(replace(limits, allows_long_statements=False)),
                WatchedConnection.connect(conninfo, **options) as second,
            ):
                return bool(second.execute(AT_WORK, [self.server_pid]).rowcount)
        except (Stalled, psycopg.errors.ConnectionTimeout):
            return False
        except psycopg.OperationalError:
            return True  # A server that refuses us, as a full one does, has not stalled.


class PooledConnection(WatchedConnection):
    is_server_down = False
    prepared: set[str] | None = None

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Any:
        try:
            # The pool's own thread connects, but a request may be waiting for it.
            with timeouts.applied(timeouts.for_call()):
                connection = super().connect(conninfo, **options)
        except psycopg.OperationalError:
            cls.is_server_down = True
            raise
        cls.is_server_down = False
        # Django's loader of times is slow Python, and the session's zone is UTC anyway.
        loader = psycopg.adapters.get_loader(TIMESTAMPTZ, Format.TEXT)
        assert loader
        connection.adapters.register_loader(TIMESTAMPTZ, loader)
        if settings.PREPARES_STATEMENTS and connection.server_pid:
            connection.prepared = set()
        return connection
