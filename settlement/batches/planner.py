"""Decides from rows what is due. It keeps no memory of ticks, so none can be missed or doubled."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef

from acquirers.models import Acquirer
from core.db import restores
from core.db.locks import Lock
from merchants.business_days import DAY, business_date
from merchants.models import Merchant
from settlement.batches import claims, lifecycle
from settlement.models import Batch, Channel, Filing, Inbox, Run
from worklist.isolation import isolating
from worklist.kinds import Work


def plan(*, now: datetime) -> None:
    """Opens a transaction. Only one runs at a time."""
    if restores.is_paused():
        return
    with transaction.atomic(durable=True), isolating(Work.FILING, now=now) as isolation:
        Lock.NIGHT_PLAN.take()
        stores = isolation.stores(Merchant.objects.order_by("pk"))
        runs = list(Run.objects.filter(done_at=None).order_by("pk"))
        unfinished: set[Run] = set()
        for acquirer in isolation.readable(Acquirer.objects.all()):
            with isolation.of(acquirer.id):
                unfinished |= _plan_for(acquirer, stores, runs, now)
        if not isolation.stopped:  # Otherwise a run may have lines that were never looked for.
            finished = [run.pk for run in runs if run not in unfinished]
            Run.objects.filter(pk__in=finished).update(done_at=now)
        for acquirer_id in Acquirer.objects.filter(inbox=None).values_list("pk", flat=True):
            Inbox.objects.create(acquirer_id=acquirer_id, due_at=now)


def _plan_for(
    acquirer: Acquirer, stores: list[Merchant], runs: list[Run], now: datetime
) -> set[Run]:
    """Gives the runs for which this acquirer still has unfiled lines."""
    _plan_filings(acquirer, last_closed_days(stores, now), now)
    unfinished = set()
    for run in runs:
        captured_by = run.created_at if run.close_early else None
        if _plan_filings(acquirer, dict(_covered_by(run, stores)), now, captured_by):
            unfinished.add(run)
    _close_batches(acquirer, stores, now)
    for batch in lifecycle.awaiting_manifests().filter(acquirer=acquirer):
        lifecycle.write_manifest(batch, now=now)
    return unfinished


def last_closed_days(stores: list[Merchant], now: datetime) -> dict[Merchant, date]:
    return {store: business_date(store, now) - DAY for store in stores}


def unfiled_at(
    acquirer: Acquirer, through: dict[Merchant, date], captured_by: datetime | None = None
) -> Iterator[Merchant]:
    """Each store that has lines for this acquirer's file, up to that store's date."""
    if not takes_files(acquirer):
        return
    for day in set(through.values()):
        stores = Merchant.objects.filter(
            pk__any=[each.id for each in through if through[each] == day]
        )
        yield from {
            store
            for lines in claims.candidates(acquirer.id, day, captured_by)
            for store in stores.filter(Exists(lines.filter(merchant=OuterRef("pk"))))
        }


def takes_files(acquirer: Acquirer) -> bool:
    """One whose connector is not installed must not stop the others. Its poll raises the alert."""
    try:
        return not Channel.of(acquirer).settles_itself
    except ValidationError:
        return False


def _covered_by(run: Run, stores: list[Merchant]) -> Iterator[tuple[Merchant, date]]:
    for store in stores:
        today = business_date(store, run.created_at)
        yield store, min(run.business_date, today if run.close_early else today - DAY)


def _plan_filings(
    acquirer: Acquirer,
    through: dict[Merchant, date],
    now: datetime,
    captured_by: datetime | None = None,
) -> bool:
    """Make sure that whatever is unfiled has a worker coming for it, and say if anything is."""
    units: dict[tuple[str, date, int], list[str]] = defaultdict(list)
    for store in unfiled_at(acquirer, through, captured_by):
        units[store.currency, through[store], store.shard].append(store.id)
    for (currency, day, shard), merchant_ids in units.items():
        batch = lifecycle.open_batch(acquirer, currency, day, now=now)
        if captured_by:
            Batch.objects.filter(pk=batch.pk).update(closes_early=True)
        Filing.objects.get_or_create(
            batch=batch,
            shard=shard,
            defaults={"merchant_ids": merchant_ids, "captured_by": captured_by, "due_at": now},
        )
    return bool(units)


def _close_batches(acquirer: Acquirer, stores: list[Merchant], now: datetime) -> None:
    """A batch waits for stores whose day of that date has yet to end, if the acquirer can wait."""
    for batch in Batch.objects.filter(acquirer=acquirer, closed_at=None, filings=None):
        same_day = {each: batch.business_date for each in stores if each.currency == batch.currency}
        awaited = unfiled_at(acquirer, same_day)
        if batch.closes_early or lifecycle.is_out_of_time(batch, now) or not any(awaited):
            lifecycle.close(batch, now=now)
