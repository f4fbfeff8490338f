"""The rows of a sale or refund that the acquirer has failed and made anew (`remade_calls`).

Payouts may list it once, or may list it, its failure and it again. It has one line, which the first
of its rows settles. Each other row is an adjustment, and those cancel out in `acquirer_clearing`.
If they do not, `clearing_balances` tells a person. These functions only read.
"""

from collections.abc import Iterable

from django.db.models import Q

from payments.models import Payment, Refund
from payments.queries import all_remakes
from settlement.formats.records import ResultLine, ResultRow
from settlement.models import Adjustment, Line, ResultFile

Source = Payment | Refund
FAILURE_OF: dict[str, str] = {
    Adjustment.Kind.SALE: Adjustment.Kind.CAPTURE_FAILURE,
    Adjustment.Kind.REFUND: Adjustment.Kind.REFUND_FAILURE,
}


def payment_id_and_refund(source: Source) -> tuple[str, Refund | None]:
    return (source.payment_id, source) if isinstance(source, Refund) else (source.id, None)


def sources(report: ResultFile, references: Iterable[str]) -> dict[tuple[str, str], Source]:
    """By a line's kind and each of its names: its first reference, a remake's, or Till's id."""
    names = list(references)
    records = all_remakes().filter(
        Q(provider_ref__in=names)
        | Q(payment__provider_ref__in=names)
        | Q(refund__provider_ref__in=names)
        | Q(payment__in=names)
        | Q(refund__in=names),
        acquirer=report.acquirer_id,
        payment__currency=report.currency,
    )
    found: dict[tuple[str, str], Source] = {}
    for record in records.select_related("payment", "refund"):
        source = record.refund or record.payment
        kind = Line.Kind.REFUND if record.refund else Line.Kind.SALE
        for name in (source.id, source.provider_ref, record.provider_ref):
            found[kind, str(name)] = source
    return found


def sort_out(report: ResultFile, chunk: list[ResultRow]) -> list[ResultRow]:
    """Puts each such row under its first reference, as an adjustment if its line is taken."""
    lines = [row for row in chunk if isinstance(row, ResultLine)]
    if not (remade := sources(report, (row.source_id for row in lines))):
        return chunk
    taken = {source.id for source in remade.values() if is_posted(source)}
    rows = []
    for row in chunk:
        if isinstance(row, ResultLine) and (source := remade.get((row.kind, row.source_id))):
            line = row._replace(source_id=str(source.provider_ref))
            rows.append(line.as_adjustment() if source.id in taken else line)
            taken.add(source.id)
        else:
            rows.append(row)
    return rows


def net_times_carried(source: Source) -> int | None:
    """How often payouts have had the sale or refund, less how often they have taken it back. None
    if no payout has had the sale or refund itself."""
    payment_id, refund = payment_id_and_refund(source)
    kind = Line.Kind.REFUND if refund else Line.Kind.SALE
    lines = Line.objects.filter(merchant=source.merchant_id, source_id=source.id)
    rows = Adjustment.objects.filter(
        payment=payment_id,
        refund=refund,
        status__in=[Adjustment.Status.POSTED, Adjustment.Status.BOOKED],
    )
    made = lines.filter(amount_posted__isnull=False).count() + rows.filter(kind=kind).count()
    return made - rows.filter(kind=FAILURE_OF[kind]).count() if made else None


def is_all_taken_back(report: ResultFile) -> bool:
    """Whether payouts have taken back each sale and refund that this one carried."""
    lines = Line.objects.filter(part__batch__acquirer=report.acquirer_id, result_id=report.id)
    rows = report.adjustments.filter(kind__in=Line.Kind.values).values_list("refund", "payment")
    ids = {
        *lines.values_list("source_id", flat=True),
        *(refund_id or payment_id for refund_id, payment_id in rows),
    }
    if None in ids or report.strays.filter(matched_line=None).exists():
        return False
    carried: list[Source] = [
        *Payment.objects.filter(pk__in=ids),
        *Refund.objects.filter(pk__in=ids),
    ]
    return bool(carried) and all(net_times_carried(each) == 0 for each in carried)


def is_posted(source: Source) -> bool:
    """A row has answered its line."""
    lines = Line.objects.filter(merchant=source.merchant_id, source_id=source.id)
    return lines.filter(amount_posted__isnull=False).exists()
