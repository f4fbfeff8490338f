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
from sandbox.client import Client, Controls
from sandbox.demo import history, statements
from sandbox.demo.processors import READERS
from sandbox.demo.seed import STORES
from sandbox.demo.seed import seed as seed_stores
from sandbox.drill import lanes, payouts, script, verdict
from sandbox.drill.havoc import LONGEST_DELAY_SECONDS, Havoc
from sandbox.drill.terminal import Terminal
from sandbox.drill.told import Told
from sandbox.world import World
from settlement import interventions
from settlement.models import Batch, Manifest, Part, Run
from stack.console import progress
from worklist.exceptions import Decision

TOKEN_STORES = [store for store in STORES if not store.has_reader]
TERMINALS = 24
LONGEST_QUEUE = 40
"""At all the readers together. Beyond it the taps wait, so that faults strike both kinds."""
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
    havoc = Havoc(world, seed)
    keys = _set_up(havoc)
    # Past days leave payout files, each of which is let go just before some fault.
    history.play(world, days=9, sales_a_day=1, troubles={}, pays_out=False, now=timezone.now())
    PayoutFile.objects.update(due_at=None)
    world.server.start()
    havoc.set_network(is_bad=True)

    day = script.write(seed=seed, taps=taps, stores=len(TOKEN_STORES), lanes=lanes.COUNT)
    progress(f"Playing {taps} taps and {len(day.checkouts)} checkouts...")
    readers = lanes.Lanes(havoc, keys)
    playing = _trade(havoc, day, keys, readers)
    for fault in script.NIGHT_FAULTS:
        _during_a_night(havoc, fault)
    havoc.wait(readers.is_done, seconds=10 * PATIENCE_SECONDS)

    progress("Letting recovery and the night finish...")
    havoc.set_network(is_bad=False)
    havoc.wait(lambda: False, seconds=LATEST_REQUEST.total_seconds())
    havoc.wait(lambda: not _let_payouts_go(100), seconds=PATIENCE_SECONDS)
    waiting = Payment.objects.filter(recover_at__isnull=False)
    havoc.wait(lambda: not waiting.exists(), seconds=PATIENCE_SECONDS)
    _ask_for_a_night(havoc)
    havoc.wait(lambda: _is_all_settled(havoc), seconds=PATIENCE_SECONDS)
    readers.fail_after_the_payout()
    _ask_for_a_night(havoc)
    havoc.wait(lambda: payouts.are_all_heard_of(world), seconds=PATIENCE_SECONDS)
    statements.import_payouts(Controls(world.sandbox_url), now=timezone.now())

    faults = verdict.count_faults(
        taps={token: future.result() for token, future in playing.items()},
        checkouts=readers.told(),
        sandbox_url=world.sandbox_url,
    )
    return {
        "ok": not any(faults.values()),
        "seed": seed,
        "taps": taps,
        "checkouts": len(day.checkouts),
        "kills": havoc.kills,
        "kills_while_paying": havoc.kills_while_paying,
        "taps_undone": readers.count_taps_undone(),
        "late_failures": sum(len(each.late_failures) for each in readers.told().values()),
        **faults,
    }


def _set_up(havoc: Havoc) -> dict[str, str]:
    """Gives each store's terminal key."""
    logins = seed_stores(havoc.world)["merchants"]
    keys = {store_id: each["terminal_key"] for store_id, each in logins.items()}
    keys |= lanes.open_second_stores(havoc.world)
    plenty = 10**9
    Merchant.objects.update(
        hold_life=HOLD_LIFE, max_refunds=plenty, max_refunded=plenty, max_offline_total=plenty
    )
    Merchant.objects.filter(pk=CAPTURES_ON_EXPIRY).update(on_expiry=Merchant.OnExpiry.CAPTURE)
    Acquirer.objects.update(longest_delay=LATEST_REQUEST)
    # No card makes a request late on its way to a reader, so only the network can.
    Acquirer.objects.filter(pk__in=READERS).update(
        longest_delay=timedelta(seconds=LONGEST_DELAY_SECONDS + 1)
    )
    for bank, traits in TRAITS[havoc.seed % len(TRAITS)].items():
        Acquirer.objects.filter(pk=bank).update(**traits)
        urllib3.request("POST", f"{havoc.world.sandbox_url}/acquirers/{bank}", json=traits)
    return keys


def _trade(
    havoc: Havoc, day: script.Script, keys: dict[str, str], readers: lanes.Lanes
) -> dict[str, Future[Told]]:
    """Returns once the taps are over. The last customers may still be queueing at the readers."""
    clients = [Client(havoc.server.url, keys[store.id]) for store in TOKEN_STORES]
    idle_terminals, playing = Semaphore(TERMINALS), dict[str, Future[Told]]()
    pool = ThreadPoolExecutor(TERMINALS)
    for number, tap in enumerate(day.taps):
        for fault in (kind for before, kind in day.faults if before == number):
            if fault == "night":
                _during_a_night(havoc, "worker-night")
            else:
                havoc.cause(fault)
        for checkout in (each for before, each in day.checkouts if before == number):
            havoc.wait(lambda: readers.count_waiting() < LONGEST_QUEUE, seconds=PATIENCE_SECONDS)
            readers.join_the_queue(checkout)
        havoc.wait(lambda: idle_terminals.acquire(timeout=0.2), seconds=PATIENCE_SECONDS)
        store = TOKEN_STORES[tap.store]
        terminal = Terminal(
            clients[tap.store],
            tap,
            currency=store.currency,
            captures_on_expiry=store.id == CAPTURES_ON_EXPIRY,
        )
        playing[tap.token] = pool.submit(terminal.play)
        playing[tap.token].add_done_callback(lambda _: idle_terminals.release())
    havoc.wait(lambda: all(each.done() for each in playing.values()), seconds=10 * PATIENCE_SECONDS)
    return playing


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
    return payouts.are_all_heard_of(havoc.world) and not (
        Payment.objects.filter(
            captured_at__isnull=False, settled_at=None, written_off_at=None
        ).exists()
        or Refund.objects.exclude(state__in=[RefundState.SETTLED, RefundState.FAILED]).exists()
        or Part.objects.filter(answered_at=None).exists()
        or Batch.objects.filter(needs_manifest=True).exists()
        or PayoutFile.objects.filter(received_at=None).exists()
        or Manifest.objects.filter(received_at=None).exists()
    )
