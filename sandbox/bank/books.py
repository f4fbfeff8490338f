"""What the banks remember. It outlives their process."""

import secrets
import sqlite3
from pathlib import Path

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers (bank, key, body, PRIMARY KEY (bank, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS holds (
    reference PRIMARY KEY, bank, key, token, merchant_id, currency, amount,
    state DEFAULT 'open', captured DEFAULT 0, refunded DEFAULT 0
) WITHOUT ROWID;
CREATE UNIQUE INDEX IF NOT EXISTS holds_by_key ON holds (bank, key);
CREATE INDEX IF NOT EXISTS holds_by_token ON holds (token);
CREATE TABLE IF NOT EXISTS refunds (reference PRIMARY KEY, hold, amount) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (bank, key, reference, rise, refund, PRIMARY KEY (bank, key));
CREATE TABLE IF NOT EXISTS approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT, bank, key, at, body
);
CREATE INDEX IF NOT EXISTS approvals_by_time ON approvals (bank, at);
CREATE TABLE IF NOT EXISTS records (processor, kind, name, body, UNIQUE (processor, kind, name));
CREATE TABLE IF NOT EXISTS webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, processor, due_at, retries, body
);

-- The night has a file of its own, so that a long write never holds up a tap.
PRAGMA night.journal_mode = WAL;
PRAGMA night.synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS night.files (bank, id, batch, totals, receipt, PRIMARY KEY (bank, id));
CREATE TABLE IF NOT EXISTS night.copies (bank, id, body, PRIMARY KEY (bank, id));
CREATE TABLE IF NOT EXISTS night.filed_lines (hold, kind, amount);
CREATE INDEX IF NOT EXISTS night.filed_lines_by_hold ON filed_lines (hold);
CREATE TABLE IF NOT EXISTS night.kept_lines (token, bank, file_id, header, line, posted, sequence);
CREATE INDEX IF NOT EXISTS night.kept_lines_by_token ON kept_lines (token);
CREATE TABLE IF NOT EXISTS night.credits (account, reference, amount, is_returned);
CREATE TABLE IF NOT EXISTS night.notices (bank, name, ready_at, body, PRIMARY KEY (bank, name));
CREATE TABLE IF NOT EXISTS night.owed (merchant_id, currency, reference, amount);
CREATE TABLE IF NOT EXISTS night.results (bank, name, ready_at, body, PRIMARY KEY (bank, name));
"""

TOTALS = """
WITH card AS (SELECT * FROM holds WHERE token = :token),
    filed AS (SELECT * FROM filed_lines WHERE hold IN (SELECT reference FROM card))
SELECT (SELECT count(*) FROM card WHERE state = 'open') AS open_holds,
    (SELECT coalesce(sum(captured), 0) FROM card) AS captured,
    (SELECT coalesce(sum(refunded), 0) FROM card) AS refunded,
    (SELECT coalesce(sum(amount), 0) FROM filed WHERE kind = 'sale') AS filed_sales,
    (SELECT coalesce(sum(amount), 0) FROM filed WHERE kind = 'refund') AS filed_refunds
"""


def open_books(folder: Path) -> sqlite3.Connection:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    books = sqlite3.connect(folder / "books.sqlite3", timeout=120, check_same_thread=False)
    books.row_factory = sqlite3.Row
    books.execute("ATTACH ? AS night", [str(folder / "night.sqlite3")])
    books.executescript(SCHEMA)
    return books


def totals(books: sqlite3.Connection, token: str) -> dict[str, int]:
    return dict(books.execute(TOTALS, {"token": token}).fetchone())


def new_reference(prefix: str) -> str:
    return prefix + secrets.token_hex(8).upper()
