"""What a store's owner does to a hold on the acquirer's own site is what Till's books say."""

import pytest

from core.refusals import Refusal
from payments.models import Payment
from payments.recovery import confirmations
from tests.support.books import balances, events, open_exceptions
from tests.support.one_sale import kinds
from tests.support.point_of_sale import problem
from tests.support.scripted import work_the_inbox
from tests.support.shops import (
    cancel_at_adyen,
    capture_at_adyen,
    capture_at_stripe,
    pay_out,
)

pytestmark = pytest.mark.usefixtures("no_webhook_comes_in_time")


def test_the_failure_of_a_capture_in_the_customer_area_may_overtake_it(adyen, banks):
    held = adyen.paid(5000)
    capture_at_adyen(banks, 5000)
    banks.fail_captures("tok_visa")

    banks.deliver(adyen.acquirer, banks.collect_webhooks("adyen")[::-1])
    work_the_inbox(adyen.clock, minutes=5)

    assert (adyen.read(held)["state"], banks.books()) == ("written_off", {})
    assert kinds() == ["capture_failed"]


def test_a_cancel_in_adyens_customer_area_releases_the_hold(adyen, banks):
    held = adyen.paid(5000, tip=500)

    cancel_at_adyen(banks)
    adyen.hear()

    assert (adyen.read(held)["state"], events()[-1]) == ("cancelled", "payment.cancelled")
    assert problem(adyen.capture(held)) == (409, "invalid_state")
    assert (balances(), banks.books(), open_exceptions()) == ({}, {}, [])


@pytest.mark.parametrize(
    ("call", "status", "left"), [("capture", 409, ["cancelled_outside"]), ("cancel", 200, [])]
)
def test_a_cancel_in_the_customer_area_ends_tills_unanswered_call(
    adyen, banks, wire, recover, call, status, left
):
    held = adyen.paid(5000)
    cancel_at_adyen(banks)
    wire.script("reply lost")
    assert getattr(adyen, call)(held, key="k").status_code == 504

    adyen.hear()
    recover(minutes=61)

    assert getattr(adyen, call)(held, key="k").status_code == status
    assert (adyen.read(held)["state"], balances(), kinds()) == ("cancelled", {}, left)


@pytest.mark.parametrize("luck", ["refused", "reply lost"])
def test_a_capture_in_the_customer_area_stops_an_expiry_that_has_not_ended(
    adyen, banks, wire, recover, luck
):
    held = adyen.paid(5000)
    capture_at_adyen(banks, 4000)
    wire.script(luck)
    recover(hours=9)

    adyen.hear()
    recover(minutes=1)
    pay_out(adyen)

    sale = adyen.read(held)
    assert (sale["state"], sale["amount_captured"]) == ("settled", 4000)
    assert (banks.books()["captured"], kinds()) == (4000, ["captured_outside"])


def test_a_cancel_that_the_register_asked_for_still_gives_such_a_capture_back(
    adyen, banks, wire, recover
):
    held = adyen.paid(5000)
    capture_at_adyen(banks, 5000)
    wire.script("refused")
    assert adyen.cancel(held).status_code == 503

    for _ in range(3):
        adyen.hear()
        recover(minutes=1)

    assert (adyen.read(held)["state"], banks.books()["refunded"]) == ("cancelled", 5000)


@pytest.mark.parametrize("stuck", ["capture", "increment", "cancel"])
def test_staff_can_book_a_capture_in_the_dashboard_while_stripe_is_out_of_reach(
    stripe, banks, wire, recover, clock, stuck
):
    held = stripe.paid(5000, tip=500 * (stuck == "increment"))
    capture_at_stripe(banks, 4000)
    if stuck == "cancel":
        wire.script(*["refused"] * 20)
        recover(hours=9)
    else:
        wire.script("delayed", *["refused"] * 20)
        assert stripe.capture(held, key="c", tip=1000).status_code == 504
    recover(minutes=61)
    word = {"actor": "ana", "now": clock.now()}

    with pytest.raises(Refusal, match="more than the hold"):
        confirmations.confirm_capture(Payment.objects.get(), amount=400_000, **word)
    confirmations.confirm_capture(Payment.objects.get(), amount=4000, **word)

    assert stripe.read(held)["amount_captured"] == 4000
    assert problem(stripe.capture(held, key="c", tip=1000)) == (409, "invalid_state")
