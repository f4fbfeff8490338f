"""Plays the script: the day, recovery, the night, the paydays, and then the verdict."""

import sqlite3
import time
from collections import Counter
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Semaphore
from typing import Any

import urllib3
from django.utils import timezone

import progress
from acquirers.models import Acquirer
from funding.models import PayoutFile, Terms
from ledger.models import Account, UnfundedJournal
from merchants.models import Merchant
from payments.models import Payment
from sandbox.accounts import READERS
from sandbox.bank.books import open_books
from sandbox.client import Controls
from sandbox.demo import history, statements
from sandbox.demo.seed import STORES
from sandbox.demo.seed import seed as seed_stores
from sandbox.drill import nights, payouts
from sandbox.drill.actors import lanes
from sandbox.drill.actors.office import Office
from sandbox.drill.actors.staff import Staff
from sandbox.drill.actors.terminal import Terminal
from sandbox.drill.actors.troubled_sales import Aftermath
from sandbox.drill.faults import disruptions
from sandbox.drill.faults.kills import LONGEST_DELAY_SECONDS, PATIENCE_SECONDS, Havoc
from sandbox.drill.faults.restores import Restores
from sandbox.drill.paydays import Paydays
from sandbox.drill.script import sales
from sandbox.drill.script.troubles import Trouble, TroubledSale
from sandbox.drill.verdict import balances
from sandbox.drill.verdict.comparison import Verdict
from sandbox.drill.verdict.counter_records import Told
from sandbox.world import World

TOKEN_STORES = [store for store in STORES if not store.has_reader]
TERMINALS = 24
LONGEST_QUEUE = 40
"""At all the readers together. Beyond it the taps wait, so that faults strike both kinds."""
HOLD_LIFE = timedelta(seconds=25)
PAST_DAYS = 7
RESERVE_DAYS = 2
CAPTURES_ON_EXPIRY = "store_tokyo_1"
# The banks' traits vary with the seed, so that every rule of a call is drilled.
TRAITS: tuple[dict[str, dict[str, bool]], ...] = (
    {"harbor": {"reverses": True, "bars_cancelled_keys": False}},
    {"summit": {"bars_cancelled_keys": False}},
    {"harbor": {"remembers_declines": False}},
    {"harbor": {"bars_cancelled_keys": False}},
)
# The latest that `tok_late_hold` or a bad network can make a request.
LATEST_REQUEST = timedelta(seconds=5 + LONGEST_DELAY_SECONDS + 1)
TRACES = (
    *("requests_cut_off", "sales_in_a_stall", "files_without_room", "crashes_without_room"),
    *("clock_jumps", "future_journals", "collected_early", "contradictions", "late_postings"),
    *("short_postings", "chargebacks", "double_credits", "payouts_returned", "payouts_held"),
    *("staff_races", "staff_refused", "decisions_reversed", "restores", "calls_rebuilt"),
)


def play(world: World, *, seed: int, taps: int) -> dict[str, Any]:
    return play_script(write_script(seed=seed, taps=taps), Havoc(world, seed))


def write_script(*, seed: int, taps: int) -> sales.Script:
    return sales.write(seed=seed, taps=taps, stores=len(TOKEN_STORES), lanes=lanes.COUNT)


