"""An acquirer's reserve stays with the direct store whose money it is."""

import pytest

from settlement.adjustments import reserves
from tests.support.books import balances, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.payouts import row
from tests.support.point_of_sale import PointOfSale

pytestmark = pytest.mark.usefixtures("the_audit_holds")

# Each number is a reserve's row: a hold is negative.
A, B, RETURN = ("a", 5000), ("b", 5000), ("return", 5000)
STORIES = {
    "a release beside a returned payout": ([[B, -1000], [A], [RETURN, 1000]], [0, 0]),
    "a hold beside a returned payout": ([[A], [RETURN, B, -1000]], [0, 1000]),
    "a hold after a release from before Till": ([[A, 10], [B, -2000]], [0, 1990]),
    "a hold and a release in one payout": ([[A, -500], [B, -500, 500]], [0, 500]),
    "an advance repaid and another made": ([[A, 500], [B, -500, 500]], [0, -500]),
    "a release of more than is held": ([[A, -500], [B, 300, 400]], [0, -200]),
}


@pytest.mark.slow
@pytest.mark.parametrize(("payouts", "held"), STORIES.values(), ids=STORIES)
def test_a_row_undoes_only_what_earlier_payouts_left_standing(payer, night, payouts, held):
    readers = {name: PointOfSale(StoreFactory(funding="direct")) for name in "ab"}

    def as_row(each, name):
        if isinstance(each, int):
            return row("reserve", name, each)
        whose, amount = each
        if each == RETURN:
            return row("payout_return", name, amount)
        return row("sale", readers[whose].sold(amount), amount)

    for day, rows in enumerate(payouts):
        payer.pay(*(as_row(each, f"row-{day}-{number}") for number, each in enumerate(rows)))
        night.funds()
        night.clock.advance(days=1)

    books = [balances(merchant=each.store) for each in readers.values()]
    assert [-each.get("merchant_reserve", 0) for each in books] == held
    assert "reserves_crossed" not in dict(open_exceptions())


def test_a_store_that_is_left_with_anothers_reserve_is_raised(payer, night, monkeypatch):
    """The exception guards against a fault in the sharing, so this plants one: each row goes to
    the stores with sales in its payout, whoever's reserve is held."""
    monkeypatch.setattr(reserves, "shares_of", lambda it, sales: dict.fromkeys(sales, it.amount))

    for amount in (400, -400):
        sold = PointOfSale(StoreFactory(funding="direct")).sold(5000)
        payer.pay(row("sale", sold, 5000), row("reserve", f"row{amount}", amount))
        night.funds()
        night.clock.advance(days=1)

    assert [kind for kind, _ in open_exceptions()] == ["reserves_crossed"]
