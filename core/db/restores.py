"""A restored database has forgotten what it told the banks since. It notices that by itself."""

from core.db.sql import execute

# A dump gives its tables new ids, and a recovery or a promotion starts a new timeline.
_THIS_COPY = """concat_ws(' ', (pg_control_system()).system_identifier,
    'core_lineage'::regclass::oid, left(pg_walfile_name(pg_current_wal_lsn()), 8))"""
IS_PAUSED = f"""coalesce(
    (SELECT copy FROM core_lineage ORDER BY id DESC LIMIT 1) <> {_THIS_COPY}, false
)"""
_ADD = "INSERT INTO core_lineage (copy, vouched_for_by, reason) SELECT {}, %s, %s"


def is_paused() -> bool:
    return bool(execute(f"SELECT {IS_PAUSED}")[0][0])


def begin_lineage() -> None:
    first = _ADD.format(_THIS_COPY) + " WHERE NOT EXISTS (SELECT FROM core_lineage)"
    execute(first, ["migrate", "A new database."])


def pause(*, by: str, reason: str) -> None:
    """For a restore that leaves no trace, such as a disk's snapshot."""
    execute(_ADD.format("'none'"), [by, reason])


def resume(*, by: str, reason: str) -> None:
    execute(_ADD.format(_THIS_COPY), [by, reason])
