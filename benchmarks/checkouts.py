"""Registers that wait for their customers: what they cost a tap, and how soon each one hears."""

import asyncio
import json
import secrets
import time
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle

from django.db.models import F
from django.utils import timezone

from acquirers.models import Acquirer, Reader, Route
from benchmarks.load import Line, Load, connect, exchange
from benchmarks.taps import come_to_rest, tills_connections
from core.db.sql import release_connection
from merchants.access.keys import issue_key
from merchants.models import Merchant, Terminal
from payments.models import Payment, PaymentState
from sandbox.client import Controls
from sandbox.world import World
from stack.ports import LOOPBACK

RUNG_UP_AT_ONCE = 4
CUSTOMERS_PER_SECOND = 10
ACQUIRER = "adyen"


@dataclass(frozen=True)
class Register:
    terminal_id: str
    key: str


def seed_registers(world: World, stores: list[Merchant], count: int) -> list[Register]:
    """Each has a reader of its own at the sandbox's Adyen, which is every store's backup."""
    account = {name: secrets.token_hex(16) for name in ("api_key", "webhook_secret")}
    acquirer = Acquirer(
        id=ACQUIRER,
        name="Adyen",
        connector="adyen",
        url=f"{world.sandbox_url}/adyen",
        options={"merchant_account": "Benchmark"},
        secret=account["api_key"],
        webhook_secret=account["webhook_secret"],
        webhook_password=secrets.token_hex(16),
    )
    acquirer.full_clean()
    acquirer.save()
    Route.objects.update(backup=acquirer)
    registers = []
    for number, store in zip(range(count), cycle(stores), strict=False):
        terminal = Terminal.objects.create(merchant=store, name=f"Register {number}")
        reader = Reader.objects.create(
            terminal=terminal,
            merchant=store,
            acquirer=acquirer,
            reference=f"V400m-{number:09}",
            paired_by="benchmark",
            paired_at=timezone.now(),
        )
        # The sandbox gives each store one reader, so it is told that each terminal is a store.
        Controls(world.sandbox_url).set_up_reader(
            terminal.id,
            protocol="adyen",
            reader=reader.reference,
            currency=store.currency,
            merchant_account="Benchmark",
            webhook_password=acquirer.webhook_password,
            report_key=acquirer.secret,
            events_url=f"http://{LOOPBACK}:{world.server.port}/adyen/{ACQUIRER}/events",
            **account,
        )
        registers.append(Register(terminal.id, issue_key(terminal)))
    return registers


def _put_off_polls(seconds: int) -> None:
    """Recovery asks about each pending checkout, whether or not a register waits for it. Without
    those questions, what remains is the cost of the waiting itself."""
    pending = Payment.objects.filter(state=PaymentState.PENDING)
    for _ in range(2):  # A poll that was under way has meanwhile scheduled its next.
        soon = timezone.now() + timedelta(seconds=seconds + 2)
        later = F("recover_at") + timedelta(seconds=seconds + 4)
        pending.filter(recover_at__lt=soon).update(recover_at=later)
        time.sleep(0.5)
    release_connection()


class Counter:
    """One round, in which every register rings up a sale and waits until its customer has paid."""

    def __init__(self, world: World, registers: list[Register], load: Load) -> None:
        self.port, self.sandbox_port = world.server.port, int(world.sandbox_url.rpartition(":")[2])
        self.registers, self.load = registers, load

    def measure(self, seconds: int, *, rate: float) -> dict[str, float]:
        come_to_rest()
        return asyncio.run(self._measure(seconds, rate))

    async def _measure(self, seconds: int, rate: float) -> dict[str, float]:
        room = asyncio.Semaphore(RUNG_UP_AT_ONCE)
        waits = await asyncio.gather(*(self._ring_up(each, room) for each in self.registers))
        p99_ms_with_polls = await self._p99_ms(seconds, rate)
        await asyncio.to_thread(_put_off_polls, seconds)
        p99_ms = await self._p99_ms(seconds, rate)
        connections = await asyncio.to_thread(tills_connections)
        tapped_at = await self._pay_one_by_one()
        heard_at = await asyncio.gather(*waits)
        delays = sorted(heard - tapped for heard, tapped in zip(heard_at, tapped_at, strict=True))
        return {
            "p99_ms_while_waiting": p99_ms,
            "p99_ms_while_waiting_and_polling": p99_ms_with_polls,
            "connections_while_waiting": connections,
            "median_ms_to_hear_an_outcome": 1000 * delays[len(delays) // 2],
            "most_ms_to_hear_an_outcome": 1000 * delays[-1],
        }

    async def _p99_ms(self, seconds: int, rate: float) -> float:
        ends_at = time.monotonic() + seconds
        return await self.load.on_schedule(
            taps_per_second=rate, until=lambda: time.monotonic() > ends_at
        )

    async def _ring_up(self, register: Register, room: asyncio.Semaphore) -> asyncio.Task[float]:
        async with room:
            line, order = await connect(self.port), {"amount": 475, "currency": "USD"}
            pending = await self.load.post(line, register.key, "/v1/checkouts", order, expect=202)
        assert pending, "A checkout was refused."
        return asyncio.create_task(self._wait(line, register, json.loads(pending)["payment_id"]))

    async def _wait(self, line: Line, register: Register, payment_id: str) -> float:
        """Gives the time at which it heard."""
        path, state = f"/v1/payments/{payment_id}?wait=25", "pending"
        while state == "pending":
            _, answer = await exchange(line, "GET", path, key=register.key)
            state = json.loads(answer).get("state")
        self.load.errors += state != "authorized"
        line[1].close()
        return time.monotonic()

    async def _pay_one_by_one(self) -> list[float]:
        """Gives the time at which each customer tapped."""
        line, tapped_at = await connect(self.sandbox_port), []
        for register in self.registers:
            await asyncio.sleep(1 / CUSTOMERS_PER_SECOND)
            tapped_at.append(time.monotonic())
            card = {"token": f"tok_visa__{next(self.load.numbers)}"}
            status, _ = await exchange(line, "POST", f"/readers/{register.terminal_id}", card)
            self.load.errors += status != 200
        line[1].close()
        return tapped_at
