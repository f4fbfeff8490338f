"""Does to the cluster what the script says, and times how long taps take to resume."""

import json
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property

import urllib3
from django.db import connection
from urllib3.exceptions import HTTPError

import progress
from core.db import restores
from sandbox.client import Client
from sandbox.drill.actors.terminal import Terminal
from sandbox.drill.cluster.machines import Site
from sandbox.drill.cluster.nodes import Node
from sandbox.drill.cluster.script import Failure
from sandbox.drill.day import CAPTURES_ON_EXPIRY, TOKEN_STORES
from sandbox.drill.faults import machine
from sandbox.drill.faults.kills import PATIENCE_SECONDS, Havoc
from sandbox.drill.script.sales import Tap
from sandbox.drill.verdict.counter_records import Told
from stack.console import StartupError
from stack.server import Server

LONGEST_OUTAGE_SECONDS = 30
FAILOVERS = (Failure.PRIMARY_DIES, Failure.PRIMARY_FREEZES, Failure.PRIMARY_CRASHES)
RUSH_SECONDS = 0.2
"""A failure strikes up to this long after some customers have tapped."""
STALE_SECONDS = 6
"""For how long a thawed primary goes on as one, before its Patroni wakes and demotes it."""


class BalancedClient(Client):
    """Each request goes to either web server, as through a balancer that checks no health."""

    def __init__(self, urls: Sequence[str], key: str) -> None:
        self.urls = urls
        super().__init__(urls[0], key)

    @property
    def url(self) -> str:
        return secrets.choice(self.urls)

    @url.setter
    def url(self, first: str) -> None:
        """`Client` sets it, and `urls` has it already."""


class ClusterHavoc(Havoc):
    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site.world, seed, others=[site.second])
        self.cluster, self.counters = site.cluster, ThreadPoolExecutor(4 * len(TOKEN_STORES))
        self.failovers, self.outages = 0, [0.0]
        self.is_timing = False
        self.sales: list[Future[Told]] = []

    def client(self, key: str) -> Client:
        return BalancedClient([server.url for server in self.servers], key)

    def cause(self, fault: str) -> None:
        if not isinstance(fault, Failure):
            super().cause(fault)
            return
        # Three nodes outlast one failure at a time.
        primary = self._wait_for_the_cluster(self.cluster.is_whole)
        progress.note(f"Fault: {fault}")
        with self._sparing_the_web_servers():
            self._fail(fault, primary)
        for node in self.cluster.nodes:
            node.start()
        connection.close()  # The drill's own may still lead to the old primary.
        if self._wait_for_the_cluster(self.cluster.primary) is not primary:
            self.failovers += 1
        elif fault in FAILOVERS:
            self.lapses.append(f"No other node took over when {fault}.")
        if not self.wait(lambda: not restores.is_paused(), seconds=LONGEST_OUTAGE_SECONDS):
            self.lapses.append(f"Till was paused after {fault}.")
        self.wait(lambda: all(map(Future.done, self.sales)), seconds=2 * PATIENCE_SECONDS)

    def kill_till_during(self, tap: Callable[[], bool]) -> None:
        if self.is_timing:
            tap()
        else:
            super().kill_till_during(tap)

    @contextmanager
    def _sparing_the_web_servers(self) -> Iterator[None]:
        """So that an outage is one failure's, and not also the time that both take to start."""
        self.is_timing = True
        self.pause(RUSH_SECONDS)  # A kill may be under way.
        self.wait(lambda: all(map(_is_ready, self.servers)), seconds=PATIENCE_SECONDS)
        yield
        self.is_timing = False

    def _fail(self, failure: Failure, primary: Node) -> None:
        victim = primary
        if failure == Failure.STANDBY_DIES:
            victim = self.random.choice(
                [each for each in self.cluster.nodes if each is not primary]
            )
        elif failure == Failure.ETCD_DIES:
            victim = self._leader_of_etcd()
        server, *_ = victim.postgres()
        self._sell_at_each_store()
        time.sleep(self.random.random() * RUSH_SECONDS)
        match failure:
            case Failure.PRIMARY_FREEZES:
                with machine.frozen(victim.patroni()):
                    with machine.frozen(server):
                        self._time_the_outage(failure)
                    for _ in range(STALE_SECONDS):
                        self._sell_at_each_store()
                        self.pause(1)
                return
            case Failure.PRIMARY_DIES | Failure.STANDBY_DIES:
                victim.kill("patroni")
                victim.kill_postgres()
            case Failure.PRIMARY_CRASHES:
                victim.kill_postgres()
            case Failure.ETCD_DIES:
                victim.kill("etcd")
            case Failure.WEB_SERVER_DIES:
                self.kill("web")
        self._time_the_outage(failure)

    def _time_the_outage(self, failure: Failure) -> None:
        """It lasts until a customer who has tapped since the failure has been charged."""
        began_at, ends = time.monotonic(), list[float]()

        def note_end(sale: Future[Told]) -> None:
            if sale.result().captured:
                ends.append(time.monotonic())

        def have_taps_resumed() -> bool:
            if not ends and all(map(Future.done, self.sales[-len(TOKEN_STORES) :])):
                tap()  # Those sales have all failed, as they may while a bank is down.
            return bool(ends)

        def tap() -> None:
            for sale in self._sell_at_each_store():
                sale.add_done_callback(note_end)

        tap()
        self.wait(have_taps_resumed, seconds=PATIENCE_SECONDS)
        self.outages.append(seconds := min(ends, default=time.monotonic()) - began_at)
        progress.note(f"Taps resumed after {seconds:.1f} s.")
        if seconds > LONGEST_OUTAGE_SECONDS:
            self.lapses.append(f"Taps stopped for {seconds:.1f} s when {failure}.")

    def _sell_at_each_store(self) -> list[Future[Told]]:
        sales = []
        for number, store in enumerate(TOKEN_STORES):
            tap = Tap(
                story="sale",
                store=number,
                token=f"tok_visa__failure_{len(self.told)}",
                amount=self.random.randrange(200, 5000),
                tip=0,
                refund_percents=(),
                network_seed=self.random.random(),
            )
            terminal = Terminal(
                self._clients[number],
                tap,
                currency=store.currency,
                captures_on_expiry=store.id == CAPTURES_ON_EXPIRY,
            )
            self.told[tap.token] = terminal.told
            sales.append(self.counters.submit(terminal.play))
        self.sales += sales
        return sales

    @cached_property
    def _clients(self) -> list[Client]:
        return [self.client(self.keys[store.id]) for store in TOKEN_STORES]

    def _wait_for_the_cluster(self, is_ready: Callable[[], object]) -> Node:
        """Gives its primary."""
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while not (is_ready() and (primary := self.cluster.primary())):
            if time.monotonic() > deadline:
                members = self.cluster.nodes[0].run("patronictl", "list")
                raise StartupError(f"The cluster did not recover.\n{members}")
            self.pause(0.25)
        return primary

    def _leader_of_etcd(self) -> Node:
        answer = self.cluster.nodes[0].run("etcdctl", "endpoint", "status", "--write-out=json")
        [endpoint] = (
            each["Endpoint"]
            for each in json.loads(answer)
            if each["Status"]["leader"] == each["Status"]["header"]["member_id"]
        )
        return next(node for node in self.cluster.nodes if f"//{node.address}:" in endpoint)


def _is_ready(server: Server) -> bool:
    with suppress(HTTPError):
        url = f"{server.url}/health/ready"
        return urllib3.request("GET", url, retries=False, timeout=1).status == 200
    return False
