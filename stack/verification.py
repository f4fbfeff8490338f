"""`till backup --verify`: restores into a scratch folder, audits the books there, and removes it.

No worker runs on the copy, so it reaches no bank. It is given none of the operator's settings, so
it cannot write to the archive or to the real files.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import progress
from stack import books, dumps
from stack.archive import histories, restoring
from stack.archive.sources import Sources
from stack.archive.spool import spools_in
from stack.console import StartupError
from stack.home import Home, locked
from stack.postgres import Postgres
from stack.supervisor import python

SETTINGS = ("TILL_", "PG", "REPLICA_URL", "BROKER_URL")


def of_archive() -> str:
    archive = restoring.existing_archive(Home.chosen())
    # An archive that is elsewhere has to do without the data folder.
    spools = {} if archive.destination.is_elsewhere else spools_in(Home.chosen())
    with _scratch_home() as home:
        postgres = Postgres(home)
        sources = Sources(archive, spools)
        own = histories.marked_in(Home.chosen() / postgres.data.name)
        named = own if own in sources.histories else None
        restored = restoring.rebuild(sources, home, postgres.data, to=None, history_id=named)
        if not archive.destination.is_elsewhere and (files := Home.chosen() / "files").exists():
            shutil.copytree(
                files, home.path / "files", ignore=dumps.HALF_WRITTEN, copy_function=_link
            )
        with postgres.running():
            _audit(home, postgres.url)
    return f"The archive restores, and its books pass the audit. {restored.summary}"


def of_dump(folder: Path) -> str:
    dumps.require_whole(folder)
    with _scratch_home() as home, (postgres := Postgres(home)).running():
        dumps.restore(home, postgres.url, folder)
        _audit(home, postgres.url)
    return "The backup restores, and its books pass the audit."


@contextmanager
def _scratch_home() -> Iterator[Home]:
    """In the data folder if there is one, since the system's temporary folder may be small."""
    if not Home.is_at(real := Home.chosen()):
        with TemporaryDirectory(prefix="till-") as folder:
            yield Home(Path(folder))
        return
    with locked(real / "verify.lock"):
        _remove(scratch := real / "verify")  # A command that was killed may have left it.
        try:
            yield Home(scratch)
        finally:
            _remove(scratch)


def _link(file: str, to: str) -> None:
    """No stored file is ever changed in place, so the copy may share it."""
    try:
        os.link(file, to)
    except OSError:
        shutil.copy2(file, to)


def _remove(scratch: Path) -> None:
    if Home.is_at(scratch):
        Postgres(Home(scratch)).stop("immediate")
    shutil.rmtree(scratch, ignore_errors=True)


def _audit(home: Home, url: str) -> None:
    """With the keys that were restored, which are the only ones that a new machine would have."""
    environment = {
        name: each for name, each in home.environment().items() if not name.startswith(SETTINGS)
    }
    environment |= {name: key for name, key in home.secrets.items() if name.startswith("TILL_")}
    environment |= {"TILL_HOME": str(home.path), "DATABASE_URL": url}
    with progress.step("Migrating the copy"):
        books.migrate(environment)
    if bucket := os.environ.get("TILL_FILES_URL"):  # The audit reads the files, and writes nothing.
        environment["TILL_FILES_URL"] = bucket
    for command in ("check_keys", "audit"):
        if subprocess.run(python("django", command), env=environment).returncode:
            raise StartupError(f"The copy was restored, but fails `till {command}`; see above.")
