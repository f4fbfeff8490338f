"""One running Till: its database, its broker and its own processes."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import kombu
from kombu.exceptions import KombuError

import progress
from stack import books, database, processes
from stack.archive import health, startup
from stack.console import StartupError
from stack.home import SHARED_KEYS, Home, write_private
from stack.ports import LOOPBACK, free_port, is_listening, require_free
from stack.programs import program
from stack.supervisor import Supervisor, python

LOOK_SECONDS = 30
AFTER_THE_LOOK = ("web", "beat")  # A worker does nothing until beat tells it to.


class Server:
    def __init__(self, home: Home, *, port: int | None = None, archived: bool = True) -> None:
        """Only books that are to be thrown away are not `archived`."""
        self.home = home
        self.host, self.port = processes.address(port)
        processes.command("web")  # Its settings are checked before anything starts.
        self.environment = home.environment()
        is_private = "DATABASE_URL" not in self.environment
        startup.check_settings(home, is_private=is_private)
        self.postgres = books.private_database(home, archived=archived) if is_private else None
        self.has_archive = False
        self.processes = Supervisor(logs=home.logs, environment=self.environment)
        self.services = Supervisor(logs=home.logs, environment=self.environment)

    @property
    def url(self) -> str:
        return processes.url(self.host, self.port)

    @contextmanager
    def prepared(
        self,
        *,
        head_start: Callable[[str], None] | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Iterator[None]:
        """Bring up a migrated database and a broker. On the way out, stop all that was started.

        `head_start` gets the private database's URL before it is migrated. Migrating keeps one core
        busy for a while, and `meanwhile` may use another.
        """
        require_free(self.host, self.port)
        allow_many_files()
        with ExitStack() as cleanup:
            cleanup.enter_context(self.home.serving())
            health.forget(self.home.path)
            if self.postgres:
                cleanup.enter_context(self.postgres.running())
                self.environment["DATABASE_URL"] = self.postgres.url
            database.claim(self.environment["DATABASE_URL"], demo=self.home.is_demo)
            if self.postgres and head_start:
                head_start(self.postgres.url)
            if self.postgres and self.postgres.spooling.is_working():
                cleanup.enter_context(startup.checked(self.postgres))
                self.has_archive = True
            cleanup.callback(self.services.stop)
            cleanup.callback(self.processes.stop)
            if not self.home.is_demo:  # A demo needs both cores for its past weeks.
                self._start_archiver()
            if "BROKER_URL" in self.environment:
                if not broker_answers(self.environment["BROKER_URL"]):
                    raise StartupError("The broker cannot be reached; check BROKER_URL.")
            else:
                self._start_valkey()
            with books.migrating(self.environment):
                meanwhile()
            yield

    def start(self) -> None:
        """Start those of Till's processes that have not been launched, and wait until it serves."""
        self._start_archiver()
        if self.has_archive and not self.home.is_demo:
            startup.wait_for_a_base(self.home)
            print(startup.advice(self.home))
        with progress.step("Starting the web server, the workers and beat"):
            waiting = [name for name in processes.NAMES if name not in self.processes.children]
            self.launch(name for name in waiting if name not in AFTER_THE_LOOK)
            if "web" in waiting:
                self.look_for_restore()
            self.launch(name for name in waiting if name in AFTER_THE_LOOK)
            self.processes.wait_until("web", lambda: is_listening(self.port, self.host))

    def launch(self, names: Iterable[str]) -> None:
        logins = {role: self._login(role) for role in database.LOGIN_VARIABLES}
        for name in names:
            own = processes.environment(name, self.environment, logins[processes.role_of(name)])
            self.processes.start(name, processes.command(name, port=self.port), own)

    def look_for_restore(self) -> None:
        look_for_restore(processes.environment("beat", self.environment, self._login("staff")))

    def revive(self) -> None:
        """Try once to start whatever has died. What cannot start yet waits for the next call."""
        if self.postgres:
            self.postgres.revive()
        self.services.revive()
        self.processes.revive()

    def serve(self) -> None:
        """Keep everything running until a stop signal."""
        with suppress(KeyboardInterrupt):
            print("Press Ctrl-C to stop.", flush=True)
            while True:
                time.sleep(1)
                self.revive()
        progress.note("Stopping...")

    def _login(self, role: str) -> str:
        variable, secret = database.LOGIN_VARIABLES[role], self.home.secrets["postgres_password"]
        url = self.environment.get(variable) or database.login(
            self.environment["DATABASE_URL"], role, secret=secret
        )
        database.require_only(url, role, variable)
        return url

    def _start_archiver(self) -> None:
        if self.has_archive and startup.NAME not in self.services.children:
            self.services.start(startup.NAME, startup.COMMAND)

    def _start_valkey(self) -> None:
        # It keeps nothing on disk: what is due is decided from rows, so no message matters.
        port, password = free_port(), self.home.secrets["valkey_password"]
        config = self.home.path / "valkey.conf"
        write_private(config, f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')
        self.services.start("valkey", [program("valkey-server"), config])
        self.services.wait_until("valkey", lambda: is_listening(port))
        self.environment["BROKER_URL"] = f"redis://:{password}@{LOOPBACK}:{port}/0"


def run_alone(name: str) -> None:
    """Become one of the processes, with outside services, under another's supervision."""
    needed = ("DATABASE_URL", "BROKER_URL", *SHARED_KEYS)
    if missing := [each for each in needed if not os.getenv(each)]:
        raise StartupError(f"Set {', '.join(missing)}, as on Till's other machines.")
    url = os.environ["DATABASE_URL"]
    database.require_only(url, processes.role_of(name), "DATABASE_URL")
    allow_many_files()
    command = processes.command(name)
    home = Home(Home.chosen())
    if name == "web":
        look_for_restore(processes.environment("beat", home.environment(), url))
    os.chdir(home.logs)  # Celery imports from its working folder first.
    os.execvpe(command[0], command, processes.environment(name, home.environment(), url))


def look_for_restore(environment: dict[str, str]) -> None:
    """Before any request is served. The stores cannot wait long, and the worker goes on with it."""
    command = python("django", "look_for_restore", "--skip-checks")
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(command, env=environment, stdout=sys.stderr, timeout=LOOK_SECONDS)


def allow_many_files() -> None:
    """Each call in flight has three open files, and the usual soft limit is 1024."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))


def broker_answers(url: str) -> bool:
    try:
        with kombu.Connection(url) as connection:
            connection.ensure_connection(max_retries=0)
    except (KombuError, KeyError, ValueError):
        return False
    return True
