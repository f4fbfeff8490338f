"""An acquirer's report of a gap, which staff upload if it does not list its records.

What is rebuilt from it is charged for good, so a report that looks misread is refused whole.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from acquirers.capabilities.records import Record
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.services import ReportStyle, read_report
from core.clock import CLOCKS_AGREE_WITHIN
from core.files.storage import require_allowed_size
from core.files.tables import UnreadableFile
from core.money import Money
from core.refusals import Refusal
from operations.models import Gap
from operations.restores import gaps
from operations.restores.acquirer_records import gather_files, record_report
from payments.models import Payment
from payments.queries import first_missing_money
from payments.services import keep_records
from pci.card_numbers import masked

REFERENCES_TO_COMPARE = 100


@dataclass(frozen=True)
class Upload:
    acquirer: Acquirer
    counts: dict[Gap, int]
    """Of its records, for each gap that has any."""
    records: list[Record]

    def __str__(self) -> str:
        totals = Counter[tuple[str, str]]()
        for each in self.records:
            totals[each.type, each.currency] += each.amount
        sums = (f"{kind} {Money(total, code)}" for (kind, code), total in sorted(totals.items()))
        return f"It has {len(self.records)} records from the gap ({'; '.join(sums)})."


def read_upload(acquirer: Acquirer, file: IO[bytes], style: ReportStyle) -> Upload:
    """It changes nothing."""
    if not (latest := gaps.latest()):
        raise Refusal("Till has not been restored.")
    records = _read(file, style)
    counts = {gap: sum(_is_within(each, gap) for each in records) for gap in Gap.objects.all()}
    counts = {gap: count for gap, count in counts.items() if count}
    if not counts:
        raise Refusal(f"It has no record from the gap, which is {gaps.in_words(latest)}.")
    _require_whole_references(acquirer, records)
    _require_known_amounts(acquirer, records)
    within = [each for each in records if any(_is_within(each, gap) for gap in counts)]
    outside = (each for each in records if not any(_is_within(each, gap) for gap in counts))
    if stranger := first_missing_money(acquirer, outside):
        raise Refusal(
            f"The books lack its {stranger}, of {stranger.occurred_at:%Y-%m-%d %H:%M} UTC, but the "
            f"gap is {gaps.in_words(latest)}. Check the time zone, or remove what was never Till's."
        )
    return Upload(acquirer, counts, within)


def take_upload(upload: Upload, name: str, *, by: str, now: datetime) -> None:
    """Opens transactions. The stored files come first, since they have each sale's id and tip."""
    name, acquirer = masked(name)[:200], upload.acquirer
    for gap in upload.counts:
        gather_files(gap, acquirer, now=now)
    keep_records(acquirer, upload.records, source=name)
    for gap, count in upload.counts.items():
        record_report(gap, acquirer, name, count, by=by, now=now)


def _read(file: IO[bytes], style: ReportStyle) -> list[Record]:
    require_allowed_size(file)
    try:
        return list(read_report(file, style))
    except UnreadableFile as fault:
        raise Refusal(str(fault)) from None


def _is_within(record: Record, gap: Gap) -> bool:
    return gaps.earliest_record(gap) <= record.occurred_at <= gap.noticed_at + CLOCKS_AGREE_WITHIN


def _require_whole_references(acquirer: Acquirer, records: list[Record]) -> None:
    """A spreadsheet drops the zeros with which a number begins."""
    payments = Payment.objects.filter(acquirer=acquirer, provider_ref__isnull=False)
    known = payments.order_by("-created_at").values_list("provider_ref", flat=True)
    lengths = {len(str(each)) for each in known[:REFERENCES_TO_COMPARE]}
    usual = lengths.pop() if len(lengths) == 1 else 0
    for reference in (str(name) for each in records for name in (each.hold_ref, each.reference)):
        if reference.isdecimal() and len(reference) < usual:
            raise Refusal(
                f"The reference {reference} is too short, since {acquirer}'s have {usual} "
                "characters. A spreadsheet may have removed its first zeros."
            )


def _require_known_amounts(acquirer: Acquirer, records: list[Record]) -> None:
    """The report overlaps the books by an hour, which shows if its amounts are read rightly."""
    stated = {each.hold_ref: each.amount for each in records if each.type == CallType.CAPTURE}
    sales = Payment.objects.filter(Payment.charged(), acquirer=acquirer, provider_ref__in=stated)
    for sale in sales.iterator():
        if (amount := stated[sale.provider_ref]) != sale.amount_captured:
            theirs, ours = (Money(each, sale.currency) for each in (amount, sale.amount_captured))
            raise Refusal(
                f"It has {sale.provider_ref} as {theirs}, and the books as {ours}. Check how it "
                "writes amounts. If the acquirer really differs, remove that row."
            )
