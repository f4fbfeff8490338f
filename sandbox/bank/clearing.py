"""A bank's night: it checks a file, gives a receipt, and only later a result."""

import asyncio
import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from sandbox.bank import cards, cases, layouts, second_thoughts
from sandbox.bank.acquirers import Bank
from sandbox.bank.books import new_reference, open_books
from sandbox.bank.layouts import Posting
from sandbox.bank.network import Network

RESULT_DELAY_SECONDS = 1.0
SHORT_BY = 100

SALE = "SELECT reference, token, captured FROM holds WHERE reference = ? AND +bank = ?"
REFUND = """
    SELECT hold, token, refunds.amount FROM refunds JOIN holds ON holds.reference = hold
    WHERE refunds.reference = ? AND +bank = ?
"""
KEEP_FILE = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)"
T = TypeVar("T")


class Refused(Exception):
    """The arguments are the cause and a sentence."""


class Clearing:
    """All of its work is on one thread of its own, so that the counter stays open."""

    def __init__(self, folder: Path, network: Network) -> None:
        self.books, self.network = open_books(folder), network
        self.thread = ThreadPoolExecutor(1)
        self.is_hurried = False

    async def take(self, bank: Bank, file_id: str, body: bytes, *, refuses_repeats: bool) -> Any:
        """Gives the receipt or the refusal, or None for an id that has been used."""

        def take() -> Any:
            if refuses_repeats and self._receipt(bank, file_id):
                return None
            try:
                with self.books:
                    return self._accept(bank, file_id, body)
            except Refused as error:
                refusal = dict(zip(("refused", "detail"), error.args, strict=True))
            except (ValueError, LookupError):
                refusal = {"refused": "unreadable", "detail": "The file cannot be read."}
            self._column(KEEP_FILE, bank.id, file_id, None, None, json.dumps(refusal))
            return refusal

        return await self.run(take)

    async def receipt(self, bank: Bank, file_id: str) -> Any:
        return await self.run(lambda: self._receipt(bank, file_id))

    async def ready(self, bank: Bank) -> list[str]:
        query = "SELECT name FROM results WHERE bank = ? AND ready_at <= ? ORDER BY ready_at"
        return await self.run(lambda: self._column(query, bank.id, time.time()))

    async def result(self, bank: Bank, name: str) -> bytes:
        query = "SELECT body FROM results WHERE bank = ? AND name = ? AND ready_at IS NOT NULL"
        return b"".join(await self.run(lambda: self._column(query, bank.id, name)))

    async def forget(self, bank: Bank, name: str) -> None:
        query = "UPDATE results SET ready_at = NULL WHERE bank = ? AND name = ?"
        await self.run(lambda: self._column(query, bank.id, name))

    async def offer_again(self, bank: Bank, file_id: str) -> None:
        query = "UPDATE results SET ready_at = coalesce(ready_at, 0) WHERE bank = ? AND name GLOB ?"
        await self.run(lambda: self._column(query, bank.id, f"{file_id}.*"))

    async def held(self, bank: Bank) -> list[str]:
        """The ids of the files that it has taken or refused."""
        return await self.run(lambda: self._column("SELECT id FROM files WHERE bank = ?", bank.id))

    async def copy(self, bank: Bank, file_id: str) -> bytes:
        query = "SELECT body FROM copies WHERE bank = ? AND id = ?"
        return b"".join(await self.run(lambda: self._column(query, bank.id, file_id)))

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.thread, work)

    def _delay(self) -> float:
        return 0 if self.is_hurried else RESULT_DELAY_SECONDS

    def _column(self, query: str, *parameters: object) -> list[Any]:
        with self.books:
            return [row[0] for row in self.books.execute(query, parameters)]

    def _receipt(self, bank: Bank, file_id: str) -> Any:
        found = self._column(
            "SELECT receipt FROM files WHERE bank = ? AND id = ?", bank.id, file_id
        )
        return json.loads(found[0]) if found else None

    def _accept(self, bank: Bank, file_id: str, body: bytes) -> Any:
        first, *rest = layouts.read(body)
        if first[1] != file_id or first[0] not in ("header", "manifest"):
            raise Refused("bad_header", "The first record does not name this file.")
        totals = None
        if first[0] == "manifest":
            self._check_manifest(bank, first)
        else:
            if self.network.has_bad_luck():
                raise Refused("out_of_balance", "The file was damaged on its way.")
            *lines, trailer = rest
            totals = _totals(lines)
            _compare(trailer[1:], totals, "trailer")
            postings, owed = [], Counter[str]()
            for line in lines:
                if posting := self._post(bank, first, line):
                    postings.append(posting)
                    sign = (posting[2] == "accepted") * (1 if line[0] == "sale" else -1)
                    owed[line[2]] += sign * posting[3]
            rows = [(store, first[4], first[2], amount) for store, amount in owed.items()]
            self.books.executemany("INSERT INTO owed VALUES (?, ?, ?, ?)", rows)
            self._answer(bank, file_id, postings, fixed_width=layouts.is_fixed_width(body))
        receipt = {"receipt": new_reference("F"), "sha256": hashlib.sha256(body).hexdigest()}
        row = (bank.id, file_id, first[2], totals and json.dumps(totals), json.dumps(receipt))
        self.books.execute(KEEP_FILE, row)
        self.books.execute(
            "INSERT OR REPLACE INTO copies VALUES (?, ?, ?)", (bank.id, file_id, body)
        )
        return receipt

    def _check_manifest(self, bank: Bank, manifest: list[str]) -> None:
        query = "SELECT totals FROM files WHERE bank = ? AND batch = ? AND totals IS NOT NULL"
        parts = [json.loads(row[0]) for row in self.books.execute(query, (bank.id, manifest[2]))]
        if int(manifest[5]) != len(parts):
            raise Refused("count_mismatch", f"The bank has {len(parts)} parts of this batch.")
        _compare(manifest[6:], [sum(column) for column in zip(*parts, strict=True)], "manifest")

    def _post(self, bank: Bank, header: list[str], line: list[str]) -> Posting | None:
        kind, source_id, _, reference, stated, *_ = line
        known = self.books.execute(
            SALE if kind == "sale" else REFUND, (reference, bank.id)
        ).fetchone()
        if known is None:
            return kind, source_id, "rejected", int(stated), "unknown_reference"
        hold, token, amount = known
        self.books.execute("INSERT INTO filed_lines VALUES (?, ?, ?)", (hold, kind, int(stated)))
        if amount != int(stated):
            return kind, source_id, "rejected", int(stated), "other_amount"
        settles = cards.behaviour(token).settles if kind == "sale" else "in_full"
        posted = {"rejected": 0, "missing": 0, "short": max(0, amount - SHORT_BY)}.get(
            settles, amount
        )
        if settles != "in_full":
            second_thoughts.keep(self.books, bank.id, token, header, line, posted=posted)
        match settles:
            case "rejected":
                return kind, source_id, "rejected", amount, "issuer_refused"
            case "missing":
                return None
            case "charged_back":
                cases.charge_back(self.books, bank.id, header, line, delay=5 * self._delay())
        return kind, source_id, "accepted", posted, ""

    def _answer(self, bank: Bank, file_id: str, postings: list[Posting], fixed_width: bool) -> None:
        """On a bad network the result comes in halves, the final one first and then again."""
        half = len(postings) // 2
        pieces = [(1, postings)]
        if self.network.fault_rate:
            pieces = [(2, postings[half:]), (1, postings[:half]), (2, postings[half:])]
        for order, (sequence, piece) in enumerate(pieces, start=1):
            is_final = sequence == pieces[-1][0]
            body = layouts.write_result(
                file_id, sequence, piece, is_final=is_final, fixed_width=fixed_width
            )
            name = f"{file_id}.{order}.{'txt' if fixed_width else 'csv'}"
            row = (bank.id, name, time.time() + self._delay() * order, body)
            self.books.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", row)


def _totals(lines: list[list[str]]) -> list[int]:
    amounts: dict[str, list[int]] = {"sale": [], "refund": []}
    for line in lines:
        amounts[line[0]].append(int(line[4]))
    return [figure for each in amounts.values() for figure in (len(each), sum(each))]


def _compare(figures: list[str], totals: list[int], where: str) -> None:
    stated = [int(figure) for figure in figures]
    if stated[0::2] != totals[0::2]:
        raise Refused("count_mismatch", f"The {where}'s counts disagree with the lines.")
    if stated[1::2] != totals[1::2]:
        raise Refused("out_of_balance", f"The {where}'s totals disagree with the lines.")
