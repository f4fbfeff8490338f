"""Direct stores that share a Stripe account. Stripe keeps 59 of a sale of 1000."""

import pytest

from funding.models import Deposit, StatementAccount
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.statements import mt940, take


@pytest.mark.sweep
@pytest.mark.parametrize("refunded", [800, 1000])
def test_a_failed_payout_takes_back_and_returns_each_stores_own_share(
    fake, night, pay_out, clock, refunded
):
    def received():
        paid = Deposit.objects.filter(state="paid")
        return [sum(each.amount_received for each in paid.filter(merchant=it)) for it in stores]

    stores = [StoreFactory(funding="direct", with_route__primary_id="stripe") for _ in range(2)]
    StatementAccount.objects.get().stores.set(stores)
    first, second = map(PointOfSale, stores)
    first.sold(1000, fake.good_token())
    ok(second.refund(second.sold(1000, fake.good_token()), refunded), 201)
    payout = pay_out()
    clock.advance(days=1)

    fake.fail_payout(payout)
    night.work(3)
    night.funds()
    assert (received(), Deposit.objects.filter(state="paid").count()) == ([0, 0], 4)

    pay_out()
    take(mt940(clock.now().day, (2 * 941 - refunded, "STRIPE")))
    assert (received(), failed_checks()) == ([941, 941 - refunded], set())


@pytest.mark.sweep
@pytest.mark.parametrize("fails_before", ["the advance is read", "its repayment is read"])
def test_an_advance_is_repaid_by_its_store_while_a_failed_payout_is_on_its_way_back(
    fake, night, clock, fails_before
):
    def catch_up():
        clock.advance(hours=1)
        night.work(3)
        night.funds()
        clock.advance(days=1)

    def sell(store):
        PointOfSale(store).sold(1000, fake.good_token())
        clock.advance(hours=1)

    stores = [StoreFactory(funding="direct", with_route__primary_id="stripe") for _ in range(2)]
    sell(stores[0])
    first = fake.pay_out()
    catch_up()
    fake.move("advance", 400)
    sell(stores[0])
    fake.draw(941 + 400)
    if fails_before == "its repayment is read":
        catch_up()
    clock.advance(hours=1)
    fake.move("advance_funding", -400)
    sell(stores[1])
    fake.pay_out()
    fake.fail_payout(first)
    catch_up()
    fake.pay_out()
    catch_up()
    clock.advance(days=3)
    catch_up()

    paid = [sum(each.amount for each in Deposit.objects.filter(merchant=it)) for it in stores]
    held = [balances(merchant=it).get("merchant_reserve", 0) for it in stores]
    assert (paid, held, failed_checks()) == ([2 * 941, 941], [0, 0], set())
    assert [kind for kind, _ in open_exceptions()] == ["payout_returned"]
