"""Registers, and a store's webhook receiver. They share the cores, so their HTTP is bare."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count, cycle
from typing import Any

from stack.ports import LOOPBACK

Line = tuple[asyncio.StreamReader, asyncio.StreamWriter]
# A store whose registers are all busy starts another, up to this many in all.
MOST_REGISTERS = 400


async def read_message(stream: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await stream.readuntil(b"\r\n\r\n")
    length = re.search(rb"(?i)content-length: *(\d+)", head)
    return head, await stream.readexactly(int(length[1]) if length else 0)


async def connect(port: int) -> Line:
    return await asyncio.open_connection(LOOPBACK, port)


async def exchange(
    line: Line, method: str, path: str, document: Any = None, *, key: str = ""
) -> tuple[int, bytes]:
    """Gives the answer's status and body."""
    body = "" if document is None else json.dumps(document)
    line[1].write(
        f"{method} {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    head, answer = await read_message(line[0])
    return int(head[9:12]), answer


class Load:
    def __init__(self, port: int, keys: list[str]) -> None:
        self.port, self.keys, self.numbers = port, cycle(keys), count()
        self.errors = 0
        self.taps = 0

    async def flat_out(self, *, registers: int, seconds: float, warm_up: float = 1) -> float:
        """Calls a second, when each reader taps again as soon as it can."""
        answered_at: list[float] = []
        began = time.monotonic() + warm_up

        async def work(delay: float) -> None:
            await asyncio.sleep(delay)
            line = await connect(self.port)
            while time.monotonic() < began + seconds:
                await self._tap(line, lambda: answered_at.append(time.monotonic()))
            line[1].close()

        await asyncio.gather(*(work(warm_up / 2 * each / registers) for each in range(registers)))
        return sum(began <= at < began + seconds for at in answered_at) / seconds

    async def on_schedule(self, *, taps_per_second: float, until: Callable[[], bool]) -> float:
        """The 99th percentile of a call, in ms. A hold counts from when it was due to be sent."""
        idle, waits = [await connect(self.port) for _ in range(8)], list[float]()
        room = asyncio.Semaphore(MOST_REGISTERS)

        async def tap(since: float) -> None:
            def answered() -> None:
                nonlocal since
                waits.append((now := time.monotonic()) - since)
                since = now

            async with room:
                line = idle.pop(0) if idle else await connect(self.port)
                await self._tap(line, answered)
                idle.append(line)

        due = time.monotonic()
        async with asyncio.TaskGroup() as taps:
            while not until():
                due += 1 / taps_per_second
                await asyncio.sleep(due - time.monotonic())
                taps.create_task(tap(due))
        for _, writer in idle:
            writer.close()
        return 1000 * sorted(waits)[len(waits) * 99 // 100]

    async def _tap(self, line: Line, answered: Callable[[], None]) -> None:
        key, card = next(self.keys), f"tok_visa__{next(self.numbers)}"
        order = {"amount": 475, "currency": "USD", "payment_method": card}
        held = await self.post(line, key, "/v1/holds", order, expect=201)
        answered()
        if held:
            path = f"/v1/holds/{json.loads(held)['hold_id']}/capture"
            if await self.post(line, key, path, {"tip": 100}, expect=200):
                self.taps += 1
            answered()

    async def post(
        self, line: Line, key: str, path: str, fields: dict[str, Any], *, expect: int
    ) -> bytes | None:
        body = {"idempotency_key": f"bench-{next(self.numbers)}", **fields}
        status, answer = await exchange(line, "POST", path, body, key=key)
        if status == expect:
            return answer
        self.errors += 1
        return None


class Receiver:
    def __init__(self) -> None:
        self.heard_at: list[float] = []

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(EOFError, OSError, asyncio.CancelledError):
            while await read_message(reader):
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
                self.heard_at.append(time.monotonic())
        writer.close()
