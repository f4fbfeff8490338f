"""`till backup` and `till restore`. A backup is a folder: the database, the files and the keys."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import click
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import progress
from stack import books, database
from stack.console import StartupError
from stack.home import Home, write_private
from stack.programs import program
from stack.supervisor import python

DUMP, KEYS = "database.dump", "keys.json"
FOLDER = click.Path(path_type=Path, resolve_path=True)


@click.command("backup")
@click.argument("folder", type=FOLDER)
def backup_command(folder: Path) -> None:
    """Save the database, the files and the keys in FOLDER, which must not exist yet.

    Till may go on trading meanwhile.
    """
    with books.owners_url(home := books.home_with_books()) as url:
        books.require_books(home, url)
        back_up(home, url, folder)
        _require_keys_that_fit(home, url)
    print("The backup is whole. It holds Till's keys, so keep it as secret as they are.")


@click.command("restore")
@click.argument("folder", type=FOLDER)
def restore_command(folder: Path) -> None:
    """Read the backup in FOLDER into an empty database, and migrate it to this version.

    Till then stays paused until `till reconcile_restore` and `till resume`.
    """
    _require_whole(folder)
    with books.owners_url(home := Home(Home.chosen())) as url:
        restore(home, url, folder)
        restored = Home(home.path)  # It now has the backup's keys.
        books.migrate(restored.environment() | {"DATABASE_URL": url})
    print("Restored. Till stays paused until `till reconcile_restore` and `till resume`.")


def back_up(home: Home, url: str, folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise StartupError(f"{folder} cannot be made ({error.strerror}).") from None
    _run("pg_dump", url, "--format=custom", f"--file={folder / DUMP}", title="Saving the database")
    # After the dump, so that every file that it names is there.
    if (home.path / "files").exists():
        _copy_missing(home.path / "files", folder / "files")
    environment = home.environment()
    keys = {name: environment[name] for name in home.secrets if name.startswith("TILL_")}
    # It is written last, so it also shows that the backup is whole.
    write_private(folder / KEYS, json.dumps({"is_demo": home.is_demo, "keys": keys}))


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


def restore(home: Home, url: str, folder: Path) -> None:
    """Files that are in the data folder stay: they are the evidence of what was sent since."""
    saved = json.loads((folder / KEYS).read_text())
    with home.serving():
        with database.connected(url) as connection:
            if database.tables(connection):
                raise StartupError(
                    f"The database is not empty. Move {home.path / 'postgres'} aside, or set "
                    "DATABASE_URL to an empty one."
                )
            for group in database.GROUPS:
                database.ensure_role(connection, group)
        write_private(
            home.path / "secrets.json", json.dumps(home.secrets | saved["keys"], indent=2)
        )
        if saved["is_demo"]:
            (home.path / "DEMO").touch()
        if (folder / "files").exists():
            _copy_missing(folder / "files", home.path / "files")
        _run(
            "pg_restore",
            url,
            "--no-owner",
            "--single-transaction",
            str(folder / DUMP),
            title="Restoring the database",
        )


def _require_whole(folder: Path) -> None:
    if not ((folder / KEYS).is_file() and (folder / DUMP).is_file()):
        raise StartupError(f"{folder} is not a whole backup.")


def _copy_missing(source: Path, target: Path) -> None:
    def copy(file: str, to: str) -> None:
        if not Path(to).exists():
            shutil.copy2(file, to)

    half_written = shutil.ignore_patterns(".*")
    with progress.step("Copying the files"):
        shutil.copytree(source, target, ignore=half_written, copy_function=copy, dirs_exist_ok=True)


def _run(name: str, url: str, *arguments: str, title: str) -> None:
    where = conninfo_to_dict(url)
    # Other users can read a command line.
    password = {"PGPASSWORD": str(where.pop("password"))} if "password" in where else {}
    command = [str(program(name)), f"--dbname={make_conninfo('', **where)}", *arguments]
    with progress.step(title):
        status = subprocess.run(command, env=os.environ | password).returncode
    if status:
        raise StartupError(f"{name} failed; the cause is above.")
