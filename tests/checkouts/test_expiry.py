"""A hold that its register has left ends with the bill paid, and never above what was held."""

from contextlib import suppress

import pytest

from core.api.problems import OutcomeUnknown
from merchants.models import Merchant
from payments.models import Payment
from payments.recovery import confirmations
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import UserFactory
from tests.support.point_of_sale import ok, problem
from tests.support.shops import (
    capture_at_adyen,
    capture_at_stripe,
)

pytestmark = pytest.mark.usefixtures("no_webhook_comes_in_time")


@pytest.mark.parametrize(("amount", "tip"), [(5500, 500), (4000, 0)])
def test_a_capture_in_adyens_customer_area_is_booked(adyen, banks, recover, amount, tip):
    held = adyen.paid(5000, tip=500)

    capture_at_adyen(banks, amount)
    adyen.hear()
    recover(hours=9)

    sale = adyen.read(held)
    assert (sale["state"], sale["amount_captured"], sale["tip"]) == ("captured", amount, tip)
    assert (banks.books(), open_exceptions()) == ({"captured": amount}, [])


def test_an_expiry_never_refunds_a_capture_of_which_till_hears_too_late(adyen, banks, recover):
    adyen.paid(5000)
    capture_at_adyen(banks, 5000)

    recover(hours=9)
    for _ in range(3):
        adyen.hear()
        recover(minutes=1)

    assert banks.books() == {"captured": 5000}
    assert {kind for kind, _ in open_exceptions()} == {"capture_unbooked", "cancel_failed"}


@pytest.mark.parametrize(("typed", "amount"), [("", 5000), ("40.00", 4000)])
def test_staff_can_book_a_capture_in_stripes_dashboard(
    stripe, banks, recover, client, typed, amount
):
    held = stripe.paid(5000)
    capture_at_stripe(banks, amount)
    recover(hours=9)
    recover(minutes=61)
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    page = client.get(f"/admin/payments/payment/{held['payment_id']}/change/", follow=True)
    assert "Confirm that the bank captured it" in page.text

    form = {"action": "confirm_capture", "_selected_action": held["payment_id"], "confirmed": 1}
    client.post("/admin/payments/payment/", form | {"reason": "r", "amount": typed})
    recover(minutes=1)

    assert stripe.read(held)["amount_captured"] == amount
    assert banks.books() == {"captured": amount}
    assert open_exceptions() == [("captured_outside", held["payment_id"])]


@pytest.mark.parametrize("is_register_back", [True, False])
@pytest.mark.parametrize(
    ("reader_tip", "asked"),
    [(0, {"tip": 1000}), (0, {"amount": 4000}), (500, {"tip": 1000})],
    ids=["more", "less", "an increment"],
)
def test_a_capture_in_stripes_dashboard_ahead_of_tills_is_booked_at_stripes_amount(
    stripe, banks, wire, recover, reader_tip, asked, is_register_back
):
    held = stripe.paid(5000, tip=reader_tip)
    wire.script("refused")
    assert stripe.capture(held, key="c", **asked).status_code == 503
    capture_at_stripe(banks, 5000)

    if not is_register_back:
        recover(hours=9)
    told = [problem(stripe.capture(held, key="c", **asked)) for _ in range(2)]

    assert told == [(409, "invalid_state")] * 2
    assert stripe.read(held)["amount_captured"] == 5000
    assert banks.books() == {"captured": 5000}
    assert open_exceptions() == [("captured_outside", held["payment_id"])]


@pytest.mark.parametrize("mode", ["manual", "automatic"])
def test_a_capture_in_stripes_dashboard_before_till_hears_of_the_tap_is_the_sale(
    stripe, banks, recover, mode
):
    payment = ok(stripe.post("/v1/checkouts", amount=5000, currency="USD", capture=mode), 202)
    banks.tap(stripe.store.id)
    capture_at_stripe(banks, 5000)

    recover(minutes=30)
    if mode == "manual":
        ok(stripe.capture(stripe.read(payment)))

    assert stripe.read(payment)["amount_captured"] == 5000
    assert (banks.books(), open_exceptions()) == ({"captured": 5000}, [])


