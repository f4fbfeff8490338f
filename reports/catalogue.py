"""Every report, by the name that the API and the command know it by."""

from datetime import date, datetime
from tempfile import TemporaryFile
from typing import IO

from django.db import transaction

from core import tenancy
from core.api import problems
from core.api.problems import to_json
from merchants.business_days import business_date
from merchants.models import Merchant
from reports.tables import Scope, books, funding, trade, write_csv

REPORTS = {
    "fdr": funding.FDR,
    "ddr": funding.DDR,
    "tedr": funding.TEDR,
    "crdr": funding.CRDR,
    "day": trade.DAY,
    "tips": trade.TIPS,
    "statement": books.STATEMENT,
    "trial_balance": books.TRIAL_BALANCE,
    "journal": books.JOURNAL,
    "corrections": books.CORRECTIONS,
}
FOR_STORES = {name: report for name, report in REPORTS.items() if report.is_for_stores}


def make(
    name: str,
    *,
    store: str | None = None,
    start: date | None = None,
    end: date | None = None,
    as_store: bool = False,
    now: datetime,
) -> IO[bytes]:
    """Opens a transaction. The CSV comes in a temporary file, so that a slow download holds no
    connection. Without dates, it covers today; for a statement, this month."""
    stores = Merchant.objects.filter(pk=store) if store else Merchant.objects.all()
    todays = {each.id: business_date(each, now) for each in stores}
    if name not in (FOR_STORES if as_store else REPORTS) or (store and not todays):
        raise problems.NotFound("There is no such report or store.")
    end = end or max([*todays.values(), *filter(None, [start])], default=now.date())
    start = start or (end.replace(day=1) if name == "statement" else end)
    if not date(2000, 1, 1) <= start <= end < date(2200, 1, 1):
        raise problems.InvalidRequest({"/to": "The dates must be in order, and from 2000 to 2199."})
    scope = Scope(
        store=store, start=start, end=end, todays=to_json({k: str(v) for k, v in todays.items()})
    )
    file = TemporaryFile()  # noqa: SIM115 (the caller closes it)
    with tenancy.scope(*todays) if as_store else transaction.atomic(durable=True):
        write_csv(REPORTS[name], scope, file)
    file.seek(0)
    return file
