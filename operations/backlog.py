"""Work that is waiting, as both the metrics and `till status` count it."""

from datetime import datetime

from payments.models import Attempt
from webhooks.models import Delivery, Event


def unknown_attempts() -> int:
    return Attempt.objects.filter(processed_at=None, status=Attempt.Status.RETRYING).count()


def untried_webhooks(*, due_by: datetime) -> int:
    deliveries = Delivery.objects.filter(state=Delivery.State.PENDING, tries=0, due_at__lte=due_by)
    return deliveries.count() + Event.objects.filter(position=None, created_at__lte=due_by).count()
