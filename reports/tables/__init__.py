"""A report is one query. It is written as CSV, through a cursor, so its size costs no memory."""

import csv
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from io import TextIOWrapper
from typing import IO, Any

from django.db import connection

from core.api.documents import timestamp
from core.db.sql import require_transaction
from core.money import decimals

FORMULA_STARTS = ("=", "+", "-", "@")
# In each query: the store that was asked for, or every one.
OF_STORE = "(%(store)s::text IS NULL OR {0}.merchant_id = %(store)s)"


@dataclass(frozen=True, kw_only=True)
class Report:
    title: str
    sql: str
    """Its parameters are those of a Scope. Both dates are inclusive."""
    money: tuple[str, ...]
    """Columns of minor units of the row's `currency`."""
    foreign_money: tuple[str, ...] = ()
    """Likewise of its `foreign_currency`."""
    is_for_stores: bool = True


@dataclass(frozen=True, kw_only=True)
class Scope:
    store: str | None
    start: date
    end: date
    todays: str
    """JSON: each store's business date."""


def rows(report: Report, scope: Scope) -> Iterator[list[Any]]:
    """The columns' names, then each row. Requires a transaction."""
    require_transaction()
    with connection.chunked_cursor() as cursor:
        cursor.execute(report.sql, vars(scope))
        names = [column.name for column in cursor.description]
        yield names
        currencies = dict.fromkeys(report.money, "currency")
        currencies |= dict.fromkeys(report.foreign_money, "foreign_currency")
        money = [(names.index(name), names.index(its)) for name, its in currencies.items()]
        while batch := cursor.fetchmany(2000):
            for row in map(list, batch):
                for at, currency_at in money:
                    if row[at] is not None:
                        places = decimals(row[currency_at]) if row[currency_at] else 0
                        row[at] = Decimal(row[at]).scaleb(-places)
                yield row


def write_csv(report: Report, scope: Scope, into: IO[bytes]) -> None:
    # With the mark, Excel reads UTF-8. With all text quoted, no other separator can split it.
    text = TextIOWrapper(into, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in rows(report, scope))
    text.detach()


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, str) and _could_be_a_formula(value):
        return f"'{value}"
    return value


def _could_be_a_formula(text: str) -> bool:
    start = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return start.startswith(FORMULA_STARTS) or text.startswith(("\t", "\r", "\n"))
