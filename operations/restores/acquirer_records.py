"""Gathers what each acquirer approved in a gap: from its stored files, and from its own records."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from django.db.models import Q, QuerySet

from acquirers.capabilities.records import CannotList, Record
from acquirers.models import Acquirer
from acquirers.services import list_records
from operations.models import Gap, GapReport
from operations.restores import gaps
from payments.models import AcquirerRecord
from payments.models.record import STORED_FILES
from payments.services import keep_records
from pci.card_numbers import masked
from settlement.queries import (
    filed_records,
    received_files_not_in_books,
    stored_files_not_in_books,
    takes_files,
)
from settlement.services import fetch_copies
from worklist.exceptions import Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.losses import Loss, by_restore, open_losses
from worklist.models import WorkException

logger = logging.getLogger(__name__)

NEEDED = ExceptionKind.RECORDS_NEEDED
LISTING = "Its own list"


def collect(gap: Gap, acquirer: Acquirer, *, reads_files_anyway: bool, now: datetime) -> None:
    """Opens transactions. Nothing is booked until the acquirer's report is on record, so that comes
    last, once the stored files have added each sale's id and tip."""
    count = _ask_for_records(gap, acquirer, now)
    if count is not None or reads_files_anyway:
        gather_files(gap, acquirer, now=now)
    if count is not None and not _has_report(gap, acquirer):
        record_report(gap, acquirer, LISTING, count, now=now)


def gather_files(gap: Gap, acquirer: Acquirer, *, now: datetime) -> None:
    """Opens transactions. A bank that cannot be asked now is asked before any file goes to it."""
    if gap.resumed_at or not takes_files(acquirer):
        return
    stored = {each.id for each in stored_files_not_in_books(acquirer)}
    with suppress(OSError):
        lost = [each for each in received_files_not_in_books(acquirer) if each not in stored]
        fetch_copies(acquirer, lost, now=now)
    files = stored_files_not_in_books(acquirer)
    keep_records(acquirer, filed_records(files), source=STORED_FILES)
    resolve_exceptions(
        by_restore("Its copy is stored.", now),
        pk__in=open_losses(Loss.PART).filter(subject_id__in=[each.id for each in files]),
    )


def _ask_for_records(gap: Gap, acquirer: Acquirer, now: datetime) -> int | None:
    """Opens transactions. Gives their number, or else asks staff for a report."""
    try:
        listed = _Counted(list_records(acquirer, since=gaps.earliest_record(gap)))
        keep_records(acquirer, listed, source=LISTING)
    except CannotList:
        why = "does not list its records"
    except Exception as error:  # Whatever is wrong with one acquirer must stop no other.
        logger.warning(
            "%s has not listed its records.", acquirer.id, exc_info=not isinstance(error, OSError)
        )
        why = f"has not listed its records ({masked(str(error))[:200]})"
    else:
        return listed.count
    if not _has_report(gap, acquirer):
        raise_exceptions([_request_for_a_report(gap, acquirer, why)], now=now)
    return None


def record_report(
    gap: Gap, acquirer: Acquirer, name: str, count: int, *, by: str | None = None, now: datetime
) -> None:
    """Opens transactions."""
    fields = {"name": name, "records": count, "uploaded_by": by, "received_at": now}
    GapReport.objects.create(gap=gap, acquirer=acquirer, covers_from=gap.began_at, **fields)
    decision = by_restore(f"Its records have come: {name}.", now)
    resolve_exceptions(decision, kind=NEEDED, subject_id=acquirer.id, occasion=gap.extent)


def _has_report(gap: Gap, acquirer: Acquirer) -> bool:
    return gap.reports.filter(acquirer=acquirer, covers_from=gap.began_at).exists()


def is_awaited(gap: Gap, acquirer: Acquirer) -> bool:
    """Its records have not come, and staff have not decided to go on without them."""
    closed = records_needed_exceptions(gap).filter(~Q(resolved_at=None), subject_id=acquirer.id)
    return not (_has_report(gap, acquirer) or closed.exists())


def records_needed_exceptions(gap: Gap) -> QuerySet[WorkException]:
    return WorkException.objects.filter(kind=NEEDED, occasion=gap.extent)


def gaps_without_records() -> list[tuple[Gap, Acquirer]]:
    """Those whose `records_needed` exception is open, the oldest first."""
    needed = WorkException.objects.filter(kind=NEEDED, resolved_at=None).order_by("number")
    by_extent = {each.extent: each for each in Gap.objects.all()}
    return [(by_extent[each.occasion], Acquirer.objects.get(pk=each.subject_id)) for each in needed]


def mark_unknown_times() -> None:
    """Opens transactions. While an acquirer's records have not come, or wait to be booked, anything
    may have been done to its earlier payments. So their refunds and their recovery wait."""
    until = {acquirer.id: gap.noticed_at for gap, acquirer in gaps_without_records()}
    waiting = AcquirerRecord.objects.filter(outcome=AcquirerRecord.Outcome.WAITING)
    done = Acquirer.objects.exclude(pk__in=until).exclude(pk__in=waiting.values("acquirer"))
    done.exclude(unknown_until=None).update(unknown_until=None)
    for acquirer_id, time in until.items():
        Acquirer.objects.filter(pk=acquirer_id).exclude(unknown_until=time).update(
            unknown_until=time
        )


def _request_for_a_report(gap: Gap, acquirer: Acquirer, why: str) -> Finding:
    detail = (
        f"{acquirer} {why}, so Till cannot tell what it approved {gaps.in_words(gap)}. Upload its "
        "report of that time under Restores. Until then, its earlier payments are "
        "neither refunded nor released. "
        "Close this only if it approved nothing, or to go on with what the stored files prove."
    )
    return Finding(
        kind=NEEDED,
        severity=WorkException.Severity.HIGH,
        subject_id=acquirer.id,
        occasion=gap.extent,
        detail=detail,
    )


class _Counted:
    def __init__(self, records: Iterable[Record]) -> None:
        self.records, self.count = records, 0

    def __iter__(self) -> Iterator[Record]:
        for record in self.records:
            self.count += 1
            yield record
