"""How long `till reconcile_restore` takes to rebuild the sales of a gap from an acquirer's list."""

import subprocess
import time
from contextlib import closing
from typing import Any

from django.utils import timezone

from benchmarks import audit
from benchmarks.seed import STORES, seed_sales, seed_stores
from core.db import restores
from core.ids import mark_of, new_marked_id
from operations.restores import watcher
from payments.models import Payment
from sandbox.bank import approvals
from sandbox.bank.books import open_books
from sandbox.world import World
from stack.supervisor import python


def measure(world: World, *, payments: int, lost: int) -> dict[str, Any]:
    """The books have `payments`, and the acquirer has `lost` more."""
    seed_stores(world)
    seed_sales(world, payments)
    watcher.watch(now=timezone.now())
    _sell_at_the_bank(world, lost)
    restores.pause(by="bench", reason="To measure a gap.")
    started = time.monotonic()
    subprocess.run(python("django", "reconcile_restore"), check=True, stdout=subprocess.DEVNULL)
    seconds, rebuilt = time.monotonic() - started, Payment.objects.count() - payments
    return {
        "payments": payments,
        "rebuilt_sales": rebuilt,
        "reconcile_seconds": round(seconds, 1),
        "rebuilt_sales_per_second": round(rebuilt / seconds),
        "errors": abs(lost - rebuilt) + len(audit.measure()[1]),
    }


def _sell_at_the_bank(world: World, count: int) -> None:
    with closing(open_books(world.banks_folder)) as books, books:
        for number in range(count):
            store = f"store_{number % STORES}"
            call = {
                "payment_id": new_marked_id("pay", mark_of(store, str(number))),
                "merchant_id": store,
                "token": f"tok_visa__lost_{number}",
                "currency": "USD",
                "at": timezone.now().isoformat(),
            }
            for kind, amount, tip in (("authorize", 475, 0), ("capture", 575, 100)):
                sent = call | {"type": kind, "key": f"{kind}{number}", "amount": amount, "tip": tip}
                approvals.keep(books, "harbor", sent, {"reference": f"L{number}", "amount": amount})
