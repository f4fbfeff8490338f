"""What the night does to payments and refunds, in sets. Each write requires a transaction.

A `refunded` payment keeps its state while its line advances.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Case, CharField, F, QuerySet, Value, When

from payments import events
from payments.models import Payment, PaymentState, Refund, RefundState
from webhooks.models import EventType
from webhooks.outbox import publish_in_bulk

EVENTS_PER_INSERT = 2000


def unfiled_sales() -> QuerySet[Payment]:
    """In the order of their index, so that no part has to sort what is left of the night."""
    sales = Payment.objects.filter(
        business_date__isnull=False, batch_part_id=None, written_off_at=None
    )
    return sales.order_by("merchant_id", "acquirer_id", "business_date", "pk")


def unfiled_refunds() -> QuerySet[Refund]:
    return Refund.objects.filter(state=RefundState.SUCCEEDED).order_by("pk")


def unsettled_sales() -> QuerySet[Payment]:
    return Payment.objects.filter(captured_at__isnull=False, settled_at=None, written_off_at=None)


def claim_sales(ids: Sequence[str], *, part_id: str, waits: bool = False) -> int:
    """Takes those that are still unfiled. Unless it waits, it leaves any that are busy."""
    return Payment.objects.filter(pk__any=_lock(unfiled_sales(), ids, waits)).update(
        batch_part_id=part_id, state=_moved(PaymentState.CAPTURED, PaymentState.SETTLING)
    )


def claim_refunds(ids: Sequence[str], *, part_id: str, waits: bool = False) -> int:
    return Refund.objects.filter(pk__any=_lock(unfiled_refunds(), ids, waits)).update(
        batch_part_id=part_id, state=RefundState.SETTLING
    )


def unfile_part(part_id: str) -> None:
    """The bank has refused the whole part."""
    Payment.objects.filter(batch_part_id=part_id).update(
        batch_part_id=None, state=_moved(PaymentState.SETTLING, PaymentState.CAPTURED)
    )
    Refund.objects.filter(batch_part_id=part_id).update(
        batch_part_id=None, state=RefundState.SUCCEEDED
    )


def settle_sales(payment_ids: Sequence[str], *, now: datetime) -> None:
    for start in range(0, len(payment_ids), EVENTS_PER_INSERT):
        payments = Payment.objects.filter(pk__any=payment_ids[start : start + EVENTS_PER_INSERT])
        payments.update(
            state=_moved(PaymentState.SETTLING, PaymentState.SETTLED),
            settled_at=now,
            last_sequence=F("last_sequence") + 1,
        )
        rows = payments.values_list(named=True)
        publish_in_bulk((events.draft(EventType.SETTLED, row) for row in rows), now=now)


def settle_refunds(refund_ids: Sequence[str]) -> None:
    Refund.objects.filter(pk__any=refund_ids).update(state=RefundState.SETTLED)


def note_shortfalls(shortfalls: Mapping[str, int]) -> None:
    """By payment: how much less than its capture the bank now says that the customer paid."""
    known = Payment.objects.filter(pk__any=list(shortfalls)).values_list("pk", "amount_unposted")
    for payment_id, amount in sorted(shortfalls.items() - set(known)):
        Payment.objects.filter(pk=payment_id).update(amount_unposted=amount)


def _lock(rows: QuerySet[Any], ids: Sequence[str], waits: bool) -> list[str]:
    locked = (
        rows.filter(pk__any=ids).order_by().select_for_update(skip_locked=not waits, no_key=True)
    )
    return list(locked.values_list("pk", flat=True))


def _moved(source: str, target: str) -> Case:
    return Case(
        When(state=source, then=Value(target)), default=F("state"), output_field=CharField()
    )
