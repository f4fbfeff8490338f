"""Reads a table as a spreadsheet may have saved it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from itertools import islice
from typing import IO, Self

from pci.card_numbers import without_card_numbers

SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 20
# Within a file's size, these bound the time and the memory that reading it takes.
MOST_LINES, LONGEST_RECORD = 2_000_000, 2**16


class UnreadableFile(Exception):
    """The message names the line and the cause."""

    def __str__(self) -> str:
        return without_card_numbers(super().__str__())  # It may quote the file, and is stored.


class Lines:
    """A file's lines, within the limits. Raises UnreadableFile."""

    def __init__(self, text: IO[str]) -> None:
        self.text, self.number = text, 0
        self.room = LONGEST_RECORD

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not (line := self.text.readline(self.room + 1)):
            raise StopIteration
        self.number, self.room = self.number + 1, self.room - len(line)
        if self.room < 0:
            raise UnreadableFile(
                f"Line {self.number}: a record may have at most {LONGEST_RECORD:,} characters."
            )
        if self.number > MOST_LINES:
            raise UnreadableFile(f"A file may have at most {MOST_LINES:,} lines.")
        return line

    def end_record(self) -> None:
        """A record may run over several lines, so only its reader can tell."""
        self.room = LONGEST_RECORD


@contextmanager
def as_text(file: IO[bytes]) -> Iterator[IO[str]]:
    """Whatever counts in a bank's table is ASCII, so only a title or a reason can lose a letter."""
    text = TextIOWrapper(file, encoding="utf-8-sig", errors="replace", newline="")
    try:
        yield text
    finally:
        with suppress(ValueError):  # The file is its owner's to close, and may be closed already.
            text.detach()


def read_bank_table(file: IO[bytes], needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    with as_text(file) as text:
        yield from read_table(text, needed)


def read_table(text: IO[str], needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The number and the named cells of each line that is not blank."""
    lines = Lines(text)
    separator, columns = _find_columns(lines, needed)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            lines.end_record()
            cells = [cell.strip() for cell in row]
            if any(cells[len(columns) :]):
                raise csv.Error("it has more values than there are columns")
            if any(cells):
                yield lines.number, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise UnreadableFile(f"Line {lines.number}: {error}.") from None


def _find_columns(lines: Lines, needed: Sequence[str]) -> tuple[str, list[str]]:
    """The row of column names shows both where the data starts and what separates it."""
    for line in islice(lines, MOST_TITLE_LINES):
        lines.end_record()
        for separator in SEPARATORS:
            with suppress(csv.Error):
                [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
                columns = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
                if len({*needed} & {*columns}) > len(needed) // 2:
                    _check_columns(columns, needed, lines.number)
                    return separator, columns
    raise UnreadableFile(
        f"None of the first {MOST_TITLE_LINES} lines names the columns "
        f"({', '.join(needed)}). Save the file as CSV in UTF-8."
    )


def _check_columns(columns: list[str], needed: Sequence[str], number: int) -> None:
    if missing := [name for name in needed if name not in columns]:
        raise UnreadableFile(f"Line {number}: there is no column named {' or '.join(missing)}.")
    if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise UnreadableFile(f"Line {number}: two columns are named {twice[0]:.64}.")
