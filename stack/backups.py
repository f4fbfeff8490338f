"""`till backup` and `till restore`: of the archive, or of a dump in a folder."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import click

import progress
from stack import books, dumps, verification
from stack.archive import on_demand, restoring, startup
from stack.console import StartupError
from stack.home import Home
from stack.postgres import Postgres
from stack.supervisor import python

FOLDER = click.Path(path_type=Path, resolve_path=True)
PAUSED = "Till stays paused until `till reconcile_restore` and `till resume`."


class Moment(click.ParamType[float]):
    name = "time"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        example = "2026-06-02T14:30:00+02:00, or 2026-06-02T12:30:00Z for UTC"
        try:
            moment = datetime.fromisoformat(re.sub(r"(?i)\s*UTC$", "Z", value.strip()))
        except ValueError:
            self.fail(f"Write it as in {example}.", param, ctx)
        if moment.tzinfo is None:
            self.fail(f"Without its offset it is ambiguous. Write it as in {example}.", param, ctx)
        if moment > datetime.now(UTC):
            self.fail("That time has not come yet.", param, ctx)
        return moment.timestamp()


@click.command("backup")
@click.argument("folder", type=FOLDER, required=False)
@click.option(
    "--verify",
    is_flag=True,
    help="Instead, restore the archive or FOLDER into a scratch folder, and audit it there.",
)
def backup_command(folder: Path | None, verify: bool) -> None:
    """Add a base backup to the archive now, as `till up` does each day.

    With FOLDER, which must not exist yet, save a dump of the database there instead, with the
    files and the keys. Till may go on trading meanwhile.
    """
    if not folder:
        _require_private_database()
    if verify:
        print(verification.of_dump(folder) if folder else verification.of_archive())
    elif folder:
        with books.owners_url(home := books.home_with_books()) as url:
            books.require_books(home, url)
            dumps.back_up(home, url, folder)
            _require_keys_that_fit(home, url)
        print("The backup is whole. It holds Till's keys, so keep it as secret as they are.")
    else:
        postgres = books.private_database(home := books.home_with_books())
        with postgres.running():
            books.require_books(home, postgres.url)
            base = on_demand.back_up_now(postgres)
        print(f"The base backup is whole, and takes {base.size / 1e6:,.0f} MB.")
        print(startup.advice(home))


@click.command("restore")
@click.argument("folder", type=FOLDER, required=False)
@click.option("--to", type=Moment(), help="Stop at this time, such as 2026-06-02T14:30:00+02:00.")
@click.option(
    "--history", metavar="HISTORY", help="Which history to restore, if Till asks you to choose."
)
def restore_command(folder: Path | None, to: float | None, history: str | None) -> None:
    """Bring back a lost database from the archive, up to its last commit.

    With FOLDER, read the dump there into an empty database instead. Unless it is certain that no
    commit was lost, Till then stays paused until `till reconcile_restore` and `till resume`.
    """
    if folder and (to is not None or history):
        raise click.UsageError("--to and --history are for the archive; a dump has only one time.")
    if folder:
        _restore_dump(folder)
    else:
        _require_private_database()
        _restore_archive(to=to, history_id=history)


def _restore_dump(folder: Path) -> None:
    dumps.require_whole(folder)
    home = Home(Home.chosen())
    with ExitStack() as on_failure, ExitStack() as running:
        if not (url := os.environ.get("DATABASE_URL")):
            if not (postgres := Postgres(home)).exists():  # `till up` would take it for new books.
                on_failure.callback(shutil.rmtree, postgres.data, ignore_errors=True)
            # Its history begins with the next command, so a restore that fails leaves none.
            running.enter_context(postgres.running())
            url = postgres.url
        dumps.restore(home, url, folder)
        on_failure.pop_all()
        books.migrate(home.environment() | {"DATABASE_URL": url})
    print(f"Restored. {PAUSED}")


def _restore_archive(*, to: float | None, history_id: str | None) -> None:
    archive = restoring.existing_archive(Home.chosen())
    home = Home(Home.chosen())
    with home.serving():
        restored = restoring.restore(archive, home, to=to, history_id=history_id)
        with (postgres := Postgres(home)).running():
            environment = home.environment() | {"DATABASE_URL": postgres.url}
            if restored.is_whole:
                environment["PGOPTIONS"] = restoring.claim_of_wholeness(restored, postgres.url)
            with progress.step("Migrating"):
                books.migrate(environment)
            is_whole = restored.is_whole and restoring.is_recorded_as_whole(postgres.url)
    print(f"Restored. {restored.summary}")
    if to is not None:
        print(f"`till restore --history {restored.history.id}` would bring back the later commits.")
    print("No commit was lost, so `till up` carries on as before." if is_whole else PAUSED)


def _require_private_database() -> None:
    if os.environ.get("DATABASE_URL"):
        raise click.UsageError(
            "Till archives only its private PostgreSQL. With DATABASE_URL, name a dump's FOLDER."
        )


def _require_keys_that_fit(home: Home, url: str) -> None:
    """After a rotation, a command that is not given the new key saves the folder's old one. This
    comes last, since a backup that lacks a key is still better than none."""
    environment = home.environment() | {"DATABASE_URL": url}
    with progress.step("Checking the keys"):
        check = subprocess.run(
            python("django", "check_keys"), env=environment, stdout=subprocess.DEVNULL
        )
    if check.returncode:
        raise StartupError(
            "The backup is written, but its keys failed their check, for the cause above. If a "
            "restore needs a key that it lacks, set TILL_ENCRYPTION_KEYS as Till runs with it, and "
            "back up again."
        )
