"""Has PostgreSQL replay the log over a base backup, and checks how far it got.

The server runs in single-user mode, so nothing can connect to books that are half restored.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from stack.archive import wal
from stack.console import StartupError
from stack.postgres import Postgres

SETTINGS = {
    "restore_command": "false",  # It must be set. The log is all in pg_wal, which is tried next.
    "hot_standby": "off",  # A server in single-user mode cannot be one.
    "recovery_target_action": "promote",
    "wal_keep_size": "64MB",  # The new history's spool begins with the segment where replay ends.
    "log_timezone": "UTC",
    "log_min_error_statement": "panic",  # The one statement has a password in it.
    "exit_on_error": "on",
}
LAST_COMMIT = re.compile(r"last completed transaction was at log time (\S+ \S+)")
FAILURE = re.compile(r"(?:FATAL|PANIC): +(.*)")
TARGET_NOT_REACHED = "recovery ended before configured recovery target was reached"
# Of a record, and of a page that is not the first in its segment.
RECORD_HEADER_SIZE = PAGE_HEADER_SIZE = 24


@dataclass(frozen=True)
class Replay:
    timeline: int
    """The new one."""
    end: int
    last_commit_at: float | None


class TargetNotReached(Exception):
    """The log ends with no commit after the chosen time. The replay can be taken up again."""


def replay(postgres: Postgres, data: Path, *, to: float | None) -> Replay:
    """It also gives the database this data folder's password."""
    (data / "recovery.signal").touch()
    target = {"recovery_target_time": str(datetime.fromtimestamp(to, UTC))} if to else {}
    password = postgres.home.secrets["postgres_password"].replace("'", "''")
    statement = f"ALTER ROLE till PASSWORD '{password}'"
    has_succeeded, output = postgres.run_alone(data, SETTINGS | target, statement)
    if TARGET_NOT_REACHED in output:
        raise TargetNotReached
    if not has_succeeded:
        causes = "; ".join(FAILURE.findall(output)) or f"see {postgres.log}"
        raise StartupError(f"PostgreSQL could not replay the log ({causes}).")
    history_file = max((data / "pg_wal").glob("*.history"))
    _, end, _ = history_file.read_text().strip().splitlines()[-1].split("\t")
    found = LAST_COMMIT.search(output)
    last_commit_at = datetime.fromisoformat(found[1]).timestamp() if found else None
    return Replay(int(history_file.stem, 16), wal.parse(end), last_commit_at)


def is_one_torn_record(rest: bytes, position: int) -> bool:
    """Whether these bytes, the last of the log, are only the start of a record. A server that dies
    can leave one, and it was never confirmed. Anything more means that replay stopped at damage."""
    payload = b""
    while rest:
        if position % wal.PAGE_SIZE == 0:
            # A segment's first page has a longer header. Each says how much of the record is left.
            header = PAGE_HEADER_SIZE + (0 if position % wal.SEGMENT_SIZE else 16)
            left = _number(payload[:4]) - len(payload)
            if len(rest) >= header and _number(rest[16:20]) != left:
                return False
            rest, position = rest[header:], position + header
        room = wal.PAGE_SIZE - position % wal.PAGE_SIZE
        payload, rest, position = payload + rest[:room], rest[room:], position + room
    return len(payload) < max(_number(payload[:4]), RECORD_HEADER_SIZE)


def _number(field: bytes) -> int:
    return int.from_bytes(field, "little")
