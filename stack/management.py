"""Runs Django's management commands, each with only as much of the data folder as it needs."""

import multiprocessing
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import click
import django
from django.core.management import ManagementUtility, execute_from_command_line, find_commands

from stack import books, console, database
from stack.home import SOURCE, Home, borrowed_environment

NEED_NO_FOLDER = {"check", "diffsettings", "spectacular"}
# Like `up`, `demo` and `restore`. Any other command would take a mistyped folder for empty books.
MAY_START_BOOKS = {"createsuperuser", "loaddata", "makemigrations", "migrate"}
NEED_THE_OWNER = {"dbshell", "makemigrations", "migrate", "rotate_keys", "shell"}


class ManagementCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """They are Django's to parse."""
        ctx.params["arguments"] = args
        return []


def command(name: str) -> click.Command:
    return ManagementCommand(name, callback=lambda arguments: run(name, arguments))


def names() -> set[str]:
    """All management commands. It loads no app, and leaves Django to be set up later."""
    before = dict(os.environ)
    os.environ.clear()  # A wrong setting must not hide the help.
    os.environ.update(borrowed_environment(Path()))
    try:
        apps = runpy.run_path(str(SOURCE / "config" / "settings.py"))["INSTALLED_APPS"]
    finally:
        os.environ.clear()
        os.environ.update(before)
    specs = filter(None, map(find_spec, ["django.core", *apps]))
    folders = (folder for spec in specs for folder in spec.submodule_search_locations or ())
    return {name for folder in folders for name in find_commands(f"{folder}/management")}


def run(name: str, arguments: list[str]) -> None:
    only_reads_a_file = name == "import_statement" and "--dry-run" in arguments
    with ExitStack() as cleanup:
        if {"-h", "--help"} & {*arguments}:
            os.environ.update(borrowed_environment(Path()))
        elif name in NEED_NO_FOLDER or only_reads_a_file:
            path = Home.chosen()
            is_there = Home.is_at(path)
            os.environ.update(Home(path).environment() if is_there else borrowed_environment(path))
        elif name == "internal_token":
            os.environ.update(books.existing_home(given=("TILL_INTERNAL_TOKEN",)).environment())
        else:
            if name in MAY_START_BOOKS and arguments and not Home.is_at(Home.chosen()):
                _check_arguments(name, arguments)
            home = Home(Home.chosen()) if name in MAY_START_BOOKS else books.home_with_books()
            os.environ.update(home.environment())
            os.environ["DATABASE_URL"] = cleanup.enter_context(_url_for(name, home))
        execute_from_command_line(["till", name, *arguments])


def _check_arguments(name: str, arguments: list[str]) -> None:
    """Before there is a folder, so that a mistyped option makes none. It takes another process,
    because Django's settings can be loaded only once."""

    def parse() -> None:
        os.environ.update(borrowed_environment(Path()))
        django.setup()
        command = ManagementUtility().fetch_command(name)
        parser = command.create_parser("till", name)
        parser.called_from_command_line = True
        parser.parse_args(arguments)

    (process := multiprocessing.get_context("fork").Process(target=parse)).start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


@contextmanager
def _url_for(name: str, home: Home) -> Iterator[str]:
    """The database as this management command is to see it."""
    with books.owners_url(home) as url:
        if name not in MAY_START_BOOKS:
            books.require_books(home, url)
        if os.environ.get("DATABASE_URL"):
            yield url
            return
        with database.connected(url) as connection:
            is_empty = not database.tables(connection)
            is_behind = database.is_behind(connection)
        if is_empty:
            console.tell(f"{home.path} had no data, so this starts from empty books.")
            books.migrate({**os.environ, "DATABASE_URL": url})
        elif is_behind and name not in NEED_THE_OWNER | {"showmigrations"}:
            raise console.StartupError(
                f"{home.path} is an earlier version's. Stop that version, and run "
                "`till migrate` or `till up`."
            )
        secret = home.secrets["postgres_password"]
        yield url if name in NEED_THE_OWNER else database.login(url, "staff", secret=secret)
