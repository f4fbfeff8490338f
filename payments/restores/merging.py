"""Keeps each call once, however many sources tell of it. Each fills in what the others lack."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction

from acquirers.capabilities.records import Record
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from core.db.locks import Lock
from payments.models import AcquirerRecord
from payments.models.record import STORED_FILES
from payments.restores import comparison

# Two sources may give one call's time to the minute, and to the second.
SAME_MOMENT = timedelta(minutes=1)
DETAILS = [
    each.name
    for each in AcquirerRecord._meta.fields
    if each.null and each.name in (*Record.__dataclass_fields__, *comparison.RENAMED.values())
]


def keep_records(acquirer: Acquirer, records: Iterable[Record], *, source: str) -> None:
    """Opens transactions. `records` are all that one source has, and may be given again."""
    told_of: set[str] = set()
    for rows in comparison.missing(acquirer, records, source=source):
        with transaction.atomic(durable=True):
            Lock.ACQUIRER_RECORDS.take()
            _merge(acquirer, rows, told_of)


def _merge(acquirer: Acquirer, rows: list[AcquirerRecord], told_of: set[str]) -> None:
    """`told_of` gathers the ids of the refunds for which this source has had a row."""
    equals, new = defaultdict(list), []
    for each in comparison.stored_like(acquirer, rows).order_by("occurrence"):
        equals[comparison.likeness(each)].append(each)
    for row in rows:
        equal = equals[comparison.likeness(row)]
        if kept := next((each for each in equal if _are_one(each, row, told_of)), None):
            if _fill_in(kept, row) and not kept._state.adding:
                kept.save()
        else:
            row.occurrence = len(equal) + 1
            equal.append(row)
            new.append(row)
        if row.type == CallType.REFUND:
            told_of.add((kept or row).id)
    AcquirerRecord.objects.bulk_create(new)


def _are_one(kept: AcquirerRecord, row: AcquirerRecord, told_of: set[str]) -> bool:
    """They have one reference, type and amount. That leaves a doubt only where refunds share their
    sale's reference. A file tells those apart by their ids, and an acquirer by their times."""
    has_own_reference = {kept.hold_ref, row.hold_ref} - {None, row.reference}
    if row.type != CallType.REFUND or has_own_reference:
        return True
    if kept.stated_refund_id and row.stated_refund_id:
        return kept.stated_refund_id == row.stated_refund_id
    if kept.bank_key and row.bank_key:
        return kept.bank_key == row.bank_key
    are_timed = STORED_FILES not in (kept.source, row.source)
    are_apart = are_timed and abs(kept.occurred_at - row.occurred_at) > SAME_MOMENT
    return kept.id not in told_of and not are_apart


def _fill_in(kept: AcquirerRecord, row: AcquirerRecord) -> bool:
    """Says whether the row has told anything new. That earns an unproved record another try, unless
    its part has been rebuilt without it, since it would then be filed a second time."""
    news = {name: getattr(row, name) for name in DETAILS if getattr(kept, name) is None}
    news = {name: value for name, value in news.items() if value is not None}
    if kept.source == STORED_FILES and row.source != STORED_FILES:
        news |= {"occurred_at": row.occurred_at, "source": row.source}
    if row.is_filed and not kept.is_filed:
        news["is_filed"] = True
    vars(kept).update(news)
    if news and kept.outcome == AcquirerRecord.Outcome.UNPROVED and not kept.is_filed:
        kept.outcome = AcquirerRecord.Outcome.WAITING
    return bool(news)
