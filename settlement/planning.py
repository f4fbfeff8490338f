"""Decides from rows what is due. It keeps no memory of ticks, so none can be missed or doubled."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import product

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef

from acquirers.models import Acquirer
from core import restores
from core.db import lock_name
from merchants.business_days import DAY, business_date
from merchants.models import Merchant
from settlement import batches, claiming
from settlement.models import Batch, Channel, Filing, Inbox, Run


def plan(*, now: datetime) -> None:
    """Opens a transaction. Only one runs at a time."""
    if restores.is_paused():
        return
    with transaction.atomic(durable=True):
        lock_name("plan the night")
        stores = list(Merchant.objects.order_by("pk"))
        _plan_filings(last_closed_days(stores, now), now)
        for run in Run.objects.filter(done_at=None).order_by("pk"):
            captured_by = run.created_at if run.close_early else None
            if not _plan_filings(dict(_covered_by(run, stores)), now, captured_by):
                run.done_at = now
                run.save(update_fields=["done_at"])
        _close_batches(stores, now)
        batches.write_manifests(now=now)
        for acquirer in Acquirer.objects.filter(inbox=None):
            Inbox.objects.create(acquirer=acquirer, due_at=now)


def last_closed_days(stores: list[Merchant], now: datetime) -> dict[Merchant, date]:
    return {store: business_date(store, now) - DAY for store in stores}


def unfiled(
    through: dict[Merchant, date], captured_by: datetime | None = None
) -> Iterator[tuple[Acquirer, Merchant]]:
    """Each store that has lines for an acquirer's file, up to that store's date."""
    take_files = filter(takes_files, Acquirer.objects.all())
    for day, acquirer in product(set(through.values()), take_files):
        stores = Merchant.objects.filter(
            pk__any=[each.id for each in through if through[each] == day]
        )
        found = {
            store
            for lines in claiming.candidates(acquirer.id, day, captured_by)
            for store in stores.filter(Exists(lines.filter(merchant=OuterRef("pk"))))
        }
        yield from ((acquirer, store) for store in found)


def takes_files(acquirer: Acquirer) -> bool:
    """One whose connector is not installed must not stop the others. Its inbox raises the alert."""
    try:
        return not Channel.of(acquirer).settles_itself
    except ValidationError:
        return False


def _covered_by(run: Run, stores: list[Merchant]) -> Iterator[tuple[Merchant, date]]:
    for store in stores:
        today = business_date(store, run.created_at)
        yield store, min(run.business_date, today if run.close_early else today - DAY)


def _plan_filings(
    through: dict[Merchant, date], now: datetime, captured_by: datetime | None = None
) -> bool:
    """Make sure that whatever is unfiled has a worker coming for it, and say if anything is."""
    units: dict[tuple[Acquirer, str, date, int], list[str]] = defaultdict(list)
    for acquirer, store in unfiled(through, captured_by):
        units[acquirer, store.currency, through[store], store.shard].append(store.id)
    for (acquirer, currency, day, shard), merchant_ids in units.items():
        batch = batches.open_batch(acquirer, currency, day, now=now)
        if captured_by:
            Batch.objects.filter(pk=batch.pk).update(closes_early=True)
        Filing.objects.get_or_create(
            batch=batch,
            shard=shard,
            defaults={"merchant_ids": merchant_ids, "captured_by": captured_by, "due_at": now},
        )
    return bool(units)


def _close_batches(stores: list[Merchant], now: datetime) -> None:
    """A batch waits for stores whose day of that date has yet to end, if the acquirer can wait."""
    for batch in Batch.objects.filter(closed_at=None, filings=None):
        same_day = {each: batch.business_date for each in stores if each.currency == batch.currency}
        awaited = (acquirer == batch.acquirer for acquirer, _ in unfiled(same_day))
        if batch.closes_early or batches.is_out_of_time(batch, now) or not any(awaited):
            batches.close(batch, now=now)
