from datetime import date

import factory
from factory.django import DjangoModelFactory, Password

from acquirers.models import Route
from merchants.models import FeePlan, Membership, Merchant, Organisation, Terminal, User

PASSWORD = "correct horse battery"


class OrganisationFactory(DjangoModelFactory):
    name = "Latte Lane"

    class Meta:
        model = Organisation


class RouteFactory(DjangoModelFactory):
    primary_id = "harbor"

    class Meta:
        model = Route


class FeePlanFactory(DjangoModelFactory):
    start_date = date(2020, 1, 1)
    basis_points = 200
    fixed = 30
    chargeback_fee = 1500

    class Meta:
        model = FeePlan


class StoreFactory(DjangoModelFactory):
    # In a hand-written address, the admin would read the "_40" of "store_403" as "@".
    id = factory.Sequence("store_0{}".format)
    organisation = factory.SubFactory(OrganisationFactory)
    name = factory.SelfAttribute("id")
    currency = "USD"
    funding = factory.LazyAttribute(
        lambda s: "platform" if s.currency in ("USD", "EUR") else "direct"
    )
    time_zone = "America/Los_Angeles"
    with_route = factory.RelatedFactory(RouteFactory, "merchant")
    with_fees = factory.RelatedFactory(FeePlanFactory, "merchant")

    class Meta:
        model = Merchant
        skip_postgeneration_save = True


class TerminalFactory(DjangoModelFactory):
    name = "Front counter"

    class Meta:
        model = Terminal


class UserFactory(DjangoModelFactory):
    username = factory.Sequence("user_{}".format)
    password = Password(PASSWORD)

    class Meta:
        model = User


def member(*stores, role=Membership.Role.OWNER, **details):
    user = UserFactory(**details)
    Membership.objects.bulk_create(Membership(user=user, store=each, role=role) for each in stores)
    return user
