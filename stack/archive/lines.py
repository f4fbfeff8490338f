"""A line is one unbroken history of the database. A restore or a copy begins a new one, so that
two histories never share a place in the archive."""

import json
import secrets
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from stack.archive import wal
from stack.home import write_private

# In PostgreSQL's own folder, which it ties to a line.
MARK = "till_line"


@dataclass(frozen=True)
class Line:
    id: str
    """Ids sort in the order in which the lines began."""
    began_at: float
    system: int
    """PostgreSQL's system identifier, which a restore from the archive keeps."""
    timeline: int
    history: str
    """The text of PostgreSQL's history file for that timeline."""
    start: int
    parent: str | None
    """The line that this one was restored from. They share their log up to `start`."""
    shipped_to: int = 0
    """The archive has had the log at least this far, so a restore that gets less has failed."""
    written_at: float = 0
    """When the log was last added to."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Line":
        return cls(**json.loads(text))


def new_line(
    data: Path,
    *,
    system: int,
    timeline: int,
    start: int,
    after: Iterable[Line],
    parent: str | None = None,
) -> Line:
    """For the database in `data`. It sorts after the given lines, whatever the clock says."""
    now = time.time()
    place = max([now, *(_time_in(each.id) + 1 for each in after)])
    name = f"{datetime.fromtimestamp(place, UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
    history_file = data / "pg_wal" / wal.history_name(timeline)
    history = history_file.read_text() if history_file.exists() else ""
    return Line(name, now, system, timeline, history, start, parent, written_at=now)


def marked_in(data: Path) -> str | None:
    try:
        return (data / MARK).read_text()
    except FileNotFoundError:
        return None


def mark(data: Path, line: Line) -> None:
    # A base backup reads every file, and PostgreSQL may run as another user.
    write_private(data / MARK, line.id, owner=data.stat())


def in_words(moment: float) -> str:
    """As `till restore --to` takes it."""
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _time_in(line_id: str) -> float:
    return datetime.fromisoformat(line_id.partition("-")[0]).timestamp()
