"""The day's measurements."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import urllib3
from django.db import transaction
from django.utils import timezone

from benchmarks.load import Load, Receiver
from core.db.sql import execute
from core.ids import new_id
from funding import rounds
from ledger import totals
from payments.documents import payment_document
from payments.models import Payment
from sandbox.client import wait_for
from sandbox.world import World
from stack.ports import LOOPBACK, free_port
from webhooks import endpoints
from webhooks.models import Event, EventType
from webhooks.outbox import EventDraft, publish_in_bulk

BUSY_REGISTERS, WAITING_REGISTERS = 16, 200
DELIVERIES = 5000
TILLS_CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND usename <> current_user
"""


def come_to_rest() -> None:
    """So that no measurement pays for the one before it."""
    behind = (Event.objects.filter(position=None), Payment.objects.filter(needs_review=True))
    rounds.work_out(now=timezone.now())
    totals.roll_up()
    wait_for(lambda: not any(each.exists() for each in behind), "the workers to catch up")
    execute("CHECKPOINT")


def tills_connections() -> int:
    return int(execute(TILLS_CONNECTIONS)[0][0])


def taps_per_second(load: Load, seconds: int) -> float:
    come_to_rest()
    return asyncio.run(load.flat_out(registers=BUSY_REGISTERS, seconds=seconds)) / 2


def quiet_p99_ms(load: Load, seconds: int, *, rate: float) -> float:
    come_to_rest()
    ends_at = time.monotonic() + seconds
    return asyncio.run(
        load.on_schedule(taps_per_second=rate, until=lambda: time.monotonic() > ends_at)
    )


def with_a_slow_bank(world: World, load: Load, seconds: int) -> tuple[float, int]:
    """Calls a second, and the most database connections that all of Till's processes had."""
    health, most = f"{world.sandbox_url}/acquirers/harbor", 0
    urllib3.request("POST", health, json={"latency_ms": 1000})
    with ThreadPoolExecutor(1) as pool:
        calls = load.flat_out(registers=WAITING_REGISTERS, seconds=seconds, warm_up=3)
        rate = pool.submit(asyncio.run, calls)
        while not rate.done():
            most = max(most, tills_connections())
            time.sleep(0.2)
    urllib3.request("POST", health, json={})
    return rate.result(), most


def deliveries_per_second() -> float:
    """A backlog of one store's events, to one endpoint, from the first arrival to the last."""
    come_to_rest()
    payment, port, receiver = Payment.objects.latest("pk"), free_port(), Receiver()
    store, now, data = payment.merchant_id, timezone.now(), payment_document(payment)
    endpoint = endpoints.add_endpoint(merchant_id=store, url=f"http://{LOOPBACK}:{port}/", now=now)
    same: dict[str, Any] = {
        "type": EventType.CAPTURED,
        "merchant_id": store,
        "subject_id": new_id("bench"),
    }

    def publish() -> None:
        with transaction.atomic():
            publish_in_bulk(
                (EventDraft(**same, sequence=n, data=data) for n in range(DELIVERIES)), now=now
            )

    async def listen() -> None:
        async with await asyncio.start_server(receiver.serve, LOOPBACK, port), asyncio.timeout(300):
            await asyncio.to_thread(publish)
            while len(receiver.heard_at) < DELIVERIES:
                await asyncio.sleep(0.1)

    asyncio.run(listen())
    endpoints.remove_endpoint(merchant_ids=[store], endpoint_id=endpoint.id, now=timezone.now())
    return DELIVERIES / (receiver.heard_at[-1] - receiver.heard_at[0])


def bytes_stored() -> int:
    return int(execute("SELECT pg_database_size(current_database())")[0][0])
