"""Checks that the archive is this database's, and then keeps it up to date."""

import json
from dataclasses import replace

from stack.archive import files, keys, log, wal
from stack.archive.errors import Unreachable, WrongArchive
from stack.archive.files import FileShipper
from stack.archive.histories import History
from stack.archive.log import LogShipper
from stack.archive.objects import KEYS, Archive
from stack.archive.spool import FOLDER, Spool, spools_in
from stack.archive.storage import FolderStorage
from stack.home import write_private
from stack.postgres import Postgres

# It names the folder that last held the archive.
ARCHIVED_TO = f"{FOLDER}/archived_to"


def join(archive: Archive, postgres: Postgres, *, has_current_keys: bool) -> Spool:
    """Gives the spool to ship. If the archive knows more than the database, Till is paused and a
    new history begins. Only what `till up` runs is sure to have been given the current keys."""
    home, spool = postgres.home, postgres.spooling.spool()
    saved, current = archive.keys(home.path), keys.in_use(home)
    known = [history for history in archive.histories().values() if history]
    note, url = home.path / ARCHIVED_TO, archive.destination.url
    is_noted = note.exists() and note.read_text() == url
    if is_noted and not known:
        raise Unreachable(
            f"The archive at {url} has gone; is its disk mounted? To begin a new one there, delete "
            f"{note}."
        )
    # A dump that is restored has a new system identifier, but brings its keys.
    is_ours = (
        not (known and archive.destination.is_elsewhere)
        or spool.history.system in {history.system for history in known}
        or (saved and saved["keys"]["TILL_SECRET_KEY"] == current["keys"]["TILL_SECRET_KEY"])
    )
    if not is_ours:
        raise WrongArchive(
            f"The archive at {archive.destination.url} belongs to other books; set "
            "TILL_BACKUP_URL to an empty place."
        )
    own = next((history for history in known if history.id == spool.history.id), None)
    if reason := _sign_of_a_gap(archive, spool, own, known):
        spool = postgres.begin_history(pause_because=reason)
    if not saved or has_current_keys:
        archive.put(KEYS, json.dumps(keys.with_earlier(current, saved)).encode())
    if not own or own.id != spool.history.id:
        # They are the evidence of what an earlier history sent to the banks.
        files.fetch_missing(archive, home.path / "files")
        archive.put_history(replace(spool.history, written_at=spool.written_at))
    is_mounted = archive.destination.is_elsewhere and isinstance(archive.storage, FolderStorage)
    if is_mounted and not is_noted:
        write_private(note, url)
    return spool


def _sign_of_a_gap(
    archive: Archive, spool: Spool, own: History | None, known: list[History]
) -> str | None:
    if not log.continues_archive(archive, spool):
        return (
            "The archive has commits that the database lacks, so the disk may have been rolled "
            f"back. `till restore --history {spool.history.id}` brings them back."
        )
    if own and any(history.id > own.id and history.began_at > own.written_at for history in known):
        return "Another copy of these books has run since this one stopped."
    return None


class Shipper:
    def __init__(self, archive: Archive, spool: Spool) -> None:
        self.archive, self.spool = archive, spool
        self.home = spool.path.parents[1]
        is_elsewhere = archive.destination.is_elsewhere
        self.files = FileShipper(archive, self.home / "files") if is_elsewhere else None
        self.log = LogShipper(archive, spool)
        self._ship_earlier_histories()

    def ship(self) -> None:
        """A file is stored before the commit that names it, and is shipped in the same order."""
        end = self.spool.end
        if self.files:
            self.files.ship()
        self.log.ship(end if self.archive.destination.is_elsewhere else wal.segment_start(end))

    def _ship_earlier_histories(self) -> None:
        if self.files:
            self.files.ship()
        for spool in earlier_spools(self.spool):
            shipper = LogShipper(self.archive, spool)
            is_ahead = spool.has_log and spool.end > shipper.shipped_to
            if is_ahead and log.continues_archive(self.archive, spool):
                shipper.ship(spool.end)


def earlier_spools(spool: Spool) -> list[Spool]:
    return [
        each for name, each in spools_in(spool.path.parents[1]).items() if name < spool.history.id
    ]
