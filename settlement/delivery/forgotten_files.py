"""The stored parts and manifests of which a restored database has no record."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from io import TextIOWrapper
from pathlib import PurePosixPath
from typing import NamedTuple

from acquirers.capabilities.records import Record
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from core.files.storage import all_under, fetched, store_once
from core.ids import made_at
from merchants.business_days import business_date, closes_at
from merchants.models import Merchant
from payments.models import Payment, Refund, RefundState
from settlement.formats import FORMATS
from settlement.models import FileState, Line, Manifest, Part

OURS = re.compile(r"/(part|manifest)_\w+\.(csv|txt)$")


class ForgottenFile(NamedTuple):
    """These sort in the order in which they were made, since a part's id is made to sort after
    those of all the parts that the database then had."""

    batch_id: str
    id: str
    path: str
    first_row: list[str]

    @property
    def is_part(self) -> bool:
        return self.first_row[0] == "header"

    def lines(self) -> dict[str, list[str]]:
        """By the id of each sale and refund."""
        return {row[1]: row for row in _rows(self.path) if row[0] in Line.Kind.values}


def stored_files_not_in_books(acquirer: Acquirer) -> list[ForgottenFile]:
    """One whose path a newer part has been given is first stored under another, as it needs."""
    stored = set(filter(OURS.search, all_under(acquirer.id)))
    stored |= {_copy_aside(part) for part in displaced_parts(acquirer, stored)}
    known_ids = set()
    for model in (Part, Manifest):
        rows = model.objects.filter(batch__acquirer=acquirer)
        stored -= set(rows.values_list("path", flat=True))
        known_ids |= set(rows.values_list("pk", flat=True))
    # The bank's copy of a file may have been stored before Till's own turned up.
    by_id = {each.id: each for each in map(_read, sorted(stored, reverse=True))}
    return sorted(each for each in by_id.values() if each.id not in known_ids)


def displaced_parts(acquirer: Acquirer, stored: set[str]) -> list[Part]:
    """Those made before the restore was noticed, whose paths forgotten files have."""
    unwritten = Part.objects.filter(batch__acquirer=acquirer, state=FileState.WRITING)
    return [each for each in unwritten if each.path in stored and _read(each.path).id != each.id]


def filed_records(files: list[ForgottenFile]) -> Iterator[Record]:
    """The captures and refunds that these files prove, and that the books lack."""
    stores, seen = Merchant.objects.in_bulk(), set[str]()
    for file in files:
        lines = file.lines()
        sales = Payment.objects.filter(pk__any=list(lines), captured_at__isnull=False)
        refunds = Refund.objects.filter(pk__any=list(lines)).exclude(state=RefundState.PENDING)
        seen |= {*sales.values_list("pk", flat=True), *refunds.values_list("pk", flat=True)}
        for kind, source_id, store, reference, amount, tip, day in lines.values():
            if source_id not in seen:
                is_sale = kind == Line.Kind.SALE
                yield Record(
                    type=CallType.CAPTURE if is_sale else CallType.REFUND,
                    hold_ref=reference if is_sale else None,
                    reference=reference,
                    amount=int(amount),
                    tip=int(tip),
                    currency=file.first_row[4],
                    occurred_at=_time_of(source_id, stores.get(store), date.fromisoformat(day)),
                    store=store,
                    payment_id=source_id if is_sale else None,
                    refund_id=None if is_sale else source_id,
                )
        seen |= lines.keys()


def _time_of(source_id: str, store: Merchant | None, day: date) -> datetime:
    """A line has only its business date. Its id says when it began, which is usually that day."""
    if store is None:
        return datetime.fromisoformat(f"{day}T12:00Z")
    with suppress(ValueError):
        if business_date(store, began_at := made_at(source_id)) == day:
            return began_at
    return closes_at(store, day) - timedelta(seconds=1)


def _rows(path: str) -> Iterator[list[str]]:
    with fetched(path) as content:
        yield from FORMATS[path[-3:]].read_back(TextIOWrapper(content, "ascii", newline=""))


def _read(path: str) -> ForgottenFile:
    row = next(_rows(path))
    return ForgottenFile(row[2], row[1], path, row)


def _copy_aside(part: Part) -> str:
    """A path belongs to one row for good, so the forgotten file that has it needs another."""
    path = PurePosixPath(str(part.path))
    aside = str(path.with_stem(f"{path.stem}_adopted"))
    with fetched(str(path)) as content:
        store_once(aside, content)
    return aside
