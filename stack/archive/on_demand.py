"""`till backup`: a base backup now, whether or not the archiver is running."""

import time
from contextlib import ExitStack

import progress
from stack.archive import archiver, bases, log, shipping
from stack.archive.destination import Destination
from stack.archive.health import Health
from stack.archive.objects import Archive, BaseBackup
from stack.archive.shipping import Shipper
from stack.console import StartupError
from stack.home import is_locked, locked
from stack.postgres import Postgres

SHIPPING_TIMEOUT_SECONDS = 300


def back_up_now(postgres: Postgres) -> BaseBackup:
    """It returns once the archive also has the log that the base backup needs."""
    home = postgres.home
    running = Health.read(home.path) if is_locked(home.path / archiver.LOCK) else None
    if running and running.url != Destination.chosen(home.path).url:
        raise StartupError(f"Till is archiving to {running.url}; set TILL_BACKUP_URL as it has it.")
    archive = Archive.of(home)
    with progress.step("Taking a base backup"), ExitStack() as locks:
        shipper = None
        if running:
            archive.keys(home.path)  # This command may have been given another key.
        else:
            locks.enter_context(locked(home.path / archiver.LOCK))
            shipper = Shipper(archive, shipping.join(archive, postgres, has_current_keys=False))
        locks.enter_context(locked(home.path / bases.LOCK))
        base = bases.take(archive, postgres.spooling.spool().history.id, postgres)
        _wait_until_shipped(archive, base, shipper)
    return base


def _wait_until_shipped(archive: Archive, base: BaseBackup, shipper: Shipper | None) -> None:
    """Without a shipper, it waits for the archiver."""
    deadline = time.monotonic() + SHIPPING_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        if shipper:
            shipper.ship()
            shipper.log.write_record()
        if log.end_of(archive.pieces(base.history_id)) >= base.end:
            return
        time.sleep(0.1)
    raise StartupError("The log is not reaching the archive; see `till status`.")
