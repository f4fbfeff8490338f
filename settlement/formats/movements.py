"""A payout and its movements, as a connector gives them, in the terms of a result's records."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

from acquirers.capabilities.payouts import FAILED, Movement, Payout
from acquirers.protocol import WORD
from core.files.tables import UnreadableFile
from core.money import MAX_AMOUNT
from pci.card_numbers import without_card_numbers
from settlement.formats.delimited import NEEDED_COLUMNS
from settlement.formats.records import (
    ResultAdjustment,
    ResultHeader,
    ResultLine,
    ResultRecord,
    ResultTrailer,
)

Kind = Movement.Kind
COLUMNS = (
    *(*NEEDED_COLUMNS, "fee_withheld", "reason"),
    *("currency", "closed_at", "paid_on", "payout", "bank_reference", "row_id"),
)
LINE_SIGNS = {Kind.SALE: 1, Kind.REFUND: -1}
LONGEST_BANK_REFERENCE = 64


def records(rows: Iterable[tuple[int, Payout | Movement]]) -> Iterator[tuple[int, ResultRecord]]:
    """The payout gives both header and trailer. Its own amount is what checks the rows."""
    count = total = 0
    for number, row in rows:
        if isinstance(row, Payout):
            if abs(row.amount) > MAX_AMOUNT:
                raise UnreadableFile(f"Line {number}: the payout's amount cannot be right.")
            yield number, _header(row)
            yield number, ResultTrailer(lines=count, total=total)
            continue
        if not re.fullmatch(WORD, row.reference) or max(abs(row.amount), abs(row.fee)) > MAX_AMOUNT:
            raise UnreadableFile(f"Line {number}: its reference or its amount cannot be right.")
        count, total = count + 1, total + abs(row.amount)
        yield number, _row(row)


def write(rows: Iterable[Payout | Movement], into: IO[str]) -> None:
    """In Till's own CSV, from which `read_result` gives the same records."""
    report = csv.DictWriter(into, COLUMNS)
    report.writeheader()
    report.writerows(_cells(record) for _, record in records(enumerate(rows, start=2)))


def is_a_failures_report(file: IO[bytes]) -> bool:
    """Till writes that of a failed payout itself, even where the acquirer writes all the others."""
    file.seek(0)
    start = file.read(512).decode(errors="replace")
    file.seek(0)
    return bool(re.match(rf"{','.join(COLUMNS)}\r\n{Kind.RESERVE},[^,]+{FAILED},", start))


def _header(payout: Payout) -> ResultHeader:
    return ResultHeader(
        file_id=payout.id,
        sequence=1,
        is_final=True,
        currency=payout.currency,
        closed_at=payout.created_at,
        paid_on=payout.paid_on,
        payout=payout.amount,
        bank_reference=_words(payout.bank_reference or "")[:LONGEST_BANK_REFERENCE],
    )


def _row(movement: Movement) -> ResultLine | ResultAdjustment:
    kind, reference, amount, fee = movement.kind, movement.reference, movement.amount, movement.fee
    if kind in LINE_SIGNS and amount * LINE_SIGNS[kind] > 0:
        return ResultLine(kind.value, reference, True, abs(amount), "", fee)
    if kind in LINE_SIGNS:  # A sale that takes money, or a refund that brings it, is neither.
        kind = Kind.OTHER
    return ResultAdjustment(
        kind.value, reference, amount, fee, _words(movement.description), movement.id
    )


def _words(text: str) -> str:
    """Staff may open the stored file in a spreadsheet, so nothing here may start a formula."""
    return without_card_numbers(" ".join(re.findall(r"\w+", text[:200])))


def _cells(record: ResultRecord) -> dict[str, Any]:
    match record:
        case ResultHeader():
            assert record.closed_at
            return {
                "record": "header",
                "id": record.file_id,
                "sequence": record.sequence,
                "status": "final",
                "currency": record.currency,
                "closed_at": record.closed_at.isoformat(),
                "paid_on": record.paid_on,
                "payout": record.payout,
                "bank_reference": record.bank_reference,
            }
        case ResultTrailer():
            return {"record": "trailer", "count": record.lines, "amount": record.total}
    return {
        "record": record.kind,
        "id": record.source_id,
        "status": "accepted",
        "amount": record.amount,
        "fee_withheld": record.fee,
        "reason": record.reason,
        "row_id": record.row_id if isinstance(record, ResultAdjustment) else None,
    }
