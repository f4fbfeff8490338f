"""A bank goes back on its answer to a sale's line, or its customer disputes the sale.

It keeps the lines of the cards that do not simply settle, which `tok_troubled` is for. The
other functions are about a card's latest line.
"""

import json
import sqlite3
import time

from sandbox.bank import cases, layouts

LAST_USUAL_SEQUENCE = 2
"""A file's first answer comes whole, or in halves."""


def keep(
    books: sqlite3.Connection,
    bank_id: str,
    token: str,
    header: list[str],
    line: list[str],
    *,
    posted: int,
) -> None:
    """Requires a transaction."""
    row = (token, bank_id, header[1], json.dumps(header), json.dumps(line), posted)
    books.execute(
        "INSERT INTO kept_lines VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, LAST_USUAL_SEQUENCE)
    )


def postings(books: sqlite3.Connection, token: str) -> list[int]:
    """What stands posted for each time that the card's sale was filed."""
    query = "SELECT posted FROM kept_lines WHERE token = ? ORDER BY rowid"
    return [posted for (posted,) in books.execute(query, [token])]


def answer_again(books: sqlite3.Connection, token: str, *, accepts: bool) -> None:
    """The new result is ready at once, so it may overtake the one that it contradicts."""
    kept = _latest(books, token)
    header, line, file_id = json.loads(kept["header"]), json.loads(kept["line"]), kept["file_id"]
    amount = int(line[4])
    answer = ("accepted", amount, "") if accepts else ("rejected", amount, "issuer_refused")
    posted = amount if accepts else 0
    query = "SELECT max(sequence) + 1 FROM kept_lines WHERE file_id = ?"
    (sequence,) = books.execute(query, [file_id]).fetchone()
    body = layouts.write_result(
        file_id, sequence, [("sale", line[1], *answer)], is_final=True, fixed_width=False
    )
    with books:
        query = "UPDATE kept_lines SET posted = ?, sequence = ? WHERE rowid = ?"
        books.execute(query, (posted, sequence, kept["rowid"]))
        owed = (line[2], header[4], header[2], posted - kept["posted"])
        books.execute("INSERT INTO owed VALUES (?, ?, ?, ?)", owed)
        result = (kept["bank"], f"{file_id}.later{sequence}.csv", time.time(), body)
        books.execute("INSERT INTO results VALUES (?, ?, ?, ?)", result)


def charge_back(books: sqlite3.Connection, token: str) -> None:
    kept = _latest(books, token)
    with books:
        header, line = json.loads(kept["header"]), json.loads(kept["line"])
        cases.charge_back(books, kept["bank"], header, line, delay=0)


def _latest(books: sqlite3.Connection, token: str) -> sqlite3.Row:
    query = "SELECT rowid, * FROM kept_lines WHERE token = ? ORDER BY rowid DESC"
    kept: sqlite3.Row = books.execute(query, [token]).fetchall()[0]
    return kept
