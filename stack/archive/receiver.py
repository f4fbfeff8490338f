"""pg_receivewal, as the private server's synchronous standby. While it is down, commits wait."""

import fcntl
import os
import subprocess
import time
from contextlib import suppress

import psutil
import psycopg

from stack.archive import wal
from stack.archive.spool import Spool
from stack.console import StartupError
from stack.home import Home, is_locked
from stack.programs import program

# Of the standby, and of its replication slot.
NAME = "till_spool"
STOP_TIMEOUT_SECONDS = 5
CATCH_UP_TIMEOUT_SECONDS = 600

HAS_CAUGHT_UP = "SELECT FROM pg_stat_replication WHERE application_name = %s AND flush_lsn >= %s"


class Receiver:
    """Like the server, it is shared by commands and outlives the one that started it."""

    def __init__(self, home: Home) -> None:
        self.lock = home.path / "receiver.lock"
        """The process holds this lock for as long as it lives."""
        self.log = home.logs / "receiver.log"
        self.process: subprocess.Popen[bytes] | None = None

    def is_running(self) -> bool:
        if self.process:
            self.process.poll()  # Leaves no zombie.
        return is_locked(self.lock)

    def start(self, spool: Spool, server: psycopg.Connection) -> None:
        """It returns once the spool has all that the server had."""
        [(flushed,)] = server.execute("SELECT pg_current_wal_flush_lsn()")
        # A full disk can leave it short, and pg_receivewal would then refuse it for ever.
        if (last := spool.open_segment()) and 0 < last.stat().st_size < wal.SEGMENT_SIZE:
            os.truncate(last, wal.SEGMENT_SIZE)
        process = self.process = self._launch(spool, server.info)
        deadline = time.monotonic() + CATCH_UP_TIMEOUT_SECONDS
        while not server.execute(HAS_CAUGHT_UP, [NAME, flushed]).rowcount:
            if process.poll() is not None or time.monotonic() > deadline:
                raise StartupError(f"The database's log cannot be spooled; see {self.log}.")
            time.sleep(0.01)

    def stop(self) -> None:
        """It has flushed all that it has confirmed, so it needs no warning."""
        if self.is_running():
            for each in psutil.process_iter(["name"]):
                with suppress(psutil.Error):
                    if each.info["name"] == "pg_receivewal" and each.cwd() == str(self.log.parent):
                        each.kill()
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        while self.is_running():
            if time.monotonic() > deadline:
                raise StartupError(f"The pg_receivewal that holds {self.lock} does not stop.")
            time.sleep(0.01)

    def _launch(self, spool: Spool, server: psycopg.ConnectionInfo) -> subprocess.Popen[bytes]:
        options = ["--synchronous", "--no-loop", f"--slot={NAME}", f"--directory={spool.path}"]
        with self.lock.open("a") as lock, self.log.open("a") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return subprocess.Popen(
                [program("pg_receivewal"), *options],
                cwd=self.log.parent,
                env=client_environment(server) | {"PGAPPNAME": NAME},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )


def reserve_slot(server: psycopg.Connection) -> None:
    """With it, the server keeps whatever log the spool lacks. A dead receiver is put off it."""
    holder = "SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots"
    if not server.execute(f"{holder} WHERE slot_name = %s", [NAME]).rowcount:
        server.execute("SELECT pg_create_physical_replication_slot(%s, true)", [NAME])


def client_environment(server: psycopg.ConnectionInfo) -> dict[str, str]:
    """For one of PostgreSQL's programs. Other users could read a password on its command line."""
    return {
        "PGHOST": server.host,
        "PGPORT": str(server.port),
        "PGUSER": server.user,
        "PGPASSWORD": server.password,
        "LC_ALL": "C",
    }
