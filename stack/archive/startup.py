"""What `till up` checks of the archive, and tells of it, as it starts."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stack.archive import archiver, health, shipping
from stack.archive.destination import KEY_FILE, Destination, given_key
from stack.archive.errors import Damaged, Unreachable
from stack.archive.health import Health
from stack.archive.objects import Archive
from stack.console import StartupError, tell
from stack.home import Home, locked
from stack.postgres import Postgres
from stack.supervisor import python

NAME = "archiver"
COMMAND = python("stack.archive.archiver")
# Enough for new books. Larger ones serve while their first base backup is taken.
FIRST_BASE_TIMEOUT_SECONDS = 10


def check_settings(home: Home, *, is_private: bool) -> None:
    if is_private:
        Destination.chosen(home.path)
        given_key(home.path)
    elif os.environ.get("TILL_BACKUP_URL"):
        raise StartupError(
            "Till archives only its private PostgreSQL. With DATABASE_URL, archive that server "
            "with its own tools, and unset TILL_BACKUP_URL."
        )


@contextmanager
def checked(postgres: Postgres) -> Iterator[None]:
    """Refuse the wrong archive, and pause if it is ahead. An outage must not stop the stores, so
    the archiver makes the same checks whenever it gets through."""
    home, now = postgres.home, time.time()
    try:
        with locked(home.path / archiver.LOCK):
            shipping.join(Archive.of(home), postgres, has_current_keys=True)
    except (Unreachable, Damaged) as error:
        tell(f"{error} Till will keep trying.")
    Health(Destination.chosen(home.path).url, started_at=now, shipped_at=now).write(home.path)
    try:
        yield
    finally:
        if (last := Health.read(home.path)) and last.log_error:
            tell(f"The archive lacks the latest commits, which are in wal/. {last.log_error}")
        health.forget(home.path)


def wait_for_a_base(home: Home) -> None:
    """A restored history need not wait, since its parent's base backups serve it too."""
    if Postgres(home).spooling.spool().history.parent:
        return
    deadline = time.monotonic() + FIRST_BASE_TIMEOUT_SECONDS
    while time.monotonic() < deadline and (found := Health.read(home.path)):
        if found.base_at or found.log_error or found.base_error:
            return
        time.sleep(0.05)


def advice(home: Home) -> str:
    destination = Destination.chosen(home.path)
    if not destination.is_elsewhere:
        return (
            f"The archive is in {destination.url}. To outlive this disk, set TILL_BACKUP_URL to "
            "another one or to S3."
        )
    has_own_key = "TILL_BACKUP_KEY" in home.environment()
    return (
        f"The archive is in {destination.url}. Nothing can be restored without its key, so keep a "
        f"copy of {'TILL_BACKUP_KEY' if has_own_key else home.path / KEY_FILE} off this machine."
    )
