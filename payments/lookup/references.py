"""Finds a payment by the name under which its acquirer knows it."""

from django.db.models import QuerySet

from acquirers.models import Acquirer
from payments.models import Payment


def payments_by_reference(acquirer: Acquirer, provider_ref: str | None) -> QuerySet[Payment]:
    """There is at most one that was authorized. With no reference, there is none."""
    referenced = Payment.objects.filter(provider_ref__isnull=False)
    return referenced.filter(acquirer=acquirer, provider_ref=provider_ref)