def test_a_raise_finds_a_capture_in_stripes_dashboard(stripe, banks):
    held = stripe.paid(5000)
    capture_at_stripe(banks, 4000)

    assert problem(stripe.raise_hold(held, 7000)) == (409, "invalid_state")
    assert stripe.read(held)["amount_captured"] == 4000


def test_the_issuer_is_given_time_for_a_tip_that_is_asked_for_on_expiry(
    adyen, banks, wire, recover
):
    held = adyen.paid(5000)
    wire.script("refused")
    assert adyen.capture(held, tip=1000).status_code == 503

    recover(hours=9)
    recover(minutes=5)
    adyen.hear()

    assert banks.books() == {"captured": 6000}


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_raised_tabs_new_total_includes_the_readers_tip(stripe, banks, recover, is_forgotten):
    Merchant.objects.update(on_expiry="capture")
    held = stripe.paid(2000, tip=300)
    ok(stripe.raise_hold(held, 3300))

    recover(hours=9) if is_forgotten else ok(stripe.capture(held))

    assert (banks.books(), stripe.read(held)["tip"]) == ({"captured": 3300}, 300)


@pytest.mark.parametrize("fields", [{"tip": 300}, {"amount": 3300}], ids=str)
def test_naming_a_raised_tabs_tip_or_total_adds_nothing_to_it(stripe, banks, fields):
    held = stripe.paid(2000, tip=300)
    ok(stripe.raise_hold(held, 3300))

    assert ok(stripe.capture(held, **fields))["tip"] == 300
    assert banks.books() == {"captured": 3300}
    assert not failed_checks()


@pytest.mark.parametrize(
    ("refused_by", "bill", "tip"),
    [
        ("the issuer", 5000, 3000),
        ("the issuer", 4000, 4000),
        ("a brake", 5000, 3000),
        ("a brake", 5000, 500),
        ("a brake", 4800, 500),
    ],
)
def test_the_bill_is_taken_if_its_tip_is_refused_on_expiry(
    pos, wire, banks, recover, refused_by, bill, tip
):
    held = pos.held(5000, "tok_no_increment")
    asked = {"amount": bill + tip, "tip": tip, "key": "c"}
    wire.script("refused")
    assert pos.capture(held, **asked).status_code == 503
    if refused_by == "a brake":
        Merchant.objects.update(status="suspended")

    recover(hours=9)
    recover(minutes=1)

    assert banks.books("tok_no_increment") == {"captured": bill}
    assert problem(pos.capture(held, **asked)) == (409, "invalid_state")


@pytest.mark.parametrize(("is_heard", "books"), [(False, {"captured": 5000}), (True, {})])
def test_a_declined_tip_gives_the_bill_up_only_once_the_register_has_heard(
    pos, wire, banks, recover, is_heard, books
):
    Merchant.objects.update(on_expiry="capture")
    held = pos.held(5000, "tok_no_increment")
    wire.script("reply lost")
    assert pos.capture(held, tip=3000, key="c").status_code == 504
    for _ in range(3):
        recover(minutes=6)
    if is_heard:
        assert problem(pos.capture(held, tip=3000, key="c")) == (402, "card_declined")

    recover(hours=9)

    assert banks.books("tok_no_increment") == books


def test_the_bill_is_taken_after_staff_confirm_that_its_tip_never_arrived(
    stripe, banks, clock, wire, recover
):
    held = stripe.paid(5000, tip=500)
    wire.script("delayed", *["refused"] * 20)
    assert stripe.capture(held, tip=1000).status_code == 504
    recover(minutes=61)
    with suppress(OutcomeUnknown):
        confirmations.confirm_nothing_happened(Payment.objects.get(), actor="ana", now=clock.now())
    wire.script()

    recover(minutes=10)
    recover(hours=8)

    assert banks.books() == {"captured": 5500}
