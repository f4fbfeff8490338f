"""Whether Till has caught up with the pretend Stripe and Adyen, at the end of the drill."""

from contextlib import closing, suppress

import urllib3
from urllib3.exceptions import HTTPError

from inbox.models import InboundEvent
from sandbox.bank.books import open_books
from sandbox.bank.processors.records import Records
from sandbox.client import Controls
from sandbox.world import World
from settlement.models import ResultFile

PAYOUT_RECORDS = {"adyen": "batch", "stripe": "payout"}
"""The kind of record that each processor keeps of a payout."""
AGAIN = urllib3.Retry(5, allowed_methods=None, status_forcelist=range(500, 600), backoff_factor=0.2)


def are_all_heard_of(world: World) -> bool:
    """Every webhook is handled, and every payout's report applied."""
    _hurry_webhooks(world)
    with closing(open_books(world.banks_folder)) as books:
        made = sum(len(Records(books, name).find(kind)) for name, kind in PAYOUT_RECORDS.items())
    applied = ResultFile.objects.filter(
        acquirer__in=PAYOUT_RECORDS, refusal=None, applied_at__isnull=False
    )
    return applied.count() >= made and not InboundEvent.objects.filter(handled_at=None).exists()


def _hurry_webhooks(world: World) -> None:
    """After an outage, a processor's next try may be a minute away. The newest go first."""
    for name in PAYOUT_RECORDS:
        url = f"{world.server.url}/{name}/{name}/events"
        for webhook in reversed(Controls(world.sandbox_url).collect_webhooks(name)):
            headers = {"Content-Type": "application/json", **webhook["headers"]}
            with suppress(HTTPError):
                urllib3.request("POST", url, body=webhook["body"], headers=headers, retries=AGAIN)
