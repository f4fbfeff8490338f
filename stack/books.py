"""Finds the books that a command is to work on. A mistyped folder never passes for empty ones."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from stack import database
from stack.archive.destination import Destination
from stack.archive.objects import HISTORIES
from stack.archive.spool import spools_in
from stack.console import StartupError
from stack.home import SHARED_KEYS, Home
from stack.postgres import Postgres
from stack.supervisor import python


def existing_home(*, given: tuple[str, ...]) -> Home:
    """The folder is made only if these variables give all that the command would want of it."""
    path = Home.chosen()
    if not Home.is_at(path) and not all(map(os.getenv, given)):
        raise no_books(str(path), "TILL_HOME")
    return Home(path)


def home_with_books() -> Home:
    home = existing_home(given=("DATABASE_URL", "TILL_FILES_URL", *SHARED_KEYS))
    if not os.environ.get("DATABASE_URL") and not Postgres(home).exists():
        raise no_private_books(home.path)
    return home


def require_books(home: Home, url: str) -> None:
    with database.connected(url) as connection:
        if database.tables(connection):
            return
    if os.environ.get("DATABASE_URL"):
        raise no_books("That database", "DATABASE_URL")
    raise no_books(str(home.path), "TILL_HOME")


def no_books(place: str, variable: str) -> StartupError:
    return StartupError(
        f"{place} holds no books; check {variable}, or start new ones with `till migrate`."
    )


def no_private_books(path: Path) -> StartupError:
    return _lost_database(path) if spools_in(path) else no_books(str(path), "TILL_HOME")


def private_database(home: Home, *, archived: bool = True) -> Postgres:
    """Books that have lost their database are never replaced by empty ones."""
    postgres = Postgres(home, archived=archived)
    if not postgres.exists() and (
        any(spool.has_log for spool in spools_in(home.path).values())
        or Destination.chosen(home.path).storage().folders(HISTORIES)
    ):
        raise _lost_database(home.path)
    return postgres


def _lost_database(path: Path) -> StartupError:
    return StartupError(
        f"{path} has no database, but its books have been archived. `till restore` brings them "
        "back. For new books, choose another TILL_HOME and TILL_BACKUP_URL."
    )


def migrate(environment: Mapping[str, str]) -> None:
    with migrating(environment):
        pass


@contextmanager
def migrating(environment: Mapping[str, str]) -> Iterator[None]:
    """Another process migrates while the block runs. The block's end waits for it."""
    with subprocess.Popen(python("django", "migrate", "--verbosity=0"), env=environment) as process:
        try:
            yield
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        raise StartupError("The database could not be migrated; the cause is above.")


@contextmanager
def owners_url(home: Home) -> Iterator[str]:
    """The operator's database, or else the private one, started if need be."""
    if url := os.environ.get("DATABASE_URL"):
        yield url
    else:
        postgres = private_database(home)
        with postgres.running():
            yield postgres.url
