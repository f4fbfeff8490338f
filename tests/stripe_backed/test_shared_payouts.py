"""Direct stores that share a Stripe account. Stripe keeps 59 of a sale of 1000."""

import pytest

from funding.models import Deposit, StatementAccount
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.reader import Reader, ok
from tests.support.statements import mt940, take


@pytest.mark.parametrize("refunded", [800, 1000])
def test_a_failed_payout_takes_back_and_returns_each_stores_own_share(
    fake, night, pay_out, clock, refunded
):
    def received():
        paid = Deposit.objects.filter(state="paid")
        return [sum(each.amount_received for each in paid.filter(merchant=it)) for it in stores]

    stores = [StoreFactory(funding="direct", with_route__primary_id="stripe") for _ in range(2)]
    StatementAccount.objects.get().stores.set(stores)
    first, second = map(Reader, stores)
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
