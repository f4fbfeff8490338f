import pytest

from tests.support.factories import StoreFactory
from tests.support.funding import open_account
from tests.support.point_of_sale import PointOfSale


@pytest.fixture
def owed(night, banks):
    """The account of a store that has made this sale. One of 1000 earns 950, and of 2000, 1930."""

    def account(sale=1000, currency="USD", **details):
        pos = PointOfSale(StoreFactory(currency=currency))
        pos.sold(sale)
        return open_account(banks, pos.store, **details)

    return account
