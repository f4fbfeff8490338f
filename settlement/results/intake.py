"""Takes in an acquirer's result files. Each is kept, and checked whole before any of it posts."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import IO

from django.db import transaction
from django.db.models import Q, QuerySet

from acquirers.capabilities.payouts import ReportFiles, reports_payouts
from acquirers.models import Acquirer
from acquirers.services import connector_for
from core.db.locks import Lock
from core.files.storage import require_allowed_size, sha256, store_once
from core.files.tables import UnreadableFile
from core.money import Money, currency_choices
from payments.models import Attempt
from pci.card_numbers import masked
from settlement.delivery import interventions
from settlement.formats import movements, read_result
from settlement.formats.records import (
    ResultAdjustment,
    ResultHeader,
    ResultLine,
    ResultRecord,
    ResultRow,
    ResultTrailer,
)
from settlement.late_failures import remade_rows
from settlement.models import Channel, FileState, Part, ResultFile
from settlement.payout_reports import header_fees, payees
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

CLOCK_SKEW = timedelta(minutes=10)
NEVER_WRITTEN = Q(state=FileState.WITHDRAWN, sha256=None)


@dataclass
class Sums:
    """What a file's rows come to. A sum of digests is the same in any order and any layout."""

    rows: int = 0
    total: int = 0
    net: int = 0
    meaning: int = 0
    meaning_with_fees: int = 0
    has_lines: bool = False
    has_adjustments: bool = False
    has_unposted: bool = False

    def add(self, row: ResultRow) -> None:
        self.rows += 1
        self.total += abs(row.amount)
        if isinstance(row, ResultLine):
            self.meaning += _digest(row[:4])
            self.has_lines = True
            self.has_unposted |= not row.posted
            row = row.as_adjustment()
        else:
            self.has_adjustments = True
        self.net += row.amount - row.fee
        # A row that is about no sale may be named after its place, which sorting changes.
        reference = row.kind not in ("fee", "reserve", "payout_return", "other") and row.source_id
        self.meaning_with_fees += _digest((row.kind, reference, row.amount, row.fee))


def receive_result(acquirer: Acquirer, name: str, file: IO[bytes], *, now: datetime) -> ResultFile:
    """Opens a transaction. A file that has come before, in any layout, changes nothing."""
    result = examine(acquirer, name, file, now=now)
    store_once(result.path, file)
    if result.part:
        interventions.take_as_received(result.part, f"Answered by {result.name}", now=now)
    with transaction.atomic(durable=True):
        Lock.RESULT_INTAKE.take(acquirer.id)
        if earlier := find_earlier(result):
            return earlier
        result.due_at = None if result.refusal else now
        if result.payout is not None:
            unanswered = Attempt.objects.filter(acquirer=acquirer, processed_at=None)
            result.unanswered_calls = list(unanswered.values_list("pk", flat=True))
        result.save()
        if result.refusal:
            _raise_refusal(result, now)
        else:
            header_fees.keep(result)
            bad_copies = _same_place(result).exclude(refusal=None).values("pk")
            decision = Decision.automatic(
                by="night", reason=f"{result.name} is a good copy.", now=now
            )
            resolve_exceptions(decision, subject_id__in=bad_copies)
    return result


def examine(acquirer: Acquirer, name: str, file: IO[bytes], *, now: datetime) -> ResultFile:
    """What the file is, or why it is refused. Stores nothing."""
    require_allowed_size(file, "result file")
    channel, digest = Channel.of(acquirer), sha256(file)
    layout: str = Channel.Format.CSV if name.lower().endswith(".csv") else channel.format
    if movements.is_a_failures_report(file):
        layout = Channel.Format.CSV
    elif _own_files(acquirer):
        layout = ResultFile.OWN_FORMAT
    result = ResultFile(
        acquirer=acquirer,
        name=masked("".join(filter(str.isprintable, name)))[:255],
        path=f"{acquirer.id}/results/{digest}",
        format=layout,
        sha256=digest,
        received_at=now,
    )
    try:
        header, sums = check_whole(result, file)
        if header.payout is not None and sums.has_lines:
            _check_is_new(result)
        (_place_report if channel.settles_itself else _place_result)(result, header)
    except UnreadableFile as error:
        result.refusal = str(error)
        result.file_id = result.file_id and masked(result.file_id)
    file.seek(0)
    return result


def records_of(result: ResultFile, file: IO[bytes]) -> Iterator[tuple[int, ResultRecord]]:
    """Each with the number of its line. Raises UnreadableFile."""
    if result.format != ResultFile.OWN_FORMAT:
        return read_result(file, result.format)
    if not (own_files := _own_files(result.acquirer)):
        raise UnreadableFile(f"The connector of {result.acquirer_id} no longer reads its reports.")
    return movements.records(own_files.read(file))


def _own_files(acquirer: Acquirer) -> ReportFiles | None:
    return connector_for(acquirer).report_files if reports_payouts(acquirer) else None


