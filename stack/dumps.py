"""A dump is a backup in a folder of its own: the database, the files and the keys."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

import progress
from stack import database
from stack.archive import keys
from stack.console import StartupError
from stack.home import Home, write_private
from stack.programs import program

DUMP, KEYS = "database.dump", "keys.json"
# A stored file has a hidden name until it is whole.
HALF_WRITTEN = shutil.ignore_patterns(".*")


def back_up(home: Home, url: str, folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise StartupError(f"{folder} cannot be made ({error.strerror}).") from None
    _run("pg_dump", url, "--format=custom", f"--file={folder / DUMP}", title="Saving the database")
    # After the dump, so that every file that it names is there.
    if (home.path / "files").exists():
        _copy_missing(home.path / "files", folder / "files")
    # It is written last, so it also shows that the backup is whole.
    write_private(folder / KEYS, json.dumps(keys.in_use(home)))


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
        keys.install(home, saved)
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


def require_whole(folder: Path) -> None:
    if not ((folder / KEYS).is_file() and (folder / DUMP).is_file()):
        raise StartupError(f"{folder} is not a whole backup.")


def _copy_missing(source: Path, target: Path) -> None:
    def copy(file: str, to: str) -> None:
        if not Path(to).exists():
            shutil.copy2(file, to)

    with progress.step("Copying the files"):
        shutil.copytree(source, target, ignore=HALF_WRITTEN, copy_function=copy, dirs_exist_ok=True)


def _run(name: str, url: str, *arguments: str, title: str) -> None:
    where = conninfo_to_dict(url)
    # Other users can read a command line.
    password = {"PGPASSWORD": str(where.pop("password"))} if "password" in where else {}
    command = [str(program(name)), f"--dbname={make_conninfo('', **where)}", *arguments]
    with progress.step(title):
        status = subprocess.run(command, env=os.environ | password).returncode
    if status:
        raise StartupError(f"{name} failed; the cause is above.")
