"""Plays the script: the day, recovery, the night, and then the verdict."""

import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from threading import Semaphore
from typing import Any

import urllib3
from django.conf import settings
from django.utils import timezone
from urllib3.exceptions import HTTPError

from acquirers.models import Acquirer
from funding.models import PayoutFile
from merchants.models import Merchant
from payments.filing import unfiled_refunds, unfiled_sales
from payments.models import Payment, Refund, RefundState
from sandbox.client import Client
from sandbox.demo import history
from sandbox.demo.seed import STORES as ALL_STORES
from sandbox.demo.seed import seed as seed_stores
from sandbox.drill import script, verdict
from sandbox.drill.havoc import LONGEST_DELAY_SECONDS, Havoc
from sandbox.drill.reader import Reader, Told
from sandbox.world import World
from settlement import interventions
from settlement.models import Batch, Manifest, Part, Run
from stack.console import progress
from worklist.exceptions import Decision

STORES = [each for each in ALL_STORES if not each.has_reader]
READERS = 24
HOLD_LIFE = timedelta(seconds=25)
CAPTURES_ON_EXPIRY = "store_tokyo_1"
PATIENCE_SECONDS = 90
# The banks' traits vary with the seed, so that every rule of a call is drilled.
TRAITS: tuple[dict[str, dict[str, bool]], ...] = (
    {"harbor": {"reverses": True, "bars_cancelled_keys": False}},
    {"summit": {"bars_cancelled_keys": False}},
    {"harbor": {"remembers_declines": False}},
    {"harbor": {"bars_cancelled_keys": False}},
)
# The latest that `tok_late_hold` or a bad network can make a request.
LATEST_REQUEST = timedelta(seconds=5 + LONGEST_DELAY_SECONDS + 1)


def play(world: World, *, seed: int, taps: int) -> dict[str, Any]:
    keys = _set_up(world, seed)
    # Past days leave payout files, each of which is let go just before some fault.
    history.play(world, days=9, sales_a_day=1, troubles={}, pays_out=False, now=timezone.now())
    PayoutFile.objects.update(due_at=None)
    world.server.start()
    havoc = Havoc(world, seed)
    havoc.set_network(is_bad=True)

    progress(f"Playing {taps} taps...")
    told = _trade(havoc, script.write(seed=seed, taps=taps, stores=len(STORES)), keys)
    for fault in script.NIGHT_FAULTS:
        _during_a_night(havoc, fault)

    progress("Letting recovery and the night finish...")
    havoc.set_network(is_bad=False)
    havoc.wait(lambda: False, seconds=LATEST_REQUEST.total_seconds())
    havoc.wait(lambda: not _let_payouts_go(100), seconds=PATIENCE_SECONDS)
    waiting = Payment.objects.filter(recover_at__isnull=False)
    havoc.wait(lambda: not waiting.exists(), seconds=PATIENCE_SECONDS)
    _ask_for_a_night(havoc)
    havoc.wait(lambda: _is_all_settled(havoc), seconds=PATIENCE_SECONDS)

    faults = verdict.count_faults(told, sandbox_url=world.sandbox_url)
    return {
        "ok": not any(faults.values()),
        "seed": seed,
        "taps": taps,
        "kills": havoc.kills,
        **faults,
    }


def _set_up(world: World, seed: int) -> list[str]:
    logins = seed_stores(world)["merchants"]
    plenty = 10**9
    Merchant.objects.update(
        hold_life=HOLD_LIFE, max_refunds=plenty, max_refunded=plenty, max_offline_total=plenty
    )
    Merchant.objects.filter(pk=CAPTURES_ON_EXPIRY).update(on_expiry=Merchant.OnExpiry.CAPTURE)
    Acquirer.objects.update(longest_delay=LATEST_REQUEST)
    for bank, traits in TRAITS[seed % len(TRAITS)].items():
        Acquirer.objects.filter(pk=bank).update(**traits)
        urllib3.request("POST", f"{world.sandbox_url}/acquirers/{bank}", json=traits)
    return [logins[store.id]["terminal_key"] for store in STORES]


def _trade(havoc: Havoc, day: script.Script, keys: list[str]) -> dict[str, Told]:
    clients = [Client(havoc.server.url, key) for key in keys]
    idle_readers, playing = Semaphore(READERS), dict[str, Future[Told]]()
    pool = ThreadPoolExecutor(READERS)
    for number, tap in enumerate(day.taps):
        for fault in (kind for before, kind in day.faults if before == number):
            if fault == "night":
                _during_a_night(havoc, "worker-night")
            else:
                havoc.cause(fault)
        havoc.wait(lambda: idle_readers.acquire(timeout=0.2), seconds=PATIENCE_SECONDS)
        store = STORES[tap.store]
        reader = Reader(
            clients[tap.store],
            tap,
            currency=store.currency,
            captures_on_expiry=store.id == CAPTURES_ON_EXPIRY,
        )
        playing[tap.token] = pool.submit(reader.play)
        playing[tap.token].add_done_callback(lambda _: idle_readers.release())
    havoc.wait(lambda: all(each.done() for each in playing.values()), seconds=10 * PATIENCE_SECONDS)
    return {token: future.result() for token, future in playing.items()}


def _during_a_night(havoc: Havoc, fault: str) -> None:
    _ask_for_a_night(havoc)
    havoc.wait(lambda: _let_payouts_go(1) >= 0, seconds=PATIENCE_SECONDS)
    havoc.wait(Part.objects.filter(answered_at=None).exists, seconds=3)
    havoc.wait(lambda: False, seconds=havoc.random.random())
    havoc.cause(fault)


def _let_payouts_go(most: int) -> int:
    held = PayoutFile.objects.filter(state="writing", due_at=None).order_by("pk")[:most]
    return PayoutFile.objects.filter(pk__in=held.values("pk")).update(due_at=timezone.now())


def _ask_for_a_night(havoc: Havoc) -> None:
    internal = Client(havoc.server.url, settings.INTERNAL_TOKEN)
    body = {
        "idempotency_key": str(uuid.uuid4()),
        "business_date": "9999-01-01",
        "close_early": True,
    }

    def is_accepted() -> bool:
        with suppress(HTTPError):
            url = f"{internal.url}/internal/settlement/run"
            return internal.pool.request("POST", url, json=body).status == 202
        return False

    havoc.wait(is_accepted, seconds=PATIENCE_SECONDS)


def _is_all_settled(havoc: Havoc) -> bool:
    """Meanwhile, do as an operator would about each part that a bank has refused."""
    for part in Part.objects.filter(stopped_by__in=interventions.REFUSALS):
        interventions.withdraw(part, Decision(by="drill", reason="Refused.", now=timezone.now()))
    if not Run.objects.filter(done_at=None).exists() and (
        unfiled_sales().exists() or unfiled_refunds().exists()
    ):
        _ask_for_a_night(havoc)
    return not (
        Payment.objects.filter(captured_at__isnull=False, settled_at=None).exists()
        or Refund.objects.exclude(state__in=[RefundState.SETTLED, RefundState.FAILED]).exists()
        or Part.objects.filter(answered_at=None).exists()
        or Batch.objects.filter(needs_manifest=True).exists()
        or PayoutFile.objects.filter(received_at=None).exists()
        or Manifest.objects.filter(received_at=None).exists()
    )
