"""Faults that kill nothing. Each is counted by a trace that it left, and not by the attempt."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPException

import psutil
import psycopg
from django.conf import settings
from django.db import connection

import progress
from ledger.models import Journal
from sandbox.demo.seed import Store
from sandbox.drill import nights
from sandbox.drill.actors.office import Errand, Office
from sandbox.drill.faults import clocks, machine
from sandbox.drill.faults.kills import OUTAGE_SECONDS, PATIENCE_SECONDS, Havoc
from sandbox.drill.script.sales import Hardship
from sandbox.drill.verdict.counter_records import Told
from settlement.models import Part, Run
from settlement.models.outgoing import UNRECEIVED

# Longer than every lease and wait in the drill's settings.
CLOCK_JUMP = timedelta(seconds=15)
DATABASE_CLOCK_JUMP = timedelta(hours=2)
NO_ROOM = "File too large|No usable temporary directory"
"""What a job's last error says on a full disk."""
SALES_IN_A_STALL = 6
STALLED_AMOUNT = 500
MOST_WRITES = 100
LONGEST_WAIT_SECONDS = 10


class Hardships:
    def __init__(self, havoc: Havoc, office: Office, *, store: Store, key: str) -> None:
        """It is this store's terminal that sells while the database is stalled."""
        self.havoc, self.office, self.store, self.key = havoc, office, store, key
        _set_database_clock(timedelta())
        with connection.cursor() as cursor:
            cursor.execute("ALTER TABLE ledger_journal ALTER posted_at SET DEFAULT drill_clock()")

    def cause(self, hardship: Hardship) -> None:
        progress.note(f"Fault: {hardship}")
        match hardship:
            case Hardship.STALLED_DATABASE:
                self._stall_the_database()
            case Hardship.FULL_DISK:
                self._fill_tills_disk()
            case Hardship.FULL_DATABASE_DISK:
                self._fill_the_databases_disk()
            case Hardship.CLOCK_JUMP:
                self._jump_tills_clock()
            case Hardship.DATABASE_CLOCK_JUMP:
                self.office.take_on(hardship, self._keep_the_databases_clock_fast())
                nights.ask(self.havoc)
            case Hardship.EARLY_COLLECTION:
                self.office.take_on(hardship, self._collect_a_file_early())
                nights.ask(self.havoc)
            case Hardship.HASTY_WITHDRAWAL:
                self._withdraw_parts_on_their_way()

    def _stall_the_database(self) -> None:
        """Sales arrive meanwhile, from customers who have left by the time that it wakes."""
        patience = settings.CALL_DEADLINE.total_seconds() + 2
        told = self.havoc.told
        self._wait_for_the_database()
        with ExitStack() as stall, ThreadPoolExecutor(SALES_IN_A_STALL) as counters:
            lines = [self._open_line(patience) for _ in range(SALES_IN_A_STALL)]
            for line in lines:
                stall.enter_context(closing(line))
            tokens = [f"tok_visa__stall_{len(told) + each}" for each in range(len(lines))]
            told |= {token: Told() for token in tokens}
            with machine.frozen(machine.postmaster(self.havoc.server)):
                statuses = counters.map(self._sell_once, lines, tokens)
                time.sleep(patience + 1)
        for token, status in zip(tokens, statuses, strict=True):
            told[token].captured = STALLED_AMOUNT * (status == 201)
            told[token].server_errors += status == 500
            self.havoc.counts["sales_in_a_stall"] += status in (503, 504)

    def _open_line(self, patience: float) -> HTTPConnection:
        """To a worker that has answered on it, so that a request does not wait in a backlog."""
        line = HTTPConnection(self.havoc.server.host, self.havoc.server.port, timeout=patience)

        def is_answered() -> bool:
            line.close()
            with suppress(OSError, HTTPException):
                line.request("GET", "/v1/me", headers={"Authorization": f"Bearer {self.key}"})
                with line.getresponse() as response:
                    return bool(response.read()) and response.status == 200
            return False

        self.havoc.wait(is_answered, seconds=PATIENCE_SECONDS)
        return line

    def _sell_once(self, line: HTTPConnection, token: str) -> int | None:
        order = {"amount": STALLED_AMOUNT, "currency": self.store.currency, "payment_method": token}
        headers = {"Authorization": f"Bearer {self.key}", "Idempotency-Key": token}
        line.auto_open = False
        with suppress(OSError, HTTPException):
            line.request("POST", "/v1/sales", json.dumps(order), headers)
            return line.getresponse().status
        return None

    def _fill_tills_disk(self) -> None:
        havoc, refused = self.havoc, Part.objects.filter(last_error__regex=NO_ROOM)

        def has_struck() -> int:
            havoc.counts["files_without_room"] += (count := refused.count())
            return count

        with machine.full_disk(*machine.tills_processes(havoc.servers)):
            nights.ask(havoc)
            havoc.wait(has_struck, seconds=LONGEST_WAIT_SECONDS)

    def _fill_the_databases_disk(self) -> None:
        """PostgreSQL crashes when it cannot write its log, and cannot recover without room.

        The drill's own session makes the write that fails. Till's are not limited, since PostgreSQL
        would call EFBIG an internal error, which it does not call a full disk.
        """
        self._wait_for_the_database()
        postmaster = machine.postmaster(self.havoc.server)
        with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as session:
            self._crash_without_room(postmaster, session)

    def _crash_without_room(self, postmaster: psutil.Process, session: psycopg.Connection) -> None:
        with machine.full_disk(psutil.Process(session.info.backend_pid), postmaster):
            with suppress(psycopg.DatabaseError):
                for _ in range(MOST_WRITES):  # Another session may happen to flush one for it.
                    session.execute("SELECT pg_logical_emit_message(true, 'drill', 'no room')")
            deadline = time.monotonic() + LONGEST_WAIT_SECONDS
            while not (has_ended := _has_ended(postmaster)) and time.monotonic() < deadline:
                time.sleep(0.1)
        self.havoc.counts["crashes_without_room"] += has_ended

    def _jump_tills_clock(self) -> None:
        """It jumps ahead for the start of a night, and back again in the middle of it."""
        future = Run.objects.filter(created_at__gt=datetime.now(UTC) + CLOCK_JUMP)
        clocks.set_ahead(CLOCK_JUMP)
        nights.ask(self.havoc)
        self.havoc.counts["clock_jumps"] += self.havoc.wait(future.exists, seconds=OUTAGE_SECONDS)
        self.havoc.pause(1)
        clocks.set_ahead(timedelta())

    def _keep_the_databases_clock_fast(self) -> Errand:
        future = Journal.objects.filter(
            counts_in_deposit=True, posted_at__gt=datetime.now(UTC) + DATABASE_CLOCK_JUMP
        )
        yield "a fast clock", lambda: _set_database_clock(DATABASE_CLOCK_JUMP)
        yield "a journal from the future", lambda: future.exists() or not _is_fast()
        yield "the right time", lambda: _set_database_clock(timedelta())

    def _collect_a_file_early(self) -> Errand:
        before = self.havoc.collect_early(True)
        yield "an upload", lambda: self.havoc.collect_early(True) > before
        self.havoc.collect_early(False)

    def _withdraw_parts_on_their_way(self) -> None:
        havoc, on_their_way = self.havoc, Part.objects.filter(state__in=UNRECEIVED, stopped_by=None)

        def withdraw_each() -> bool:
            for part in (parts := list(on_their_way.order_by("pk"))):
                time.sleep(havoc.random.random() / 10)
                self.office.staff.withdraw_in_haste(part)
            return bool(parts)

        nights.ask(havoc)
        havoc.wait(withdraw_each, seconds=LONGEST_WAIT_SECONDS)

    def _wait_for_the_database(self) -> None:
        self.havoc.wait(lambda: Run.objects.count() >= 0, seconds=PATIENCE_SECONDS)


def count_journals_from_the_future() -> int:
    """Those whose time, by the database's clock, is far beyond the end of the day's trade."""
    return Journal.objects.filter(posted_at__gt=datetime.now(UTC) + DATABASE_CLOCK_JUMP / 2).count()


def _has_ended(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    return True


def _is_fast() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT drill_clock() > statement_timestamp()")
        return bool(cursor.fetchone()[0])


def _set_database_clock(ahead: timedelta) -> bool:
    """Only as a journal's `posted_at` sees it."""
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE OR REPLACE FUNCTION drill_clock() RETURNS timestamptz LANGUAGE sql STABLE"
            f" RETURN statement_timestamp() + interval '{ahead.total_seconds():.0f} seconds'"
        )
        cursor.execute("GRANT EXECUTE ON FUNCTION drill_clock TO PUBLIC")
    return True
