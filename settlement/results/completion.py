"""What can be judged only once a result has been applied whole."""

from datetime import datetime

from django.db.models import Exists, Q

from core.money import Money
from payments.models import Refund, RefundState
from settlement.batches.claims import sale_line
from settlement.models import FileState, Line, Part
from settlement.revisions import copies, standing_postings
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind


def close_part(part_id: str, *, is_whole: bool, now: datetime) -> None:
    """Requires a transaction. `is_whole`: every result up to the final one is applied."""
    part = Part.objects.select_for_update(no_key=True).get(pk=part_id)
    if is_whole and part.state not in (FileState.RESULT_APPLIED, FileState.WITHDRAWN):
        _raise_missing(part, now)
        part.answered_at, part.due_at, part.stopped_by = now, None, None
        part.answer()
        part.save()
        decision = Decision.automatic(by="night", reason="The bank has answered it.", now=now)
        resolve_exceptions(decision, subject_id=part.id)
    _raise_refunds_without_sales(part, now)


def _raise_missing(part: Part, now: datetime) -> None:
    missing = part.lines.filter(status=Line.Status.FILED)
    rows = missing.values_list("merchant_id", "source_id", "amount").iterator()
    raise_exceptions(
        (
            Finding(
                kind=ExceptionKind.MISSING_THEIRS,
                merchant_id=merchant_id,
                subject_id=source_id,
                occasion=part.id,
                detail=f"The final answer to {part} leaves out {Money(amount, part.currency)}.",
            )
            for merchant_id, source_id, amount in rows
        ),
        now=now,
    )
    standing_postings.raise_closed_postings(missing.values_list("source_id", flat=True), now=now)
    missing.update(status=Line.Status.EXCEPTION)


def _raise_refunds_without_sales(part: Part, now: datetime) -> None:
    """The sale and the refund may be in different parts, whose results come in either order."""
    posted_or_awaited = sale_line().filter(
        Q(status=Line.Status.FILED) | Q(amount_posted__isnull=False)
    )
    # A sale that is in no part has yet to be filed again, or to be in its acquirer's report.
    refunds = Refund.objects.filter(
        ~Exists(posted_or_awaited), state=RefundState.SETTLED, payment__batch_part_id__isnull=False
    )
    here = refunds.filter(batch_part_id=part.id).union(
        refunds.filter(payment__batch_part_id=part.id),
        refunds.filter(payment__in=copies.matched_from(part.id).values("source_id")),
    )
    raise_exceptions(
        (
            Finding(
                kind=ExceptionKind.REFUND_WITHOUT_SALE,
                merchant_id=refund.merchant_id,
                subject_id=refund.id,
                detail=f"The bank posted this refund, but not its sale, {refund.payment_id}.",
            )
            for refund in here
        ),
        now=now,
    )
