"""Keeps stores with direct and with platform funding off one account whose payouts are reported.

Such an account pays each currency into one bank account. A store that has sold there still uses it,
as refunds and chargebacks may come at any time. Each check only reads, and raises ValidationError.
"""

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from acquirers import registry
from acquirers.models import Acquirer
from merchants.models import Merchant


def check_route(store: Merchant, **acquirers: Acquirer | None) -> None:
    """The acquirers are named by their fields in the store's route."""
    stores = Merchant.objects.filter(currency=store.currency).exclude(pk=store.pk)
    alike, others = stores.filter(funding=store.funding), stores.exclude(funding=store.funding)
    for field, acquirer in acquirers.items():
        if not (acquirer and _reports_payouts(acquirer.connector)):
            continue
        if _routed_to(acquirer, alike):
            # The account's past was searched when the first store of this kind was routed to it.
            other = _routed_to(acquirer, others)
        else:
            other = _user_of(acquirer, others)
        if other:
            fault = (
                f"{acquirer} pays into one bank account, and {other} uses it with "
                f"{other.funding} funding. Give this store another account there."
            )
            raise ValidationError({field: fault})


def check_new_connector(acquirer: Acquirer, connector: str) -> None:
    """For an account that may be in use, before it changes to this connector."""
    if connector == acquirer.connector or not _reports_payouts(connector):
        return
    for currency in set(Merchant.objects.values_list("currency", flat=True)):
        stores = Merchant.objects.filter(currency=currency)
        if all(_user_of(acquirer, stores.filter(funding=each)) for each in Merchant.Funding):
            fault = (
                f"It would pay {currency} into one bank account, for stores with direct and "
                "with platform funding. Add an acquirer for each kind instead."
            )
            raise ValidationError({"connector": fault})


def _reports_payouts(connector: str) -> bool:
    return bool(registry.connector_class(connector).settles_within)


def _routed_to(acquirer: Acquirer, stores: QuerySet[Merchant]) -> Merchant | None:
    return stores.filter(Q(route__primary=acquirer) | Q(route__backup=acquirer)).first()


def _user_of(acquirer: Acquirer, stores: QuerySet[Merchant]) -> Merchant | None:
    """One that is routed there, or has a sale or open hold there. It may read every payment."""
    has_money = Q(payment__captured_at__isnull=False) | Q(payment__recover_at__isnull=False)
    traded = stores.filter(has_money, payment__acquirer=acquirer)
    return _routed_to(acquirer, stores) or next(iter(traded.order_by()[:1]), None)
