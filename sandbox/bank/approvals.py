"""A bank's record of the calls that it has approved, which it lists for a restored Till."""

import json
import sqlite3
from datetime import UTC, datetime
from typing import Any

from sandbox.bank.processors import clock

Document = dict[str, Any]

PAGE = 500
FROM_THE_CALL = (
    *("type", "at", "merchant_id", "terminal_id", "payment_id"),
    *("currency", "tip", "token", "stan"),
)


def keep(books: sqlite3.Connection, bank_id: str, call: Document, answer: Document) -> None:
    is_refund = call["type"] == "refund"
    record = {name: call.get(name) for name in FROM_THE_CALL} | {
        "key": None if call.get("stan") else call["key"],
        "hold_ref": call["hold_ref"] if is_refund else answer["reference"],
        **{name: answer.get(name) for name in ("reference", "amount", "approval_code")},
        **{name: answer.get(name) for name in ("brand", "last4")},
    }
    if call["type"] == "authorize":
        record["network_transaction_id"] = call.get("network_id")
        if answer["amount"] < call["amount"]:
            record["tip"] = None
    record["at"] = record["at"] or datetime.fromtimestamp(clock.now(), UTC).isoformat()
    at = datetime.fromisoformat(str(record["at"])).timestamp()
    books.execute(
        "INSERT INTO approvals (bank, key, at, body) VALUES (?, ?, ?, ?)",
        (bank_id, call["key"], at, json.dumps(record)),
    )


def strike(books: sqlite3.Connection, bank_id: str, key: str) -> None:
    """The call has been reversed."""
    books.execute("DELETE FROM approvals WHERE bank = ? AND key = ?", (bank_id, key))


def page(books: sqlite3.Connection, bank_id: str, *, since: datetime, after: int) -> Document:
    rows = books.execute(
        "SELECT number, body FROM approvals WHERE bank = ? AND at >= ? AND number > ?"
        " ORDER BY number LIMIT ?",
        (bank_id, since.timestamp(), after, PAGE),
    ).fetchall()
    return {
        "records": [json.loads(row["body"]) for row in rows],
        "next": rows[-1]["number"] if len(rows) == PAGE else None,
    }
