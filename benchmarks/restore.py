"""What the archive costs a tap, how far behind it runs, and how long a restore takes."""

import asyncio
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psutil

import progress
from benchmarks import taps
from benchmarks.load import Load
from benchmarks.seed import seed_sales, seed_stores
from core.db.sql import execute
from merchants.access.keys import issue_key
from payments.models import Payment
from sandbox.client import wait_for
from sandbox.world import World
from stack import database
from stack.archive import log, on_demand, startup, wal
from stack.archive.destination import KEY_FILE
from stack.archive.objects import Archive
from stack.home import Home
from stack.postgres import Postgres
from stack.supervisor import python

# The share of the payments that is made after the base backup, as on the tenth day of trade.
AFTER_THE_BASE = 0.1
LOOK_EVERY_SECONDS = 0.05
# A piece of the log stops short of the zeros with which its last record ends.
TRAILING_ZEROS = 64


def measure(world: World, *, payments: int, rounds: int, seconds: int) -> dict[str, Any]:
    postgres = world.server.postgres
    assert postgres
    load = Load(world.server.port, [issue_key(store) for store in seed_stores(world)])
    world.server.start()
    taps.taps_per_second(load, 3)  # For every process to finish loading.
    report = _cost(world, load, rounds=rounds, seconds=seconds)
    rate = report["taps_per_second"] / 3
    report |= _exposure(postgres, load, seconds=3 * seconds, rate=rate)

    world.server.processes.stop()
    progress.note("Seeding...")
    later = round(payments * AFTER_THE_BASE)
    seed_sales(world, payments - later)
    _wait_for_the_archive(postgres)
    report["database_mb"], started = taps.bytes_stored() / 1e6, time.monotonic()
    report["base_backup_mb"] = on_demand.back_up_now(postgres).size / 1e6
    report["base_backup_seconds"], base_end = time.monotonic() - started, _position()
    seed_sales(world, later)
    _wait_for_the_archive(postgres)
    report["replayed_log_mb"], expected = (_position() - base_end) / 1e6, Payment.objects.count()
    world.server.services.stop()
    report["restore_seconds"], restored = _restore_on_a_new_machine(world.server.home)
    figures = {name: round(figure, 2) for name, figure in report.items()}
    return figures | {"payments": restored, "errors": load.errors + abs(expected - restored)}


def _cost(world: World, load: Load, *, rounds: int, seconds: int) -> dict[str, float]:
    """With and without the archive in turn. Each figure is the median of its rounds."""
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(rounds):
        before, taps_before = _position(), load.taps
        samples["taps_per_second"].append(rate := taps.taps_per_second(load, seconds))
        samples["log_bytes_per_tap"].append((_position() - before) / (load.taps - taps_before))
        samples["lone_tap_ms"].append(_lone_tap_ms(load, seconds))
        with _without_the_archive(world):
            samples["unarchived_taps_per_second"].append(taps.taps_per_second(load, seconds))
            samples["unarchived_lone_tap_ms"].append(_lone_tap_ms(load, seconds))
        progress.note(f"taps_per_second: {rate:.1f}")
    return {name: median(each) for name, each in samples.items()}


def _lone_tap_ms(load: Load, seconds: int) -> float:
    """One register's hold and capture, with no other at work."""
    return 2000 / asyncio.run(load.flat_out(registers=1, seconds=seconds / 2))


@contextmanager
def _without_the_archive(world: World) -> Iterator[None]:
    """Commits do not wait for the spool, and the receiver and the archiver are frozen."""
    postgres, archiver = world.server.postgres, world.server.services.children[startup.NAME]
    assert postgres
    receiver = postgres.spooling.receiver.process
    assert receiver
    with ExitStack() as cleanup:
        cleanup.callback(_wait_for_the_archive, postgres)
        cleanup.callback(_set_synchronous_commit, "on")
        _set_synchronous_commit("local")
        for process in (psutil.Process(receiver.pid), psutil.Process(archiver.process.pid)):
            process.suspend()
            cleanup.callback(process.resume)
        yield


def _set_synchronous_commit(value: str) -> None:
    execute(f"ALTER SYSTEM SET synchronous_commit = '{value}'")
    execute("SELECT pg_reload_conf()")


def _exposure(postgres: Postgres, load: Load, *, seconds: int, rate: float) -> dict[str, float]:
    """The age of the oldest commit that the archive lacks: what the machine's loss would take."""
    archive, history_id = Archive.of(postgres.home), postgres.spooling.spool().history.id
    ends_at, unshipped, ages = time.monotonic() + seconds, list[tuple[int, float]](), []
    trade = load.on_schedule(taps_per_second=rate, until=lambda: time.monotonic() > ends_at)
    with ThreadPoolExecutor(1) as pool:
        trading, looked_at = pool.submit(asyncio.run, trade), time.monotonic()
        while not trading.done():
            # What is new may have been written just after the last look.
            since, looked_at = looked_at, time.monotonic()
            unshipped.append((_position(), since))
            shipped_to = log.end_of(archive.pieces(history_id)) + TRAILING_ZEROS
            unshipped = [each for each in unshipped if each[0] > shipped_to]
            ages.append(time.monotonic() - unshipped[0][1] if unshipped else 0)
            time.sleep(LOOK_EVERY_SECONDS)
        trading.result()
    return {"median_unshipped_seconds": median(ages), "most_unshipped_seconds": max(ages)}


def _restore_on_a_new_machine(home: Home) -> tuple[float, int]:
    """Gives the time that `till restore` takes, and the payments that it brings back."""
    own = {
        name: os.environ[name]
        for name in ("TILL_BACKUP_URL", "TILL_PROGRAMS")
        if name in os.environ
    }
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("TILL_", "DJANGO_", "DATABASE_URL", "BROKER_URL"))
    }
    with TemporaryDirectory(prefix="till-") as folder:
        own |= {"TILL_HOME": folder, "TILL_BACKUP_KEY": (home.path / KEY_FILE).read_text()}
        started = time.monotonic()
        subprocess.run(
            python("stack", "restore"), env=environment | own, stdout=subprocess.DEVNULL, check=True
        )
        seconds, postgres = time.monotonic() - started, Postgres(Home(Path(folder)))
        with postgres.running(), database.connected(postgres.url) as connection:
            [(count,)] = connection.execute("SELECT count(*) FROM payments_payment")
    return seconds, count


def _wait_for_the_archive(postgres: Postgres) -> None:
    archive, history_id = Archive.of(postgres.home), postgres.spooling.spool().history.id
    target = _position() - TRAILING_ZEROS
    wait_for(lambda: log.end_of(archive.pieces(history_id)) >= target, "the archiver to catch up")


def _position() -> int:
    return wal.parse(execute("SELECT pg_current_wal_flush_lsn()::text")[0][0])
