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
class EventDraft:
    type: EventType
    merchant_id: str
    subject_id: str
    sequence: int
    data: dict[str, Any]


def event_row(draft: EventDraft, *, now: datetime) -> Event:
    """A live event, for the caller to persist in the commit that caused it."""
    return Event(**_columns(draft, timestamp(now)), created_at=now, is_bulk=False)


def publish_in_bulk(items: Iterable[EventDraft], *, now: datetime) -> None:
    """Write many events that give way to live ones. Requires a transaction."""
    require_transaction()
    at = timestamp(now)
    columns = zip(*(_columns(draft, at).values() for draft in items), strict=True)
    # No id holds a line end, and JSON escapes it. This is much cheaper than JSON within JSON.
    if texts := ["\n".join(map(str, column)) for column in columns]:
        execute(INSERT_IN_BULK, [now, *texts])


def _columns(draft: EventDraft, at: str) -> dict[str, Any]:
    head = {"id": new_id("evt"), "type": draft.type, "sequence": draft.sequence}
    body = to_json({**head, "timestamp": at, "data": draft.data})
    return {**head, "merchant_id": draft.merchant_id, "subject_id": draft.subject_id, "body": body}
