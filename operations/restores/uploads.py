"""An acquirer's report of a gap, which staff upload if it does not list its records."""

import os
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from django.conf import settings

from acquirers.capabilities.records import Record
from acquirers.models import Acquirer
from acquirers.services import ReportStyle, read_report
from core.clock import CLOCKS_AGREE_WITHIN
from core.files.tables import UnreadableFile
from core.money import Money
from core.refusals import Refusal
from operations.models import Gap
from operations.restores import gaps
from operations.restores.acquirer_records import gather_files, record_report
from payments.services import keep_records
from pci.card_numbers import masked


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
    start, end = gaps.earliest_record(gap), gap.noticed_at + CLOCKS_AGREE_WITHIN
    within = [each for each in records if start <= each.occurred_at <= end]
    if not within:
        raise Refusal(f"It has no record from the gap, which is {gaps.in_words(gap)}.")
    return Upload(gap, within, len(records) - len(within))


def take_upload(upload: Upload, acquirer: Acquirer, name: str, *, by: str, now: datetime) -> None:
    """Opens transactions. The stored files come first, since they have each sale's id and tip."""
    name = masked(name)[:200]
    gather_files(upload.gap, acquirer, now=now)
    keep_records(acquirer, upload.records, source=name)
    record_report(upload.gap, acquirer, name, len(upload.records), by=by, now=now)
