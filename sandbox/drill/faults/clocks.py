"""Till's clock, which every process of the drill reads. The machine's own is never changed."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path


def now() -> datetime:
    """The drill's settings put this in the place of Django's `timezone.now`."""
    return datetime.now(UTC) + ahead()


def ahead() -> timedelta:
    with suppress(FileNotFoundError):
        return timedelta(seconds=float(_note().read_text()))
    return timedelta()


def set_ahead(by: timedelta) -> None:
    scratch = _note().with_suffix(f".{by.total_seconds():.0f}")
    scratch.write_text(str(by.total_seconds()))
    scratch.replace(_note())


def _note() -> Path:
    return Path(os.environ["TILL_HOME"]) / "clock"
