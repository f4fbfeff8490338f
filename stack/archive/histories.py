"""A history is one unbroken run of the database's commits. A restore or a copy begins a new one,
so that two runs never share a place in the archive."""

import json
import secrets
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from stack.archive import wal
from stack.home import write_private

# In PostgreSQL's own folder, which it ties to a history.
ID_FILE = "till_history"


@dataclass(frozen=True)
class History:
    id: str
    """Ids sort in the order in which the histories began."""
    began_at: float
    system: int
    """PostgreSQL's system identifier, which a restore from the archive keeps."""
    timeline: int
    timeline_history: str
    """The text of PostgreSQL's history file for that timeline."""
    start: int
    parent: str | None
    """The history that this one was restored from. They share their log up to `start`."""
    shipped_to: int = 0
    """The archive has had the log at least this far, so a restore that gets less has failed."""
    written_at: float = 0
    """When the log was last added to."""
    is_of_a_copy: bool = False
    """It began on a database that had gone back, so an earlier history may have more."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "History":
        return cls(**json.loads(text))


def new_history(
    data: Path,
    *,
    system: int,
    timeline: int,
    start: int,
    after: Iterable[History],
    parent: str | None = None,
) -> History:
    """For the database in `data`. It sorts after the given histories, whatever the clock says."""
    now = time.time()
    place = max([now, *(_time_in(each.id) + 1 for each in after)])
    name = f"{datetime.fromtimestamp(place, UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
    history_file = data / "pg_wal" / wal.history_name(timeline)
    timeline_history = history_file.read_text() if history_file.exists() else ""
    return History(name, now, system, timeline, timeline_history, start, parent, written_at=now)


def marked_in(data: Path) -> str | None:
    try:
        return (data / ID_FILE).read_text()
    except FileNotFoundError:
        return None


def mark(data: Path, history: History) -> None:
    # A base backup reads every file, and PostgreSQL may run as another user.
    write_private(data / ID_FILE, history.id, owner=data.stat())


def in_words(moment: float) -> str:
    """As `till restore --to` takes it."""
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _time_in(history_id: str) -> float:
    return datetime.fromisoformat(history_id.partition("-")[0]).timestamp()
