"""The `till` command."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.core.management import execute_from_command_line

from stack import backups, console, database, development, processes
from stack.home import SOURCE, Home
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

NEED_NO_DATABASE = {
    "check",
    "diffsettings",
    "help",
    "internal_token",
    "spectacular",
    "version",
    "--version",
}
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
    with owners_url(home := Home(Home.chosen())) as url:
        backups.back_up(home, url, folder)


def restore(folder: Path) -> None:
    """It migrates too, since the backup may be an earlier version's."""
    with owners_url(home := Home(Home.chosen())) as url:
        backups.restore(home, url, folder)
        restored = Home(home.path)  # It now has the backup's keys.
        migrate(restored.environment() | {"DATABASE_URL": url})


def manage(arguments: list[str]) -> None:
    home = Home(Home.chosen())
    os.environ.update(home.environment())
    name, only_reads_a_file = arguments[0], {"import_statement", "--dry-run"} <= {*arguments}
    is_private = not os.environ.get("DATABASE_URL")
    needs_database = not (name in NEED_NO_DATABASE or "--help" in arguments or only_reads_a_file)
    with ExitStack() as cleanup:
        if needs_database and is_private:
            os.environ["DATABASE_URL"] = url = cleanup.enter_context(owners_url(home))
            with database.connected(url) as connection:
                is_empty = not database.tables(connection)
                is_behind = database.is_behind(connection)
            if is_empty:
                console.progress(f"{home.path} had no data, so this starts from empty books.")
                migrate(os.environ)
            elif is_behind and name not in NEED_THE_OWNER | {"showmigrations"}:
                raise console.StartupError(
                    f"{home.path} is an earlier version's. Stop that version, and run "
                    "`till migrate` or `till up`."
                )
            if name not in NEED_THE_OWNER:
                secret = home.secrets["postgres_password"]
                os.environ["DATABASE_URL"] = database.login(url, "staff", secret=secret)
        execute_from_command_line(["till", *arguments])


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
