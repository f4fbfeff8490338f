"""The private PostgreSQL: on loopback, behind a generated password, shared by commands."""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

import progress
from stack.console import StartupError, tell
from stack.home import Home, locked, write_private
from stack.ports import LOOPBACK, free_port, is_listening
from stack.programs import program

# Recovery after a crash replays the log before the server accepts a connection.
START_TIMEOUT_SECONDS = 600
ORPHANS_TIMEOUT_SECONDS = 5


class Postgres:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.data = home.path / "postgres"
        self.log = home.logs / "postgres.log"
        self.port = 0
        self.is_down = False

    @property
    def url(self) -> str:
        password = self.home.secrets["postgres_password"]
        return f"postgresql://till:{password}@{LOOPBACK}:{self.port}/till"

    @contextmanager
    def running(self) -> Iterator[None]:
        """Start the server unless another command has. The last command to leave stops it."""
        with (self.home.path / "postgres-users.lock").open("a") as users:
            try:
                with locked(self.home.path / "postgres.lock"):
                    fcntl.flock(users, fcntl.LOCK_SH)
                    self._join_or_start()
                yield
            finally:
                with locked(self.home.path / "postgres.lock"):
                    try:
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        pass
                    else:
                        self.stop()
                    fcntl.flock(users, fcntl.LOCK_UN)

    def revive(self) -> None:
        """Start the server again, on the same port, if it has died. If it cannot start yet, as
        on a full disk, the next call tries again."""
        try:
            with locked(self.home.path / "postgres.lock"):
                if not is_listening(self.port):
                    self._start()
        except (OSError, StartupError) as error:
            if not self.is_down:
                tell(f"{error} Till will keep trying.")
            self.is_down = True
        else:
            if self.is_down:
                tell("PostgreSQL is running again.")
            self.is_down = False

    def stop(self, mode: str = "fast") -> None:
        if (self.data / "postmaster.pid").exists():
            self._run(self.data, "pg_ctl", "stop", "--mode", mode)

    def find(self) -> bool:
        """Says whether the server is running, and if so takes its port."""
        pid_file = self.data / "postmaster.pid"
        lines = pid_file.read_text().splitlines() if pid_file.exists() else []
        if is_running := len(lines) > 3 and is_listening(int(lines[3])):
            self.port = int(lines[3])
        return is_running

    def _join_or_start(self) -> None:
        if not self.data.exists():
            self._create()
        if not self.find():
            self.port = self._usual_port()
            self._start()
        with psycopg.connect(self.url, dbname="postgres", autocommit=True) as connection:
            if not connection.execute("SELECT FROM pg_database WHERE datname = 'till'").rowcount:
                connection.execute("CREATE DATABASE till")

    def _usual_port(self) -> int:
        """The last one, if it is free: a Till that is running knows no other."""
        note = self.home.path / "postgres.port"
        if note.exists() and not is_listening(port := int(note.read_text())):
            return port
        write_private(note, str(port := free_port()))
        return port

    def _end_orphans(self) -> None:
        """A killed server's backends run their queries to the end, and until then no other server
        can start. They get the signal that their own would have sent after a crash."""
        with suppress(FileNotFoundError, IndexError, ValueError):
            server = abs(int((self.data / "postmaster.pid").read_text().split()[0]))
            ours = [
                each
                for each in psutil.process_iter(["name", "cwd", "ppid"])
                if (each.info["name"], each.info["cwd"]) == ("postgres", str(self.data))
            ]
            # In a container, a live server has noted another pid, but is still the others' parent.
            servers = {server, *(each.info["ppid"] for each in ours)}
            if not any(each.pid in servers for each in ours):
                for orphan in ours:
                    with suppress(psutil.Error):
                        orphan.send_signal(signal.SIGQUIT)
                psutil.wait_procs(ours, timeout=ORPHANS_TIMEOUT_SECONDS)

    def _create(self) -> None:
        program("initdb")
        progress.note("Creating the database...")
        # Built aside and renamed, so that an interrupted first run leaves no half-made cluster.
        scratch = self.home.path / "postgres.new"
        shutil.rmtree(scratch, ignore_errors=True)
        (scratch / "data").mkdir(mode=0o700, parents=True)
        write_private(scratch / "password", self.home.secrets["postgres_password"])
        if account := _account():
            for path in (scratch, scratch / "data", scratch / "password"):
                os.chown(path, account["user"], account["group"])
        options = ["--username=till", "--pwfile=../password", "--auth=scram-sha-256"]
        if not self._run(scratch / "data", "initdb", *options, "--encoding=UTF8", "--no-locale"):
            raise StartupError(f"PostgreSQL could not create its data folder; see {self.log}.")
        (scratch / "data").rename(self.data)
        shutil.rmtree(scratch)

    def _start(self) -> None:
        self._end_orphans()
        settings = {
            "port": self.port,
            "listen_addresses": LOOPBACK,
            "unix_socket_directories": "''",
            "timezone": "UTC",
            "max_connections": 200,
            "shared_buffers": "512MB",
            "max_wal_size": "4GB",  # A large night would otherwise be one long checkpoint.
            "jit": "off",
        }
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        if not self._run(self.data, "pg_ctl", "start", "--options", options):
            raise StartupError(f"PostgreSQL did not start; see {self.log}.")

    def _run(self, data: Path, name: str, *arguments: str) -> bool:
        account = _account()
        # `nobody` may have no right to walk down to the folder, so it starts inside it and names
        # it through /proc, which needs no such right.
        environment = {
            "PGDATA": "/proc/self/cwd" if account else str(data),
            "PGCTLTIMEOUT": str(START_TIMEOUT_SECONDS),
            "LC_ALL": "C",
        }
        with self.log.open("a") as log:
            try:
                process = subprocess.Popen(
                    [program(name), *arguments],
                    cwd=data,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **account,
                )
            except PermissionError as error:
                raise StartupError(
                    f"{program(name)} cannot be run; set TILL_PROGRAMS to a folder open to all."
                ) from error
        try:
            return process.wait() == 0
        finally:
            process.wait()  # After Ctrl-C too: a half-started server could not be stopped.


def _account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