def find_earlier(result: ResultFile) -> ResultFile | None:
    """The file that this one is a copy of. If it contradicts one instead, it is refused."""
    earlier = None if result.refusal else _same_place(result).filter(refusal=None).first()
    if earlier and earlier.meaning == result.meaning:
        return earlier
    if earlier:
        result.refusal = f"It differs from {earlier.name}, which has the same id and sequence."
    same_bytes = ResultFile.objects.filter(acquirer=result.acquirer, sha256=result.sha256)
    return same_bytes.filter(refusal=result.refusal).first()


def _same_place(result: ResultFile) -> QuerySet[ResultFile]:
    return ResultFile.objects.filter(
        acquirer=result.acquirer, file_id=result.file_id, sequence=result.sequence
    )


def check_whole(result: ResultFile, file: IO[bytes]) -> tuple[ResultHeader, Sums]:
    """Raises UnreadableFile unless the file agrees with itself. It needs no database.

    The rows may be in any order, since a spreadsheet may have sorted them.
    """
    header, trailer, trailer_at, sums = None, None, 0, Sums()
    for number, record in records_of(result, file):
        match record:
            case ResultLine() | ResultAdjustment():
                sums.add(record)
            case ResultHeader() if header is None:
                header, result.file_id, result.sequence = record, record.file_id, record.sequence
            case ResultTrailer() if trailer is None:
                trailer, trailer_at = record, number
            case _:
                raise UnreadableFile(f"Line {number}: a file has only one header and one trailer.")
    if header is None or trailer is None:
        raise UnreadableFile(f"It has no {'trailer' if header else 'header'} record.")
    if (trailer.lines, trailer.total) != (sums.rows, sums.total):
        raise UnreadableFile(
            f"Line {trailer_at}: the trailer says {trailer.lines} lines that add up to "
            f"{trailer.total}, but the file has {sums.rows} that add up to {sums.total}."
        )
    meaning = sums.meaning
    if header.payout is not None:
        _check_payout(result, header, sums)
        meaning = sums.meaning_with_fees + _digest((header.currency, header.payout))
    elif sums.has_adjustments:
        raise UnreadableFile("Only a report that states its payout may have rows of other kinds.")
    result.is_final, result.meaning = header.is_final, f"{meaning + header.is_final:x}"
    return header, sums


def _check_is_new(report: ResultFile) -> None:
    """Two payouts may well have the same fees, but never the same sales or refunds as well,
    unless payouts have taken those back in between."""
    same = ResultFile.objects.filter(acquirer=report.acquirer, meaning=report.meaning, refusal=None)
    twin = same.exclude(file_id=report.file_id).first()
    if twin and not remade_rows.is_all_taken_back(twin):
        raise UnreadableFile(f"It has the same rows as payout {twin.file_id}, under another id.")


def _check_payout(result: ResultFile, header: ResultHeader, sums: Sums) -> None:
    if not reports_payouts(result.acquirer):
        raise UnreadableFile(f"It states a payout, but {result.acquirer_id} reports none.")
    if (header.sequence, header.is_final) != (1, True) or not header.paid_on:
        raise UnreadableFile("A payout's report is one final file, with paid_on in its header.")
    if sums.has_unposted or header.other_fees:
        raise UnreadableFile("A payout's report has no rejected rows, and gives each fee a row.")
    if sums.net != header.payout:
        payout, net = (
            Money(each or 0, header.currency or "XXX") for each in (header.payout, sums.net)
        )
        raise UnreadableFile(f"Its payout is {payout}, but its rows come to {net}.")


def _digest(values: tuple[object, ...]) -> int:
    return int.from_bytes(hashlib.sha256(repr(values).encode()).digest())


def _place_result(result: ResultFile, header: ResultHeader) -> None:
    """A bank may act on a part although it has been withdrawn. Its postings are then late ones."""
    parts = Part.objects.filter(pk=header.file_id, batch__acquirer=result.acquirer)
    part = parts.exclude(state=FileState.WRITING).exclude(NEVER_WRITTEN).first()
    if part is None:
        raise UnreadableFile(
            f"It answers {header.file_id}, which {result.acquirer_id} does not have."
        )
    if header.currency not in (None, part.currency):
        raise UnreadableFile(f"It is not in {part.currency}, as the part that it answers is.")
    result.part, result.currency = part, part.currency


def _place_report(result: ResultFile, header: ResultHeader) -> None:
    if header.currency not in dict(currency_choices()) or not header.closed_at:
        raise UnreadableFile("A report's header needs a known currency, and closed_at.")
    if header.closed_at > result.received_at + CLOCK_SKEW and header.payout is None:
        raise UnreadableFile("Its closed_at is in the future.")
    result.currency, result.closed_at = header.currency, header.closed_at
    result.paid_on, result.other_fees = header.paid_on, header.other_fees
    if header.payout is not None:
        # The money is on its way whatever the acquirer's clock says, so the report must count.
        result.closed_at = min(header.closed_at, result.received_at)
        result.payout, result.bank_reference = header.payout, header.bank_reference
        result.paid_store = payees.likely_store(result)


def _raise_refusal(result: ResultFile, now: datetime) -> None:
    finding = Finding(
        kind=ExceptionKind.RESULT_REFUSED,
        severity=WorkException.Severity.HIGH,
        subject_id=result.id,
        detail=f"{result.name} posts nothing. {result.refusal}",
    )
    raise_exceptions([finding], now=now)
