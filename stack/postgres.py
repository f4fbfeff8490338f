"""The private PostgreSQL: on loopback, behind a generated password, shared by commands."""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

import progress
from stack.archive import histories, receiver
from stack.archive.spool import Spool
from stack.archive.spooling import Spooling
from stack.console import StartupError, tell
from stack.home import Home, locked, write_private
from stack.ports import LOOPBACK, free_port, is_listening
from stack.programs import program

# Recovery after a crash replays the log before the server accepts a connection.
START_TIMEOUT_SECONDS = 600
ORPHANS_TIMEOUT_SECONDS = 5
RECEIVER_CHECK_SECONDS = 0.2
SETTINGS = {
    "timezone": "UTC",
    "max_connections": 200,
    "shared_buffers": "512MB",
    "max_wal_size": "4GB",  # A large night would otherwise be one long checkpoint.
    "jit": "off",
}


class Postgres:
    def __init__(self, home: Home, *, archived: bool = False) -> None:
        """With `archived`, its log is spooled from now on, whoever starts it later."""
        self.home = home
        self.archived = archived
        self.data = home.path / "postgres"
        self.log = home.logs / "postgres.log"
        self.spooling = Spooling(home, self.data)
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
                with self._keeping_the_receiver():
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
                    self._spool()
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
        elif not self.exists():  # It may have outlived its folder.
            _quit(processes_in(self.data))
        self.spooling.stop()

    def exists(self) -> bool:
        return self.data.is_dir() and any(self.data.iterdir())

    def require_running(self) -> None:
        if not self.find():
            raise StartupError(f"PostgreSQL is not running; see {self.log}.")

    def begin_history(self, *, pause_because: str) -> Spool:
        self.require_running()
        with locked(self.home.path / "postgres.lock"):
            return self.spooling.begin_history(self.url, pause_because=pause_because)

    def run_alone(
        self, data: Path, settings: Mapping[str, object], statement: str
    ) -> tuple[bool, str]:
        """Open another folder in single-user mode. Gives whether that ended well, and its log."""
        if account := postgres_account():
            for path in (data, *data.rglob("*")):
                os.chown(path, account["user"], account["group"], follow_symlinks=False)
        options = [f"--{name}={value}" for name, value in {**SETTINGS, **settings}.items()]
        done = subprocess.run(
            [program("postgres"), "--single", *options, "postgres"],
            input=f"{statement}\n",
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            **_inside(data),
        )
        with self.log.open("a") as log:
            log.write(done.stderr)
        return done.returncode == 0, done.stderr

    def find(self) -> bool:
        """Says whether the server is running, and if so takes its port."""
        try:
            facts = (self.data / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        if is_running := len(facts) > 3 and is_listening(int(facts[3])):
            self.port = int(facts[3])
        return is_running

    def _join_or_start(self) -> None:
        if not self.exists():
            self._create()
        if not self.find():
            self.port = self._usual_port()
            self._start()
        self._spool()
        with psycopg.connect(self.url, dbname="postgres", autocommit=True) as connection:
            if not connection.execute("SELECT FROM pg_database WHERE datname = 'till'").rowcount:
                connection.execute("CREATE DATABASE till")

    def _is_spooled(self) -> bool:
        return self.archived or histories.marked_in(self.data) is not None

    def _spool(self) -> None:
        if self._is_spooled():
            self.spooling.start(self.url)

    @contextmanager
    def _keeping_the_receiver(self) -> Iterator[None]:
        """Every commit waits for it, so each command that uses the server would start it again."""
        is_over = threading.Event()

        def keep() -> None:
            told = None
            while not is_over.wait(1 if told else RECEIVER_CHECK_SECONDS):
                try:
                    if not self.spooling.is_working() and self.find():
                        with locked(self.home.path / "postgres.lock"):
                            self._spool()
                    told = None
                except (OSError, StartupError) as error:
                    if not told and self.find():  # If not, that is the news.
                        tell(told := f"{error} Commits wait, and Till will keep trying.")

        with ExitStack() as cleanup:
            if self.spooling.is_working():
                (keeper := threading.Thread(target=keep, daemon=True)).start()
                cleanup.callback(keeper.join)
                cleanup.callback(is_over.set)
            yield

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
            ours = processes_in(self.data)
            # In a container, a live server has noted another pid, but is still the others' parent.
            servers = {server, *(each.info["ppid"] for each in ours)}
            if not any(each.pid in servers for each in ours):
                _quit(ours)

    def _create(self) -> None:
        program("initdb")
        progress.note("Creating the database...")
        # Built aside and renamed, so that an interrupted first run leaves no half-made cluster.
        scratch = self.home.path / "postgres.new"
        shutil.rmtree(scratch, ignore_errors=True)
        (scratch / "data").mkdir(mode=0o700, parents=True)
        write_private(scratch / "password", self.home.secrets["postgres_password"])
        if account := postgres_account():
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
            **SETTINGS,
        }
        if self._is_spooled():
            settings["synchronous_standby_names"] = receiver.NAME
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        if not self._run(self.data, "pg_ctl", "start", "--options", options):
            raise StartupError(f"PostgreSQL did not start; see {self.log}.")

    def _run(self, data: Path, name: str, *arguments: str) -> bool:
        with self.log.open("a") as log:
            try:
                process = subprocess.Popen(
                    [program(name), *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **_inside(data),
                )
            except PermissionError as error:
                raise StartupError(
                    f"{program(name)} cannot be run; set TILL_PROGRAMS to a folder open to all."
                ) from error
        try:
            return process.wait() == 0
        finally:
            process.wait()  # After Ctrl-C too: a half-started server could not be stopped.


def _quit(processes: list[psutil.Process]) -> None:
    for each in processes:
        with suppress(psutil.Error):
            each.send_signal(signal.SIGQUIT)
    psutil.wait_procs(processes, timeout=ORPHANS_TIMEOUT_SECONDS)


def _inside(data: Path) -> dict[str, Any]:
    """How to start one of PostgreSQL's programs on this folder."""
    account = postgres_account()
    # `nobody` may have no right to walk down to the folder, so it starts inside it and names it
    # through /proc, which needs no such right.
    environment = {
        "PGDATA": "/proc/self/cwd" if account else str(data),
        "PGCTLTIMEOUT": str(START_TIMEOUT_SECONDS),
        "LC_ALL": "C",
    }
    return {"cwd": data, "env": environment, **account}


def postgres_account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root, and so does Patroni."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def processes_in(data: Path) -> list[psutil.Process]:
    """The server of that folder and its sessions, whoever has started them."""
    return [
        each
        for each in psutil.process_iter(["name", "cwd", "ppid", "create_time"])
        if (each.info["name"], each.info["cwd"]) == ("postgres", str(data))
    ]
