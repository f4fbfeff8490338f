"""Staff hear when the private database's archive fails or falls behind.

The archiver runs without Django, and tells of itself in a file. stack/archive/health.py writes it.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta

from django.conf import settings

from worklist.alerts import AlertCause, set_alerts
from worklist.kinds import AlertKind, Watcher

FILE = "wal/archiver.json"
# A brief outage of the storage is no news, since the spool keeps all that is not shipped.
FAILING_AFTER = timedelta(minutes=1)
BEHIND_AFTER = timedelta(minutes=5)
BASE_EVERY = timedelta(days=1)
TIME_FOR_A_BASE = timedelta(hours=2)


@dataclass(frozen=True)
class Health:
    url: str
    started_at: datetime
    shipped_at: datetime
    base_at: datetime | None
    log_error: str | None
    base_error: str | None


def health() -> Health | None:
    """There is none unless `till up` is running its private PostgreSQL on this data folder."""
    try:
        told = json.loads((settings.TILL_HOME / FILE).read_text())
    except FileNotFoundError:
        return None
    for name in ("started_at", "shipped_at", "base_at"):
        told[name] = told[name] and datetime.fromtimestamp(told[name], UTC)
    return Health(**{each.name: told[each.name] for each in fields(Health)})


def watch(*, now: datetime) -> None:
    set_alerts(alert_causes(now), watcher=Watcher.ARCHIVE, now=now)


def alert_causes(now: datetime) -> Iterator[AlertCause]:
    if not (found := health()):
        return
    lag, since = now - found.shipped_at, f"{found.shipped_at:%Y-%m-%d %H:%M} UTC"
    if found.log_error and lag > FAILING_AFTER:
        detail = f"No commit has been archived since {since}. {found.log_error}"
        yield AlertCause(AlertKind.ARCHIVE_FAILING, "log", detail)
    elif lag > BEHIND_AFTER:
        detail = f"The archive lacks the commits since {since}. See logs/archiver.log."
        yield AlertCause(AlertKind.ARCHIVE_BEHIND, "log", detail)
    due_at = found.base_at + BASE_EVERY if found.base_at else found.started_at
    if found.base_error:
        detail = f"Base backups cannot be taken or pruned. {found.base_error}"
        yield AlertCause(AlertKind.ARCHIVE_FAILING, "base", detail)
    elif now > max(due_at, found.started_at) + TIME_FOR_A_BASE:
        detail = f"The archive at {found.url} has no base backup of the last day."
        yield AlertCause(AlertKind.ARCHIVE_BEHIND, "base", detail)
