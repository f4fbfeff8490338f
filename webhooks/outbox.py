"""How other apps announce something. Nothing here touches the broker or the network."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from core.api.documents import timestamp
from core.api.problems import to_json
from core.db.sql import execute, require_transaction
from core.ids import new_id
from webhooks.models import Event, EventType

_LINES = "string_to_array(%s, chr(10))"
INSERT_IN_BULK = f"""
    INSERT INTO webhooks_event
        (created_at, is_bulk, id, type, sequence, merchant_id, subject_id, body)
    SELECT %s, true, *
    FROM unnest({_LINES}, {_LINES}, {_LINES}::int[], {_LINES}, {_LINES}, {_LINES})
"""


@dataclass(frozen=True, kw_only=True)
class News:
    type: EventType
    merchant_id: str
    subject_id: str
    sequence: int
    data: dict[str, Any]


def event_row(news: News, *, now: datetime) -> Event:
    """A live event, for the caller to persist in the commit that caused it."""
    return Event(**_columns(news, timestamp(now)), created_at=now, is_bulk=False)


def publish_in_bulk(items: Iterable[News], *, now: datetime) -> None:
    """Write many events that give way to live ones. Requires a transaction."""
    require_transaction()
    at = timestamp(now)
    columns = zip(*(_columns(news, at).values() for news in items), strict=True)
    # No id holds a line end, and JSON escapes it. This is much cheaper than JSON within JSON.
    if texts := ["\n".join(map(str, column)) for column in columns]:
        execute(INSERT_IN_BULK, [now, *texts])


def _columns(news: News, at: str) -> dict[str, Any]:
    head = {"id": new_id("evt"), "type": news.type, "sequence": news.sequence}
    body = to_json({**head, "timestamp": at, "data": news.data})
    return {**head, "merchant_id": news.merchant_id, "subject_id": news.subject_id, "body": body}
