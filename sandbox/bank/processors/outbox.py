"""A processor's webhooks. Each is written with the change that it tells of, and posted later."""

import asyncio
import json
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

import aiohttp

from sandbox.bank.network import Network
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.records import Document

TIMEOUT = aiohttp.ClientTimeout(total=5)
# Webhooks go one at a time, in order, until they are this late. Then several go together.
BACKLOG_SECONDS = 2
MOST_AT_ONCE = 8


class Outbox(ABC):
    def __init__(self, account: Account, network: Network) -> None:
        self.account, self.network = account, network
        self.books, self.processor = account.books, account.records.processor
        self.has_news = asyncio.Event()

    @abstractmethod
    def headers(self, body: str) -> dict[str, str]:
        """What proves to the receiver that this delivery is the processor's."""

    def send(self, document: Document, *, retries: Sequence[float]) -> None:
        """Requires a transaction. `retries` are the seconds to wait after each failed delivery."""
        for delay in self.network.webhook_delays():
            self.books.execute(
                "INSERT INTO webhooks (processor, due_at, retries, body) VALUES (?, ?, ?, ?)",
                (self.processor, time.time() + delay, json.dumps(retries), json.dumps(document)),
            )
        self.has_news.set()

    def collect(self) -> list[Document]:
        """Hand over all that wait, in the order in which they are due, instead of posting them."""
        with self.books:
            query = "DELETE FROM webhooks WHERE processor = ? RETURNING due_at, id, body"
            rows = sorted(map(tuple, self.books.execute(query, [self.processor])))
        return [{"headers": self.headers(body), "body": body} for _, _, body in rows]

    async def deliver_for_ever(self) -> None:
        query = "SELECT * FROM webhooks WHERE processor = ? ORDER BY due_at, id LIMIT 1"
        while True:
            self.has_news.clear()
            row = self.books.execute(query, [self.processor]).fetchone()
            wait = row["due_at"] - time.time() if row and self.account.settings.events_url else None
            if wait is not None and wait <= 0:
                await asyncio.gather(*map(self._deliver, self._backlog() or [row]))
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self.has_news.wait()

    def _backlog(self) -> list[sqlite3.Row]:
        return self.books.execute(
            "SELECT * FROM webhooks WHERE processor = ? AND due_at < ? ORDER BY due_at, id LIMIT ?",
            [self.processor, time.time() - BACKLOG_SECONDS, MOST_AT_ONCE],
        ).fetchall()

    async def _deliver(self, row: sqlite3.Row) -> None:
        self._note(row, is_acknowledged=await self._post(row["body"]))

    async def _post(self, body: str) -> bool:
        if self.network.loses_webhook():
            return False
        try:
            async with aiohttp.request(
                "POST",
                self.account.settings.events_url,
                data=body,
                headers={"Content-Type": "application/json", **self.headers(body)},
                allow_redirects=False,
                timeout=TIMEOUT,
            ) as response:
                return 200 <= response.status < 300
        except (aiohttp.ClientError, TimeoutError):
            return False

    def _note(self, row: sqlite3.Row, *, is_acknowledged: bool) -> None:
        retries = json.loads(row["retries"])
        with self.books:
            if is_acknowledged or not retries:
                self.books.execute("DELETE FROM webhooks WHERE id = ?", [row["id"]])
            else:
                self.books.execute(
                    "UPDATE webhooks SET due_at = ?, retries = ? WHERE id = ?",
                    (time.time() + retries[0], json.dumps(retries[1:]), row["id"]),
                )
