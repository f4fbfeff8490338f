"""Connections that give up on a server which has stalled, or which may have been replaced.

TCP's timeouts notice a machine that has vanished. They do not notice a server that is frozen, as
its kernel still acknowledges every packet, and a frozen server enforces no timeout of its own.
"""

import math
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, TypeVar

import psycopg
from django.conf import settings
from psycopg.abc import PQGen
from psycopg.pq import Format

from core.db import timeouts
from core.db.postgresql import hosts

T = TypeVar("T")

TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
# Behind a pooler, the process is unknown, so any of this login's will do.
AT_WORK = """
    SELECT FROM pg_stat_activity
    WHERE pid = coalesce(%s, pid) AND pid <> pg_backend_pid() AND usename = session_user
        AND state NOT LIKE 'idle%%'
"""
# A primary whose standbys have all left it can confirm no commit, and they may have gone to a new
# primary. Whatever it would answer may then be out of date.
HAS_A_STANDBY = """
    SELECT pg_is_in_recovery() OR current_setting('synchronous_standby_names') = ''
        OR EXISTS (SELECT FROM pg_stat_replication)
"""
HAS_A_CLAIM_TO_RECORD = """
    SELECT current_setting('till.whole_timeline', true) <> ''
        AND has_table_privilege(to_regclass('core_lineage'), 'INSERT')
"""


class Stalled(psycopg.OperationalError):
    """The connection has been closed. The server may still carry out what it was sent."""


class Unreplicated(psycopg.OperationalError):
    """The connection has been closed. The server has committed, but a failover may undo that."""


class NoStandby(psycopg.OperationalError):
    """The server's commits wait for a standby, and it has none."""


class WatchedConnection(psycopg.Connection[Any]):
    address: tuple[str, dict[str, Any]]
    """Of its own server alone."""
    server_pid: int | None = None
    """None behind a pooler, which makes up the id that it greets with, and may change servers."""
    is_one_of_several = False
    standby_seen_at = -math.inf
    has_unreplicated_commit = False

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Any:
        if not (several := hosts.named_in(options)):
            return cls._connect_to_one(conninfo, options)
        errors = []
        for host in hosts.in_order(several):
            try:
                with ExitStack() as on_failure:
                    connection = cls._connect_to_one(conninfo, options | host._asdict())
                    on_failure.callback(connection.close)
                    connection.is_one_of_several = True
                    connection.require_standby()
                    on_failure.pop_all()
            except psycopg.OperationalError as error:
                errors.append(f"{host.host}: {error}")
            else:
                hosts.note_use(host, among=several)
                return connection
        raise psycopg.OperationalError("\n".join(["No host can be used.", *errors]))

    @classmethod
    def _connect_to_one(cls, conninfo: str, options: dict[str, Any]) -> Any:
        options = options | {"autocommit": True}
        connection = super().connect(conninfo, **options)
        connection.address = conninfo, options
        connection.add_notice_handler(connection._on_notice)
        if (pid := connection._ask("SELECT pg_backend_pid()")) == connection.info.backend_pid:
            connection.server_pid = pid
        return connection

    def require_standby(self) -> None:
        """Raises NoStandby if this is one server of several, and has none. A yes is trusted for
        DATABASE_SILENCE, which is far less time than it takes to replace a primary."""
        now, trusted_for = time.monotonic(), settings.DATABASE_SILENCE.total_seconds()
        if self.is_one_of_several and now > self.standby_seen_at + trusted_for:
            if not self._ask(HAS_A_STANDBY):
                raise NoStandby("It has no standby.")
            self.standby_seen_at = now

    def _ask(self, query: str) -> Any:
        with timeouts.applied(replace(timeouts.current(), allows_long_statements=False)):
            [(answer,)] = self.execute(query)
        return answer

    def _on_notice(self, notice: psycopg.errors.Diagnostic) -> None:
        """If a commit's wait for the standby is cancelled, PostgreSQL warns and reports success."""
        if notice.source_function == "SyncRepWaitForLSN":
            self.has_unreplicated_commit = True

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        """psycopg waits here for every answer."""
        answer = super().wait(self._watched(gen), *args, **kwargs)
        if self.has_unreplicated_commit:
            self.pgconn.finish()
            raise Unreplicated("No standby has confirmed the commit.")
        return answer

    def _limits(self) -> timeouts.Timeouts:
        """Where another server may have taken over, a worker is as impatient as a request."""
        limits = timeouts.current()
        if self.is_one_of_several and limits.silence > settings.DATABASE_SILENCE:
            return replace(limits, silence=settings.DATABASE_SILENCE)
        return limits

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
                elif time.monotonic() - heard_at > self._limits().silence.total_seconds():
                    is_given_up = not self._is_running_long(self._limits())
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
                second.is_one_of_several = self.is_one_of_several
                second.require_standby()
                return bool(second.execute(AT_WORK, [self.server_pid]).rowcount)
        except (Stalled, NoStandby, psycopg.errors.ConnectionTimeout):
            return False
        except psycopg.OperationalError:
            return True  # A server that refuses us, as a full one does, has not stalled.


class PooledConnection(WatchedConnection):
    is_server_down = False
    prepared: set[str] | None = None
    has_a_claim_to_record = False
    """Its server says that it has taken over with every commit. See core/db/restores.py."""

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

    @classmethod
    def _connect_to_one(cls, conninfo: str, options: dict[str, Any]) -> Any:
        """Asked here, so that a host which freezes at this question gives way to the next."""
        connection = super()._connect_to_one(conninfo, options)
        connection.has_a_claim_to_record = connection._ask(HAS_A_CLAIM_TO_RECORD)
        return connection

    def still_has_a_standby(self) -> bool:
        with suppress(psycopg.OperationalError):
            self.require_standby()
            return True
        return False
