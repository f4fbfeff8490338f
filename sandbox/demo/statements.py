"""The bank statements of the stores that Adyen and Stripe pay."""

from datetime import datetime
from io import BytesIO

from funding.statements.imports import import_statement
from merchants.models import Merchant
from sandbox.client import Controls, wait_for
from sandbox.demo.seed import PAYOUT_ACCOUNTS
from settlement.models import ResultFile


def import_payouts(controls: Controls, *, now: datetime) -> None:
    """Opens transactions. Each statement has the payouts since the store's last one."""
    reports = ResultFile.objects.filter(payout__isnull=False, applied_at=None)
    wait_for(lambda: not reports.exists(), "the payout reports")
    for store in Merchant.objects.filter(pk__in=PAYOUT_ACCOUNTS):
        statement = controls.store_statement(
            store.id, account=PAYOUT_ACCOUNTS[store.id], currency=store.currency, day=now.date()
        )
        name = f"{store.id} {now.date()}.sta"
        import_statement(name, BytesIO(statement), despite_faults=False, now=now)
