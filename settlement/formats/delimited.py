"""CSV. A result is read as a clerk's spreadsheet may have saved it."""

import csv
from collections.abc import Iterable, Iterator
from typing import IO

from core.files.tables import read_table
from settlement.formats.records import Row

NEEDED_COLUMNS = ("record", "id", "sequence", "status", "amount", "count")


def write(rows: Iterable[Row], into: IO[str]) -> None:
    csv.writer(into, lineterminator="\n").writerows(rows)


def read_back(text: IO[str]) -> Iterator[list[str]]:
    return csv.reader(text)


def read_result(text: IO[str]) -> Iterator[tuple[int, dict[str, str]]]:
    return read_table(text, NEEDED_COLUMNS)
