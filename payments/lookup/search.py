"""One box that finds a payment by whatever a person has in hand."""

import re
from contextlib import suppress
from datetime import date

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Q, QuerySet

from core.money import typed_amount
from merchants.business_days import DAY, closes_at
from merchants.models import Merchant
from payments.documents import payment_id_of
from payments.models import Payment, Refund
from payments.models.payment import SHOWN_AMOUNT
from pci.card_numbers import holds_card_number

SEARCH_HINT = (
    "An id, amount, business day (2026-06-02), last four digits, approval code or reference"
)


def search_payments(
    payments: QuerySet[Payment], text: str, *, stores: QuerySet[Merchant]
) -> QuerySet[Payment]:
    """Each kind of term has an index. Text that could be several kinds finds them all."""
    if not (text := text.strip()):
        return payments
    if len(text) > 255 or not text.isprintable() or holds_card_number(text):
        return payments.none()
    found = Q(reference=text) | Q(approval_code=text)
    if re.fullmatch("[0-9]{4}", text):
        found |= Q(card_last4=text)
    if text.startswith(("pay_", "hold_")):
        found |= Q(pk__in=[text, payment_id_of(text)])
    if text.startswith("ref_"):
        found |= Q(pk__in=list(Refund.objects.filter(pk=text).values_list("payment_id", flat=True)))
    for currency in stores.values_list("currency", flat=True).distinct():
        if amount := typed_amount(text, currency):
            found |= Q(shown=amount, currency=currency)
    if re.fullmatch(r"2[0-9]{3}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            return payments.filter(_tapped_on(date.fromisoformat(text), stores))
    return payments.alias(shown=SHOWN_AMOUNT).filter(found)


def by_closing_time(stores: QuerySet[Merchant]) -> list[tuple[Merchant, list[str]]]:
    """For each zone and cutoff, a stand-in store, and the ids of those that share its days."""
    groups = stores.order_by().values_list("time_zone", "cutoff").annotate(ids=ArrayAgg("pk"))
    return [(Merchant(time_zone=zone, cutoff=cutoff), ids) for zone, cutoff, ids in groups]


def _tapped_on(day: date, stores: QuerySet[Merchant]) -> Q:
    """In each store's own business day. The outer bounds let one index scan find them."""
    days = [
        (closes_at(store, day - DAY), closes_at(store, day), ids)
        for store, ids in by_closing_time(stores)
    ]
    if not days:
        return Q(pk__in=[])
    starts, ends, _ = zip(*days, strict=True)
    own = Q()
    for start, end, ids in days:
        own |= Q(merchant__in=ids, created_at__gte=start, created_at__lt=end)
    return own & Q(created_at__gte=min(starts), created_at__lt=max(ends))
