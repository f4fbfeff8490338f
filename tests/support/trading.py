"""A store with one record of every kind, for tests that visit the whole product."""

from django.conf import settings

from disputes.models import Dispute
from funding.models import Deposit
from merchants.access.keys import issue_key
from tests.support.funding import open_account
from tests.support.point_of_sale import Caller, ok


class Trading:
    def __init__(self, pos, night, banks):
        store, self.pos = pos.store, pos
        api_key = issue_key(store)
        self.keys = {
            "TillKey": pos.secret,
            "StoreKey": api_key,
            "InternalToken": settings.INTERNAL_TOKEN,
        }
        hook = Caller(api_key).post("/v1/webhook_endpoints", url="https://shop.invalid/")
        pos.refund(pos.sold(), 100)
        pos.sold(token="tok_settle_rejected")
        pos.sold(token="tok_chargeback")
        sold = pos.sold(9000)
        open_account(banks, store)
        for _ in range(2):
            night.passes()
            night.funds()
        self.ids = {
            "merchant_id": store.id,
            "terminal_id": pos.terminal.id,
            "payment_id": sold["payment_id"],
            "hold_id": pos.held()["hold_id"],
            "endpoint_id": ok(hook, 201)["endpoint_id"],
            "dispute_id": Dispute.objects.get().pk,
            "deposit_id": Deposit.objects.earliest("pk").pk,
            "name": "day",
        }

    def key_for(self, operation):
        """A key that this operation of the OpenAPI schema accepts."""
        return self.keys[next(iter(operation["security"][0]))]
