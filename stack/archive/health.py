"""What the archiver tells of itself while `till up` runs. operations/archive.py reads it too."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from stack.archive.spool import FOLDER
from stack.home import write_private

FILE = f"{FOLDER}/archiver.json"


@dataclass
class Health:
    """Times are in seconds since 1970."""

    url: str
    started_at: float
    shipped_at: float
    """All that was due by then has been shipped."""
    base_at: float | None = None
    log_error: str | None = None
    base_error: str | None = None

    @classmethod
    def read(cls, home: Path) -> "Health | None":
        try:
            return cls(**json.loads((home / FILE).read_text()))
        except FileNotFoundError:
            return None

    def write(self, home: Path) -> None:
        with suppress(OSError):  # On a full disk it grows stale, which raises the alert too.
            write_private(home / FILE, json.dumps(asdict(self)))


def forget(home: Path) -> None:
    with suppress(OSError):
        (home / FILE).unlink()
