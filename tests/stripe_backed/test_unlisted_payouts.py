"""Manual, instant and failed payouts. Each sale here is for 1000, and Stripe keeps 59 of it."""

import pytest

from funding.models import BankEntry, Deposit, Expectation, StatementAccount
from funding.models.bank import account_digest
from payments.models import Payment
from settlement.models import Adjustment, ResultFile
from tests.support.books import balances, failed_checks
from tests.support.factories import StoreFactory
from tests.support.one_sale import kinds
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.statements import OPERATOR, mt940, take

pytestmark = pytest.mark.slow

NET = 941


class Shop:
    def __init__(self, fake, night, funding):
        self.fake, self.night, self.is_direct = fake, night, funding == "direct"
        self.pos = PointOfSale(StoreFactory(funding=funding, with_route__primary_id="stripe"))
        account = StatementAccount.objects.create(
            name="Bank", digest=account_digest(OPERATOR), currency="USD"
        )
        account.stores.set([self.pos.store] * self.is_direct)

    def sell(self):
        sold = self.pos.sold(1000, self.fake.good_token())
        self.night.clock.advance(hours=1)
        return sold

    def catch_up(self):
        self.night.clock.advance(hours=1)
        self.night.work(3)
        self.night.funds()

    def bank_shows(self, *amounts):
        entries = ((each, "STRIPE") for each in amounts)
        opening = sum(BankEntry.objects.values_list("amount", flat=True))
        take(mt940(self.night.clock.now().day, *entries, opening=opening))
        self.night.funds()

    def at_stripe(self):
        """What the books say that Stripe holds, has yet to settle, and has paid but not shown."""
        names = ("acquirer_reserve", "acquirer_clearing", "acquirer_receivable")
        return tuple(balances().get(name, 0) for name in names)

    def received(self):
        if self.is_direct:
            return sum(Deposit.objects.filter(state="paid").values_list("amount", flat=True))
        return balances().get("bank", 0)

    def next_day(self):
        self.night.clock.advance(days=1)


@pytest.fixture(params=["platform", "direct"])
def shop(request, fake, night):
    yield Shop(fake, night, request.param)
    assert not failed_checks()


def states():
    return list(Payment.objects.order_by("pk").values_list("state", flat=True))


def test_a_manual_payout_settles_what_was_available_and_meets_the_bank(shop, fake, clock):
    for _ in range(3):
        shop.sell()
    fake.unpaid[-1]["available_on"] += 86400

    fake.draw(1500)
    shop.catch_up()
    shop.bank_shows(1500)

    assert (states(), kinds()) == (["settled", "settled", "captured"], [])
    assert (shop.received(), shop.at_stripe()) == (1500, (2 * NET - 1500, 1000, 0))
    shop.next_day()
    fake.draw(3 * NET - 1500)
    shop.catch_up()
    shop.bank_shows(3 * NET - 1500)
    assert (shop.received(), shop.at_stripe(), kinds()) == (3 * NET, (0, 0, 0), [])


def test_each_row_is_posted_once_however_the_schedule_changes(shop, fake):
    shop.sell()
    payouts = [fake.pay_out()]
    ok(shop.pos.refund(shop.sell(), 100), 201)
    fake.move("stripe_fee", -7)
    payouts += [fake.draw(300), fake.draw(200)]
    shop.sell()
    payouts.append(fake.pay_out())
    shop.sell()
    payouts.append(fake.draw(NET - 1))

    for _ in range(2):
        shop.catch_up()
        shop.next_day()
    shop.catch_up()
    shop.bank_shows(*(each["amount"] for each in payouts))

    assert (states(), kinds()) == (["settled"] * 4, [])
    assert (shop.received(), shop.at_stripe()) == (4 * NET - 108, (1, 0, 0))


def test_an_instant_payout_is_an_advance_that_the_next_automatic_one_repays(shop, fake):
    shop.sell()
    fake.move("advance", 510)
    fake.move("advance_funding", -510)
    for pending in (fake.unpaid[0], fake.unpaid[-1]):
        pending["available_on"] += 3600 * 12

    fake.draw(500, fee=10)
    shop.catch_up()
    shop.bank_shows(500)
    assert (states(), shop.received(), shop.at_stripe()) == (["captured"], 500, (-510, 1000, 0))
    shop.next_day()
    fake.pay_out()
    shop.catch_up()
    shop.bank_shows(NET - 510)

    assert (shop.received(), shop.at_stripe(), kinds()) == (NET - 10, (0, 0, 0), [])


@pytest.mark.parametrize("is_manual", [False, True])
@pytest.mark.parametrize("failure", ["before Till reads it", "unseen", "after the bank showed it"])
def test_a_failed_payout_is_held_at_stripe_until_another_brings_it(shop, fake, is_manual, failure):
    def pay_out():
        return fake.draw(NET) if is_manual else fake.pay_out()

    shop.sell()
    payout = pay_out()
    if failure != "before Till reads it":
        shop.catch_up()
    was_shown = failure == "after the bank showed it"
    if was_shown:
        shop.bank_shows(NET)
    shop.next_day()

    fake.fail_payout(payout)
    shop.catch_up()
    if was_shown:
        shop.bank_shows(-NET)
    assert (shop.received(), shop.at_stripe()) == (0, (NET, 0, 0))
    shop.next_day()
    pay_out()
    shop.catch_up()
    shop.bank_shows(NET)

    assert (shop.received(), shop.at_stripe(), kinds()) == (NET, (0, 0, 0), ["payout_returned"])
    unmet = Expectation.objects.filter(report__isnull=False, entry=None).exclude(amount=0)
    assert not unmet.exists()


def test_a_debit_for_a_negative_balance_is_expected_and_not_carried(shop, fake):
    sold = shop.sell()
    fake.pay_out()
    shop.catch_up()
    shop.bank_shows(NET)
    shop.next_day()
    ok(shop.pos.refund(sold, 1000), 201)

    fake.pay_out()
    shop.catch_up()
    shop.bank_shows(-1000)

    assert (shop.received(), shop.at_stripe(), kinds()) == (NET - 1000, (0, 0, 0), [])


def test_the_failure_of_a_payout_from_before_till_goes_to_a_person(fake, pos, pay_out, clock):
    fake.move("topup", 300)
    old = fake.pay_out()
    clock.advance(hours=1)
    pos.sold(1000, fake.good_token())
    fake.fail_payout(old)

    pay_out()

    assert (kinds(), Adjustment.objects.get().amount) == (["payout_unexplained"], 300)


def test_a_manual_payout_leaves_the_accounts_past_alone(fake, pos, night, clock):
    fake.move("charge", 999, {"object": "charge", "id": "ch_before_till"})
    clock.advance(days=1)
    pos.sold(1000, fake.good_token())
    clock.advance(hours=1)

    fake.draw(NET + 999)
    night.work(2)

    assert (states(), kinds(), ResultFile.objects.get().payout) == (["settled"], [], NET + 999)


def test_a_payout_is_found_however_far_ahead_a_later_one_has_been_taken(fake, pos, night, clock):
    for _ in range(2):
        pos.sold(1000, fake.good_token())
        clock.advance(days=20)
        fake.pay_out()
    first = fake.payouts.pop(0)
    night.work(2)

    fake.payouts.insert(0, first)
    night.passes()

    assert (states(), kinds()) == (["settled"] * 2, [])
