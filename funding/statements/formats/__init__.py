"""Reads bank statements: camt.053, BAI2 and MT940. Nothing here touches the database."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import IO, Any

from core.money import Money
from core.refusals import Refusal
from funding.statements.formats import bai2, camt053, mt940
from funding.statements.formats.records import Statement
from pci.card_numbers import masked

MAX_BYTES = 32 * 2**20
FORMATS = (
    ("camt053", re.compile(rb"\A(\xef\xbb\xbf)?\s*<|\A(\xff\xfe<\0|\xfe\xff\0<)"), camt053.read),
    ("mt940", re.compile(rb":6[012][FM]?:"), mt940.read),
    ("bai2", re.compile(rb"(\A(\xef\xbb\xbf)?|[\r\n])[ \t\f\v]*01,"), bai2.read),
)


@dataclass(frozen=True)
class ParsedFile:
    format: str
    statements: list[Statement]

    @property
    def faults(self) -> list[str]:
        return [masked(fault) for statement in self.statements for fault in statement.faults]

    @property
    def missed_balances(self) -> list[str]:
        """In BAI2 these are not faults: such a day is imported, and raises `statement_mismatch`."""
        return [
            f"Statement {number}: its entries miss its closing balance of {each.through} by "
            f"{Money(each.shortfall, each.currency)}."
            for number, each in enumerate(self.statements, start=1)
            if each.is_live and each.shortfall
        ]

    def summary(self) -> dict[str, Any]:
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in (entry for each in self.statements for entry in each.entries):
            side = "credit" if entry.amount > 0 else "debit"
            totals[entry.currency].update({"entries": 1, side: abs(entry.amount)})
        currencies = list(totals) or sorted({each.currency for each in self.statements} - {""})
        return {
            "format": self.format,
            "balanced": not self.faults,
            "totals": [
                {"currency": code, **{n: totals[code][n] for n in ("entries", "credit", "debit")}}
                for code in currencies
            ],
            "faults": self.faults,
        }


def read(file: IO[bytes]) -> ParsedFile:
    """Raises Refusal with the cause."""
    if file.seek(0, os.SEEK_END) > MAX_BYTES:
        raise Refusal(f"A statement may have at most {MAX_BYTES} bytes.")
    file.seek(0)
    content = file.read()
    found = [
        (match.start(), name, reader)
        for name, sign, reader in FORMATS
        if (match := sign.search(content))
    ]
    if not found:
        raise Refusal("It is not a camt.053, BAI2 or MT940 statement in UTF-8 or ASCII.")
    _, name, reader = min(found, key=lambda each: each[0])
    if not (statements := reader(content)):
        raise Refusal(f"It looks like {name}, but has no account's statement in it.")
    for number, statement in enumerate(statements, start=1):
        statement.check_range(f"Statement {number}")
    return ParsedFile(name, statements)
