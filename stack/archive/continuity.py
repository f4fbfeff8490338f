"""Whether the database carries on from where its spool ends. If not, it may have forgotten what it
told the banks, so it begins a new history and Till is paused."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psycopg

from stack.archive import histories, seal, wal
from stack.archive.spool import Spool, spools_in
from stack.console import tell

IDENTITY = """
    SELECT system_identifier, timeline_id, pg_current_wal_flush_lsn()::text
    FROM pg_control_system(), pg_control_checkpoint()
"""
PAUSE = "INSERT INTO core_lineage (copy, vouched_for_by, reason) VALUES ('none', 'till', %s)"


def spool_for(home: Path, data: Path, server: psycopg.Connection) -> Spool:
    """The one that the receiver is to write to. The receiver must not be running."""
    [(system, timeline, _)] = server.execute(IDENTITY)
    marked, spools = histories.marked_in(data), spools_in(home)
    used = [each for each in spools.values() if each.has_log]
    if marked is None:
        was_spooled = any(each.history.system == system for each in used)
        reason = "The database is a copy from before its log was spooled." if was_spooled else None
    elif not (spool := spools.get(marked)):
        reason = "The database has been parted from its spool, so it may be an earlier copy."
    elif not seal.is_intact(spool.path):
        reason = "The data folder is a copy, and the original may have traded since."
    elif used and used[-1].history.id > marked:
        reason = "The database has been replaced by a later one, and then put back."
    elif spool.history.timeline != timeline or not _continues(data, spool):
        reason = (
            "The database does not carry on from its spool, so it may have been rolled back. "
            f"`till restore --history {marked}` brings back every commit that was spooled."
        )
    else:
        with suppress(OSError):  # On a full disk, the old seal will do.
            seal.renew(spool.path)
        return spool
    return begin_history(home, data, server, pause_because=reason)


def begin_history(
    home: Path, data: Path, server: psycopg.Connection, *, pause_because: str | None
) -> Spool:
    """The id file comes last, so whatever interrupts this, the same cause is found again."""
    if pause_because:
        _pause(server, pause_because)
    [(system, timeline, position)] = server.execute(IDENTITY)
    earlier = [each.history for each in spools_in(home).values()]
    start = wal.parse(position)
    history = histories.new_history(
        data, system=system, timeline=timeline, start=start, after=earlier
    )
    spool = Spool.create(home, replace(history, is_of_a_copy=bool(pause_because)))
    histories.mark(data, history)
    return spool


def _continues(data: Path, spool: Spool) -> bool:
    timeline, folder = spool.history.timeline, data / "pg_wal"
    names = (file.name for file in folder.glob(f"{timeline:08X}*"))
    oldest = min(map(wal.start_of, filter(wal.SEGMENT_NAME.fullmatch, names)))
    if spool.end < oldest:
        return False
    position, sample = spool.last_bytes()
    if position < oldest or not sample:
        return True
    segment = folder / wal.segment_name(timeline, position)
    return segment.exists() and wal.read(segment, position, position + len(sample)) == sample


def _pause(server: psycopg.Connection, reason: str) -> None:
    if not server.execute("SELECT FROM pg_database WHERE datname = 'till'").rowcount:
        return
    with psycopg.connect(server.info.dsn, password=server.info.password, dbname="till") as books:
        if books.execute("SELECT WHERE to_regclass('core_lineage') IS NOT NULL").rowcount:
            books.execute("SET synchronous_commit = local")  # There is no receiver to wait for.
            books.execute(PAUSE, [reason])
            tell(f"Till is paused until `till reconcile_restore` and `till resume`. {reason}")
