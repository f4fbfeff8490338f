"""Gathers what each acquirer approved in a gap: from its stored files, and from its own records."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from django.conf import settings
from django.db.models import Q, QuerySet

from acquirers.capabilities.records import CannotList, Record
from acquirers.models import Acquirer
from acquirers.services import ReportStyle, list_records, read_report
from core.files.tables import UnreadableFile
from core.money import Money
from core.refusals import Refusal
from operations.models import Gap, GapReport
from operations.restores import gaps
from payments.models.record import STORED_FILES
from payments.services import keep_records
from pci.card_numbers import masked
from settlement.queries import filed_records, files_forgotten_at, forgotten_files, takes_files
from settlement.services import fetch_copies
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

logger = logging.getLogger(__name__)

NEEDED = ExceptionKind.RECORDS_NEEDED
LISTING = "Its own list"


def gather_files(acquirer: Acquirer, *, now: datetime) -> None:
    """Opens transactions. A bank that cannot be asked now is asked before any file goes to it."""
    if not takes_files(acquirer):
        return
    stored = {each.id for each in forgotten_files(acquirer)}
    with suppress(OSError):
        lost = [each for each in files_forgotten_at(acquirer) if each not in stored]
        fetch_copies(acquirer, lost, now=now)
    files = forgotten_files(acquirer)
    keep_records(acquirer, filed_records(files), source=STORED_FILES)
    resolve_exceptions(
        Decision.automatic(by="restore", reason="Its copy is stored.", now=now),
        kind=ExceptionKind.LOST_IN_RESTORE,
        subject_id__in=[each.id for each in files],
    )


def ask_for_records(gap: Gap, acquirer: Acquirer, *, now: datetime) -> int | None:
    """Opens transactions. Gives their number, or else asks staff for a report."""
    try:
        listed = _Counted(list_records(acquirer, since=gaps.earliest_record(gap)))
        keep_records(acquirer, listed, source=LISTING)
    except CannotList:
        why = "does not list its records"
    except Exception as error:  # Whatever is wrong with one acquirer must stop no other.
        logger.warning("%s has not listed its records.", acquirer.id, exc_info=True)
        why = f"has not listed its records ({masked(str(error))[:200]})"
    else:
        return listed.count
    if not has_report(gap, acquirer):
        raise_exceptions([_request_for_a_report(gap, acquirer, why)], now=now)
    return None


@dataclass(frozen=True)
class Upload:
    gap: Gap
    records: list[Record]
    """Those from the gap. Outside it, whatever the books lack was never Till's."""
    others: int

    def __str__(self) -> str:
        totals = Counter[tuple[str, str]]()
        for each in self.records:
            totals[each.type, each.currency] += each.amount
        sums = "; ".join(
            f"{kind} {Money(total, code)}" for (kind, code), total in sorted(totals.items())
        )
        others = f" It leaves out {self.others} from other times." if self.others else ""
        return f"It has {len(self.records)} records from the gap{sums and f' ({sums})'}.{others}"


def read_upload(file: IO[bytes], style: ReportStyle) -> Upload:
    if not (gap := gaps.latest()):
        raise Refusal("Till has not been restored.")
    if file.seek(0, os.SEEK_END) > settings.MAX_FILE_BYTES:
        raise Refusal(f"A file may have at most {settings.MAX_FILE_BYTES:,} bytes.")
    file.seek(0)
    try:
        records = list(read_report(file, style))
    except UnreadableFile as fault:
        raise Refusal(str(fault)) from None
    start, end = gaps.earliest_record(gap), gap.noticed_at + gaps.CLOCKS_AGREE_WITHIN
    within = [each for each in records if start <= each.occurred_at <= end]
    if not within:
        raise Refusal(f"It has no record from the gap, which is {_in_words(gap)}.")
    return Upload(gap, within, len(records) - len(within))


def take_upload(upload: Upload, acquirer: Acquirer, name: str, *, by: str, now: datetime) -> None:
    """Opens transactions. The stored files come first, since they have each sale's id and tip."""
    name = masked(name)[:200]
    if not upload.gap.resumed_at:
        gather_files(acquirer, now=now)
    keep_records(acquirer, upload.records, source=name)
    record_report(upload.gap, acquirer, name, len(upload.records), by=by, now=now)


def record_report(
    gap: Gap, acquirer: Acquirer, name: str, count: int, *, by: str | None = None, now: datetime
) -> None:
    GapReport.objects.create(
        gap=gap, acquirer=acquirer, name=name, records=count, uploaded_by=by, received_at=now
    )
    decision = Decision.automatic(by="restore", reason=f"Its records have come: {name}.", now=now)
    resolve_exceptions(decision, kind=NEEDED, subject_id=acquirer.id)


def has_report(gap: Gap, acquirer: Acquirer) -> bool:
    return gap.reports.filter(acquirer=acquirer).exists()


def is_awaited(gap: Gap, acquirer: Acquirer) -> bool:
    """Its records have not come, and staff have not decided to go on without them."""
    closed = requests(gap).filter(~Q(resolved_at=None), subject_id=acquirer.id)
    return not (has_report(gap, acquirer) or closed.exists())


def requests(gap: Gap) -> QuerySet[WorkException]:
    return WorkException.objects.filter(kind=NEEDED, occasion=str(gap.pk))


def _request_for_a_report(gap: Gap, acquirer: Acquirer, why: str) -> Finding:
    detail = (
        f"{acquirer} {why}, so Till cannot tell what it approved {_in_words(gap)}. Upload its "
        "report of that time under Restores. Close this only if it approved nothing, or to go on "
        "with what the stored files prove."
    )
    return Finding(
        kind=NEEDED,
        severity=WorkException.Severity.HIGH,
        subject_id=acquirer.id,
        occasion=str(gap.pk),
        detail=detail,
    )


def _in_words(gap: Gap) -> str:
    until = f"{gap.noticed_at:%Y-%m-%d %H:%M} UTC"
    start = gaps.earliest_record(gap)
    return f"from {start:%Y-%m-%d %H:%M} to {until}" if gap.began_at else f"up to {until}"


class _Counted:
    def __init__(self, records: Iterable[Record]) -> None:
        self.records, self.count = records, 0

    def __iter__(self) -> Iterator[Record]:
        for record in self.records:
            self.count += 1
            yield record
