"""Asks for the night's work, and knows how much of it is left."""

import uuid
from contextlib import suppress

from django.conf import settings
from django.utils import timezone
from urllib3.exceptions import HTTPError

from funding.models import PayoutFile
from payments.clearing.filing import unfiled_refunds, unfiled_sales, unsettled_sales
from payments.models import Refund, RefundState
from sandbox.client import Client
from sandbox.drill.faults.kills import PATIENCE_SECONDS, Havoc
from settlement.models import Batch, Manifest, Part, Run
from settlement.models.outgoing import UNRECEIVED


def ask(havoc: Havoc) -> None:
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


def strike(havoc: Havoc, fault: str) -> None:
    """Cause the fault while parts and a payout file are on their way."""
    ask(havoc)
    havoc.wait(lambda: let_payouts_go(1) >= 0, seconds=PATIENCE_SECONDS)
    havoc.wait(Part.objects.filter(answered_at=None).exists, seconds=3)
    havoc.pause(havoc.random.random())
    havoc.cause(fault)


def let_payouts_go(most: int) -> int:
    held = PayoutFile.objects.filter(state="writing", due_at=None).order_by("pk")[:most]
    return PayoutFile.objects.filter(pk__in=held.values("pk")).update(due_at=timezone.now())


def work_left(havoc: Havoc) -> tuple[int, ...]:
    """Asks for another night if something has become ready to file since the last."""
    if not Run.objects.filter(done_at=None).exists() and (
        unfiled_sales().exists() or unfiled_refunds().exists()
    ):
        ask(havoc)
    return (
        unsettled_sales().count(),
        Refund.objects.exclude(state__in=[RefundState.SETTLED, RefundState.FAILED]).count(),
        Part.objects.filter(answered_at=None).count(),
        Batch.objects.filter(needs_manifest=True).count(),
        PayoutFile.objects.filter(state__in=UNRECEIVED).count(),
        Manifest.objects.filter(state__in=UNRECEIVED).count(),
    )
