"""A bank's answers to the day's calls. It acts on each key once."""

import json
import secrets
import sqlite3
from typing import Any

from sandbox.bank import approvals, cards
from sandbox.bank.acquirers import Bank
from sandbox.bank.books import new_reference

Document = dict[str, Any]


class Counter:
    def __init__(self, books: sqlite3.Connection, bank: Bank) -> None:
        self.books, self.bank = books, bank

    def answer(self, call: Document) -> tuple[Document, bool]:
        """The answer, and whether this is the first time that it is given."""
        with self.books:
            query = "SELECT body FROM answers WHERE bank = ? AND key = ?"
            if row := self.books.execute(query, (self.bank.id, call["key"])).fetchone():
                return json.loads(row["body"]), False
            if call["is_inquiry"]:
                return {"key": call["key"], "result": "never_seen"}, False
            answer = {"key": call["key"], **self._decide(call)}
            if answer["result"] == "approved" or self.bank.remembers_declines:
                self._remember(answer)
            if answer["result"] == "approved" and answer["amount"]:
                approvals.keep(self.books, self.bank.id, call, answer)
            return answer, True

    def take_back(self, key: str) -> bool:
        """Undo an increment or a refund. Says whether the key was that of one."""
        with self.books:
            query = "DELETE FROM changes WHERE bank = ? AND key = ? RETURNING *"
            for change in self.books.execute(query, (self.bank.id, key)).fetchall():
                approvals.strike(self.books, self.bank.id, key)
                self._change(change, "amount = amount - ?", change["rise"])
                query = "DELETE FROM refunds WHERE reference = ? RETURNING amount"
                for (amount,) in self.books.execute(query, [change["refund"]]).fetchall():
                    self._change(change, "refunded = refunded - ?", amount)
                return True
        return False

    def _note(self, call: Document, hold: sqlite3.Row, rise: int, refund: str | None) -> None:
        row = (self.bank.id, call["key"], hold["reference"], rise, refund)
        self.books.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", row)

    def _remember(self, answer: Document) -> None:
        row = (self.bank.id, answer["key"], json.dumps(answer))
        self.books.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", row)

    def _decide(self, call: Document) -> Document:
        card = cards.behaviour(call["token"])
        if card.decline_code and card.declines == call["type"]:
            return _declined(card.decline_code) | cards.describe(call["token"])
        if call["type"] == "authorize":
            return self._authorize(call) | cards.describe(call["token"])
        if call["type"] == "cancel":
            return self._cancel(call)
        hold = self.books.execute(
            "SELECT * FROM holds WHERE (reference, bank, merchant_id, currency) = (?, ?, ?, ?)",
            (call["hold_ref"], self.bank.id, call["merchant_id"], call["currency"]),
        ).fetchone()
        if hold is None:
            return _declined("no_such_hold")
        act = {"increment": self._increment, "capture": self._capture, "refund": self._refund}
        return act[call["type"]](call, hold, call["amount"])

    def _authorize(self, call: Document) -> Document:
        amount = call["amount"]
        if cards.behaviour(call["token"]).has_half:
            amount = amount // 2 if call["allow_partial"] else 0
        if amount < 1:
            return _declined("insufficient_funds")
        hold = {"reference": new_reference("H"), **call, "bank": self.bank.id, "amount": amount}
        self.books.execute(
            "INSERT INTO holds (reference, bank, key, token, merchant_id, currency, amount)"
            " VALUES (:reference, :bank, :key, :token, :merchant_id, :currency, :amount)",
            hold,
        )
        receipt = {
            "approval_code": f"{secrets.randbelow(10**6):06}",
            "retrieval_reference": f"{secrets.randbelow(10**12):012}",
        }
        return _approved(hold["reference"], amount) | receipt

    def _increment(self, call: Document, hold: sqlite3.Row, amount: int) -> Document:
        if hold["state"] != "open" or amount <= hold["amount"]:
            return _declined("invalid_increment")
        self._change(hold, "amount = ?", amount)
        self._note(call, hold, amount - hold["amount"], None)
        return _approved(hold["reference"], amount)

    def _capture(self, call: Document, hold: sqlite3.Row, amount: int) -> Document:
        if hold["state"] == "captured":
            earlier = {"reference": hold["reference"], "amount": hold["captured"]}
            return _declined("already_captured") | earlier
        if hold["state"] != "open":
            return _declined("hold_released")
        if amount * 100 > hold["amount"] * (100 + self.bank.overcapture_percent):
            return _declined("over_tolerance")
        self._change(hold, "state = 'captured', captured = ?", amount)
        return _approved(hold["reference"], amount)

    def _refund(self, call: Document, hold: sqlite3.Row, amount: int) -> Document:
        if hold["refunded"] + amount > hold["captured"]:
            return _declined("over_captured_amount")
        refund = (call.get("reference") or new_reference("R"), hold["reference"], amount)
        self.books.execute("INSERT INTO refunds VALUES (?, ?, ?)", refund)
        self._change(hold, "refunded = refunded + ?", amount)
        self._note(call, hold, 0, refund[0])
        return _approved(refund[0], amount)

    def _cancel(self, call: Document) -> Document:
        query = "SELECT * FROM holds WHERE bank = ? AND key = ?"
        hold = self.books.execute(query, (self.bank.id, call["hold_key"])).fetchone()
        if hold is None:
            if self.bank.bars_cancelled_keys:
                self._remember({"key": call["hold_key"], **_declined("cancelled")})
            return _approved(new_reference("C"), 0)
        if hold["state"] == "captured":
            return _declined("already_captured")
        self._change(hold, "state = ?", "cancelled")
        return _approved(hold["reference"], hold["amount"])

    def _change(self, hold: sqlite3.Row, assignments: str, value: Any) -> None:
        query = f"UPDATE holds SET {assignments} WHERE reference = ?"
        self.books.execute(query, (value, hold["reference"]))


def _approved(reference: str, amount: int) -> Document:
    return {"result": "approved", "reference": reference, "amount": amount}


def _declined(code: str) -> Document:
    return {"result": "declined", "code": code}
