"""A bank's format does not name our stores, so each payout file is stored with a memo that does.
`restores` reads it after a restore."""

import json
from io import BytesIO

from django.db.models import F

from core.files.storage import store_once
from funding.models import PayoutFile

SUFFIX = ".memo"


def store(file: PayoutFile) -> None:
    names = ("id", "bank_id", "number", "effective_date", "count", "total", "created_at")
    entries = file.payouts.order_by("pk").values(
        *("id", "merchant_id", "deposit_id", "account_id", "reference"),
        amount=F("deposit__amount"),
        funding_date=F("deposit__funding_date"),
    )
    memo = {name: getattr(file, name) for name in names} | {"payouts": list(entries)}
    store_once(f"{file.path}{SUFFIX}", BytesIO(json.dumps(memo, default=str).encode()))