def play_script(plan: sales.Script, havoc: Havoc) -> dict[str, Any]:
    """Gives the report."""
    started_at, world = time.monotonic(), havoc.world
    keys = havoc.keys = _set_up(havoc)
    with closing(open_books(world.banks_folder)) as books, Office(Staff(havoc)) as office:
        day = Day(havoc, office, books, keys)
        for server in havoc.servers:
            server.start()
        havoc.set_network(is_bad=True)
        day.trade(plan)
        havoc.set_network(is_bad=False)
        with progress.step("Letting recovery and the night finish"):
            day.settle()
            day.fail_after_the_payouts()
        if plan.lost_taps:
            day.restore_twice(plan.lost_taps)

        verdict = Verdict(world)
        day.judge_cards(verdict)
        havoc.counts["future_journals"] = disruptions.count_journals_from_the_future()
        havoc.set_network(is_bad=True)
        paydays = Paydays(havoc, office.staff)
        paydays.play([] if havoc.standstills else plan.paydays)
        havoc.counts["collected_early"] = havoc.collect_early(False)
    verdict.judge_stores(gifts=paydays.goodwill + day.losses_spared())
    history.import_operators_statements(world.sandbox_url, now=timezone.now())
    verdict.judge_payouts(despite_a_brake=paydays.paid_despite_a_brake)
    verdict.judge_the_rest(lapses=havoc.standstills + havoc.lapses)

    return {
        "ok": not any(verdict.counts.values()),
        "seed": havoc.seed,
        "taps": len(plan.taps),
        "checkouts": len(plan.checkouts),
        "seconds": round(time.monotonic() - started_at),
        "kills": havoc.kills,
        "kills_while_paying": havoc.kills_while_paying,
        "taps_undone": day.readers.count_taps_undone(),
        "late_failures": sum(len(each.late_failures) for each in day.readers.told().values()),
        **{name: havoc.counts[name] for name in TRACES},
        **verdict.counts,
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
    Terms.objects.update(reserve_days=RESERVE_DAYS)
    Acquirer.objects.update(longest_delay=LATEST_REQUEST)
    # No card makes a request late on its way to a reader, so only the network can.
    Acquirer.objects.filter(pk__in=READERS).update(
        longest_delay=timedelta(seconds=LONGEST_DELAY_SECONDS + 1)
    )
    summit = Acquirer.objects.get(pk="summit")
    summit.options["merchant_ids"] = balances.ISO_MERCHANT_IDS
    summit.save()
    for bank, traits in TRAITS[havoc.seed % len(TRAITS)].items():
        Acquirer.objects.filter(pk=bank).update(**traits)
        urllib3.request("POST", f"{havoc.world.sandbox_url}/acquirers/{bank}", json=traits)
    # Past days leave payout files, each of which is let go just before some fault.
    now = timezone.now()
    history.play(
        havoc.world,
        days=PAST_DAYS,
        nights=PAST_DAYS,
        sales_a_day=1,
        troubles={},
        pays_out=False,
        now=now,
    )
    PayoutFile.objects.update(due_at=None)
    return keys


class Day:
    def __init__(
        self, havoc: Havoc, office: Office, books: sqlite3.Connection, keys: dict[str, str]
    ) -> None:
        """`books` are the banks', for the office's thread alone."""
        self.havoc, self.office, self.books = havoc, office, books
        self.clients = [havoc.client(keys[store.id]) for store in TOKEN_STORES]
        self.readers, store = lanes.Lanes(havoc, keys), TOKEN_STORES[0]
        self.hardships = disruptions.Hardships(havoc, office, store=store, key=keys[store.id])
        self.terminals, self.idle_terminals = ThreadPoolExecutor(TERMINALS), Semaphore(TERMINALS)
        self.taps: dict[str, Future[Told]] = {}
        self.aftermaths: list[Aftermath] = []

    def trade(self, plan: sales.Script) -> None:
        havoc, readers = self.havoc, self.readers
        for tap in plan.forgotten_holds:
            self._tap(tap)
        havoc.wait(self._are_taps_done, seconds=PATIENCE_SECONDS)
        for number, tap in enumerate(progress.track(plan.taps, "Playing the taps")):
            for fault in (kind for before, kind in plan.faults if before == number):
                if fault == "night":
                    nights.strike(havoc, "worker-night")
                else:
                    havoc.cause(fault)
            for hardship in (kind for before, kind in plan.hardships if before == number):
                self.hardships.cause(hardship)
            for checkout in (each for before, each in plan.checkouts if before == number):
                havoc.wait(self._has_room_to_queue, seconds=PATIENCE_SECONDS)
                readers.join_the_queue(checkout)
            for sale in (each for before, each in plan.troubled_sales if before == number):
                self._begin_trouble(sale)
            self._tap(tap)
        havoc.wait(self._are_taps_done, seconds=10 * PATIENCE_SECONDS)
        for fault in plan.night_faults:
            nights.strike(havoc, fault)
        havoc.wait(readers.is_done, seconds=10 * PATIENCE_SECONDS)

    def settle(self) -> None:
        havoc, world = self.havoc, self.havoc.world
        last_request_at = time.monotonic() + LATEST_REQUEST.total_seconds()
        recovering = Payment.objects.filter(recover_at__isnull=False)

        def work_left() -> tuple[Hashable, ...]:
            errands = self.office.waiting_for().items()
            return (
                time.monotonic() < last_request_at,
                recovering.count(),
                tuple(each for each in errands if not isinstance(each[0], sales.Hardship)),
                *payouts.unheard_of(world),
                *nights.work_left(havoc),
                UnfundedJournal.objects.count(),
            )

        havoc.wait(lambda: not nights.let_payouts_go(100), seconds=PATIENCE_SECONDS)
        havoc.wait_for_none(work_left)

    def restore_twice(self, taps: list[sales.Tap]) -> None:
        restores, first = Restores(self.havoc, tap=self._tap), len(taps) * 2 // 3
        self.havoc.set_network(is_bad=True)
        restores.in_trade(taps[:first])
        restores.in_the_night(taps[first:], are_done=self._are_taps_done)
        self.havoc.set_network(is_bad=False)
        with progress.step("Letting recovery and the night finish again"):
            self.settle()

    def fail_after_the_payouts(self) -> None:
        havoc, world = self.havoc, self.havoc.world
        self.readers.fail_after_the_payout()
        nights.ask(havoc)
        havoc.wait_for_none(lambda: payouts.unheard_of(world))
        statements.import_payouts(Controls(world.sandbox_url), now=timezone.now())

    def judge_cards(self, verdict: Verdict) -> None:
        taps = {token: future.result() for token, future in self.taps.items()}
        checkouts, waiting_for = self.readers.told(), self.office.waiting_for()
        verdict.judge_cards(taps=taps | self.havoc.told, checkouts=checkouts)
        verdict.judge_trade(taps=taps, checkouts=checkouts)
        for each in self.aftermaths:
            verdict.judge_troubled_sale(each, waiting_for=waiting_for.get(each.sale.token))
        all_told = (*taps.values(), *checkouts.values(), *(each.told for each in self.aftermaths))
        self.havoc.counts["requests_cut_off"] = sum(told.requests_cut_off for told in all_told)

    def losses_spared(self) -> Counter[str]:
        """By store, the write-offs that staff have put on the operator and that should stand."""
        spared = Counter[str]()
        for each in self.aftermaths:
            if (each.sale.trouble, each.bearer) == (
                Trouble.REJECTED_FOR_GOOD,
                Account.SETTLEMENT_LOSS,
            ):
                spared[each.store.id] += each.told.captured
        return spared

    def _are_taps_done(self) -> bool:
        return all(map(Future.done, self.taps.values()))

    def _has_room_to_queue(self) -> bool:
        return self.readers.count_waiting() < LONGEST_QUEUE

    def _tap(self, tap: sales.Tap) -> None:
        self.havoc.wait(lambda: self.idle_terminals.acquire(timeout=0.2), seconds=PATIENCE_SECONDS)
        store = TOKEN_STORES[tap.store]
        terminal = Terminal(
            self.clients[tap.store],
            tap,
            currency=store.currency,
            captures_on_expiry=store.id == CAPTURES_ON_EXPIRY,
        )
        self.taps[tap.token] = self.terminals.submit(terminal.play)
        self.taps[tap.token].add_done_callback(lambda _: self.idle_terminals.release())

    def _begin_trouble(self, sale: TroubledSale) -> None:
        aftermath = Aftermath(
            sale,
            store=TOKEN_STORES[sale.store],
            client=self.clients[sale.store],
            counters=self.terminals,
            staff=self.office.staff,
            books=self.books,
        )
        self.aftermaths.append(aftermath)
        self.office.take_on(sale.token, aftermath.play())
