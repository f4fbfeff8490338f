"""MT940."""

import logging
import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from typing import Any

import mt940

from core.refusals import Refusal
from funding.statements.formats.records import (
    EntryTotals,
    StatedEntry,
    Statement,
    known_currency,
    minor_units,
    split_lines,
)

# Among them `reversal_sign`, without which a reversed credit counts as a credit.
OPTIONS = mt940.Options.all()
OPENINGS = ("final_opening_balance", "opening_balance", "intermediate_opening_balance")
CLOSINGS = ("final_closing_balance", "closing_balance", "intermediate_closing_balance")
LINE_END = re.compile(r"\r\n?|\n|@@|\{4:")
NEXT_RECORD = re.compile(r"\n(?=:6[012])")
# The library stops at a point, or after so many characters, and takes what it has for the amount.
CUT_AMOUNT = re.compile(
    r":61:[\d\s]{6,10}R?[DC][A-Z]?\s?([\d,]{16}|[\d,]{0,15}\.)"
    r"|:6[02][A-Z]?:[DC]\d{6}.{3}([\d,]{17}|[\d,]{0,16}\.)"
)

logging.getLogger("mt940").setLevel(logging.CRITICAL)  # It logs the lines that it cannot read.


def read(content: bytes) -> list[Statement]:
    # Only a name can lose a letter here; whatever counts is ASCII.
    text = content.decode("utf-8-sig", errors="replace")
    statements, tally = [], EntryTotals()
    for number, lines in enumerate(_blocks(text), start=1):
        block, where = "\n".join(lines), f"Statement {number}"
        for record in NEXT_RECORD.split(block):
            tally.add(where, characters=len(record))
            if CUT_AMOUNT.match(record):
                raise Refusal(
                    f"{where}: the amount in {record[:40]!a} has a point or is too long. "
                    "MT940 writes one as 1234,56."
                )
        statements.append(_statement(block, where))
    return statements


def _blocks(text: str) -> Iterator[list[str]]:
    """Each runs from an opening balance to its closing one, under the account last named.

    Inside it, a line that only looks like a tag is a wrapped text, such as the end of a time.
    """
    account, block = ":25:", list[str]()
    for raw in split_lines(LINE_END, text):
        line = raw.strip("\x01\x03").lstrip()
        tag = match[1] if (match := re.match(r":(6[012]|86|NS|25|20)[A-Z]?:", line)) else ""
        if tag == "25" and not (block and re.match(r":25:\d\d\b", line)):
            account = line
        elif tag == "60" or (tag == "61" and not block):
            yield from filter(None, [block])
            block = [":20:0", account, line]
        elif block and tag == "62":
            yield [*block, _mended(line, block[2])]
            block = []
        elif block:
            block.append(line if tag in ("61", "86", "NS") else line.removeprefix(":"))
    yield from filter(None, [block])


def _mended(closing: str, opening: str) -> str:
    """Some banks close on 31 November, or leave out the currency."""
    if not (
        match := re.fullmatch(r"(:62\w?:[CD])(\d\d)(0[1-9]|1[0-2])(\d\d)([A-Z]{3})?(.*)", closing)
    ):
        return closing
    head, year, month, day, currency, amount = match.groups()
    day = min(day, str(monthrange(2000 + int(year), int(month))[1]))
    currency = currency or "".join(re.findall(r"\d{6}([A-Z]{3})", opening)[:1])
    return f"{head}{year}{month}{day}{currency}{amount}"


def _with_type_code(transactions: Any, tag: Any, text: Any, entry: dict[str, Any]) -> Any:
    """The library writes the next entry over one that has no type code."""
    return entry | {"id": entry.get("id") or "NMSC"}


def _statement(block: str, where: str) -> Statement:
    processors: Any = {"post_statement": [_with_type_code], "post_transaction_details": []}
    parsed = mt940.models.Transactions(processors=processors, options=OPTIONS)
    try:
        parsed.parse(block)
    except (RuntimeError, ValueError, ArithmeticError, LookupError, TypeError) as error:
        raise Refusal(f"{where} has a field that cannot be read: {str(error)[:120]!a}") from None
    opening, closing = (
        next((parsed.data[name] for name in names if name in parsed.data), None)
        for names in (OPENINGS, CLOSINGS)
    )
    statement = Statement(
        account=parsed.data.get("account_identification") or "",
        currency=known_currency(parsed.currency or "", where),
        through=closing and _plain_date(closing.date),
        since=opening and _plain_date(opening.date),
    )

    def units(balance: Any) -> int | None:
        return balance and minor_units(balance.amount.amount, statement.currency, where)

    statement.opening = units(opening)
    statement.entries = [
        _booking(each.data, statement, where) for each in parsed if "amount" in each.data
    ]
    statement.close_on(units(closing), where)
    return statement


def _booking(fields: dict[str, Any], statement: Statement, where: str) -> StatedEntry:
    names = ("customer_reference", "extra_details", "transaction_details")
    text = " ".join(fields.get(name) or "" for name in names)
    return StatedEntry(
        booked_on=_plain_date(fields.get("guessed_entry_date") or fields["date"]),
        currency=statement.currency,
        amount=minor_units(fields["amount"].amount, statement.currency, where),
        bank_reference=fields.get("bank_reference") or "",
        # Line ends and the marks of subfields may fall in the middle of a reference.
        text=re.sub(r"\n|[?>]2[0-9]", "", text.replace("\n", "")),
    )


def _plain_date(day: date) -> date:
    return date(day.year, day.month, day.day)
