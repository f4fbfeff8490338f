"""A batch opens with its first line, closes for good, and is then summed up in a manifest."""

from datetime import date, datetime, timedelta

from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Sum

from acquirers.models import Acquirer
from settlement.models import Batch, Channel, FileState, Manifest, Part
from settlement.models.outgoing import TOTALS, UNRECEIVED

# Time enough for the last parts and the manifest to reach the bank before its cut-off.
CLOSE_BEFORE_DEADLINE = timedelta(minutes=30)


def open_batch(acquirer: Acquirer, currency: str, day: date, *, now: datetime) -> Batch:
    """Requires the lock of whoever makes this acquirer's parts."""
    key = {"acquirer": acquirer, "currency": currency, "business_date": day}
    batches = Batch.objects.filter(**key)
    if batch := batches.filter(closed_at=None).first():
        return batch
    return Batch.objects.create(
        **key,
        number=batches.aggregate(last=Max("number", default=0))["last"] + 1,
        opened_at=now,
        deadline=Channel.of(acquirer).next_cutoff(now),
    )


def is_out_of_time(batch: Batch, now: datetime) -> bool:
    return batch.deadline is not None and now >= batch.deadline - CLOSE_BEFORE_DEADLINE


def close(batch: Batch, *, now: datetime) -> None:
    batch.closed_at = now
    batch.save(update_fields=["closed_at"])


def sums_of(batch: Batch) -> dict[str, int]:
    """What its manifest must say: the number of its parts, and then their totals."""
    sent = batch.parts.exclude(state=FileState.WITHDRAWN).exclude(path=None)
    sums = sent.aggregate(
        parts_count=Count("*"), **{f"all_{name}": Sum(name, default=0) for name in TOTALS}
    )
    return {"parts_count": sums["parts_count"], **{name: sums[f"all_{name}"] for name in TOTALS}}


def awaiting_manifests() -> QuerySet[Batch]:
    """A manifest waits until the bank has each part, or a person has withdrawn it."""
    on_their_way = Part.objects.filter(batch=OuterRef("pk"), state__in=UNRECEIVED)
    return Batch.objects.filter(~Exists(on_their_way), needs_manifest=True, closed_at__isnull=False)


def write_manifest(batch: Batch, *, now: datetime) -> None:
    sums = sums_of(batch)
    if sums["parts_count"]:
        name = f"manifest_{batch.currency}_{batch.number}.{Channel.of(batch.acquirer).format}"
        Manifest.objects.create(
            **sums,
            batch=batch,
            path=f"{batch.acquirer_id}/{batch.business_date}/{name}",
            created_at=now,
            due_at=now,
        )
    batch.needs_manifest = False
    batch.save(update_fields=["needs_manifest"])
