"""The layouts of the night's files. docs/reference/settlement-files.md describes each."""

from collections.abc import Iterable, Iterator
from typing import IO, Protocol

from core.files.tables import UnreadableFile, as_text
from settlement.formats import delimited, fixed_width
from settlement.formats.records import ResultRecord, Row, result_record


class Format(Protocol):
    def write(self, rows: Iterable[Row], into: IO[str]) -> None: ...

    def read_back(self, text: IO[str]) -> Iterator[list[str]]:
        """The rows that `write` was given, as text."""

    def read_result(self, text: IO[str]) -> Iterator[tuple[int, dict[str, str]]]:
        """The number and the named fields of each line that is not blank."""


# By the extension of their files.
FORMATS: dict[str, Format] = {"csv": delimited, "txt": fixed_width}


def read_result(file: IO[bytes], format_name: str) -> Iterator[tuple[int, ResultRecord]]:
    with as_text(file) as text:
        for number, fields in FORMATS[format_name].read_result(text):
            try:
                yield number, result_record(fields)
            except ValueError as error:
                raise UnreadableFile(f"Line {number}: {error}.") from None
