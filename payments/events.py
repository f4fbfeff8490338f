"""What a payment tells the outbox."""

from typing import Any

from payments.documents import payment_document
from webhooks.models import EventType
from webhooks.outbox import EventDraft


def draft(event_type: EventType, payment: Any, **extra: Any) -> EventDraft:
    """The payment at this moment. The caller has already raised its `last_sequence`."""
    return EventDraft(
        type=event_type,
        merchant_id=payment.merchant_id,
        subject_id=payment.id,
        sequence=payment.last_sequence,
        data=payment_document(payment) | extra,
    )
