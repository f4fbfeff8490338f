"""BAI2. Amounts are minor units, and each trailer sums all the amounts inside it."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from core.refusals import Refusal
from funding.statements.formats.records import (
    EntryTotals,
    StatedEntry,
    Statement,
    known_currency,
    split_lines,
)

LINE_END = re.compile(r"\r\n?|\n")
# A record may be followed on its own line by another, after its slash.
NEXT_RECORD = re.compile(r"(?<=/)\s+(?=(?:0[123]|16|49|88|9[89]),)")
TRAILERS = {"49": "account", "98": "group", "99": "file"}
DELETED_OR_TEST, INTERIM = ("2", "4"), ("1", "3")
DELETION_OR_CORRECTION = ("2", "3")
CREDITS = (*range(100, 400), *range(721, 760), *range(920, 960))
DEBITS = (*range(400, 700), *range(760, 800), *range(960, 1000))


def read(content: bytes) -> list[Statement]:
    reader, tally = Parser(), EntryTotals()
    for number, pieces in _records(content.decode("utf-8-sig", errors="replace")):
        tally.add(f"Line {number}", characters=len(record := ",".join(pieces)))
        code, *fields = record.split(",")
        try:
            reader.take(code, iter([*fields, *[""] * 8]), f"Line {number}")
        except (ValueError, IndexError, StopIteration):
            raise Refusal(f"Line {number}: this {code} record is malformed or misplaced.") from None
    if reader.statements and not reader.has_ended:
        reader.statements[-1].faults.append("The file ends before its 99 record.")
    return reader.statements


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its continuations. Whatever comes before the file's header is a title."""
    pending: tuple[int, list[str]] | None = None
    for number, piece in _pieces(text):
        code = piece.partition(",")[0]
        if code in ("01", "02", "03", "16", *TRAILERS) and (pending or code == "01"):
            if pending:
                yield pending
            pending = number, [piece]
        elif pending and piece != "88":  # Some banks break a text over lines with no 88.
            pending[1].append(piece.removeprefix("88,"))
    if pending:
        yield pending


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """A line's records and continuations, without their slashes, each with the line's number."""
    if "\n" not in text.strip() and "\r" not in text.strip():
        text = text.replace("/", "/ ")
    for number, line in enumerate(split_lines(LINE_END, text), start=1):
        for piece in filter(None, split_lines(NEXT_RECORD, line.strip(" \t\x1a"))):
            yield number, piece.removesuffix("/")


class Group(NamedTuple):
    """What an 02 record says of the accounts under it."""

    is_live: bool
    replaces_day: bool
    as_of: date
    currency: str
    """For an account that names none."""


class Parser:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.sums = dict.fromkeys(TRAILERS, 0)
        self.groups: list[Group] = []
        self.account: Statement | None = None
        self.has_ended = False

    def take(self, code: str, fields: Iterator[str], where: str) -> None:
        self.has_ended = code == "99"
        if code == "02":
            self._open_group(fields)
        elif code == "03":
            self._open_account(fields, where)
        elif code == "16":
            self._book(fields)
        elif code in TRAILERS:
            stated, counted = _amount(next(fields)), self.sums[code]
            self.sums[code] = 0
            if stated != counted:
                fault = f"{where}: the {TRAILERS[code]} adds up to {counted}, not {stated}."
                self.statements[-1].faults.append(fault)

    def _open_group(self, fields: Iterator[str]) -> None:
        _, _, status, day, _, currency, modifier = (next(fields).strip() for _ in range(7))
        is_final = modifier not in INTERIM
        group = Group(
            is_live=is_final and status not in DELETED_OR_TEST,
            replaces_day=is_final and status in DELETION_OR_CORRECTION,
            as_of=date.fromisoformat(f"20{day}"),
            currency=currency or "USD",
        )
        self.groups.append(group)
        self.account = None

    def _open_account(self, fields: Iterator[str], where: str) -> None:
        group = self.groups[-1]
        account, currency = next(fields).strip(), next(fields).strip() or group.currency
        statement = Statement(
            account=account,
            currency=known_currency(currency, where),
            through=group.as_of,
            is_live=group.is_live,
            replaces_day=group.replaces_day,
        )
        self.statements.append(statement)
        self.account = statement
        for kind in fields:
            if kind.strip():
                stated, _ = next(fields), next(fields)
                amount = self._count(stated) if stated.strip() else None
                _skip_availability(fields)
                statement.opening = amount if kind.strip() == "010" else statement.opening
                statement.closing = amount if kind.strip() == "015" else statement.closing

    def _book(self, fields: Iterator[str]) -> None:
        # Outside its group's accounts, an entry would take another group's day and account.
        if (statement := self.account) is None:
            raise ValueError
        kind, amount = int(next(fields)), self._count(next(fields))
        _skip_availability(fields)
        assert statement.through
        if kind in CREDITS or kind in DEBITS:
            booking = StatedEntry(
                booked_on=statement.through,
                currency=statement.currency,
                amount=amount if kind in CREDITS else -amount,
                bank_reference=next(fields).strip(),
                text=" ".join(fields).strip(),
            )
            statement.entries.append(booking)
        elif amount:  # With none, such as 890, it is only a message.
            statement.faults.append(f"Type code {kind} is neither a credit nor a debit.")

    def _count(self, text: str) -> int:
        amount = _amount(text)
        for code in self.sums:
            self.sums[code] += amount
        return amount


def _amount(text: str) -> int:
    if not re.fullmatch(r"([+-]?0*[0-9]{1,18})?", text := text.strip()):
        raise ValueError
    return int(text or 0)


def _skip_availability(fields: Iterator[str]) -> None:
    funds_type = next(fields).strip().upper()
    count = 2 * int(next(fields)) if funds_type == "D" else {"S": 3, "V": 2}.get(funds_type, 0)
    for _ in range(count):
        next(fields)
