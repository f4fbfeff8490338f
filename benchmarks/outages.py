"""Fails each part of a cluster while registers sell, with Till's real timeouts."""

import json
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from threading import Event
from typing import Any

import psutil
import psycopg
from django.db import connection
from urllib3.exceptions import HTTPError

from benchmarks import seed
from core.db import restores
from core.db.sql import execute
from merchants.access.keys import issue_key
from merchants.models import Merchant
from payments.models import Payment
from sandbox.client import Client, wait_for
from sandbox.drill.cluster.machines import Site
from sandbox.drill.cluster.nodes import PROGRAMS, Cluster, Node
from sandbox.drill.faults import machine
from stack.console import tell

REGISTERS = 4
SALE = {"amount": 475, "currency": "USD", "payment_method": "tok_visa"}
BETWEEN_SALES_SECONDS = 0.2
RETRY_AFTER_SECONDS = 1
SETTLING_SECONDS = 3


def measure(site: Site, *, payments: int) -> dict[str, Any]:
    cluster, server = site.cluster, site.world.server
    superuser = {"user": "postgres", "password": cluster.values["SUPERUSER_PASSWORD"]}
    with psycopg.connect(cluster.url, **superuser) as session:  # type: ignore[arg-type]
        session.execute("ALTER ROLE till SUPERUSER")  # The seed goes round the triggers.
    connection.close()
    stores = seed.seed_stores(site.world)
    Merchant.objects.update(max_taps_per_card=30_000)  # Every sale is on one card.
    seed.seed_sales(site.world, payments)
    [(size,)] = execute("SELECT pg_database_size(current_database())")
    clients = [Client(server.url, issue_key(store)) for store in stores[:REGISTERS]]
    connection.close()
    server.start()

    report: dict[str, Any] = {"database_bytes": size}
    with Registers(clients).selling() as registers:
        for failure in (_switch_over, _crash, _kill, _freeze_the_primary, _freeze_a_standby):
            name = failure.__name__.strip("_")
            report[f"{name}_seconds"] = seconds = registers.outage_of(failure, cluster)
            tell(f"{name}: {seconds} s")
        report["rebuild_seconds"] = _rebuild(cluster)
    kept = Payment.objects.filter(pk__in=registers.sales.values(), state="captured").count()
    return report | {
        "sales": len(registers.sales),
        "lost_sales": len(registers.sales) - kept,
        "is_paused": restores.is_paused(),
    }


class Registers:
    def __init__(self, clients: list[Client]) -> None:
        self.clients, self.is_over = clients, Event()
        self.sales: dict[float, str] = {}
        """Each payment's id, by when it was acknowledged."""

    @contextmanager
    def selling(self) -> Iterator["Registers"]:
        with ThreadPoolExecutor(len(self.clients)) as pool:
            work = pool.map(self._sell, self.clients)
            try:
                self._wait_for_a_sale()
                yield self
            finally:
                self.is_over.set()
        list(work)

    def outage_of(self, failure: Callable[[Cluster, ExitStack], None], cluster: Cluster) -> float:
        """The longest time without a sale."""
        cluster.wait_until_whole()
        time.sleep(SETTLING_SECONDS)
        last_sale_at = max(list(self.sales))
        with ExitStack() as repairs:
            failure(cluster, repairs)
            time.sleep(1)  # An answer may have been on its way.
            self._wait_for_a_sale()
            times = sorted(each for each in list(self.sales) if each >= last_sale_at)
        return round(max(later - earlier for earlier, later in pairwise(times)), 1)

    def _wait_for_a_sale(self) -> None:
        count = len(self.sales)
        wait_for(lambda: len(self.sales) > count, "a sale")

    def _sell(self, client: Client) -> None:
        body = SALE | {"idempotency_key": str(uuid.uuid4())}
        while not self.is_over.wait(BETWEEN_SALES_SECONDS):
            with suppress(HTTPError):
                answer = client.pool.request("POST", f"{client.url}/v1/sales", json=body)
                if answer.status == 201:
                    self.sales[time.monotonic()] = answer.json()["payment_id"]
                if "Retry-After" in answer.headers:
                    time.sleep(RETRY_AFTER_SECONDS)
                else:
                    body["idempotency_key"] = str(uuid.uuid4())


def _primary(cluster: Cluster) -> Node:
    primary = cluster.primary()
    assert primary
    return primary


def _a_standby(cluster: Cluster) -> Node:
    primary = _primary(cluster)
    return next(node for node in cluster.nodes if node is not primary)


def _switch_over(cluster: Cluster, repairs: ExitStack) -> None:
    node = _a_standby(cluster)
    node.run("patronictl", "switchover", f"--candidate={node.address}", "--force")


def _crash(cluster: Cluster, repairs: ExitStack) -> None:
    _primary(cluster).kill_postgres()


def _kill(cluster: Cluster, repairs: ExitStack) -> None:
    _switch_off(node := _primary(cluster))
    repairs.callback(node.start)


def _freeze_the_primary(cluster: Cluster, repairs: ExitStack) -> None:
    _freeze(_primary(cluster), repairs)


def _freeze_a_standby(cluster: Cluster, repairs: ExitStack) -> None:
    _freeze(_a_standby(cluster), repairs)


def _freeze(node: Node, repairs: ExitStack) -> None:
    programs = (psutil.Process(node.supervisor.children[name].process.pid) for name in PROGRAMS)
    for process in (node.postgres()[0], *programs):
        repairs.enter_context(machine.frozen(process))


def _switch_off(node: Node) -> None:
    for name in PROGRAMS:
        node.kill(name)
    node.kill_postgres()


def _rebuild(cluster: Cluster) -> float:
    """Replaces a machine as docs/guides/run-a-cluster.md says."""
    cluster.wait_until_whole()
    lost, other = _a_standby(cluster), _primary(cluster)
    _switch_off(lost)
    for name in ("postgres", "etcd"):
        shutil.rmtree(lost.folder / name)
    members = json.loads(other.run("etcdctl", "member", "list", "--write-out=json"))["members"]
    [member] = (each for each in members if each["name"] == lost.address)
    other.run("etcdctl", "member", "remove", f"{member['ID']:x}")
    time.sleep(10)  # etcd takes no new member until the others have been in touch for a while.
    other.run("etcdctl", "member", "add", lost.address, f"--peer-urls={member['peerURLs'][0]}")
    with (lost.folder / "node.env").open("a") as values:
        values.write("ETCD_INITIAL_CLUSTER_STATE=existing\n")
    started_at = time.monotonic()
    lost.start()
    cluster.wait_until_whole()
    return round(time.monotonic() - started_at, 1)
