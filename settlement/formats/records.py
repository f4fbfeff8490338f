"""What the files say, whatever their layout."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from acquirers.capabilities.payouts import Movement
from core.dates import YEARS
from core.files.fields import fault_in, moment_in
from pci.card_numbers import without_card_numbers

Row = Sequence[str | int | date]
"""A record that Till writes: its name, then its fields."""

_ADJUSTMENTS = {kind.value for kind in Movement.Kind} - {Movement.Kind.SALE, Movement.Kind.REFUND}
_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
# A spreadsheet may have grouped the thousands. It cannot mean decimals, as there are none.
_WHOLE_NUMBER = re.compile(r"[0-9]+|[1-9][0-9]{0,2}([,.' \u00a0\u202f\u2019])[0-9]{3}(\1[0-9]{3})*")


@dataclass(frozen=True, kw_only=True)
class ResultHeader:
    file_id: str
    sequence: int
    is_final: bool
    currency: str | None
    closed_at: datetime | None
    paid_on: date | None = None
    other_fees: int = 0
    payout: int | None = None
    bank_reference: str = ""


class ResultAdjustment(NamedTuple):
    """A row of a payout report that is neither a sale nor a refund."""

    kind: str
    source_id: str
    amount: int
    """Money in is positive."""
    fee: int
    reason: str
    row_id: str | None = None


class ResultLine(NamedTuple):
    kind: str
    source_id: str
    is_accepted: bool
    amount: int
    reason: str
    fee: int | None = None

    @property
    def posted(self) -> int | None:
        return self.amount if self.is_accepted and self.amount else None

    def as_adjustment(self) -> ResultAdjustment:
        amount = (self.posted or 0) * (1 if self.kind == Movement.Kind.SALE else -1)
        return ResultAdjustment(self.kind, self.source_id, amount, self.fee or 0, self.reason)


@dataclass(frozen=True, kw_only=True)
class ResultTrailer:
    lines: int
    total: int
    """Of every line's amount: sales and refunds, accepted and rejected alike, with no signs."""


ResultRow = ResultLine | ResultAdjustment
ResultRecord = ResultHeader | ResultRow | ResultTrailer


def result_record(fields: dict[str, str]) -> ResultRecord:
    """Raises ValueError with the cause."""
    reason = _plain(fields.get("reason", ""))
    if (kind := fields.get("record", "").lower()) in _ADJUSTMENTS:
        amount, fee = (_signed(fields, name) or 0 for name in ("amount", "fee_withheld"))
        row_id = _id(fields, "row_id") if fields.get("row_id") else None
        return ResultAdjustment(kind, _id(fields), amount, fee, reason, row_id)
    match kind := _choice(fields, "record", "sale", "refund", "header", "trailer"):
        case "header":
            return ResultHeader(
                file_id=_id(fields),
                sequence=_number(fields, "sequence", least=1, digits=9),
                is_final=_choice(fields, "status", "final", "partial") == "final",
                currency=_currency(fields) if fields.get("currency") else None,
                closed_at=moment_in(fields, "closed_at") if fields.get("closed_at") else None,
                paid_on=_day(fields, "paid_on") if fields.get("paid_on") else None,
                other_fees=_signed(fields, "fee_withheld") or 0,
                payout=_signed(fields, "payout"),
                bank_reference=_plain(fields.get("bank_reference", ""))[:64],
            )
        case "trailer":
            return ResultTrailer(lines=_number(fields, "count"), total=_number(fields, "amount"))
    if fields.get("count"):
        raise fault_in(fields, "count", "empty here; a separator inside an amount needs quotes")
    is_accepted = _choice(fields, "status", "accepted", "rejected") == "accepted"
    amount = _number(fields, "amount", digits=12)
    return ResultLine(
        kind, _id(fields), is_accepted, amount, reason, _signed(fields, "fee_withheld")
    )


def _choice(fields: dict[str, str], name: str, *choices: str) -> str:
    if (value := fields.get(name, "").lower()) not in choices:
        raise fault_in(fields, name, " or ".join(choices))
    return value


def _id(fields: dict[str, str], name: str = "id") -> str:
    if not _ID.fullmatch(value := fields.get(name, "")):
        raise fault_in(fields, name, "1 to 64 letters, digits or _.:-")
    return value


def _number(fields: dict[str, str], name: str, *, least: int = 0, digits: int = 18) -> int:
    text = fields.get(name, "")
    if len(text) < 2 * digits and (match := _WHOLE_NUMBER.fullmatch(text)):
        number = int(text.replace(match[1], "") if match[1] else text)
        if least <= number < 10**digits:
            return number
    unit = "minor units, such as 575 for 5.75" if name == "amount" else f"at most {digits} digits"
    raise fault_in(fields, name, f"a whole number of {unit}")


def _signed(fields: dict[str, str], name: str) -> int | None:
    if not (text := fields.get(name)):
        return None
    try:
        size = _number({name: text.removeprefix("-")}, name, digits=12)
    except ValueError:
        raise fault_in(fields, name, "a whole number of minor units") from None
    return -size if text.startswith("-") else size


def _currency(fields: dict[str, str]) -> str:
    if not re.fullmatch("[A-Za-z]{3}", fields["currency"]):
        raise fault_in(fields, "currency", "three letters, such as USD")
    return fields["currency"].upper()


def _day(fields: dict[str, str], name: str) -> date:
    with suppress(ValueError):
        day = date.fromisoformat(fields[name])
        if day.isoformat() == fields[name] and day.year in YEARS:
            return day
    raise fault_in(fields, name, "a date, such as 2026-06-04")


def _plain(text: str) -> str:
    return text and without_card_numbers(text[:200])
