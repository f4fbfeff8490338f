"""The drill's stores with readers, and the queue of customers at each."""

from concurrent.futures import Future, ThreadPoolExecutor

from django.db import transaction

from funding.models import StatementAccount
from merchants.access.keys import issue_key
from sandbox.accounts import READERS
from sandbox.client import Controls
from sandbox.demo import processors
from sandbox.demo.seed import STORES, seed_store
from sandbox.drill.actors.register import Lane, Sale
from sandbox.drill.faults.kills import Havoc
from sandbox.drill.script.checkouts import Checkout
from sandbox.drill.verdict.counter_records import Told
from sandbox.world import World

DEMO_STORES = [store for store in STORES if store.has_reader]
# A reader serves one customer at a time, so each account gets a second store, paid with the first.
SECOND_STORES = [each._replace(id=f"{each.id}_b", name=f"{each.name} B") for each in DEMO_STORES]
COUNT = len(DEMO_STORES) + len(SECOND_STORES)
MOST_SALES_UNDER_WAY = 32


class Lanes:
    def __init__(self, havoc: Havoc, keys: dict[str, str]) -> None:
        """`keys` has each store's terminal key."""
        controls = Controls(havoc.world.sandbox_url)
        registers = ThreadPoolExecutor(MOST_SALES_UNDER_WAY)
        self.lanes = [
            Lane(
                store=store,
                client=havoc.client(keys[store.id]),
                controls=controls,
                havoc=havoc,
                registers=registers,
            )
            for store in (*DEMO_STORES, *SECOND_STORES)
        ]
        self.queues = [ThreadPoolExecutor(1) for _ in self.lanes]
        self.sales: dict[Sale, Future[Future[Told]]] = {}

    def join_the_queue(self, checkout: Checkout) -> None:
        sale = Sale(self.lanes[checkout.lane], checkout)
        self.sales[sale] = self.queues[checkout.lane].submit(sale.play)

    def count_waiting(self) -> int:
        """The customers who have not yet left a reader."""
        return sum(not customer.done() for customer in self.sales.values())

    def is_done(self) -> bool:
        return all(each.done() and each.result().done() for each in self.sales.values())

    def fail_after_the_payout(self) -> None:
        for sale in self.sales:
            if sale.checkout.fails_after_payout:
                sale.fail_late()

    def count_taps_undone(self) -> int:
        """The customers who tapped, and whose register was then told that its cancel had won."""
        return sum(sale.is_cancelled and sale.is_tapped.is_set() for sale in self.sales)

    def told(self) -> dict[str, Told]:
        return {sale.checkout.token: each.result().result() for sale, each in self.sales.items()}


def open_second_stores(world: World) -> dict[str, str]:
    """Opens transactions. Gives each one's terminal key."""
    keys = {}
    for first, second in zip(DEMO_STORES, SECOND_STORES, strict=True):
        with transaction.atomic(durable=True):
            terminal = seed_store(second, shard=0).terminals.get()
            StatementAccount.objects.get(stores=first.id).stores.add(terminal.merchant)
            keys[second.id] = issue_key(terminal)
        reference = f"{READERS[second.primary]}2"
        processors.install_reader(world, terminal, second.primary, reference=reference)
    return keys
