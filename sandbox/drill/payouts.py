"""Payouts at the end of the drill: the pretend Stripe's and Adyen's, and the operator's own."""

from collections import Counter
from contextlib import closing, suppress

import urllib3
from urllib3.exceptions import HTTPError

from funding.models import Deposit, Payout
from inbox.models import InboundEvent
from sandbox.bank.books import open_books
from sandbox.bank.processors.records import Records
from sandbox.bank.treasury import Treasury
from sandbox.client import Controls
from sandbox.world import World
from settlement.models import ResultFile

PAYOUT_RECORDS = {"adyen": "batch", "stripe": "payout"}
"""The kind of record that each processor keeps of a payout."""
AGAIN = urllib3.Retry(5, allowed_methods=None, status_forcelist=range(500, 600), backoff_factor=0.2)


def unheard_of(world: World) -> tuple[int, ...]:
    """Counts the unapplied reports, the lines that those have got through, and unhandled events."""
    _hurry_webhooks(world)
    with closing(open_books(world.banks_folder)) as books:
        made = sum(len(Records(books, name).find(kind)) for name, kind in PAYOUT_RECORDS.items())
    reports = ResultFile.objects.filter(acquirer__in=PAYOUT_RECORDS, refusal=None)
    return (
        max(0, made - reports.exclude(applied_at=None).count()),
        sum(reports.filter(applied_at=None).values_list("lines_applied", flat=True)),
        InboundEvent.objects.filter(handled_at=None).count(),
    )


def paid_wrongly(world: World) -> dict[str, int]:
    """By reference, how often the operator's bank made each payout on which the books disagree.

    It holds once the bank has every payout file, and Till has every return.
    """
    treasury = Treasury(world.banks_folder)
    with closing(treasury.books):
        paid = treasury.times_paid()
    standing = Payout.objects.exclude(deposit__state=Deposit.State.RETURNED)
    booked = Counter(standing.values_list("reference", flat=True))
    return {each: paid[each] for each in paid | booked if paid[each] != booked[each]}


def _hurry_webhooks(world: World) -> None:
    """After an outage, a processor's next try may be a minute away. The newest go first."""
    for name in PAYOUT_RECORDS:
        url = f"{world.server.url}/{name}/{name}/events"
        for webhook in reversed(Controls(world.sandbox_url).collect_webhooks(name)):
            headers = {"Content-Type": "application/json", **webhook["headers"]}
            with suppress(HTTPError):
                urllib3.request("POST", url, body=webhook["body"], headers=headers, retries=AGAIN)
