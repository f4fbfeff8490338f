"""Turns unfiled sales and refunds into the frozen lines of a part."""

from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet

from core.db.locks import Lock
from core.db.sql import execute
from core.ids import new_id_after
from payments.models import Payment, Refund
from payments.queries import unfiled_refunds, unfiled_sales
from payments.services import claim_refunds, claim_sales
from settlement.batches import replica
from settlement.models import Batch, Channel, Filing, Line, Part
from settlement.models.outgoing import TOTALS
from settlement.revisions import shortfalls

REPLICA_POLL = timedelta(seconds=1)

FREEZE_LINES = """
    WITH line AS (
        INSERT INTO settlement_line (
            part_id, kind, source_id, merchant_id, provider_ref, currency, amount, tip,
            business_date
        )
        SELECT batch_part_id, 'sale', id, merchant_id, provider_ref, currency, amount_captured,
            tip, business_date
        FROM payments_payment WHERE batch_part_id = %(part)s
        UNION ALL
        SELECT batch_part_id, 'refund', id, merchant_id, provider_ref, currency, amount, tip,
            business_date
        FROM payments_refund WHERE batch_part_id = %(part)s
        RETURNING kind, amount
    )
    SELECT count(*) FILTER (WHERE kind = 'sale'),
        coalesce(sum(amount) FILTER (WHERE kind = 'sale'), 0)::bigint,
        count(*) FILTER (WHERE kind = 'refund'),
        coalesce(sum(amount) FILTER (WHERE kind = 'refund'), 0)::bigint
    FROM line
"""


def candidates(
    acquirer_id: str, through: date, captured_by: datetime | None = None
) -> tuple[QuerySet[Payment], QuerySet[Refund]]:
    """Selected on being in no part yet, never on a payment's state or on a start of day."""
    sales = unfiled_sales().filter(acquirer_id=acquirer_id, business_date__lte=through)
    refunds = _free_refunds().filter(
        Exists(
            sale_line().filter(
                status__in=[Line.Status.FILED, Line.Status.SETTLED], part__stopped_by=None
            )
        ),
        payment__acquirer_id=acquirer_id,
        business_date__lte=through,
    )
    if captured_by:
        sales = sales.filter(captured_at__lte=captured_by)
        refunds = refunds.filter(refunded_at__lte=captured_by)
    return sales, refunds


def _free_refunds() -> QuerySet[Refund]:
    return unfiled_refunds().exclude(pk__in=shortfalls.waiting_refunds())


def sale_line() -> QuerySet[Line]:
    """For a query on refunds, which never go out ahead of their sale, or after it went wrong."""
    return Line.objects.filter(
        merchant=OuterRef("merchant"), source_id=OuterRef("payment_id"), retired_at=None
    )


def claim_next_part(*, now: datetime) -> bool:
    """Opens transactions. Says whether there was a filing to work on."""
    return Filing.work_on_next(_work_on, now)


def _work_on(filing: Filing, now: datetime) -> None:
    source = replica.source_for(filing, now=now)
    if source is None:
        filing.look_again(now + REPLICA_POLL)
        return
    batch, room = filing.batch, settings.PART_MAX_LINES
    sales, refunds = (
        rows.filter(merchant_id__in=filing.merchant_ids).values_list("pk", flat=True)
        for rows in candidates(batch.acquirer_id, batch.business_date, filing.captured_by)
    )
    sale_ids = list(sales.using(source)[:room])
    with transaction.atomic(durable=True):
        ours = Filing.objects.filter(pk=filing.pk)
        if not ours.update(primary_position=None, waiting_since=None, due_at=now, failures=0):
            return
        # After a restore, only their ids say which of two files came first.
        part_id = new_id_after("part", Part.objects.aggregate(last=Max("pk"))["last"])
        claim_sales(sale_ids, part_id=part_id)
        # Refunds are few, and may go with a sale that was claimed just now: ask the primary.
        just_claimed = _free_refunds().filter(
            payment__batch_part_id=part_id, business_date__lte=batch.business_date
        )
        waiting = refunds.order_by().union(just_claimed.order_by().values_list("pk"))
        refund_ids = list(waiting[: room - len(sale_ids)])
        claim_refunds(refund_ids, part_id=part_id)
        make_part(part_id, batch, shard=filing.shard, has_file=True, now=now)
        if len(sale_ids) + len(refund_ids) < room:
            ours.delete()  # The planner comes back for any that were busy.


def make_part(
    part_id: str, batch: Batch, *, shard: int, has_file: bool, now: datetime
) -> Part | None:
    """Freeze what has been claimed under this id, if anything has. Requires a transaction."""
    [totals] = execute(FREEZE_LINES, {"part": part_id})
    if not any(totals):
        return None
    part = Part(id=part_id, batch=batch, shard=shard, number=0, created_at=now)
    vars(part).update(zip(TOTALS, totals, strict=True))
    if has_file:
        # A path names no currency or batch, so they all share a folder's numbers.
        folder = f"{batch.acquirer_id}/{batch.business_date}/shard_{shard}"
        Lock.PART_NUMBERS.take(folder)
        neighbours = Part.objects.filter(path__startswith=f"{folder}/")
        part.number = neighbours.aggregate(last=Max("number", default=0))["last"] + 1
        part.path = f"{folder}/part_{part.number}.{Channel.of(batch.acquirer).format}"
        part.due_at = now
    part.save(force_insert=True)
    return part
