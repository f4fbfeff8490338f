import pytest
from django.contrib.auth.models import Group

from tests.support.factories import StoreFactory, UserFactory
from tests.support.point_of_sale import PointOfSale
from tests.support.restores import Snapshots


@pytest.fixture
def disk(tmp_path):
    snapshots = Snapshots(tmp_path / "files")
    yield snapshots
    snapshots.drop()


@pytest.fixture
def finance(client):
    """Logs a member of the Finance role in, once the database has gone back."""

    def logged_in():
        user = UserFactory(is_staff=True)
        user.groups.add(Group.objects.get(name="Finance"))
        client.force_login(user)
        return client

    return logged_in


@pytest.fixture(params=["harbor", "summit"])
def lane(request, banks, clock):
    """A register whose acquirer speaks HTTP, and then one whose acquirer speaks ISO 8583."""
    return PointOfSale(StoreFactory(with_route__primary_id=request.param))
