"""A bank's disputes. Evidence wins a case, and accepting loses it."""

import json
import sqlite3
import time
from datetime import date, timedelta
from typing import Any

from sandbox.bank.books import new_reference

DAYS_TO_RESPOND = 21


def charge_back(
    books: sqlite3.Connection, bank_id: str, header: list[str], line: list[str], *, delay: float
) -> None:
    last_day = date.fromisoformat(header[3]) + timedelta(days=DAYS_TO_RESPOND)
    case = {
        "case": new_reference("D"),
        "sequence": 1,
        "payment_id": line[1],
        "kind": "chargeback",
        "status": "open",
        "amount": int(line[4]),
        "merchant_id": line[2],
        "currency": header[4],
        "reason_code": "10.4",
        "respond_by": f"{last_day}T23:59:59Z",
    }
    _give_notice(books, bank_id, case, delay)


def decide(books: sqlite3.Connection, bank_id: str, reference: str, *, accepts: bool) -> None:
    query = "SELECT body FROM notices WHERE bank = ? AND name = ?"
    case = json.loads(books.execute(query, (bank_id, f"{reference}.1")).fetchone()[0])
    with books:
        _give_notice(
            books, bank_id, case | {"sequence": 2, "status": "lost" if accepts else "won"}, 0
        )


def waiting(books: sqlite3.Connection, bank_id: str) -> dict[str, Any]:
    query = "SELECT name, body FROM notices WHERE bank = ? AND ready_at <= ?"
    return {name: json.loads(body) for name, body in books.execute(query, (bank_id, time.time()))}


def every_notice(books: sqlite3.Connection, bank_id: str) -> dict[str, Any]:
    """With those that have been collected."""
    query = "SELECT name, body FROM notices WHERE bank = ? AND coalesce(ready_at, 0) <= ?"
    return {name: json.loads(body) for name, body in books.execute(query, (bank_id, time.time()))}


def forget(books: sqlite3.Connection, bank_id: str, name: str) -> None:
    with books:
        books.execute(
            "UPDATE notices SET ready_at = NULL WHERE bank = ? AND name = ?", (bank_id, name)
        )


def _give_notice(
    books: sqlite3.Connection, bank_id: str, case: dict[str, Any], delay: float
) -> None:
    row = (bank_id, f"{case['case']}.{case['sequence']}", time.time() + delay, json.dumps(case))
    if books.execute("INSERT OR IGNORE INTO notices VALUES (?, ?, ?, ?)", row).rowcount:
        amount = case["amount"] * {"open": -1, "won": 1, "lost": 0}[case["status"]]
        owed = (case["merchant_id"], case["currency"], case["case"], amount)
        books.execute("INSERT INTO owed VALUES (?, ?, ?, ?)", owed)
