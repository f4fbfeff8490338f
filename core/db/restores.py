"""A restored database has forgotten what it told the banks since. It notices that by itself."""

from core.db.sql import execute

# A dump gives its tables new ids, and a recovery or a promotion starts a new timeline.
_THIS_DATABASE = "(pg_control_system()).system_identifier, 'core_lineage'::regclass::oid"
_THIS_COPY = f"concat_ws(' ', {_THIS_DATABASE}, left(pg_walfile_name(pg_current_wal_lsn()), 8))"
_LAST_COPY = "(SELECT copy FROM core_lineage ORDER BY id DESC LIMIT 1)"

# Whatever promotes or restores a server, and can prove that it has every commit of the timeline
# that it leaves, sets `till.whole_timeline` to that timeline's eight hex digits, a space, and the
# whole second since 1970 in which the server started. That second keeps a later copy of the
# server's configuration from making the same claim.
_CLAIM = "split_part(current_setting('till.whole_timeline', true), ' ', {})"
_HAS_LOST_NOTHING = f"""coalesce(
    {_LAST_COPY} = concat_ws(' ', {_THIS_DATABASE}, {_CLAIM.format(1)})
    AND {_CLAIM.format(2)} = floor(extract(epoch FROM pg_postmaster_start_time()))::text, false
)"""
_IS_ANOTHER_COPY = f"coalesce({_LAST_COPY} <> {_THIS_COPY}, false)"
IS_PAUSED = f"({_IS_ANOTHER_COPY} AND NOT {_HAS_LOST_NOTHING})"
NO_COPY = "none"
_ADD = "INSERT INTO core_lineage (copy, vouched_for_by, reason) SELECT {}, %s, %s"


def is_paused() -> bool:
    return bool(execute(f"SELECT {IS_PAUSED}")[0][0])


def this_pause() -> str:
    """A name that no other pause has, even of another restore from the same backup."""
    return str(execute(f"SELECT concat_ws(' ', max(id), {_THIS_COPY}) FROM core_lineage")[0][0])


def begin_lineage() -> None:
    first = _ADD.format(_THIS_COPY) + " WHERE NOT EXISTS (SELECT FROM core_lineage)"
    execute(first, ["migrate", "A new database."])


def record_whole_copy() -> None:
    """After a failover or a restore that lost no commit, keep that fact beyond the next restart."""
    row = f"{_ADD.format(_THIS_COPY)} WHERE {_IS_ANOTHER_COPY} AND {_HAS_LOST_NOTHING}"
    execute(row, ["till", "It has every commit of the copy before it."])


def pause(*, by: str, reason: str) -> None:
    """For a restore that leaves no trace in the database, such as a disk's snapshot."""
    execute(_ADD.format(f"'{NO_COPY}'"), [by, reason])


def resume(*, by: str, reason: str) -> None:
    execute(_ADD.format(_THIS_COPY), [by, reason])
