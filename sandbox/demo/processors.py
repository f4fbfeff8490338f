"""The demo's accounts at the pretend Stripe and Adyen, and the readers on its counters.

An operator would enter each of these settings twice: in Till, and on the processor's own site.
Each run enters them again, since the addresses on both sides may have changed.
"""

from typing import Any

from django.utils import timezone

from acquirers import reader_assignments
from acquirers.models import Acquirer, Reader
from merchants.models import Terminal
from sandbox.accounts import MERCHANT_ACCOUNT, READERS, credentials
from sandbox.client import Controls
from sandbox.world import World
from stack.ports import LOOPBACK


def seed_accounts(world: World, *, max_calls_in_flight: int) -> None:
    """Tell Till of each account."""
    for processor in READERS:
        keys = credentials(processor, secret=world.sandbox_secret)
        reach: dict[str, Any] = {
            "connector": processor,
            "url": f"{world.sandbox_url}/{processor}",
            "secret": keys["api_key"],
            "webhook_secret": keys["webhook_secret"],
        }
        if processor == "adyen":
            reach["webhook_password"] = keys["webhook_password"]
            reach["report_secret"] = keys["report_key"]
            reach["options"] = {"merchant_account": MERCHANT_ACCOUNT}
        terms = {"name": processor.title(), "max_calls_in_flight": max_calls_in_flight}
        Acquirer.objects.update_or_create(
            id=processor, defaults=reach, create_defaults=reach | terms
        )


def install_reader(world: World, terminal: Terminal, processor: str, *, reference: str) -> None:
    """Switch that reader on, and pair it with this terminal. Forbids a transaction."""
    controls, store = Controls(world.sandbox_url), terminal.merchant
    controls.set_up_reader(
        store.id,
        protocol=processor,
        reader=reference,
        currency=store.currency,
        label=f"{store.name.rpartition(', ')[2]} counter",
        events_url=f"{_address_of_till(world)}/{processor}/{processor}/events",
        **credentials(processor, secret=world.sandbox_secret),
    )
    controls.change_reader(store.id, is_offline=False, is_busy=False, is_silent=False)
    same_reader = Reader.objects.filter(acquirer=processor, reference=reference)
    if same_reader.filter(terminal=terminal).exists():
        return
    # Whoever tried the pages in an earlier run may have moved it, or given the terminal another.
    for each in (terminal, *(reader.terminal for reader in same_reader)):
        reader_assignments.unpair(each, by="demo")
    reader_assignments.pair(
        terminal,
        acquirer=Acquirer.objects.get(pk=processor),
        reference=reference,
        by="demo",
        is_staff=True,
        now=timezone.now(),
    )


def _address_of_till(world: World) -> str:
    """A server that listens on every address is reached on loopback."""
    return world.server.url.replace("//0.0.0.0:", f"//{LOOPBACK}:").replace("//[::]:", "//[::1]:")
