"""Works through a result in chunks, and closes its part once the bank has said all that it will."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import IO

from django.conf import settings
from django.db import transaction

from acquirers.capabilities.payouts import settles_within
from core.db.locks import Lock
from core.files.storage import fetched
from settlement.adjustments import clearing_balances, payout_rows, reserves
from settlement.formats.records import ResultLine, ResultRow
from settlement.models import ResultFile
from settlement.payout_reports import gaps, header_fees, payees, returned_payouts
from settlement.results import completion, intake, matching, self_settlement
from settlement.revisions import copies


def apply_next_result(*, now: datetime) -> bool:
    """Says whether a result was due."""
    return ResultFile.work_on_next(apply, now)


def apply(result: ResultFile, now: datetime) -> None:
    """Opens one transaction for each chunk."""
    with fetched(result.path) as file:
        for chunk in _chunks(result, file):
            with transaction.atomic(durable=True):
                _lock(result)
                at_cursor = ResultFile.objects.filter(
                    pk=result.pk, lines_applied=result.lines_applied
                )
                if not at_cursor.update(lines_applied=result.lines_applied + len(chunk)):
                    return  # Another worker has overtaken us.
                _post(result, chunk, now)
            result.lines_applied += len(chunk)
    for failure in returned_payouts.failures_shown_by(result, now=now):
        apply(failure, now)
    while _close_some(result, now):
        pass


def rehearse(result: ResultFile, file: IO[bytes], *, now: datetime) -> Counter[str]:
    """What the lines of an unsaved result would do. Each chunk is posted, and rolled back."""
    outcomes = Counter[str]()
    for chunk in _chunks(result, file):
        with transaction.atomic(durable=True):
            _lock(result)
            outcomes += _post(result, chunk, now)
            transaction.set_rollback(True)
    return outcomes


def _chunks(result: ResultFile, file: IO[bytes]) -> Iterator[list[ResultRow]]:
    records = (record for _, record in intake.records_of(result, file))
    rows = (record for record in records if isinstance(record, ResultRow))
    rest = islice(rows, result.lines_applied, None)
    while chunk := list(islice(rest, settings.RESULT_CHUNK_LINES)):
        yield chunk


def _lock(result: ResultFile) -> None:
    Lock.ANSWERS.take(result.part_id or result.acquirer_id)


def _post(result: ResultFile, rows: list[ResultRow], now: datetime) -> Counter[str]:
    if result.payout is None:
        return _post_lines(result, [row for row in rows if isinstance(row, ResultLine)], now)
    lines = payout_rows.set_aside(result, rows, now=now)
    outcomes = _post_lines(result, lines, now)
    payees.follow_first_line(result)
    return outcomes + Counter(adjustments=len(rows) - len(lines))


def _post_lines(result: ResultFile, chunk: list[ResultLine], now: datetime) -> Counter[str]:
    if result.part_id:
        lines = copies.lines_of(result.part_id)
    else:
        lines, chunk = self_settlement.take_lines(result, chunk, now=now)
    return matching.post_chunk(result, lines, chunk, now=now)


def _close_some(result: ResultFile, now: datetime) -> bool:
    with transaction.atomic(durable=True):
        _lock(result)
        this = ResultFile.objects.filter(pk=result.pk)
        if result.payout is not None:
            result.refresh_from_db(fields=["paid_store"])
            if payout_rows.post_some(result, now=now):
                return True
        elif result.other_fees:
            header_fees.post(result, now=now)
        this.filter(applied_at=None).update(applied_at=now)
        is_whole = _has_all_results(result)
        if not result.part_id and self_settlement.close_some(result, is_whole=is_whole, now=now):
            return True
        if result.part_id:
            completion.close_part(result.part_id, is_whole=is_whole, now=now)
        if result.payout is not None and (within := settles_within(result.acquirer)):
            clearing_balances.raise_overdue(result, within, now=now)
            gaps.raise_missing(result, now=now)
            payees.raise_if_mixed(result, now=now)
            reserves.raise_if_crossed(result, now=now)
        this.update(due_at=None, failures=0, last_error="")
        return False


def _has_all_results(result: ResultFile) -> bool:
    applied = ResultFile.objects.filter(
        acquirer=result.acquirer, file_id=result.file_id, refusal=None, applied_at__isnull=False
    )
    final = applied.filter(is_final=True).order_by("sequence").first()
    return (
        final is not None and applied.filter(sequence__lte=final.sequence).count() == final.sequence
    )
