"""What a processor has done to each card, in the tables from which `GET /books` reads."""

import sqlite3


class Holds:
    """It records and never refuses: each processor applies its own rules first.

    Each write requires a transaction on the books.
    """

    def __init__(self, books: sqlite3.Connection, processor: str) -> None:
        self.books, self.processor = books, processor

    def get(self, reference: str) -> sqlite3.Row:
        query = "SELECT * FROM holds WHERE reference = ?"
        hold: sqlite3.Row = self.books.execute(query, [reference]).fetchone()
        return hold

    def sales(self, token: str) -> list[str]:
        """The references of this card's captured holds."""
        query = "SELECT reference FROM holds WHERE token = ? AND +bank = ? AND state = 'captured'"
        return [row[0] for row in self.books.execute(query, (token, self.processor))]

    def refunds(self, hold: str) -> list[str]:
        """The references of the hold's refunds that stand."""
        query = "SELECT reference FROM refunds WHERE hold = ?"
        return [row[0] for row in self.books.execute(query, [hold])]

    def place(self, reference: str, *, token: str, currency: str, amount: int) -> None:
        self.books.execute(
            "INSERT INTO holds (reference, bank, token, currency, amount) VALUES (?, ?, ?, ?, ?)",
            (reference, self.processor, token, currency.upper(), amount),
        )

    def adjust(self, reference: str, amount: int) -> None:
        self._change(reference, "amount = ?", amount)

    def capture(self, reference: str, amount: int) -> None:
        self._change(reference, "state = 'captured', captured = ?", amount)

    def release(self, reference: str) -> None:
        """Also takes back a capture that has failed."""
        self._change(reference, "state = 'cancelled', captured = ?", 0)

    def refund(self, hold: str, *, reference: str, amount: int) -> None:
        self.books.execute("INSERT INTO refunds VALUES (?, ?, ?)", (reference, hold, amount))
        self._change(hold, "refunded = refunded + ?", amount)

    def take_back_refund(self, reference: str) -> None:
        query = "DELETE FROM refunds WHERE reference = ? RETURNING hold, amount"
        for hold, amount in self.books.execute(query, [reference]).fetchall():
            self._change(hold, "refunded = refunded - ?", amount)

    def file(self, hold: str, *, kind: str, amount: int) -> None:
        """Note that a payout has covered a "sale" or a "refund", or, if negative, undone one."""
        self.books.execute("INSERT INTO filed_lines VALUES (?, ?, ?)", (hold, kind, amount))

    def _change(self, reference: str, assignments: str, value: int) -> None:
        query = f"UPDATE holds SET {assignments} WHERE reference = ?"
        self.books.execute(query, (value, reference))
