"""The `till` command."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import execute_from_command_line

from stack import backups, console, database, development, processes
from stack.home import SHARED_KEYS, SOURCE, Home
from stack.postgres import Postgres
from stack.server import Server, run_alone
from stack.supervisor import python

USAGE = """\
usage: till COMMAND

  demo [--exit]    play a trading day against the sandbox banks, then serve
  up               serve real data
  run PROCESS      run one of web, worker-payments, worker-night, worker-webhooks and beat
  backup FOLDER    save the database, the files and the keys; `restore FOLDER` reads them
  audit [--json]   prove the books
  drill            trade through faults and kills, and compare the books
  bench            measure taps and the night against PostgreSQL alone
  test [--slow]    run the tests; other arguments go to pytest
  lint             check format, lint, types, import layers and migrations

Any Django management command works too; `till help` lists them."""

NEED_NO_FOLDER = {"check", "diffsettings", "help", "spectacular", "version", "--version"}
# Like `up`, `demo` and `restore`. Any other command would take a mistyped folder for empty books.
MAY_START_BOOKS = {"createsuperuser", "loaddata", "makemigrations", "migrate"}
NEED_THE_OWNER = {"dbshell", "makemigrations", "migrate", "rotate_keys", "shell"}
DONE = {
    "backup": "The backup is whole. It holds Till's keys, so keep it as secret as they are.",
    "restore": "Restored. Till stays paused until `till reconcile_restore` and `till resume`.",
}


def main() -> None:
    os.environ["PYTHONPATH"] = str(SOURCE)  # For every process that this one starts or becomes.
    with console.command():
        match sys.argv[1:]:
            case [] | ["-h" | "--help"] | ["up" | "lint", _, *_]:
                print(USAGE)
            case ["demo" | "drill" as name, *arguments]:
                os.execv(sys.executable, python(f"sandbox.{name}", *arguments))
            case ["bench", *arguments]:
                os.execv(sys.executable, python("benchmarks", *arguments))
            case ["up"]:
                up()
            case ["run", name] if name in processes.NAMES:
                run_alone(Home(Home.chosen()), name)
            case ["backup" | "restore" as name, folder] if not folder.startswith("-"):
                (back_up if name == "backup" else restore)(Path(folder).resolve())
                print(DONE[name])
            case ["run" | "backup" | "restore", *_]:
                sys.exit(USAGE)
            case ["test", *arguments]:
                development.test(arguments)
            case ["lint"]:
                sys.exit(development.lint())
            case arguments:
                manage(arguments)


def up() -> None:
    server = Server(Home(Home.chosen(), demo=False))
    with server.prepared():
        server.start()
        print(f"Till is serving {server.home.path} at {server.url}")
        site = os.environ.get("TILL_PUBLIC_URL", "").rstrip("/") or server.url
        print(f"The back office is at {site}/admin/; `till createsuperuser` makes a login.")
        print("Press Ctrl-C to stop.", flush=True)
        server.serve()


def back_up(folder: Path) -> None:
    with owners_url(home := home_with_books()) as url:
        require_books(home, url)
        backups.back_up(home, url, folder)


def restore(folder: Path) -> None:
    """It migrates too, since the backup may be an earlier version's."""
    with owners_url(home := Home(Home.chosen())) as url:
        backups.restore(home, url, folder)
        restored = Home(home.path)  # It now has the backup's keys.
        migrate(restored.environment() | {"DATABASE_URL": url})


def manage(arguments: list[str]) -> None:
    name, only_reads_a_file = arguments[0], {"import_statement", "--dry-run"} <= {*arguments}
    with ExitStack() as cleanup:
        if name in NEED_NO_FOLDER or {"-h", "--help"} & {*arguments} or only_reads_a_file:
            path = Home.chosen()
            if not Home.is_at(path):
                path = Path(cleanup.enter_context(TemporaryDirectory(prefix="till-")))
            os.environ.update(Home(path).environment())
        elif name == "internal_token":
            os.environ.update(existing_home(given=("TILL_INTERNAL_TOKEN",)).environment())
        else:
            home = Home(Home.chosen()) if name in MAY_START_BOOKS else home_with_books()
            os.environ.update(home.environment())
            os.environ["DATABASE_URL"] = cleanup.enter_context(url_for(name, home))
        execute_from_command_line(["till", *arguments])


def existing_home(*, given: tuple[str, ...]) -> Home:
    """The folder is made only if these variables give all that the command would want of it."""
    path = Home.chosen()
    if not Home.is_at(path) and not all(map(os.getenv, given)):
        raise no_books(str(path), "TILL_HOME")
    return Home(path)


def home_with_books() -> Home:
    home = existing_home(given=("DATABASE_URL", "TILL_FILES_URL", *SHARED_KEYS))
    if not os.environ.get("DATABASE_URL") and not Postgres(home).data.exists():
        raise no_books(str(home.path), "TILL_HOME")
    return home


def require_books(home: Home, url: str) -> None:
    with database.connected(url) as connection:
        if database.tables(connection):
            return
    if os.environ.get("DATABASE_URL"):
        raise no_books("That database", "DATABASE_URL")
    raise no_books(str(home.path), "TILL_HOME")


def no_books(place: str, variable: str) -> console.StartupError:
    return console.StartupError(
        f"{place} holds no books; check {variable}, or start new ones with `till migrate`."
    )


@contextmanager
def url_for(name: str, home: Home) -> Iterator[str]:
    """The database as this management command is to see it."""
    with owners_url(home) as url:
        if name not in MAY_START_BOOKS:
            require_books(home, url)
        if os.environ.get("DATABASE_URL"):
            yield url
            return
        with database.connected(url) as connection:
            is_empty = not database.tables(connection)
            is_behind = database.is_behind(connection)
        if is_empty:
            console.progress(f"{home.path} had no data, so this starts from empty books.")
            migrate({**os.environ, "DATABASE_URL": url})
        elif is_behind and name not in NEED_THE_OWNER | {"showmigrations"}:
            raise console.StartupError(
                f"{home.path} is an earlier version's. Stop that version, and run "
                "`till migrate` or `till up`."
            )
        secret = home.secrets["postgres_password"]
        yield url if name in NEED_THE_OWNER else database.login(url, "staff", secret=secret)


def migrate(environment: Mapping[str, str]) -> None:
    if subprocess.run(python("django", "migrate", "--verbosity=0"), env=environment).returncode:
        raise console.StartupError("The database could not be migrated; the cause is above.")


@contextmanager
def owners_url(home: Home) -> Iterator[str]:
    """The operator's database, or else the private one, started if need be."""
    if url := os.environ.get("DATABASE_URL"):
        yield url
    else:
        postgres = Postgres(home)
        with postgres.running():
            yield postgres.url
