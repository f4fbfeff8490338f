"""Puts before a person again a posting that our line gave up, and that proves to stand.

A rejection that arrives before the posting which it names takes back the one that the line holds.
When the earlier result comes, that posting becomes a stray of the result that first reported it.
Each function requires a transaction, with the answers of that part or acquirer locked.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from django.db.models import F

from core.files.storage import fetched
from core.money import Money
from settlement.formats import read_result
from settlement.formats.records import ResultLine
from settlement.models import Line, Reopening, ResultFile, StrayLine
from settlement.results import strays
from settlement.revisions import standing_postings
from worklist.exceptions import raise_anew, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def restore(result: ResultFile, source_ids: list[str], *, now: datetime) -> None:
    """For these sales and refunds, which this result has answered after another one."""
    lost = defaultdict[ResultFile, list[tuple[Line, int]]](list)
    for line in _lines_that_held_a_posting(source_ids):
        for answer in standing_postings.given_up(line, result):
            assert answer.posted
            # Every row of a payout counts towards its total, so none can be kept twice.
            if answer.result.payout is None:
                lost[answer.result].append((line, answer.posted))
    for reported_by, postings in lost.items():
        for line, stray in _as_strays(reported_by, postings):
            StrayLine.objects.filter(pk=stray.pk).update(
                matched_line=None, times_restored=F("times_restored") + 1
            )
            _raise(stray, line, now)


def _lines_that_held_a_posting(source_ids: list[str]) -> list[Line]:
    """A posting either settled its line or, for another amount, raised an exception."""
    if not source_ids:
        return []
    lines = standing_postings.lines_for(source_ids)
    settled = Reopening.objects.filter(line__in=lines).values_list("line__source_id", flat=True)
    mismatched = WorkException.objects.filter(
        kind=ExceptionKind.AMOUNT_MISMATCH, subject_id__in=source_ids
    ).values_list("subject_id", flat=True)
    held = lines.filter(source_id__in=[*settled, *mismatched])
    return list(held.order_by("source_id", "-retired_at").distinct("source_id"))


def _as_strays(
    result: ResultFile, postings: list[tuple[Line, int]]
) -> Iterator[tuple[Line, StrayLine]]:
    """One that was matched by hand is a stray already. A line keeps no position of any other, so
    its row is found in the stored file."""
    rows = _rows_about(result, [line for line, _ in postings])
    for line, amount in postings:
        matched = result.strays.filter(matched_line__source_id=line.source_id, amount_posted=amount)
        if stray := matched.first():
            yield line, stray
            continue
        for position, row in rows[line.source_id]:
            if row.posted == amount and not result.strays.filter(position=position).exists():
                strays.keep(result, [(position, row)])
                yield line, result.strays.get(position=position)
                break


def _rows_about(result: ResultFile, lines: list[Line]) -> dict[str, list[tuple[int, ResultLine]]]:
    """By our id, which each row is also given, and with their positions."""
    ours = {
        (line.kind, line.source_id if result.part_id else line.provider_ref): line.source_id
        for line in lines
    }
    found = defaultdict[str, list[tuple[int, ResultLine]]](list)
    with fetched(result.path) as file:
        records = (record for _, record in read_result(file, result.format))
        rows = (record for record in records if isinstance(record, ResultLine))
        for position, row in enumerate(rows, start=1):
            if source_id := ours.get((row.kind, row.source_id)):
                found[source_id].append((position, row._replace(source_id=source_id)))
    return found


def _raise(stray: StrayLine, line: Line, now: datetime) -> None:
    result, amount = stray.result, stray.amount_posted or 0
    detail = (
        f"The bank's posting of {Money(amount, line.currency)} for {line.source_id} stands after "
        f"all: its rejection or correction was of another posting. See {result.name}."
    )
    raised = WorkException.objects.filter(
        kind=ExceptionKind.EXTRA_THEIRS, occasion=result.occasion(stray.position)
    )
    if earlier := raised.order_by("round").last():
        earlier.detail = detail
        raise_anew(earlier, now=now)
    else:
        row = ResultLine(stray.kind, stray.their_id, True, amount, "")
        [finding] = strays.findings(result, [(stray.position, row)])
        raise_exceptions([replace(finding, detail=detail)], now=now)
