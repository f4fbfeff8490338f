"""Times a night, from the claim to the last settled line."""

import asyncio
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import psutil
from django.conf import settings
from django.utils import timezone

from benchmarks.load import Load
from sandbox.client import Client
from sandbox.world import World
from settlement.batches import planner
from settlement.models import Filing, Part
from stack.console import StartupError

PATIENCE_SECONDS = 1800


def payments_per_second(world: World) -> float:
    """The bank works beside Till on the same cores, so its share of them is taken off the time."""
    bank = psutil.Process(world.server.services.children["banks"].process.pid)
    bank_before, earlier = (
        sum(bank.cpu_times()[:2]),
        list(Part.objects.values_list("pk", flat=True)),
    )
    seconds = _settle(world)
    seconds -= (sum(bank.cpu_times()[:2]) - bank_before) / len(os.sched_getaffinity(0))
    return sum(part.sales_count for part in Part.objects.exclude(pk__in=earlier)) / seconds


def p99_ms_meanwhile(world: World, load: Load, *, rate: float) -> float:
    is_over = Event()
    with ThreadPoolExecutor(1) as pool:
        p99 = pool.submit(asyncio.run, load.on_schedule(taps_per_second=rate, until=is_over.is_set))
        try:
            _settle(world)
        finally:
            is_over.set()
    return p99.result()


def peak_mb(world: World) -> int:
    pid = world.server.processes.children["worker-night"].process.pid
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) // 1024


def _settle(world: World) -> float:
    started, internal = time.monotonic(), Client(world.server.url, settings.INTERNAL_TOKEN)
    run = {"business_date": "9999-01-01", "close_early": True}
    internal.post("/internal/settlement/run", expect=202, **run)
    planner.plan(now=timezone.now())  # Rather than wait for its next tick.
    while Filing.objects.exists() or Part.objects.filter(answered_at=None).exists():
        if time.monotonic() - started > PATIENCE_SECONDS:
            raise StartupError("The night did not end.")
        time.sleep(0.25)
    return time.monotonic() - started
