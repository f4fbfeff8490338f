"""Statements that wait, and then go to PostgreSQL in order and in one round trip.

A batch is sent when one of its answers is needed, before any other query, and with the commit. So
nothing happens in another order than the code's, but an error may be raised a little later.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any

import psycopg

BEGIN, COMMIT = "BEGIN", "COMMIT"
_numbers = count()


@dataclass(slots=True)
class Queued:
    sql: str
    parameters: tuple[Any, ...] = ()
    rows: list[Any] | None = field(default=None, init=False)
    """Once it has been sent."""


def send(
    connection: psycopg.Connection[Any], batch: list[Queued], prepared: set[str] | None
) -> None:
    """`prepared` is what this connection has prepared so far, or None if it must not prepare."""
    texts, parameters = [], list[Any]()
    with psycopg.ClientCursor(connection) as cursor:
        for each in batch:
            text = each.sql
            if prepared is not None and each.parameters:
                definition, text = _as_prepared(each.sql)
                if text not in prepared:
                    cursor.execute(definition)
                    prepared.add(text)
            texts.append(text)
            parameters += each.parameters
        cursor.execute(";".join(texts), parameters)
        for each in batch:
            each.rows = cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []
            cursor.nextset()


@cache
def _as_prepared(sql: str) -> tuple[str, str]:
    """The protocol's own prepared statements would each need a message, and an answer."""
    name, places = f"till_{next(_numbers)}", count(1)
    body = re.sub("%s", lambda _: f"${next(places)}", sql)
    return f"PREPARE {name} AS {body}", f"EXECUTE {name}({','.join(['%s'] * sql.count('%s'))})"
