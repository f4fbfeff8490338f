"""A bank that settles by itself takes no file. Its report names lines by its own references.

Till makes the lines as the report arrives, in parts that have no file. From there on, they are
matched and posted like any others. Each function requires a transaction.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet

from acquirers.capabilities.payouts import settles_within
from core.db.locks import Lock
from core.ids import new_id
from payments.models import Payment, Refund, RefundState
from payments.queries import unfiled_refunds, unfiled_sales
from payments.services import claim_refunds, claim_sales
from settlement.batches import claims, lifecycle
from settlement.formats.records import ResultLine
from settlement.models import Line, Part, ResultFile
from settlement.results import completion
from settlement.revisions import later_answers

# A sale this close to the end of the bank's batch may be in its next one.
CLOSING_MARGIN = timedelta(minutes=10)
# Maps a kind and the bank's reference to the ids of our sale or refund and of its store.
ByReference = dict[tuple[str, str | None], tuple[str, str]]


def take_lines(
    report: ResultFile, chunk: list[ResultLine], *, now: datetime
) -> tuple[QuerySet[Line], list[ResultLine]]:
    """Gives our lines for this chunk, and the chunk with our ids in place of their references."""
    where = {"provider_ref__in": [line.source_id for line in chunk], "currency": report.currency}
    # One that has settled is named again only to be rejected, or corrected in the same batch. One
    # that a person gave up may be posted late, and has a part, which a failed capture has not.
    may_correct = later_answers.other_results(report).exists()
    anew = Q(provider_ref__in=[line.source_id for line in chunk if may_correct or not line.posted])
    sales = Payment.objects.filter(
        Q(written_off_at=None) | Q(batch_part_id__isnull=False),
        Q(settled_at=None) | anew,
        acquirer=report.acquirer,
        captured_at__isnull=False,
        **where,
    )
    refunds = Refund.objects.filter(
        Q(state__in=[RefundState.SUCCEEDED, RefundState.SETTLING])
        | Q(written_off_at__isnull=False)
        | Q(anew, state=RefundState.SETTLED),
        payment__acquirer=report.acquirer,
        **where,
    )
    found = _by_reference(sales, refunds)
    ours = [found[key] for line in chunk if (key := (line.kind, line.source_id)) in found]
    ids = [source_id for source_id, _ in ours]
    _make_part(report, ids, ids, now)
    lines = Line.objects.filter(merchant_id__in={store for _, store in ours}, source_id__any=ids)
    if report.payout is None:  # A payout's second row is booked instead, under its reference.
        found = _settled_among(report, chunk, found) | found
    return lines, [
        line._replace(source_id=found.get((line.kind, line.source_id), [line.source_id])[0])
        for line in chunk
    ]


def _settled_among(report: ResultFile, chunk: list[ResultLine], found: ByReference) -> ByReference:
    """The settled sales and refunds that the chunk names, besides those in `found`. Such a row is a
    second posting. It gets our id but no line, so that its stray counts for that sale or refund."""
    others = [line.source_id for line in chunk if (line.kind, line.source_id) not in found]
    where = {"provider_ref__in": others, "currency": report.currency}
    return _by_reference(
        Payment.objects.filter(acquirer=report.acquirer, settled_at__isnull=False, **where),
        Refund.objects.filter(
            payment__acquirer=report.acquirer, state=RefundState.SETTLED, **where
        ),
    )


def _by_reference(sales: QuerySet[Payment], refunds: QuerySet[Refund]) -> ByReference:
    return {
        (kind, reference): (source_id, merchant_id)
        for kind, rows in ((Line.Kind.SALE, sales), (Line.Kind.REFUND, refunds))
        for reference, source_id, merchant_id in rows.values_list(
            "provider_ref", "pk", "merchant_id"
        )
    }


def close_some(report: ResultFile, *, is_whole: bool, now: datetime) -> bool:
    """Close one of the report's parts, or make one of what it left out. Says if it did either."""
    part = Part.objects.filter(batch__acquirer=report.acquirer, path=None, answered_at=None).first()
    if part is None and is_whole:
        assert report.closed_at
        # A payout need not hold every earlier sale: each waits until its own money is available.
        wait = settles_within(report.acquirer) if report.payout is not None else None
        before, room = report.closed_at - (wait or CLOSING_MARGIN), settings.RESULT_CHUNK_LINES
        sales = unfiled_sales().filter(acquirer=report.acquirer, captured_at__lt=before)
        refunds = unfiled_refunds().filter(
            payment__acquirer=report.acquirer, refunded_at__lt=before
        )
        sale_ids, refund_ids = (
            list(rows.filter(currency=report.currency).values_list("pk", flat=True)[:room])
            for rows in (sales, refunds)
        )
        part = _make_part(report, sale_ids, refund_ids, now)
    if part:
        completion.close_part(part.id, is_whole=True, now=now)
    return part is not None


def _make_part(
    report: ResultFile, sale_ids: list[str], refund_ids: list[str], now: datetime
) -> Part | None:
    assert report.closed_at
    part_id = new_id("part")
    claimed = claim_sales(sale_ids, part_id=part_id, waits=True)
    if not claimed + claim_refunds(refund_ids, part_id=part_id, waits=True):
        return None
    Lock.NIGHT_PLAN.take()  # The planner closes the batch, once no part is being added.
    batch = lifecycle.open_batch(
        report.acquirer, str(report.currency), report.closed_at.date(), now=now
    )
    return claims.make_part(part_id, batch, shard=0, has_file=False, now=now)
