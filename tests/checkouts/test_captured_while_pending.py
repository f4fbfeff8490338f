"""A capture on the acquirer's own site is the sale, even while Till has the checkout as pending."""

import pytest

from payments.models import Payment
from payments.recovery import confirmations
from tests.support.books import events
from tests.support.one_sale import kinds
from tests.support.point_of_sale import ok, problem
from tests.support.scripted import work_the_inbox
from tests.support.shops import (
    capture_at_adyen,
    capture_at_stripe,
    pay_out,
    ring_up,
    tap_unheard,
)

pytestmark = pytest.mark.usefixtures("no_webhook_comes_in_time")


def assert_sold(shop, payment, amount, *, is_shown=False):
    """`is_shown` means that the sale also goes before a person."""
    pay_out(shop)
    sale = shop.read(payment)
    assert (sale["state"], sale["amount_captured"]) == ("settled", amount)
    assert kinds() == ["captured_outside"] * is_shown
    assert shop.banks.books() == {"captured": amount, "filed_sales": amount}
    assert events() == [
        f"payment.{each}" for each in ("pending", "authorized", "captured", "settled")
    ]


@pytest.mark.parametrize(("mode", "amount"), [("automatic", 5000), ("manual", 4000)])
def test_a_capture_that_is_heard_before_the_tap_is_the_sale(adyen, banks, recover, mode, amount):
    payment = ok(ring_up(adyen, capture=mode), 202)
    hold, issuers, readers = tap_unheard(adyen)
    capture_at_adyen(banks, amount, hold)

    adyen.hear()
    banks.deliver(adyen.acquirer, readers + issuers)
    recover(hours=9)

    assert_sold(adyen, payment, amount)
    assert adyen.read(payment)["card"]["last4"]


@pytest.mark.parametrize("is_issuer_first", [True, False])
def test_a_capture_while_the_reader_is_off_is_not_refunded_when_it_returns(
    adyen, banks, recover, clock, is_issuer_first
):
    payment = ok(ring_up(adyen, capture="automatic"), 202)
    hold, issuers, _ = tap_unheard(adyen)
    banks.change_reader(adyen.store.id, is_offline=True)
    if is_issuer_first:
        banks.deliver(adyen.acquirer, issuers)
    for _ in range(3):
        recover(minutes=5)
    assert Payment.objects.get().release_reason == "expired"

    capture_at_adyen(banks, 5000, hold, reference="typed by the owner")
    adyen.hear()
    banks.deliver(adyen.acquirer, issuers)
    work_the_inbox(clock, minutes=1)
    banks.change_reader(adyen.store.id, is_offline=False)
    recover(minutes=6)

    assert_sold(adyen, payment, 5000, is_shown=True)


def test_a_checkout_whose_first_answer_was_lost_is_not_rung_up_again_once_captured(
    adyen, banks, wire
):
    wire.script("reply lost")
    assert ring_up(adyen, key="k").status_code == 504
    capture_at_adyen(banks, 5000, tap_unheard(adyen)[0])

    adyen.hear()

    assert_sold(adyen, ok(ring_up(adyen, key="k"), 202), 5000, is_shown=True)


def test_a_capture_of_a_checkout_that_the_register_has_cancelled_is_given_back(
    adyen, banks, recover
):
    payment = ok(ring_up(adyen), 202)
    hold, _, _ = tap_unheard(adyen)
    banks.change_reader(adyen.store.id, is_offline=True)
    assert adyen.cancel(payment).status_code == 504
    capture_at_adyen(banks, 5000, hold)

    adyen.hear()
    assert (adyen.read(payment)["state"], kinds()) == ("pending", ["capture_unbooked"])
    banks.change_reader(adyen.store.id, is_offline=False)
    recover(minutes=1)

    assert (adyen.read(payment)["state"], banks.books()["refunded"]) == ("cancelled", 5000)


@pytest.mark.parametrize("luck", ["arrives", "reply lost"])
def test_a_capture_that_is_heard_after_its_reversal_has_left_goes_to_a_person(
    adyen, banks, wire, recover, luck
):
    ok(ring_up(adyen), 202)
    hold, _, _ = tap_unheard(adyen)
    banks.change_reader(adyen.store.id, is_offline=True)
    for _ in range(3):
        recover(minutes=5)
    capture_at_adyen(banks, 5000, hold)
    banks.change_reader(adyen.store.id, is_offline=False)
    wire.script("arrives", luck)
    recover(minutes=6)

    adyen.hear()
    recover(minutes=1)

    assert (Payment.objects.get().state, kinds()) == ("expired", ["capture_unbooked"])


@pytest.mark.parametrize("amount", [4000, 6000])
def test_a_capture_of_another_amount_in_stripes_dashboard_is_the_sale(
    stripe, banks, recover, amount
):
    payment = ok(ring_up(stripe), 202)
    banks.tap(stripe.store.id)
    capture_at_stripe(banks, amount)

    recover(minutes=30)

    assert problem(stripe.capture(payment, amount=5000)) == (409, "invalid_state")
    assert ok(stripe.capture(payment, amount=amount))["amount_captured"] == amount
    assert_sold(stripe, payment, amount)


@pytest.mark.parametrize("waits", [0, 3], ids=["in time", "after the time-out"])
def test_a_cancel_that_finds_a_capture_in_stripes_dashboard_is_refused(
    stripe, banks, wire, recover, waits
):
    payment = ok(ring_up(stripe), 202)
    banks.tap(stripe.store.id)
    capture_at_stripe(banks, 5000)
    wire.script(*["refused"] * 20)
    for _ in range(waits):
        recover(minutes=5)
    wire.script()

    assert problem(stripe.cancel(payment)) == (409, "invalid_state")
    assert_sold(stripe, payment, 5000, is_shown=True)


def test_staff_can_book_it_even_after_the_accounts_first_payout_has_carried_it(
    stripe, banks, wire, recover, clock
):
    payment = ok(ring_up(stripe), 202)
    banks.tap(stripe.store.id)
    capture_at_stripe(banks, 4000)
    wire.script(*["refused"] * 99)
    assert stripe.cancel(payment).status_code == 504
    recover(minutes=61)
    pay_out(stripe)
    assert stripe.read(payment)["state"] == "pending"
    assert "extra_theirs" in kinds()

    confirmations.confirm_capture(Payment.objects.get(), amount=4000, actor="ana", now=clock.now())
    recover(minutes=1)

    assert_sold(stripe, payment, 4000, is_shown=True)
