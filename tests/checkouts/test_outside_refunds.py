"""A refund on the acquirer's own site counts as one of its payment's refunds."""

import pytest

from acquirers.capabilities.events import CallEnded
from acquirers.protocol import Approved, CallType, TryLater
from payments.models import Refund
from payments.notifications import handlers
from settlement.adjustments import bookings
from tests.support.books import balances, events
from tests.support.decisions import decided, raised
from tests.support.one_sale import funded, kinds
from tests.support.payouts import charge_back, record
from tests.support.point_of_sale import ok, problem
from tests.support.shops import Shop, pay_out, refund_on_its_site

pytestmark = pytest.mark.usefixtures("the_audit_holds")


@pytest.fixture(params=["adyen", "stripe"])
def shop(request, banks, clock):
    return Shop(request.param, banks, clock)


@pytest.fixture
def adyen(banks, clock):
    return Shop("adyen", banks, clock)


def sell(shop, amount=5000):
    payment = shop.paid(amount)
    ok(shop.capture(shop.read(payment)))
    shop.hear()
    return payment


def test_it_limits_the_registers_refunds_and_settles_by_itself(shop):
    sold = sell(shop)

    refund_on_its_site(shop, 2000)
    shop.hear()

    assert (shop.read(sold)["amount_refunded"], events()[-1]) == (2000, "payment.refunded")
    assert problem(shop.refund(sold, 3001)) == (422, "amount_too_large")
    ok(shop.refund(sold, 1000), 201)
    pay_out(shop)
    assert list(Refund.objects.values_list("state", flat=True)) == ["settled", "settled"]
    assert (kinds(), "acquirer_clearing" in balances()) == ([], False)


@pytest.mark.parametrize("booked_to", ["nobody yet", "its store", "no store"])
def test_it_counts_once_if_its_webhook_comes_after_its_payout(adyen, banks, booked_to):
    sell(adyen)
    refund_on_its_site(adyen, 2000)
    webhooks = banks.collect_webhooks("adyen")
    pay_out(adyen)
    if booked_to != "nobody yet":
        store = adyen.store if booked_to == "its store" else None
        bookings.book(raised("extra_theirs"), store, decided())

    banks.deliver(adyen.acquirer, webhooks)
    pay_out(adyen)

    assert (Refund.objects.get().state, kinds(), funded()) == ("settled", [], 5000 - 130 - 2000)
    assert not {"acquirer_clearing", "unallocated"} & balances().keys()


def test_one_that_the_payment_has_no_room_for_goes_to_a_person(adyen):
    sold = sell(adyen)
    charge_back(sold, 4000)

    refund_on_its_site(adyen, 2000)
    adyen.hear()

    assert (Refund.objects.count(), kinds()) == (0, ["refund_excessive"])


def test_a_missing_batch_is_before_a_person_until_it_comes(adyen, banks, clock):
    sell(adyen)
    pay_out(adyen)
    refund_on_its_site(adyen, 2000)
    adyen.hear()
    clock.advance(days=1)
    banks.close_batches()
    announcement = banks.collect_webhooks("adyen")
    sell(adyen, 9000)
    pay_out(adyen)
    assert kinds() == ["report_missing"]

    banks.deliver(adyen.acquirer, announcement)
    pay_out(adyen)

    assert (kinds(), "acquirer_reserve" in balances()) == ([], False)


@pytest.mark.parametrize("is_the_register_first", [True, False])
def test_one_that_may_repeat_the_registers_own_goes_to_a_person(shop, is_the_register_first):
    sold = sell(shop)
    steps = [lambda: ok(shop.refund(sold, 2000), 201), lambda: refund_on_its_site(shop, 2000)]

    for step in steps if is_the_register_first else reversed(steps):
        step()
        shop.hear()

    assert (Refund.objects.count(), kinds()) == (2, ["refund_excessive"])


def test_a_remake_waits_for_the_refund_that_it_remakes(adyen, clock):
    sale = record(sell(adyen))
    made = Approved(provider_ref="REMADE", amount=2000)
    event = CallEnded(type=CallType.REFUND, answer=made, hold_ref=sale.provider_ref, is_remade=True)

    with pytest.raises(TryLater):
        handlers.end_call(adyen.acquirer, event, now=clock.now())


def test_what_a_partial_capture_leaves_over_at_stripe_is_not_taken_for_a_refund(banks, clock):
    stripe = Shop("stripe", banks, clock)
    ok(stripe.capture(stripe.read(stripe.paid(5000)), amount=3000))

    refund_on_its_site(stripe, 2000)
    stripe.hear()

    assert not Refund.objects.exists()


def test_it_has_failed_if_staff_booked_its_row_and_its_failures_before_the_webhooks(adyen, banks):
    sell(adyen)
    refund_on_its_site(adyen, 2000)
    banks.fail_refunds("tok_visa")
    webhooks = banks.collect_webhooks("adyen")
    pay_out(adyen)
    for kind in ("extra_theirs", "payout_unexplained"):
        bookings.book(raised(kind), adyen.store, decided())

    banks.deliver(adyen.acquirer, webhooks)
    pay_out(adyen)

    assert (Refund.objects.get().state, kinds(), funded()) == ("failed", ["refund_failed"], 4870)
    assert "acquirer_clearing" not in balances()
