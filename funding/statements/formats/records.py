"""What a statement says, whatever its format."""

import re
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from core.dates import YEARS
from core.files.tables import LONGEST_RECORD, MOST_LINES
from core.money import Money, decimals
from core.refusals import Refusal

MOST_RECORDS = 250_000
# A bank's balance may well exceed any one payment. This is what a column of 64 bits surely holds.
MOST_UNITS = 10**18 - 1


@dataclass(kw_only=True)
class StatedEntry:
    booked_on: date
    currency: str
    amount: int
    """Money in is positive."""
    bank_reference: str
    text: str


@dataclass(kw_only=True)
class Statement:
    account: str
    currency: str
    through: date | None
    since: date | None = None
    """The date of its opening balance."""
    opening: int | None = None
    closing: int | None = None
    """As the bank states it."""
    entries: list[StatedEntry] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Each way in which the file disagrees with itself."""
    is_live: bool = True
    replaces_day: bool = False
    """It stands in place of all that the bank has said of its day. A deletion is not live."""

    @property
    def balances(self) -> tuple[int, int] | None:
        """Its opening and its closing one. If it states only one, its entries give the other."""
        moved = sum(entry.amount for entry in self.entries)
        if self.opening is None:
            return None if self.closing is None else (self.closing - moved, self.closing)
        return self.opening, self.opening + moved if self.closing is None else self.closing

    @property
    def shortfall(self) -> int:
        """The difference between its balances, less its entries. With no balances, it is 0."""
        if not self.balances:
            return 0
        opening, closing = self.balances
        return closing - opening - sum(entry.amount for entry in self.entries)

    def check_range(self, where: str) -> None:
        """Raises Refusal for a date or a balance that cannot be stored and reckoned with."""
        for day in filter(None, (self.through, *(each.booked_on for each in self.entries))):
            if day.year not in YEARS:
                raise Refusal(f"{where}: {day} is not between {YEARS[0]} and {YEARS[-1]}.")
        if any(abs(each) > MOST_UNITS for each in self.balances or ()):
            raise Refusal(f"{where}: its entries come to a balance of more than 18 digits.")

    def close_on(self, closing: int | None, where: str) -> None:
        """Notes a fault unless the entries lead to this balance."""
        self.closing = closing
        if self.opening is None or closing is None:
            self.faults.append(f"{where} lacks its opening or its closing balance.")
        elif gap := self.shortfall:
            self.faults.append(
                f"{where}: its entries miss its closing balance by {Money(gap, self.currency)}."
            )


class EntryTotals:
    """Counts a file's entries, balances and trailers, so that reading it stops at the limits."""

    def __init__(self) -> None:
        self.records = 0

    def add(self, where: str, *, characters: int = 0) -> None:
        self.records += 1
        if self.records > MOST_RECORDS:
            raise Refusal(f"A statement may have at most {MOST_RECORDS:,} records.")
        if characters > LONGEST_RECORD:
            raise Refusal(f"{where}: a record may have at most {LONGEST_RECORD:,} characters.")


def split_lines(line_end: re.Pattern[str], text: str) -> list[str]:
    if len(lines := line_end.split(text, MOST_LINES + 1)) > MOST_LINES + 1:
        raise Refusal(f"A statement may have at most {MOST_LINES:,} lines.")
    return lines


def known_currency(code: str, where: str) -> str:
    if not re.fullmatch("[A-Z]{3}", code := code.strip().upper()):
        raise Refusal(f"{where}: {code[:10]!a} is not a currency.")
    return code


def minor_units(amount: Decimal, currency: str, where: str) -> int:
    units = amount.scaleb(decimals(currency))
    if abs(units) > MOST_UNITS or units != units.to_integral_value():
        raise Refusal(f"{where}: {amount:.30} is not an amount of {currency}.")
    return int(units)
