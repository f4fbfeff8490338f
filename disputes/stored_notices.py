"""An acquirer gives most notices only once, so each is stored as a file too, for a restore."""

import json
from dataclasses import asdict
from datetime import date, datetime
from io import BytesIO

from acquirers.capabilities.disputes import Appeal, Notice, NoticeKind, NoticeStatus
from acquirers.models import Acquirer
from core.encryption import digest
from core.files.storage import all_under, fetched, listing, store_once


def store(acquirer: Acquirer, notice: Notice, *, now: datetime) -> None:
    fields = asdict(notice) | {"is_appeal": isinstance(notice, Appeal)}
    text = json.dumps(fields, default=str, sort_keys=True)
    store_once(f"{_folder(acquirer)}/{now.date()}/{digest(text)}.json", BytesIO(text.encode()))


def since(acquirer: Acquirer, first_day: date) -> list[Notice]:
    days = [day for day in listing(_folder(acquirer))[0] if day >= str(first_day)]
    return [_read(path) for day in days for path in all_under(f"{_folder(acquirer)}/{day}")]


def _read(path: str) -> Notice:
    with fetched(path) as content:
        fields = json.load(content)
    fields |= {
        "kind": NoticeKind(fields["kind"]),
        "status": NoticeStatus(fields["status"]),
        "respond_by": fields["respond_by"] and datetime.fromisoformat(fields["respond_by"]),
    }
    return (Appeal if fields.pop("is_appeal") else Notice)(**fields)


def _folder(acquirer: Acquirer) -> str:
    return f"notices.{acquirer.id}"  # No acquirer's own folder has a dot.
