"""Fixed width: a letter for the kind of record, then fields with nothing between them."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import accumulate, pairwise
from typing import IO

from core.files.tables import Lines, UnreadableFile
from settlement.formats.records import Row

_LINE = (32, 64, 64, 12, 12, 8)
_TOTALS = (9, 18, 9, 18)
WRITTEN = {
    "header": ("H", (32, 32, 8, 3, 5, 6)),
    "sale": ("S", _LINE),
    "refund": ("R", _LINE),
    "trailer": ("T", _TOTALS),
    "manifest": ("M", (32, 32, 8, 3, 6, *_TOTALS)),
}

_RESULT_LINE = {"id": 64, "status": 8, "amount": 12, "reason": 40}
READ = {
    "H": ("header", {"id": 64, "status": 8, "sequence": 9, "currency": 3, "closed_at": 25}),
    "S": ("sale", _RESULT_LINE),
    "R": ("refund", _RESULT_LINE),
    "T": ("trailer", {"count": 9, "amount": 18}),
}
NUMBERS = ("amount", "count", "sequence")


def write(rows: Iterable[Row], into: IO[str]) -> None:
    for name, *values in rows:
        letter, widths = WRITTEN[str(name)]
        fields = (_fit(value, width) for value, width in zip(values, widths, strict=True))
        into.write(f"{letter}{''.join(fields)}\n")


def read_back(text: IO[str]) -> Iterator[list[str]]:
    layouts = {letter: (name, widths) for name, (letter, widths) in WRITTEN.items()}
    for line in text:
        name, widths = layouts[line[0]]
        columns = pairwise(accumulate(widths, initial=1))
        yield [name, *(line[start:end].strip() for start, end in columns)]


def _fit(value: str | int | date, width: int) -> str:
    if isinstance(value, date):
        return f"{value:%Y%m%d}"
    text = value.ljust(width) if isinstance(value, str) else f"{value:0{width}}"
    if len(text) > width:
        raise ValueError(f"{value} does not fit in {width} characters.")
    return text


def read_result(text: IO[str]) -> Iterator[tuple[int, dict[str, str]]]:
    lines = Lines(text)
    for number, line in enumerate(lines, start=1):
        lines.end_record()
        if not line.strip():
            continue
        if line[0].upper() not in READ:
            raise UnreadableFile(f"Line {number}: a record starts with H, S, R or T.")
        record, widths = READ[line[0].upper()]
        fields, start = {"record": record}, 1
        for name, width in widths.items():
            fields[name] = line[start : start + width].strip()
            # A shifted line would lose digits, and could still look like a number.
            if name in NUMBERS and len(fields[name]) != width:
                where = f"columns {start + 1} to {start + width}"
                raise UnreadableFile(f"Line {number}: {name} must fill {where}.")
            start += width
        yield number, fields
