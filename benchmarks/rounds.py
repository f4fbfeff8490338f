"""Measures the floor and Till in turn, on one server, and audits the books."""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import urllib3

import progress
from benchmarks import audit, checkouts, journals, night, taps
from benchmarks.load import Load
from benchmarks.seed import seed_sales, seed_stores
from merchants.access.keys import issue_key
from sandbox.world import World
from stack.console import tell
from stack.programs import program
from worklist.models import WorkException

AGAINST_THE_FLOOR = ("taps_per_second", "night_payments_per_second")
# Of these the worst round is reported, and of the rest the median.
CEILINGS = ("slow_bank_connections", "connections_while_waiting", "most_ms_to_hear_an_outcome")


def measure(
    world: World, *, payments: int, registers: int, rounds: int, seconds: int
) -> dict[str, Any]:
    samples: dict[str, list[float]] = defaultdict(list)

    def note(**figures: float) -> None:
        for name, figure in figures.items():
            samples[name].append(figure)
            progress.note(f"{name}: {figure:.1f}")

    stores = seed_stores(world)
    load = Load(world.server.port, [issue_key(store) for store in stores])
    urllib3.request("POST", f"{world.sandbox_url}/pace", json={"is_hurried": True})
    world.server.start()
    taps.taps_per_second(load, 3)  # For every process to finish loading.
    bytes_before, taps_before = taps.bytes_stored(), load.taps
    for _ in range(rounds):
        taps.come_to_rest()
        note(**{f"floor_{name}": figure for name, figure in _floor(world, payments).items()})
        note(taps_per_second=(rate := taps.taps_per_second(load, seconds)))
        note(p99_ms=taps.quiet_p99_ms(load, seconds, rate=rate / 3))
        calls, connections = taps.with_a_slow_bank(world, load, seconds)
        note(slow_bank_calls_per_second=calls, slow_bank_connections=connections)
    taps.come_to_rest()
    note(bytes_per_tap=(taps.bytes_stored() - bytes_before) / (load.taps - taps_before))
    rate = median(samples["taps_per_second"]) / 3
    counter = checkouts.Counter(world, checkouts.seed_registers(world, stores, registers), load)
    for _ in range(rounds):
        note(**counter.measure(seconds, rate=rate))
    for _ in range(rounds):
        note(webhook_deliveries_per_second=taps.deliveries_per_second())
    for _ in range(rounds):
        seed_sales(world, payments)
        note(taps_per_second_when_full=taps.taps_per_second(load, seconds))
        taps.come_to_rest()
        note(night_payments_per_second=night.payments_per_second(world))
        taps.come_to_rest()
    seed_sales(world, payments)
    note(p99_ms_during_the_night=night.p99_ms_meanwhile(world, load, rate=rate))
    note(night_worker_peak_mb=night.peak_mb(world))

    progress.note("Auditing...")
    taps.come_to_rest()
    figures, faults = audit.measure()
    note(**figures)
    for _ in range(rounds):
        note(**journals.per_second())
    faults += WorkException.objects.values_list("detail", flat=True)
    for fault in faults[:10]:
        tell(fault)
    report: dict[str, Any] = {name: round(median(each), 1) for name, each in samples.items()}
    report |= {name: round(max(samples[name]), 1) for name in CEILINGS}
    floor = {name: report.pop(f"floor_{name}") for name in AGAINST_THE_FLOOR}
    ratio = {name: round(report[name] / floor[name], 3) for name in AGAINST_THE_FLOOR}
    errors = load.errors + len(faults)
    sizes = {"payments": payments, "registers": registers}
    return {**report, "floor": floor, "ratio": ratio, **sizes, "errors": errors}


def _floor(world: World, payments: int) -> dict[str, float]:
    script, url = Path(__file__).parent / "floor" / "measure", os.environ["DATABASE_URL"]
    path = f"{program('pgbench').parent}:{os.environ['PATH']}"
    output = subprocess.check_output(
        ["bash", script, url, str(payments)], env=os.environ | {"PATH": path}
    )
    return json.loads(output)  # type: ignore[no-any-return]
