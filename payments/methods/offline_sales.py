"""One offline sale may be forwarded several times, and each new key makes a payment of its own."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from payments.models import Payment

MAY_BE_CHARGED = Q(decline_code=None, release_began_at=None)


def copies(
    *, merchant_id: Any, token: Any, amount: Any, taken_at: Any, reference: Any
) -> QuerySet[Payment]:
    """This sale's payments. Each argument is a value or an expression, and `reference` is empty
    for a sale that has none."""
    return Payment.objects.alias(reference_text=Coalesce("reference", Value(""))).filter(
        merchant_id=merchant_id,
        token=token,
        amount=amount,
        taken_at=taken_at,
        reference_text=reference,
    )


def is_lost_offline_sale() -> Q:
    """Matches an offline sale that was declined and has not been taken under another key. If it
    was declined under several keys, only the last of those payments matches."""
    others = copies(
        merchant_id=OuterRef("merchant_id"),
        token=OuterRef("token"),
        amount=OuterRef("amount"),
        taken_at=OuterRef("taken_at"),
        reference=Coalesce(OuterRef("reference"), Value("")),
    )
    is_declined_again = Q(decline_code__isnull=False, pk__gt=OuterRef("pk"))
    is_replaced = Exists(others.filter(MAY_BE_CHARGED | is_declined_again))
    return Q(~is_replaced, kind=Payment.Kind.OFFLINE, decline_code__isnull=False)
