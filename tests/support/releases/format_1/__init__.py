"""Makes data of every kind in stored format 1, beyond what its demo stores.

This package runs on the released code, never on today's, so its imports are that release's. No
worker is running, so what it leaves in flight stays so.
"""

import json
from datetime import UTC, datetime, timedelta

import urllib3
from django.utils import timezone

from format_1 import calls, decisions, files, funding, stripe_payouts
from format_1.trading import Clock
from ledger.periods import lock_month
from merchants.keys import issue_key
from merchants.models import Merchant
from sandbox.demo import seed


def add_to_demo(old):
    """Gives the names by which a later Till must find what was made."""
    keys = json.loads((old.server.home.path / "demo.json").read_text())["merchants"]
    seed.seed_acquirers(old), seed.seed_payout_banks(old)  # The banks have new ports.
    urllib3.request("POST", f"{old.sandbox_url}/pace", json={"is_hurried": True})
    made = {"stripe": stripe_payouts.get_paid_out()}

    # A month before the demo's own past, so that it can be locked.
    month = (timezone.now() - timedelta(days=70)).date().replace(day=1)
    with Clock(datetime(month.year, month.month, 1, 20, tzinfo=UTC)).running() as clock:
        made["lines"] = decisions.decide_on_lines(clock)
        made["disputes"] = decisions.dispute_sales(clock)
        made["funding"] = funding.pay_stores(clock)
        made["payout_files"] = files.leave_payout_files(clock)
        made["ungathered"] = funding.leave_journals_ungathered(clock)
        made["half_applied"] = files.leave_a_result_half_applied(clock)
        made["parts"] = files.leave_parts(clock)
    made["locked_through"] = str(lock_month(month, by="staff", now=timezone.now()).through)

    made |= calls.make_every_attempt(old, keys)
    return made | {"api_keys": {store.id: issue_key(store) for store in Merchant.objects.all()}}
